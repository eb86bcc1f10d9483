"""Checks that look for text in the answer."""

import re
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from llmeval_tui.core.checks import patterns
from llmeval_tui.core.checks.answer import composed, folded, trimmed
from llmeval_tui.core.checks.base import AnswerCheck, IgnoreCase, Kind, NotBlank, Trim
from llmeval_tui.core.checks.quoting import clipped, quoted, shared_start
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import PASSED, Cause, Verdict


class _LiteralCheck(AnswerCheck):
    ignore_case: IgnoreCase = False

    searched_for = ("text", "texts")

    def _position(self, text: str, answer: str) -> int:
        """Where `text` starts in the answer, or -1."""
        if self.ignore_case:
            return folded(answer).find(composed(text.casefold()))
        return composed(answer).find(composed(text))


class Contains(_LiteralCheck):
    """The answer contains `text`."""

    kind: Kind[Literal["contains"]]
    text: NotBlank = Field(description="Literal text.")

    pass_text = "the answer contains the text"

    def _test(self, outcome: Outcome) -> Verdict:
        if self._position(self.text, outcome.text) < 0:
            return Verdict("failed", "the answer lacks the text")
        return PASSED

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        at = self._position(self.text, outcome.text)
        return f"an answer with {quoted(self.text)}", quoted(outcome.text, at)


class NotContains(_LiteralCheck):
    """The answer does not contain `text`."""

    kind: Kind[Literal["not_contains"]]
    text: NotBlank = Field(description="Literal text.")

    pass_text = "the answer lacks the text"

    @property
    def _only_forbids(self) -> bool:
        return not self.negate

    def _test(self, outcome: Outcome) -> Verdict:
        if self._position(self.text, outcome.text) < 0:
            return PASSED
        return Verdict("failed", "the answer contains the forbidden text")

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        at = self._position(self.text, outcome.text)
        return f"an answer without {quoted(self.text)}", quoted(outcome.text, at)


class _AnchoredCheck(AnswerCheck):
    text: NotBlank = Field(description="Literal text.")
    ignore_case: IgnoreCase = False
    trim: Trim = True

    searched_for: ClassVar[tuple[str, ...]] = ("text",)

    def _as_shown(self, outcome: Outcome) -> tuple[str, str]:
        """The text and the answer."""
        if self.trim:
            return trimmed(self.text), trimmed(outcome.text)
        return self.text, outcome.text

    def _as_compared(self, outcome: Outcome) -> tuple[str, str]:
        text, answer = self._as_shown(outcome)
        return (
            (folded(text), folded(answer))
            if self.ignore_case
            else (composed(text), composed(answer))
        )

    def _near_difference(self, outcome: Outcome) -> tuple[str, str]:
        text, answer = self._as_shown(outcome)
        at = shared_start(*self._as_compared(outcome))
        return quoted(text, at), quoted(answer, at)


class Equals(_AnchoredCheck):
    """The answer is `text`."""

    kind: Kind[Literal["equals"]]
    text: str = Field(description="Literal text.")

    pass_text = "the answer equals the text"
    searched_for = ()  # A whole answer may well be a list's JSON text.

    def _test(self, outcome: Outcome) -> Verdict:
        text, answer = self._as_compared(outcome)
        if answer == text:
            return PASSED
        reason = "the answer differs from the text"
        return Verdict("failed", reason, causes=(Cause.of_texts(reason, text, answer),))

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return self._near_difference(outcome)


class StartsWith(_AnchoredCheck):
    """The answer starts with `text`."""

    kind: Kind[Literal["starts_with"]]

    pass_text = "the answer starts with the text"

    def _test(self, outcome: Outcome) -> Verdict:
        text, answer = self._as_compared(outcome)
        if answer.startswith(text):
            return PASSED
        return Verdict("failed", "the answer does not start with the text")

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        text, answer = self._near_difference(outcome)
        return f"an answer that starts with {text}", answer


class EndsWith(_AnchoredCheck):
    """The answer ends with `text`."""

    kind: Kind[Literal["ends_with"]]

    pass_text = "the answer ends with the text"

    def _test(self, outcome: Outcome) -> Verdict:
        text, answer = self._as_compared(outcome)
        if answer.endswith(text):
            return PASSED
        return Verdict("failed", "the answer does not end with the text")

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        text, answer = self._as_shown(outcome)
        return f"an answer that ends with {quoted(text, len(text))}", quoted(answer, len(answer))


class _ListCheck(_LiteralCheck):
    texts: list[str] | str = Field(description="A list of literal texts, or one text to `split`.")
    split: str | None = Field(
        default=None,
        min_length=1,
        description="The separator within `texts`. A backslash before it keeps it as text.",
    )

    @model_validator(mode="after")
    def _lists_something(self) -> Self:
        if isinstance(self.texts, str) and self.split is None:
            raise ValueError('texts is not a list: write one, or give a separator, as split: ";"')
        items = self._items()
        if not items or not all(item.strip() for item in items):
            raise ValueError("texts needs at least one text, and none may be blank")
        return self

    def _items(self) -> list[str]:
        texts = [self.texts] if isinstance(self.texts, str) else self.texts
        if self.split is None:
            return texts
        separator = re.compile(rf"(?<!\\){re.escape(self.split)}")
        parts = (trimmed(part) for text in texts for part in separator.split(text))
        return [part.replace(f"\\{self.split}", self.split) for part in parts if part]

    def _missing(self, outcome: Outcome) -> list[str]:
        return [text for text in self._items() if self._position(text, outcome.text) < 0]


class ContainsAny(_ListCheck):
    """The answer contains at least one of `texts`."""

    kind: Kind[Literal["contains_any"]]

    pass_text = "the answer contains one of the texts"

    def _test(self, outcome: Outcome) -> Verdict:
        if any(self._position(text, outcome.text) >= 0 for text in self._items()):
            return PASSED
        return Verdict("failed", "the answer contains none of the texts")

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return f"an answer with any of {_listed(self._items())}", quoted(outcome.text)


class ContainsAll(_ListCheck):
    """The answer contains every one of `texts`."""

    kind: Kind[Literal["contains_all"]]

    pass_text = "the answer contains all of the texts"

    def _test(self, outcome: Outcome) -> Verdict:
        if missing := self._missing(outcome):
            reason = f"the answer lacks {len(missing)} of the {len(self._items())} texts"
            return Verdict("failed", reason)
        return PASSED

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        observed = quoted(outcome.text)
        if missing := self._missing(outcome):
            observed = f"no {_listed(missing)} in {observed}"
        return f"an answer with all of {_listed(self._items())}", observed


class Regex(AnswerCheck):
    """`pattern` matches somewhere in the answer."""

    kind: Kind[Literal["regex"]]
    pattern: patterns.Pattern = Field(description="A regular expression in Python's syntax.")
    ignore_case: IgnoreCase = False

    pass_text = "the pattern matches the answer"
    searched_for = ("pattern",)

    def _test(self, outcome: Outcome) -> Verdict:
        try:
            spellings = {outcome.text, composed(outcome.text)}
            found = any(patterns.found_in(self.pattern, spellings, ignore_case=self.ignore_case))
        except TimeoutError:
            return patterns.TIMED_OUT
        return PASSED if found else Verdict("failed", "the pattern does not match the answer")

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return f"a match for {clipped(self.pattern)}", quoted(outcome.text)


def _listed(texts: list[str]) -> str:
    return clipped(", ".join(map(quoted, texts)))
