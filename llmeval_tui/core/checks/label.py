"""The check for a classifier."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from llmeval_tui.core.checks.base import Kind, NotBlank
from llmeval_tui.core.checks.quoting import quoted
from llmeval_tui.core.checks.scored import DECIDES, ScoredCheck, shared_info
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.score import ScoreInfo, Scoring, label_key
from llmeval_tui.core.model.strict import as_text
from llmeval_tui.core.model.verdict import Cause, Verdict

# Classes are often numbered, or true and false.
_Label = Annotated[NotBlank, BeforeValidator(lambda v: as_text(v) if isinstance(v, int) else v)]


class Label(ScoredCheck):
    """The answer is the `expected` label, whatever its case and the space around it."""

    kind: Kind[Literal["label"]]
    expected: _Label = Field(description="The right label.")
    labels: list[_Label] | None = Field(
        default=None, description="Every label there is. Default: the suite's expected ones."
    )

    pass_text = "the answer is the expected label"

    @model_validator(mode="after")
    def _expects_a_label(self) -> Self:
        if not self._lists(label_key(self.expected)):
            raise ValueError(f"{quoted(self.expected)} is not among the labels")
        return self

    def score_info(self) -> ScoreInfo:
        # A negated check names a wrong label, which says nothing of the right one.
        labels = () if self.negate else tuple(self.labels or [self.expected])
        return shared_info(id=self.id, kind=self.kind, labels=labels)

    @property
    def _scoring(self) -> Scoring:
        return DECIDES if self.negate else Scoring(expected=self.expected)

    def _test(self, outcome: Outcome) -> Verdict:
        key, scoring = label_key(outcome.text), DECIDES
        if not self.negate:
            # Only a run knows the suite's labels, so it is the run that sifts out what is none.
            given = outcome.text.strip() if self._lists(key) else None
            scoring = Scoring(expected=self.expected, given=given)
        if key == label_key(self.expected):
            return Verdict("passed", score=1.0, scoring=scoring)
        reason = "the answer is not the expected label"
        cause = Cause.of_texts(reason, label_key(self.expected), key)
        return Verdict("failed", reason, score=0.0, scoring=scoring, causes=(cause,))

    def _lists(self, key: str) -> bool:
        return self.labels is None or key in map(label_key, self.labels)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return quoted(self.expected), quoted(outcome.text)
