"""What was said in a span: its messages, its tools, and what an agent was given and returned."""

from contextlib import suppress
from typing import NamedTuple

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.traces.chat.endings import first_reason, reasons_in, worst_reason
from llmeval_tui.core.traces.chat.envelopes import request_messages, response_messages
from llmeval_tui.core.traces.chat.messages import (
    ChatMessage,
    ids_and_names,
    read_messages,
    read_tools,
)
from llmeval_tui.core.traces.chat.unread import CALL, holds_call
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.values import REDACTED, as_list, as_object, first, parsed

_REASON_KEYS = (
    "gen_ai.response.finish_reasons",
    "gen_ai.response.finish_reason",
    "gen_ai.response.stop_reason",
    "gen_ai.completion.0.finish_reason",
    "llm.finish_reason",
    "llm.response.finish_reason",
    "llm.response.stop_reason",
)


class ModelOutput(NamedTuple):
    message: ChatMessage | None
    """What the model said and asked for. None if that is withheld."""
    stop_reason: str | None


def input_messages(span: Span) -> list[ChatMessage]:
    """What the model was sent, instructions first. Empty if that is withheld."""
    content = _content(span)
    body = parsed(content.get("input.value"))
    request = body if isinstance(body, dict) else {}
    system = parsed(content.get("gen_ai.system_instructions")) or request.get("system")
    messages = (
        _messages(content.get("gen_ai.input.messages"))
        or _messages(_flattened(content, "gen_ai.prompt.", "user"))
        or _messages(request.get("messages"))
        or _messages(_flattened(content, "llm.input_messages.", "user"))
        or _messages(request_messages(body))
        or _messages(_text_as_message(content.get("gen_ai.prompt"), "user"))
    )
    return (_messages([{"role": "system", "content": system}]) if system else []) + messages


def model_output(span: Span) -> ModelOutput:
    content = _content(span)
    body = parsed(content.get("output.value"))
    messages, unreadable = _output_messages(content, body)
    reasons = [first_reason(content[key]) for key in _REASON_KEYS if key in content]
    reason = worst_reason([*reasons, *(m.stop_reason for m in messages), *reasons_in(body)])
    said = [m for m in messages if m.role == "assistant" and (m.text or m.text_withheld)]
    message = ChatMessage(
        "assistant",
        text=said[-1].text if said else "",
        text_withheld=said[-1].text_withheld if said else unreadable,
        calls=[call for each in messages for call in each.calls],
        results=[result for each in messages for result in each.results],
    )
    message.may_hide_calls = (
        unreadable
        or any(each.may_hide_calls for each in messages)
        or holds_call(body, ids_and_names(message.calls), CALL)
    )
    return ModelOutput(message if said or message.calls or message.may_hide_calls else None, reason)


def offered_tools(span: Span) -> tuple[Tool, ...]:
    attributes = span.attributes
    return read_tools(
        parsed(attributes.get("gen_ai.tool.definitions"))
        or _numbered(attributes, "llm.request.functions.")
        or [tool.get("tool.json_schema") for tool in _numbered(attributes, "llm.tools.")]
    )


def answer_tools(span: Span) -> list[Json]:
    """The names of the tools through which pydantic-ai has a model give a structured answer."""
    tools = as_object(span.attributes.get("model_request_parameters")).get("output_tools")
    return [tool.get("name") for tool in as_list(tools) if isinstance(tool, dict)]


def agent_input(span: Span) -> str:
    value = first(span.attributes, "input.value", "traceloop.entity.input")
    call = as_object(value)
    if call.keys() == {"args", "kwargs"} and isinstance(call["args"], list):
        given = [*call["args"], *as_object(call["kwargs"]).values()]
        value = given[0] if len(given) == 1 and isinstance(given[0], str) else value
    return value if isinstance(value, str) and value != REDACTED else ""


def agent_messages(span: Span) -> list[ChatMessage]:
    """The messages that an agent returned, or those in the state that it returned."""
    content = _content(span)
    body = parsed(first(content, "output.value", "traceloop.entity.output"))
    return _output_messages(content, body)[0]


def agent_output(span: Span) -> str | None:
    """What an agent returned, unless that is withheld or is a state which ends in no reply."""
    messages = agent_messages(span)
    if messages and messages[-1].role == "assistant" and messages[-1].text:
        return None if messages[-1].text_withheld else messages[-1].text
    attributes = span.attributes
    value = first(attributes, "final_result", "output.value")
    if value is None:
        value = parsed(attributes.get("traceloop.entity.output"))
    elif "messages" in as_object(value) or (messages and "final_result" not in attributes):
        return None
    return value if isinstance(value, str) and value != REDACTED else None


def _output_messages(content: dict[str, Json], body: Json) -> tuple[list[ChatMessage], bool]:
    """From the first place that can be read, and whether there were only places that cannot."""
    is_text = content.get("output.mime_type") == "text/plain"
    structured = isinstance(body, dict | list) or (isinstance(body, str) and body[:1] in "{[")
    places = [
        parsed(content.get("gen_ai.output.messages")),
        _flattened(content, "gen_ai.completion.", "assistant"),
        (response_messages(body) or body) if structured else None,
        _flattened(content, "llm.output_messages.", "assistant"),
        _text_as_message(content.get("gen_ai.completion"), "assistant"),
        _text_as_message(content.get("output.value"), "assistant") if is_text else None,
    ]
    messages = next(filter(None, map(_messages, places)), [])
    if parsed(content.get("gen_ai.request.choice.count", 1)) != 1:
        messages = messages[:1]
    return messages, not messages and any(places)


def _content(span: Span) -> dict[str, Json]:
    """The oldest conventions put content in events."""
    content = span.attributes
    for name, attributes in span.events:
        if name == "gen_ai.choice" and not attributes.get("index"):
            message = {"role": "assistant", **attributes, **as_object(attributes.get("message"))}
            content = {"gen_ai.output.messages": [message]} | content
        elif name.startswith("gen_ai."):
            content = attributes | content
    return content


def _messages(value: Json) -> list[ChatMessage]:
    if value:
        with suppress(Unreadable):
            return read_messages(parsed(value) if isinstance(value, str) else value)
    return []


def _text_as_message(value: Json, role: str) -> Json:
    if isinstance(value, str) and not value.startswith("[") and value != REDACTED:
        return [{"role": role, "content": value}]
    return parsed(value)


def _flattened(attributes: dict[str, Json], prefix: str, role: str) -> list[Json]:
    """Messages in OpenAI's shape, from attributes such as `gen_ai.prompt.0.content`."""
    messages = []
    for entry in _numbered(attributes, prefix):
        fields = {key.removeprefix("message."): value for key, value in entry.items()}
        if fields.get("role") == "thinking":
            continue
        parts = [_leaves(part) for part in _numbered(fields, "contents.")]
        calls = [_leaves(call) for call in _numbered(fields, "tool_calls.")]
        if name := first(fields, "function_call.name", "function_call_name"):
            args = first(fields, "function_call.arguments", "function_call_arguments_json")
            calls.append({"name": name, "arguments": args})
        read = ("contents.", "tool_calls.", "function_call.", "function_call_")
        message = {key: value for key, value in fields.items() if not key.startswith(read)}
        message["content"] = parts or fields.get("content")
        message["tool_calls"] = calls or fields.get("tool_calls")
        messages.append({"role": role, **message})
    return messages


def _numbered(attributes: dict[str, Json], prefix: str) -> list[dict[str, Json]]:
    """The attributes under `prefix` and a number, as one object per number."""
    entries: dict[int, dict[str, Json]] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            number, _, rest = key.removeprefix(prefix).partition(".")
            with suppress(ValueError):
                entries.setdefault(int(number), {})[rest] = value
    return [entries[number] for number in sorted(entries)]


def _leaves(entry: dict[str, Json]) -> dict[str, Json]:
    """`tool_call.function.name` becomes `name`."""
    return {key.rpartition(".")[2]: value for key, value in entry.items()}
