"""Chat messages and tool definitions, as OpenAI, Anthropic and OpenTelemetry spell them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.limits import too_deep
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.trace import Unreadable

REDACTED = "__REDACTED__"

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
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_CALL_FIELDS = ("tool_calls", "toolCalls", "toolInvocations", "function_call", "functionCall")
_CALL_PARTS = ("_call", "-call", "tool_use", "tool-invocation")
_RESULT_PARTS = ("_call_response", "_call_output", "tool_result", "tool-result")


class ToolCall(NamedTuple):
    id: str | None
    name: str | None
    """None where it is withheld."""
    args: Json


class ToolResult(NamedTuple):
    call_id: str | None
    value: Json
    error: str | None


@dataclass(slots=True)
class ChatMessage:
    role: Role
    text: str = ""
    text_withheld: bool = False
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)

    @property
    def from_user(self) -> bool:
        """Some formats put tool results under the user's role, though no user sent them."""
        return self.role == "user" and not self.results


def parsed(value: Json) -> Json:
    """The value that JSON text spells. Other text stays text, and withheld content is None."""
    if value == REDACTED:
        return None
    if not isinstance(value, str):
        return to_json(value) if too_deep(value) else value
    try:
        result = json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return value
    return value if too_deep(result) else result


def arguments(value: Json) -> Json:
    """A tool call's arguments. Some models write none at all for a tool that takes none."""
    return {} if value == "" else parsed(value)


def first(mapping: dict[str, Json], *keys: str) -> Json:
    """The value of the first of `keys` that has one."""
    for key in keys:
        if (value := mapping.get(key)) is not None:
            return value
    return None


def name_of(value: Json) -> str | None:
    """A name or an id as text, unless it is blank or withheld."""
    if not isinstance(value, str | int) or value == REDACTED:
        return None
    return str(value).strip() or None


def read_messages(items: Json) -> list[ChatMessage]:
    """Refuses a shape that it does not know, since a tool call could be hiding there."""
    if not isinstance(items, list):
        raise Unreadable("the messages are not a list")
    messages: list[ChatMessage] = []
    for number, item in enumerate(items, start=1):
        try:
            if not isinstance(item, dict):
                raise Unreadable("is not an object")
            if "role" in item:
                messages.append(_message(item))
            else:
                _add_response_item(messages, item)
        except Unreadable as problem:
            fix = "Messages must be in OpenAI's or Anthropic's format."
            raise Unreadable(f"message {number} {problem}", fix) from None
    return messages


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
    if role == "tool" and "parts" not in item:
        message.results.append(_result(item))
        return message
    for part in _as_list(first(item, "parts", "content", "refusal")):
        _add_part(message, part)
    calls: Json = next(filter(None, map(item.get, _CALL_FIELDS)), [])
    message.calls += map(_call, _as_list(parsed(calls) if isinstance(calls, str) else calls))
    return message


def _add_response_item(messages: list[ChatMessage], item: dict[str, Json]) -> None:
    """The Responses API lists calls, results and reasoning beside the messages, with no role."""
    kind = str(item.get("type"))
    if kind.endswith(_RESULT_PARTS):
        messages.append(ChatMessage("tool", results=[_result(item)]))
    elif kind.endswith(_CALL_PARTS):
        if not messages or messages[-1].role != "assistant":
            messages.append(ChatMessage("assistant"))
        built_in = {} if kind == "function_call" else {"name": kind.removesuffix("_call")}
        messages[-1].calls.append(_call(built_in | item))
    elif kind != "reasoning":
        raise Unreadable('has no "role"')


def _add_part(message: ChatMessage, part: Json) -> None:
    if not isinstance(part, dict):
        part = {"type": "text", "text": part}
    kind = str(part.get("type") or ("text" if "text" in part else ""))
    if kind in _TEXT_PARTS:
        text = first(part, "text", "content", "refusal")
        if text is None or text == REDACTED:
            message.text_withheld = True
        else:
            message.text += _as_text(text)
    elif kind.endswith(_CALL_PARTS):
        message.calls.append(_call(part))
    elif kind.endswith(_RESULT_PARTS):
        message.results.append(_result(part))
    elif not kind:
        raise Unreadable('has a part with no "type"')
    elif "tool" in kind.lower() or "function" in kind.lower():
        raise Unreadable(f"has a part of the unknown type {quoted(kind)}, which may be a tool call")


def _call(item: Json) -> ToolCall:
    if not isinstance(item, dict):
        raise Unreadable("has a tool call that is not an object")
    inner = first(item, "function", "custom")
    body = inner if isinstance(inner, dict) else item
    return ToolCall(
        name_of(first(item, "call_id", "id")),
        name_of(body.get("name")),
        arguments(first(body, "arguments", "input", "args")),
    )


def _result(item: dict[str, Json]) -> ToolResult:
    value = first(item, "response", "result", "output", "content")
    if isinstance(value, list) and value and all(map(_is_text_part, value)):
        value = "".join(part["text"] for part in value)
    if value == REDACTED or not isinstance(value, str):
        value = parsed(value)
    flag = item.get("is_error") or item.get("error") or item.get("status") in ("error", "failed")
    error = (flag if isinstance(flag, str) else _as_text(value or "error")) if flag else None
    call_id = name_of(first(item, "tool_call_id", "tool_use_id", "call_id", "id"))
    return ToolResult(call_id, value, error)


def _is_text_part(part: Json) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str)


def _as_list(value: Json) -> list[Json]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else to_json(value)
