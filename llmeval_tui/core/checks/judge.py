"""The check that a model grades. This is its settings; the engine makes the call."""

from typing import Literal

from pydantic import Field, field_validator

from llmeval_tui.core.checks.base import Check, Kind, NotBlank
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Strict
from llmeval_tui.core.model.verdict import Verdict


class Criterion(Strict):
    """One thing that a judge scores."""

    criterion: NotBlank = Field(description="What a good answer does.")
    weight: float = Field(default=1, gt=0, description="Its share, relative to the others.")


_DEFAULT_RUBRIC = (
    (
        "Grounding: every claim in the answer is supported by what the assistant was given, "
        "or by the reference. Nothing is invented or contradicts them.",
        0.4,
    ),
    ("Completeness: the answer deals with every part of the request.", 0.3),
    ("Format: the answer is clear, and has the form, length and tone that were asked for.", 0.3),
)


class Judge(Check):
    """A model scores the answer against a rubric, and the score reaches `threshold`."""

    kind: Kind[Literal["judge"]]
    judge: str = Field(default="", description="An id in `judges`. Default: the only judge.")
    rubric: str | list[Criterion] | None = Field(
        default=None,
        description="Text, or a list of `{criterion, weight}`. "
        "Default: grounding 0.4, completeness 0.3, format 0.3.",
    )
    threshold: float = Field(
        default=0.7, ge=0, le=1, description="The lowest score that passes, from 0 to 1."
    )
    reference: str | None = Field(default=None, description="A good answer, for the judge to see.")
    trajectory: bool = Field(default=False, description="Show the judge the agent's steps too.")

    pass_text = "the judge's score reaches the threshold"

    @field_validator("rubric")
    @classmethod
    def _not_empty(cls, rubric: str | list[Criterion] | None) -> str | list[Criterion] | None:
        if rubric == [] or (isinstance(rubric, str) and not rubric.strip()):
            raise ValueError("the rubric is empty: write one, or leave it out for the default")
        return rubric

    @property
    def criteria(self) -> list[Criterion]:
        """The rubric in effect."""
        if self.rubric is None:
            return [Criterion(criterion=text, weight=weight) for text, weight in _DEFAULT_RUBRIC]
        return [Criterion(criterion=self.rubric)] if isinstance(self.rubric, str) else self.rubric

    def _test(self, outcome: Outcome) -> Verdict:
        return Verdict.not_evaluated("a judge is called only as part of a run")
