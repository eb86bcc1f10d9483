"""What a tool gave back, out of its envelope, and whether the envelope says that it failed."""

import re
from typing import NamedTuple

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.chat.envelopes import plain_message
from llmeval_tui.core.traces.values import (
    REDACTED,
    as_list,
    as_text,
    first,
    name_of,
    parsed,
    snake_case,
)

_FAILED = re.compile(
    r"error|exception|fail|time_?d?_?out|denied|rejected|cancel|abort|crash|^[45]\d\d$"
)
_FINE = re.compile(r"ok|success(ful)?|succeeded|completed?|done|finished|result|2\d\d")
_SUCCESS_FLAGS = ("ok", "success", "successful", "succeeded", "is_success")
_STATUS_KEYS = ("status", "state", "outcome", "status_code")
_VALUE_KEYS = ("response", "result", "output", "content")
_ID_KEYS = ("tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "call_id", "id")


class ToolResult(NamedTuple):
    call_id: str | None
    value: Json
    error: str | None
    in_doubt: bool = False
    """It has a status that we cannot read, so the call may have failed."""


def read_result(envelope: dict[str, Json]) -> ToolResult:
    """`envelope` is a tool's message, or a part of a message."""
    inner = unwrapped_result(first(envelope, *_VALUE_KEYS))
    flag, in_doubt = _failure_flag(envelope)
    match envelope:
        case {"name": _, "response": {"error": error, **others}} if error and not others:
            flag = flag or as_text(error)  # Gemini's only way to say that a call failed.
    error = (flag if isinstance(flag, str) else as_text(inner.value or "error")) if flag else None
    call_id = name_of(first(envelope, *_ID_KEYS))
    return ToolResult(call_id, inner.value, error or inner.error, in_doubt or inner.in_doubt)


def has_failed(status: Json) -> bool:
    return isinstance(status, str | int) and bool(_FAILED.search(snake_case(str(status))))


def unwrapped_result(value: Json) -> ToolResult:
    """A tool's own data is never searched for errors: an order may well have the status failed."""
    if value == REDACTED or not isinstance(value, str):
        value = parsed(value)
    wrapped = parsed(value) if isinstance(value, str) and value.startswith("{") else value
    if envelope := _envelope(wrapped):
        return read_result(envelope)
    kinds = [str(part.get("type")) for part in as_list(value) if isinstance(part, dict)]
    failed = any(kind.endswith("_result_error") or kind.startswith("error-") for kind in kinds)
    if isinstance(value, list) and value and all(map(_is_text_part, value)):
        failed = failed or any(_failure_flag(part)[0] for part in value if "type" in part)
        value = "".join(part["text"] for part in value)
    return ToolResult(None, value, as_text(value) if failed else None)


def _envelope(value: Json) -> dict[str, Json] | None:
    """A tool's message, as LangChain's tools return, or a result as MCP's do."""
    message: Json = plain_message(value) if isinstance(value, dict) else {}
    match message:
        case {"role": "tool", "content": _}:
            return {**message}
        case {"update": {"messages": [inner]}}:
            return _envelope(inner)
        case dict(fields) if "isError" in fields or "is_error" in fields:
            if any(key in fields for key in _VALUE_KEYS):
                return fields
            return {**fields, "content": "error"} if _failure_flag(fields)[0] else None
    return None


def _failure_flag(envelope: dict[str, Json]) -> tuple[str | bool, bool]:
    """The error's message or True, if it is flagged, and whether a status is in doubt."""
    flag: str | bool = False
    in_doubt = False
    for key, value in envelope.items():
        name = snake_case(key)
        if value is None or name in _VALUE_KEYS:
            continue
        if name in ("metadata", "meta", "response_metadata") and isinstance(value, dict):
            inner, doubt = _failure_flag(value)
            flag, in_doubt = flag or inner, in_doubt or doubt
        elif name in _STATUS_KEYS:
            status = snake_case(str(value))
            flag = flag or bool(_FAILED.search(status))
            in_doubt = in_doubt or not (flag or _FINE.fullmatch(status))
        elif name in _SUCCESS_FLAGS:
            flag = flag or not _is_set(value)
        elif _FAILED.search(name) and _is_set(value):
            if isinstance(value, int | float) and value != 1:
                continue  # A setting, such as a timeout.
            is_message = isinstance(value, str) and value.lower() != "true"
            flag = value if is_message else flag or True
    return flag, in_doubt


def _is_set(value: Json) -> bool:
    return bool(value) and str(value).lower() not in ("false", "0", "none", "null")


def _is_text_part(part: Json) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str)
