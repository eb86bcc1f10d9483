"""What makes failures alike. Every list of failure groups rests on `causes_of`."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llmeval_tui.core.model.verdict import Cause, CheckResult, Verdict

_FIGURE = re.compile(r'(?<![\w/."-])(\d+(?:[.,]\d+)*)(?!\w)')
_QUOTED = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_RELEASED_EQUALS = re.compile(f"expected: {_QUOTED}\nobserved: {_QUOTED}")


class CheckCause(NamedTuple):
    check_id: str | None
    """None where the call itself went wrong."""
    cause: Cause


def causes_of(checks: Sequence[CheckResult], category: str | None, reason: str) -> list[CheckCause]:
    """Why a trial did not pass: each failed check's causes, or else the trial's own reason."""
    found = [
        CheckCause(check.id, cause)
        for check in checks
        if check.verdict.status == "failed"
        for cause in _of_check(check)
    ]
    if found:
        return found
    for check in checks:
        if reason == f"{check.id}: {check.verdict.reason}":
            return [CheckCause(check.id, Cause(check.verdict.reason))]
    return [CheckCause(None, Cause(reason or str(category)))]


def _of_check(check: CheckResult) -> Iterator[Cause]:
    verdict = check.verdict
    if verdict.causes:
        yield from verdict.causes
    elif verdict.violations:
        yield from (Cause(found.message) for found in verdict.violations)
    else:
        yield _released_equals(verdict) if check.kind == "equals" else Cause(verdict.reason)


def _released_equals(verdict: Verdict) -> Cause:
    """Version 0.1.0 stored no cause, but its detail holds both texts."""
    try:
        if texts := _RELEASED_EQUALS.fullmatch(verdict.detail):
            return Cause.of_texts(verdict.reason, *map(ast.literal_eval, texts.groups()))
    except (SyntaxError, ValueError):
        pass
    return Cause(verdict.reason)


def without_figures(text: str) -> tuple[str, ...]:
    """Reasons that differ only in their figures are one group."""
    return tuple(_FIGURE.split(text)[::2])


def with_ranges(texts: Sequence[str]) -> str:
    """Such reasons as one: `12–40 words, expected at most 10`."""
    if len(texts) == 1:
        return texts[0]
    parts = []
    for place, alike in enumerate(zip(*map(_FIGURE.split, texts), strict=True)):
        ends = (min(alike, key=_size), max(alike, key=_size)) if place % 2 else alike[:1]
        parts.append("–".join(dict.fromkeys(ends)))
    return "".join(parts)


def _size(figure: str) -> tuple[int, str]:
    """Sorts as the number would, and takes a version or a date too."""
    digits = figure.replace(",", "")
    return len(digits.partition(".")[0]), digits
