"""The check that a model grades."""

import json
from functools import lru_cache, partial
from typing import Literal

from pydantic import Field, field_validator

from llmeval_tui.core.checks.base import Kind, Needs
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.judges.base import Ask
from llmeval_tui.core.judges.material import Block, task_blocks
from llmeval_tui.core.judges.rubric import Criterion, grade
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.verdict import Verdict

_DEFAULT_RUBRIC = {
    "Grounding: every claim in the answer is supported by what the assistant was given, "
    "or by the reference. Nothing is invented or contradicts them.": 0.4,
    "Completeness: the answer deals with every part of the request.": 0.3,
    "Format: the answer is clear, and has the form, length and tone that were asked for.": 0.3,
}


@lru_cache(maxsize=256)
def _criteria(text: str | None) -> tuple[Criterion, ...]:
    weights = _DEFAULT_RUBRIC if text is None else {text: 1}
    return tuple(Criterion(criterion=each, weight=weight) for each, weight in weights.items())


class Judge(CallingCheck):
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

    stage = "judge"
    callee = "a judge"
    pass_text = "the judge's score reaches the threshold"

    @field_validator("rubric")
    @classmethod
    def _not_empty(cls, rubric: str | list[Criterion] | None) -> str | list[Criterion] | None:
        if rubric == [] or (isinstance(rubric, str) and not rubric.strip()):
            raise ValueError("the rubric is empty: write one, or leave it out for the default")
        return rubric

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """The rubric in effect."""
        return tuple(self.rubric) if isinstance(self.rubric, list) else _criteria(self.rubric)

    def needs(self) -> Needs:
        return Needs(models={"judge": self.judge}, rubric=self.criteria)

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        return await self.rate(evidence, partial(services.ask, self.judge))

    async def rate(self, evidence: Evidence, ask: Ask) -> Verdict:
        """The verdict before negation by any judge, such as one that is being calibrated."""
        outcome, blocks = evidence.outcome, task_blocks(evidence.prompt, evidence.context)
        if self.reference:
            blocks.append(Block("reference", "A correct answer, for reference", self.reference))
        if self.trajectory:
            if outcome.steps is None or outcome.steps_incomplete:
                return Verdict.not_evaluated("the whole trajectory is not known")
            steps = "\n".join(_step(number, step) for number, step in enumerate(outcome.steps, 1))
            blocks.append(Block("steps", "The assistant's steps", steps or "(none)"))
        blocks.append(Block("answer", "The answer to grade", outcome.text))
        return await grade(self.criteria, self.threshold, blocks, evidence.prompt.case_id, ask)


def _step(number: int, step: Step) -> str:
    """One line, without the times and call ids that would make each prompt unique."""
    fields = {"tool": step.tool, "args": step.args, "result": step.result, "error": step.error}
    known = {name: value for name, value in fields.items() if value is not None}
    shown = json.dumps(known, ensure_ascii=False, default=str)
    return f"{number}. {'tool call' if step.tool else 'reply'} {shown}"
