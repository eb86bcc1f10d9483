"""Why a model stopped. Only a reason that is known to be a normal end counts as one."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from llmeval_tui.core.model.outcome import Category, Failure
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.values import as_list, name_of, parsed, snake_case


class Ending(IntEnum):
    """From best to worst."""

    FINISHED = 0
    TOOLS = 1
    UNKNOWN = 2
    CUT_OFF = 3
    BLOCKED = 4
    FAILED = 5


_REASONS = {
    Ending.FINISHED: re.compile(
        r"^(stop(ped|_sequence)?|end(_turn)?|eos(_token)?|completed?|finish(ed)?|done|success)$"
    ),
    Ending.TOOLS: re.compile(r"^(tool|function)_(calls?|use)$"),
    Ending.CUT_OFF: re.compile(r"length|max_\w*tokens|context_window|incomplete|truncat"),
    Ending.BLOCKED: re.compile(
        r"filter|refus|safety|block|guardrail|prohibited|recitation|spii|moderat"
    ),
    Ending.FAILED: re.compile(r"error|fail|malformed"),
}
_FAILURES = {
    Ending.CUT_OFF: Failure(Category.INCOMPLETE, "the answer was cut off at the token limit"),
    Ending.BLOCKED: Failure(Category.REFUSED, "the model refused, or a filter withheld its answer"),
    Ending.FAILED: Failure(Category.RUN_FAILED, "the traced run's last model call failed"),
}
_REASON_KEY = re.compile(r"(finish|stop|done|block|completion)_reasons?$")
_ERRORS = "error is_error errors error_message error_type exception traceback stack_trace"
_FLAGS = dict.fromkeys(_ERRORS.split(), "error") | {"refusal": "refusal", "truncated": "truncated"}
_WRAPPERS = re.compile(
    r"choices|candidates|generations|message|kwargs|data|response|prompt_feedback"
    r"|generation_info|additional_kwargs|(response_)?meta(data)?"
)
"""Where vendors and frameworks put a reason. A model's words and arguments are not searched."""


def ending_of(reason: str | None) -> Ending:
    """A record that gives no reason is taken at its word that it holds an answer."""
    if reason is None:
        return Ending.FINISHED
    word = snake_case(reason.rpartition(".")[2])
    return next((end for end, known in _REASONS.items() if known.search(word)), Ending.UNKNOWN)


def failure_of(reason: str | None) -> Failure | None:
    return _FAILURES.get(ending_of(reason))


def worst_reason(reasons: Iterable[str | None]) -> str | None:
    """Layers of instrumentation disagree, and a plain "stop" is often only their default."""
    return max(filter(None, reasons), key=ending_of, default=None)


def reasons_in(record: Json) -> Iterator[str | None]:
    """Each reason that a message or a whole response gives. Of several choices, the first's."""
    if isinstance(record, list):
        yield from reasons_in(record[0] if record else None)
    if not isinstance(record, dict):
        return
    for key, value in record.items():
        if not value or key in ("role", "content"):
            continue
        name = snake_case(key)
        if _REASON_KEY.search(name):
            yield first_reason(value)
        elif name == "incomplete_details":
            reason = name_of(value.get("reason")) if isinstance(value, dict) else None
            yield reason or "incomplete"
        elif name == "status" and (record.get("object") == "response" or "role" in record):
            yield _status(value, explained=bool(record.get("incomplete_details")))
        elif name in _FLAGS:
            yield _FLAGS[name]
        elif _WRAPPERS.fullmatch(name):
            yield from reasons_in(value)


def first_reason(value: Json) -> str | None:
    """A field holds one reason, or one for each choice, perhaps as JSON text."""
    if isinstance(value, str) and value.startswith("["):
        value = parsed(value)
    reason = next(iter(as_list(value)), None)
    return "unknown" if reason and isinstance(reason, dict | list) else name_of(reason)


def _status(value: Json, *, explained: bool) -> str | None:
    """A status says nothing where it is normal, or where a reason beside it says more."""
    status = first_reason(value)
    normal = ending_of(status) is Ending.FINISHED or str(status).lower() in ("ok", "sent", "200")
    return None if normal or explained else status
