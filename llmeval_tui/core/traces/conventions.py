"""What a span's attributes mean under GenAI (old and new), OpenInference and OpenLLMetry."""

from contextlib import suppress
from typing import Literal

from llmeval_tui.core.model.limits import MAX_TOKENS
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces.messages import (
    REDACTED,
    ChatMessage,
    arguments,
    first,
    name_of,
    parsed,
    read_messages,
    read_tools,
)
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.trace import Unreadable

Kind = Literal["model", "tool", "agent", "other"]

_KIND_KEYS = (
    "gen_ai.operation.name",
    "openinference.span.kind",
    "llm.request.type",
    "traceloop.span.kind",
)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent", "workflow"), "agent"),
}
USAGE_KEYS = {
    "input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
    ),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
    "cache_read_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
    "reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
    ),
}
"""The attributes for each field of `Usage`, the current spelling first."""

_PREFIXES = ("gen_ai.", "llm.", "openinference.", "traceloop.", "tool.")


def is_gen_ai(span: Span) -> bool:
    return any(key.startswith(_PREFIXES) for key in span.attributes)


def kind_of(span: Span) -> Kind:
    attributes = span.attributes
    declared = [str(attributes[key]).strip().lower() for key in _KIND_KEYS if key in attributes]
    if kind := next((_KINDS[word] for word in declared if word in _KINDS), None):
        return kind
    # Operations still get renamed, and a call under a new name must not vanish.
    if "gen_ai.tool.name" in attributes or "tool.name" in attributes:
        return "tool"
    names_model = "gen_ai.request.model" in attributes or "llm.model_name" in attributes
    answers = "gen_ai.output.messages" in attributes and "gen_ai.usage.output_tokens" in attributes
    if answers or (names_model and not declared):
        return "model"
    return "other"


def tool_step(span: Span) -> Step:
    """Its `tool` is None if the span withholds the name."""
    attributes = span.attributes
    name = first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")
    if name is None and span.name.startswith("execute_tool "):
        name = span.name.removeprefix("execute_tool ")
    args = first(attributes, "gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input")
    result = first(attributes, "gen_ai.tool.call.result", "output.value", "traceloop.entity.output")
    args = arguments(args)
    if isinstance(args, dict) and args.keys() == {"args", "kwargs"}:
        # OpenLLMetry records a Python call, in which positional arguments have no names.
        args = None if args["args"] else args["kwargs"]
    return Step(
        tool=name_of(name),
        args=args,
        result=parsed(result),
        error=span.error,
        started_at=span.started_at,
        elapsed_ms=span.elapsed_ms,
        call_id=name_of(first(attributes, "gen_ai.tool.call.id", "tool.id")),
    )


def model_call(span: Span) -> ModelCall:
    attributes = span.attributes
    model = first(attributes, "gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    reason = first(
        attributes,
        "gen_ai.response.finish_reasons",
        "llm.finish_reason",
        "gen_ai.completion.0.finish_reason",
    )
    return ModelCall(
        model=name_of(model),
        started_at=span.started_at,
        elapsed_ms=span.elapsed_ms,
        usage=usage_of(span),
        stop_reason=name_of(reason[0] if isinstance(reason, list) and reason else reason),
        error=span.error,
    )


def usage_of(span: Span) -> Usage | None:
    counts = {}
    for field, keys in USAGE_KEYS.items():
        count = parsed(first(span.attributes, *keys))
        if isinstance(count, int | float) and 0 <= count <= MAX_TOKENS:
            counts[field] = int(count)
    return Usage(**counts) if {"input_tokens", "output_tokens"} <= counts.keys() else None


def cost_of(span: Span) -> float | None:
    cost = first(span.attributes, "llm.cost.total", "gen_ai.usage.cost", "operation.cost")
    return float(cost) if isinstance(cost, int | float) and 0 <= cost <= MAX_TOKENS else None


def input_messages(span: Span) -> list[ChatMessage]:
    """What the model was sent, instructions first. Empty if that is withheld."""
    content = _content(span)
    request = _object(content.get("input.value"))
    system = parsed(content.get("gen_ai.system_instructions")) or request.get("system")
    messages = (
        _messages(content.get("gen_ai.input.messages"))
        or _messages(_flattened(content, "gen_ai.prompt.", "user"))
        or _messages(request.get("messages"))
        or _messages(_flattened(content, "llm.input_messages.", "user"))
        or _messages_or_text(content.get("gen_ai.prompt"), "user")
    )
    return (_messages([{"role": "system", "content": system}]) if system else []) + messages


def output_message(span: Span) -> ChatMessage | None:
    """What the model said and asked for. None if that is withheld or unreadable."""
    content = _content(span)
    messages = (
        _messages(content.get("gen_ai.output.messages"))
        or _messages(_flattened(content, "gen_ai.completion.", "assistant"))
        or _messages(_response(_object(content.get("output.value"))))
        or _messages(_flattened(content, "llm.output_messages.", "assistant"))
        or _messages_or_text(content.get("gen_ai.completion"), "assistant")
    )
    if content.get("gen_ai.request.choice.count", 1) != 1:
        messages = messages[:1]
    said = [m for m in messages if m.text or m.text_withheld]
    calls = [call for message in messages for call in message.calls]
    if not said and not calls:
        return None
    text, withheld = (said[-1].text, said[-1].text_withheld) if said else ("", False)
    return ChatMessage("assistant", text, withheld, calls)


def offered_tools(span: Span) -> tuple[Tool, ...]:
    attributes = span.attributes
    return read_tools(
        parsed(attributes.get("gen_ai.tool.definitions"))
        or _numbered(attributes, "llm.request.functions.")
        or [tool.get("tool.json_schema") for tool in _numbered(attributes, "llm.tools.")]
    )


def agent_input(span: Span) -> str:
    value = first(span.attributes, "input.value", "traceloop.entity.input")
    call = _object(value)
    if call.keys() == {"args", "kwargs"} and isinstance(call["args"], list):
        given = [*call["args"], *_object(call["kwargs"]).values()]
        value = given[0] if len(given) == 1 and isinstance(given[0], str) else value
    return value if isinstance(value, str) and value != REDACTED else ""


def agent_output(span: Span) -> str | None:
    """What an agent returned, unless it is withheld or a dump of the framework's state."""
    message = output_message(span)
    if message and message.text:
        return message.text
    attributes = span.attributes
    value = first(attributes, "final_result", "output.value")
    if value is None:
        value = parsed(attributes.get("traceloop.entity.output"))
    elif "messages" in _object(value):
        return None
    return value if isinstance(value, str) and value != REDACTED else None


def _content(span: Span) -> dict[str, Json]:
    """The oldest conventions put content in events."""
    content = span.attributes
    for name, attributes in span.events:
        if name.startswith("gen_ai."):
            content = attributes | content
    return content


def _object(value: Json) -> dict[str, Json]:
    value = parsed(value)
    return value if isinstance(value, dict) else {}


def _messages(value: Json) -> list[ChatMessage]:
    with suppress(Unreadable):
        return read_messages(parsed(value) if isinstance(value, str) else value)
    return []


def _messages_or_text(value: Json, role: str) -> list[ChatMessage]:
    if isinstance(value, str) and not value.startswith("[") and value != REDACTED:
        value = [{"role": role, "content": value}]
    return _messages(value)


def _response(body: dict[str, Json]) -> Json:
    """The messages in a provider's whole response, which outlives flattened attributes."""
    match body:
        case {"choices": [{"message": message}, *_]}:
            return [message]
        case {"role": "assistant"}:
            return [body]
        case {"object": "response", "output": items}:
            return items
    return None


def _flattened(attributes: dict[str, Json], prefix: str, role: str) -> list[Json]:
    """Messages in OpenAI's shape, from attributes such as `gen_ai.prompt.0.content`."""
    messages = []
    for entry in _numbered(attributes, prefix):
        message = {key.removeprefix("message."): value for key, value in entry.items()}
        if message.get("role") == "thinking":
            continue
        parts = [_leaves(part) for part in _numbered(message, "contents.")]
        calls = [_leaves(call) for call in _numbered(message, "tool_calls.")]
        if name := first(message, "function_call.name", "function_call_name"):
            args = first(message, "function_call.arguments", "function_call_arguments_json")
            calls.append({"name": name, "arguments": args})
        content = parts or message.get("content")
        messages.append({"role": role, **message, "content": content, "tool_calls": calls})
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
