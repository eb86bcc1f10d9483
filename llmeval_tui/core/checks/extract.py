"""Picking out the part of an answer that a check reads."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from llmeval_tui.core.checks import exact_json, json_values, patterns
from llmeval_tui.core.checks.answer import fenced, parsed, trimmed
from llmeval_tui.core.checks.quoting import clipped, quoted
from llmeval_tui.core.model.strict import Strict
from llmeval_tui.core.model.verdict import Verdict


class Extract(Strict):
    """The part of the answer that is checked."""

    pattern: patterns.Pattern | None = Field(
        default=None, description="A regular expression: its last match, and its first group."
    )
    pointer: Annotated[str, AfterValidator(json_values.valid_pointer)] | None = Field(
        default=None, description="An RFC 6901 pointer into the answer's JSON, fenced or not."
    )

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if (self.pattern is None) == (self.pointer is None):
            raise ValueError("give either pattern or pointer")
        return self

    def from_answer(self, text: str) -> str | Verdict:
        """The part, or else a final verdict, which `negate` must not make a pass of."""
        try:
            found = patterns.last_in(self.pattern, text) if self.pattern else self._at_pointer(text)
        except TimeoutError:
            return patterns.TIMED_OUT
        if trimmed(found):
            return found
        wanted = f"a match for {self.pattern}" if self.pattern else f"JSON with {self.pointer}"
        detail = f"expected: {clipped(wanted)}\nobserved: {quoted(text, len(text))}"
        return Verdict("failed", "nothing could be extracted from the answer", detail)

    def _at_pointer(self, text: str) -> str:
        value, problem = parsed(text)
        if problem:
            value, problem = parsed(fenced(text) or "")
        try:
            found = None if problem else json_values.find(value, self.pointer or "")
        except LookupError:
            return ""
        return "" if found is None else found if isinstance(found, str) else exact_json.write(found)
