"""Checks on the answer's length."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from llmeval_tui.core.checks import answer, quoting
from llmeval_tui.core.checks.base import AnswerCheck, Kind
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.verdict import Verdict


class _Count(AnswerCheck):
    min: int | None = Field(
        default=None, ge=0, le=MAX_TEXT_BYTES, description="The fewest that pass."
    )
    max: int | None = Field(
        default=None, ge=0, le=MAX_TEXT_BYTES, description="The most that pass."
    )

    pass_text = "the count is within its bounds"
    unit: ClassVar[str]

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) must not be above max ({self.max})")
        return self

    @property
    def _only_forbids(self) -> bool:
        return self.negate or (self.min is None and self.max != 0)

    def _count(self, text: str) -> int:
        raise NotImplementedError

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        if gap := super()._missing_evidence(outcome):
            return gap
        # Here and not in `_test`, so that `negate` cannot make a pass of it.
        reason = answer.why_uncountable(outcome.text)
        return Verdict("failed", reason) if reason else None

    def _test(self, outcome: Outcome) -> Verdict:
        count = self._count(outcome.text)
        if count >= (self.min or 0) and (self.max is None or count <= self.max):
            return Verdict("passed", observed=count)
        expected, observed = self._expected_and_observed(outcome)
        return Verdict("failed", f"{observed}, expected {expected}", observed=count)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return quoting.bounds(self.min, self.max), counted(self._count(outcome.text), self.unit)


class WordCount(_Count):
    """The number of words is within bounds. Words are what Unicode white space separates."""

    kind: Kind[Literal["word_count"]]

    unit = "word"

    def _count(self, text: str) -> int:
        return answer.words(text)


class CharacterCount(_Count):
    """The number of code points, white space included, is within bounds."""

    kind: Kind[Literal["character_count"]]

    unit = "character"

    def _count(self, text: str) -> int:
        return len(text)


class ParagraphCount(_Count):
    """The number of groups of non-blank lines is within bounds. Only LF or CRLF ends a line."""

    kind: Kind[Literal["paragraph_count"]]

    unit = "paragraph"

    def _count(self, text: str) -> int:
        return answer.paragraphs(text)
