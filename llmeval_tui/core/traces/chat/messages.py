"""Chat messages and tool definitions, as vendors, LangChain and OpenTelemetry spell them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.chat.endings import reasons_in, worst_reason
from llmeval_tui.core.traces.chat.envelopes import plain_message
from llmeval_tui.core.traces.chat.results import ToolResult, read_result
from llmeval_tui.core.traces.chat.unread import CALL_IN_MESSAGE, holds_call, writes_call
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.values import (
    REDACTED,
    arguments,
    as_list,
    as_text,
    first,
    name_of,
    parsed,
    snake_case,
)

Role = Literal["system", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
_CONTENT_FIELDS = ("parts", "content", "refusal")
_CALL_FIELDS = (
    *("tool_calls", "toolCalls", "toolInvocations", "function_call", "functionCall"),
    "invalid_tool_calls",
)
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_CALL_PARTS = ("_call", "-call", "tool_use", "tool-invocation")
_RESULT_PARTS = (
    *("_call_response", "_call_output", "tool_result", "tool-result"),
    "function_response",
)
_INERT_PARTS = re.compile(
    r"thinking|reasoning|image|audio|video|file|document|blob|uri|source|citation|compaction"
    r"|step-start"
)

_REASONING = ("analysis", "reasoning", "thinking")


class ToolCall(NamedTuple):
    id: str | None
    name: str | None
    """None where it is withheld."""
    args: Json


@dataclass(slots=True)
class ChatMessage:
    role: Role
    text: str = ""
    text_withheld: bool = False
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    may_hide_calls: bool = False
    """It holds something that we cannot read, and that may be a tool call."""
    stop_reason: str | None = None
    is_reasoning: bool = False

    @property
    def from_user(self) -> bool:
        """Some formats put tool results under the user's role, though no user sent them."""
        return self.role == "user" and not self.results


_ONLY_REASONING = ChatMessage("assistant", text_withheld=True, is_reasoning=True)
"""It is no step of its own if a reply follows. If none does, the answer is unknown."""


def read_messages(items: Json) -> list[ChatMessage]:
    """Refuses a shape that it does not know, since a tool call could be hiding there."""
    if not isinstance(items, list):
        raise Unreadable("the messages are not a list")
    messages: list[ChatMessage] = []
    for number, item in enumerate(map(plain_message, items), start=1):
        try:
            if not isinstance(item, dict):
                raise Unreadable("is not an object")
            if "role" in item:
                message = _message(item)
                if message.role == "assistant" and messages and messages[-1] == _ONLY_REASONING:
                    messages.pop()
                messages.append(message)
            else:
                _add_response_item(messages, item)
        except Unreadable as problem:
            fix = "Messages must be in OpenAI's, Anthropic's, Gemini's or LangChain's format."
            raise Unreadable(f"message {number} {problem}", fix) from None
    return messages


def ids_and_names(calls: Iterable[ToolCall]) -> set[str | None]:
    return {text for call in calls for text in (call.id, call.name)}


def prompt_of(messages: Sequence[ChatMessage], asked: int | None, case_id: str) -> Prompt:
    """The prompt whose input is the message at index `asked`."""
    return Prompt(
        case_id=case_id,
        input="" if asked is None else messages[asked].text,
        instructions="\n\n".join(m.text for m in messages[:asked] if m.role == "system" and m.text),
        messages=tuple(
            Message("user" if m.role == "user" else "assistant", m.text)
            for m in messages[: asked or 0]
            if m.text and m.role in ("user", "assistant")
        ),
    )


def read_tools(definitions: Json) -> tuple[Tool, ...]:
    tools = {}
    for item in map(parsed, definitions if isinstance(definitions, list) else ()):
        definition = item.get("function", item) if isinstance(item, dict) else None
        if isinstance(definition, dict) and (name := name_of(definition.get("name"))):
            schema = parsed(first(definition, "parameters", "input_schema"))
            given = {"parameters": schema} if isinstance(schema, dict) else {}
            description = str(definition.get("description") or "")
            # Validation would refuse half an emoji, and the types are already known to be right.
            tools[name] = Tool.model_construct(None, name=name, description=description, **given)
    return tuple(tools.values())


def _message(item: dict[str, Json]) -> ChatMessage:
    role = _ROLES.get(str(item["role"]).strip().lower())
    if role is None:
        raise Unreadable(f"has the unknown role {quoted(item['role'])}")
    message = ChatMessage(role)
    held_in = next((key for key in _CONTENT_FIELDS if item.get(key)), "content")
    parts = as_list(item.get(held_in))
    if role == "tool" and held_in != "parts" and not any(map(_is_result_part, parts)):
        message.results.append(read_result(item))
        return message
    read = ("role", held_in, *_CALL_FIELDS)
    unread = [{key: value for key, value in item.items() if key not in read}]
    for part in parts:
        unread.append(_add_part(message, part))
    for calls in filter(None, map(item.get, _CALL_FIELDS)):
        _add_calls(message, map(_call, as_list(parsed(calls) if isinstance(calls, str) else calls)))
    for invalid in as_list(parsed(item.get("invalid_tool_calls")) or None):
        message.results.append(ToolResult(_call(invalid).id, None, "the call was not valid"))
    if role == "assistant":
        message.stop_reason = worst_reason([message.stop_reason, *reasons_in(item)])
        message.text_withheld |= not message.calls and not item.keys() & _CONTENT_FIELDS
        message.text_withheld |= not message.text and any(map(item.get, ("text", "audio")))
        message.may_hide_calls |= str(item.get("recipient")).startswith("functions.")
        message.may_hide_calls |= (not message.calls and writes_call(message.text)) or (
            any(unread) and holds_call(unread, ids_and_names(message.calls), CALL_IN_MESSAGE)
        )
        if _is_reasoning(item):
            message.text, message.text_withheld, message.is_reasoning = "", not message.calls, True
            message.may_hide_calls |= item.get("recipient") not in (None, "all", "assistant")
    return message


def _is_reasoning(item: dict[str, Json]) -> bool:
    """Of a message or a part, by Harmony's `channel`, Gemini's `thought` or its `type`."""
    return item.get("thought") is True or any(
        item.get(key) in _REASONING for key in ("channel", "type")
    )


def _add_calls(message: ChatMessage, calls: Iterable[ToolCall]) -> None:
    """A message may list one call in two places. Within one place, a repeat is another call."""
    elsewhere = list(message.calls)
    for call in calls:
        twin = next((other for other in elsewhere if _is_same_call(call, other)), None)
        if twin:
            elsewhere.remove(twin)
        else:
            message.calls.append(call)


def _is_same_call(one: ToolCall, other: ToolCall) -> bool:
    same = one.id == other.id if one.id and other.id else one.args == other.args
    return same and one.name == other.name


def _add_response_item(messages: list[ChatMessage], item: dict[str, Json]) -> None:
    """The Responses API lists calls, results and reasoning beside the messages, with no role."""
    kind = str(item.get("type"))
    if kind.endswith(_RESULT_PARTS):
        messages.append(ChatMessage("tool", results=[read_result(item)]))
    elif kind.endswith(_CALL_PARTS):
        if not messages or messages[-1].role != "assistant":
            messages.append(ChatMessage("assistant"))
        built_in = {} if kind == "function_call" else {"name": kind.removesuffix("_call")}
        messages[-1].calls.append(_call(built_in | item))
        # A tool that the vendor runs has its result in its call.
        if built_in and ((result := read_result(item)).error or result.value is not None):
            messages[-1].results.append(result)
    elif kind != "reasoning":
        raise Unreadable('has no "role"')


def _add_part(message: ChatMessage, part: Json) -> dict[str, Json]:
    """Returns the fields that a text has beside it, which are not read."""
    kind, part = _typed(part)
    if kind in _TEXT_PARTS:
        text = first(part, "text", "content", "refusal")
        if text is None or text == REDACTED:
            message.text_withheld = True
        elif not (part.get("thought") or _is_reasoning(part)):
            message.text += as_text(text)
        if kind == "refusal":
            message.stop_reason = kind
        return {key: part[key] for key in part.keys() - ("type", "text", "content")}
    if kind.endswith(_CALL_PARTS):
        message.calls.append(_call(part))
    elif kind.endswith(_RESULT_PARTS):
        message.results.append(read_result(part))
    elif not kind:
        raise Unreadable('has a part with no "type"')
    elif "tool" in kind.lower() or "function" in kind.lower():
        raise Unreadable(f"has a part of the unknown type {quoted(kind)}, which may be a tool call")
    elif message.role != "user" and not _INERT_PARTS.search(kind):
        message.may_hide_calls = message.text_withheld = True
    return {}


def _typed(part: Json) -> tuple[str, dict[str, Json]]:
    """Gemini and Bedrock give a part no `type`, but put it under a key that names one."""
    if not isinstance(part, dict):
        return "text", {"text": part}
    if kind := part.get("type"):
        return str(kind), part
    if part.get("text") is None:
        for key, body in part.items():
            if body and isinstance(body, dict):
                return snake_case(key), body
    return "text" if "text" in part else "", part


def _is_result_part(part: Json) -> bool:
    return isinstance(part, dict) and str(part.get("type")).endswith(_RESULT_PARTS)


def _call(item: Json) -> ToolCall:
    if not isinstance(item, dict):
        raise Unreadable("has a tool call that is not an object")
    inner = first(item, "function", "custom")
    body = inner if isinstance(inner, dict) else item
    return ToolCall(
        name_of(first(item, "call_id", "id", "toolUseId")),
        name_of(body.get("name")),
        arguments(first(body, "arguments", "input", "args")),
    )
