"""The check on the number that an answer ends on."""

import re
from collections import deque
from decimal import MAX_PREC, Context, Decimal
from typing import Literal

from pydantic import Field, field_validator

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.checks.answer import once_per_answer
from llmeval_tui.core.checks.base import AnswerCheck, Kind
from llmeval_tui.core.checks.quoting import clipped, quoted
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import PASSED, Verdict

_CURRENCY = "[$€£¥₹]"
_NUMBER = rf"""
    (?P<minus> (?<![A-Za-z\d)%-]) [-−] {_CURRENCY}? )?    # not the hyphen of 10-20 or GPT-4
    (?P<digits>
        (?: (?: \d{{1,3}} (?:,\d{{3}})+ (?!\d) | \d+ ) (?:\.\d+)? | (?<![\w.]) \.\d+ )
        (?: [eE][-+]?\d{{1,4}} (?!\d) )?
    )
"""
_IN_PROSE = re.compile(_NUMBER, re.VERBOSE)
_ALONE = re.compile(rf"\s* \+? {_CURRENCY}? \s* {_NUMBER} \s* (?:%|{_CURRENCY})? \s*", re.VERBOSE)
_EXACT = Context(prec=MAX_PREC)


class Number(AnswerCheck):
    """The last number in the answer is within `tolerance` of `expected`."""

    kind: Kind[Literal["number"]]
    expected: int | float | str = Field(description="A number, or text such as `$1,234.50`.")
    tolerance: float = Field(default=0, ge=0, description="The largest difference that passes.")

    holds = "the last number is the expected one"

    @field_validator("expected", mode="before")
    @classmethod
    def _keep_decimals(cls, expected: object) -> object:
        return exact_json.write(expected) if exact_json.would_round(expected) else expected

    @field_validator("expected")
    @classmethod
    def _is_a_number(cls, expected: int | float | str) -> int | float | str:
        _read(expected)
        return expected

    def _test(self, outcome: Outcome) -> Verdict:
        if (found := _last_number(outcome.text)) is None:
            return Verdict("failed", "the answer holds no number")
        expected, tolerance = _read(self.expected), _read(self.tolerance)
        if _EXACT.subtract(expected, tolerance) <= _value(found) <= _EXACT.add(expected, tolerance):
            return PASSED
        return Verdict("failed", "the last number is not the expected one")

    def _contrast(self, outcome: Outcome) -> tuple[str, str]:
        expected = f"{self.expected} ± {self.tolerance:g}" if self.tolerance else str(self.expected)
        if (found := _last_number(outcome.text)) is None:
            return expected, f"no number in {quoted(outcome.text)}"
        return expected, f"{clipped(found[0])} in {quoted(outcome.text, found.start())}"


@once_per_answer
def _last_number(text: str) -> re.Match[str] | None:
    return next(iter(deque(_IN_PROSE.finditer(text), maxlen=1)), None)


def _read(number: int | float | str) -> Decimal:
    if not (match := _ALONE.fullmatch(str(number).strip())):
        raise ValueError(f"{quoted(str(number))} is not a number: write it as 1234.5 or 1,234.5")
    return _value(match)


def _value(match: re.Match[str]) -> Decimal:
    return Decimal(("-" if match["minus"] else "") + match["digits"].replace(",", ""))
