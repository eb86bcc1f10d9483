"""The check on the number that an answer ends on."""

import re
from collections import deque
from decimal import MAX_PREC, Context, Decimal
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.checks.answer import once_per_answer
from llmeval_tui.core.checks.base import AnswerCheck, Kind
from llmeval_tui.core.checks.quoting import clipped, quoted
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import PASSED, Cause, Verdict

_CURRENCY = "[$€£¥₹]"
_GROUPING = "'’\u2009\u202f"
"""These part thousands in any notation."""
_LATEX_MARK = re.compile(r"(?<=\d)(?:\{([,.])\}|(,)\\!|\\[,; ])(?=\d)")
_EXACT = Context(prec=MAX_PREC)


class _Notation:
    """One way to write numbers: what stands between thousands, and what before the decimals."""

    def __init__(self, thousands: str, decimals: str, example: str) -> None:
        number = rf"""
            (?P<minus> (?:
                (?<![A-Za-z\d)%-]) [-−–‒－]                       # not the dash of 10-20 or GPT-4
                | (?<![\d)]\ ) \b (?: [Mm]inus | [Nn]egative ) \  # not that of 10 minus 8
            ) (?: \\? {_CURRENCY} )? )?
            (?P<whole> [1-9]\d{{0,2}} (?:[{thousands}]\d{{3}})+ (?!\d) | \d+ | (?<![\w.]) (?=\.\d) )
            (?: [{decimals}] (?P<decimals> \d+ ) )?
            (?P<exponent> [eE][-+]?\d{{1,4}} (?!\d) )?
        """
        in_prose = re.compile(number, re.VERBOSE)
        self.last = once_per_answer(lambda text: _last(in_prose, _without_markup(text)))
        self._alone = re.compile(
            rf"\+? {_CURRENCY}? \s* {number} \s* (?:%|{_CURRENCY})?", re.VERBOSE
        )
        self._example = example

    def read(self, text: str) -> Decimal:
        if not (match := self._alone.fullmatch(text.strip())):
            raise ValueError(f"{quoted(text)} is not a number: write it as {self._example}")
        return _value(match)


def _without_markup(text: str) -> str:
    """LaTeX writes 7,250 as `7{,}250` or `7,\\!250`, and a thin space as `\\,`."""
    if "{" not in text and "\\" not in text:
        return text
    return _LATEX_MARK.sub(lambda mark: mark[1] or mark[2] or "\u2009", text)


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return next(iter(deque(pattern.finditer(text), maxlen=1)), None)


def _value(match: re.Match[str]) -> Decimal:
    sign, whole = "-" if match["minus"] else "", re.sub(r"\D", "", match["whole"])
    return Decimal(f"{sign}{whole}.{match['decimals'] or 0}{match['exponent'] or ''}")


_POINT = _Notation(f",\xa0{_GROUPING}", ".", '1234.5 or 1,234.5, or set decimal_mark: ","')
_COMMA = _Notation(f".\xa0{_GROUPING}", ",.", "1234,5 or 1.234,5")
_SPACED = {".": _Notation(" ", ".", ""), ",": _Notation(" ", ",.", "")}
_THOUSANDS_OR_DECIMALS = re.compile(r"\D*[1-9]\d{0,2}\.\d{3}\D*")


class Number(AnswerCheck):
    """The last number in the answer is within `tolerance` of `expected`."""

    kind: Kind[Literal["number"]]
    expected: int | float | str = Field(description="A number, or text such as `$1,234.50`.")
    tolerance: float = Field(default=0, ge=0, description="The largest difference that passes.")
    decimal_mark: Literal[".", ","] | None = Field(
        default=None, description="With `,`, `3,5` is 3.5. With `.`, it is two numbers."
    )

    pass_text = "the last number is the expected one"

    @field_validator("expected", mode="before")
    @classmethod
    def _keep_decimals(cls, expected: object) -> object:
        return exact_json.write(expected) if exact_json.would_round(expected) else expected

    @model_validator(mode="after")
    def _expects_a_number(self) -> Self:
        self._expected()
        return self

    @property
    def _notation(self) -> _Notation:
        return _COMMA if self.decimal_mark == "," else _POINT

    def _expected(self) -> Decimal:
        if not isinstance(self.expected, str):
            return Decimal(str(self.expected))
        # A workbook's numbers come with a point, whatever the language that it is shown in.
        if self.decimal_mark == "," and _THOUSANDS_OR_DECIMALS.fullmatch(self.expected):
            raise ValueError(f"{quoted(self.expected)} is ambiguous: write it as 1234 or 1,234")
        return self._notation.read(self.expected)

    def _test(self, outcome: Outcome) -> Verdict:
        if (found := self._notation.last(outcome.text)) is None:
            return Verdict("failed", "the answer holds no number")
        passed = self._is_close(found)
        other = None if self.decimal_mark else _with_decimal_comma(found.string, found)
        if other and self._is_close(other) != passed:
            reason = 'the last number may have a decimal comma: set decimal_mark to "," or "."'
            detail = f"{reason}\n{clipped(other[0])} in {quoted(outcome.text, other.start())}"
            return Verdict.error(reason, detail)
        if (other := self._with_spaces(found)) and self._is_close(other) != passed:
            reason = "the last number may have a space between its thousands, or be two numbers"
            return Verdict.error(reason, f"{reason}\n{quoted(found.string, other.start())}")
        if passed:
            return PASSED
        reason = "the last number is not the expected one"
        cause = Cause.quoting(reason, str(self.expected), found[0])
        return Verdict("failed", reason, causes=(cause,))

    def _with_spaces(self, found: re.Match[str]) -> re.Match[str] | None:
        """The number of which `found` may be only the last digits, as 250 is of `7 250`."""
        if not re.fullmatch(r"\d ", found.string[max(0, found.start() - 2) : found.start()]):
            return None
        other = _SPACED[self.decimal_mark or "."].last(found.string)
        return other if other and other.start() < found.start() else None

    def _is_close(self, found: re.Match[str]) -> bool:
        expected, margin = self._expected(), Decimal(str(self.tolerance))
        return _EXACT.subtract(expected, margin) <= _value(found) <= _EXACT.add(expected, margin)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        expected = f"{self.expected} ± {self.tolerance:g}" if self.tolerance else str(self.expected)
        if (found := self._notation.last(outcome.text)) is None:
            return expected, f"no number in {quoted(outcome.text)}"
        return expected, f"{clipped(found[0])} in {quoted(outcome.text, found.start())}"


def _with_decimal_comma(text: str, found: re.Match[str]) -> re.Match[str] | None:
    """The number of which `found` may be only the decimals. `1,2,3,4` is plainly a list."""
    if not text.endswith(",", 0, found.start()) or (other := _COMMA.last(text)) is None:
        return None
    in_list = re.fullmatch(r"\d,", text[max(0, other.start() - 2) : other.start()])
    return other if other.start() < found.start() and not in_list else None
