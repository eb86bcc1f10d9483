"""The check that a model grades."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from llmeval_tui.core.checks.base import Kind, Needs
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.checks.scored import DECIDES, MEASURES, ScoredCheck, shared_info
from llmeval_tui.core.judges.base import Ask
from llmeval_tui.core.judges.material import TOO_MANY_CHANGES, Block, changes_text, task_blocks
from llmeval_tui.core.judges.rubric import Criterion, Rubric, grade
from llmeval_tui.core.model.exchange import last_prompt, messages_of, transcript
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.score import ScoreInfo, Scoring
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import Verdict

_DEFAULT_RUBRIC = {
    "Grounding: every claim in the answer is supported by what the assistant was given, "
    "or by the reference. Nothing is invented or contradicts them.": 0.4,
    "Completeness: the answer deals with every part of the request.": 0.3,
    "Format: the answer is clear, and has the form, length and tone that were asked for.": 0.3,
}


_NAMED_RUBRICS = {
    "faithful": "Faithfulness: every claim in the answer is supported by the retrieved passages, "
    "the context or the request. Knowledge from elsewhere is no support, even where it is true. "
    "Saying that the material holds no answer is faithful.",
    "relevant": "Relevance: the answer deals with what was asked, all of it, and does not stray. "
    "Whether it is true plays no part.",
    "correct": "Correctness: the answer's facts and conclusion are right. Where a correct answer "
    "is given for reference, it agrees with that in substance, however it is worded.",
}
_WHOLE_CONVERSATION = (
    "The answer to grade, which is all that the assistant says in this conversation"
)
_THRESHOLD = 0.7
_MOST_RATINGS = 100


def _name_of(rubric: object) -> str:
    return rubric.strip().lower() if isinstance(rubric, str) else ""


@lru_cache(maxsize=256)
def _criteria(text: str | None) -> tuple[Criterion, ...]:
    weights = _DEFAULT_RUBRIC if text is None else {_NAMED_RUBRICS.get(_name_of(text), text): 1}
    return tuple(Criterion(criterion=each, weight=weight) for each, weight in weights.items())


class Judge(CallingCheck, ScoredCheck):
    """A model scores the answer against a rubric, and the score reaches `threshold`."""

    kind: Kind[Literal["judge"]]
    judge: str = Field(default="", description="An id in `judges`. Default: the only judge.")
    rubric: str | list[Criterion] | None = Field(
        default=None,
        description="Text, a list of `{criterion, weight}`, `faithful`, `relevant` or `correct`. "
        "Default: grounding 0.4, completeness 0.3, format 0.3.",
    )
    threshold: float = Field(
        default=_THRESHOLD,
        description="The lowest score that passes. With a `scale` it is on that scale, and by "
        "default as far up it. At the bottom of the scale, the check only measures.",
    )
    scale: list[int] | None = Field(
        default=None, description="The worst and the best rating, as in `[1, 5]`. Default: 0 to 1."
    )
    reference: str | None = Field(default=None, description="A good answer, for the judge to see.")
    trajectory: bool = Field(default=False, description="Show the judge the agent's steps too.")
    conversation: bool = Field(
        default=False, description="Grade all the replies of a conversation, not only the last."
    )
    retrieved: bool = Field(default=False, description="Show the judge the retrieved passages too.")
    attachments: bool = Field(default=True, description="Show the judge the case's attachments.")
    changes: bool = Field(default=True, description="Show the judge the workspace's changed files.")
    always: bool = Field(default=False, description="Ask the judge even if a code check failed.")

    stage = "judge"
    callee = "a judge"
    pass_text = "the judge's score reaches the threshold"

    @field_validator("rubric")
    @classmethod
    def _not_empty(cls, rubric: str | list[Criterion] | None) -> str | list[Criterion] | None:
        if rubric == [] or (isinstance(rubric, str) and not rubric.strip()):
            raise ValueError("the rubric is empty: write one, or leave it out for the default")
        return rubric

    @field_validator("scale")
    @classmethod
    def _rises(cls, scale: list[int] | None) -> list[int] | None:
        if scale is not None and not (len(scale) == 2 and 0 < scale[1] - scale[0] <= _MOST_RATINGS):
            raise ValueError(
                f"write the worst and the best rating, at most {_MOST_RATINGS} apart, as in [1, 5]"
            )
        return scale

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.conversation and self.extract:
            raise ValueError(
                '"extract" takes part of one reply, and "conversation" grades them all'
            )
        low, high = self._ends
        if self.scale and "threshold" not in self.model_fields_set:
            self.__dict__["threshold"] = round(low + _THRESHOLD * (high - low), 9)
        if not low <= self.threshold <= high:
            fix = "" if self.scale else ", or give a scale, as in [1, 5]"
            raise ValueError(f"threshold must be from {low} to {high}{fix}")
        return self

    @model_serializer(mode="wrap")
    def _keep_threshold(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Json]:
        """Left out as the default, 0.7 on a scale would be read back as far up that scale."""
        fields: dict[str, Json] = serialize(self)
        return fields | {"threshold": self.threshold} if self.scale else fields

    @property
    def _ends(self) -> tuple[int, int]:
        return (self.scale[0], self.scale[1]) if self.scale else (0, 1)

    @property
    def waits(self) -> bool:
        return not self.always

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """The rubric in effect."""
        listed = tuple(self.rubric) if isinstance(self.rubric, list) else _criteria(self.rubric)
        if not self.scale:
            return listed
        # Part of the rubric, so that a calibration on one scale is not quoted for another.
        rating = " (Rate it from {} to {}.)".format(*self.scale)
        return tuple(c.model_copy(update={"criterion": c.criterion + rating}) for c in listed)

    def score_info(self) -> ScoreInfo:
        return shared_info(id=self.id, kind=self.kind, scale=self._ends)

    @property
    def _scoring(self) -> Scoring:
        return MEASURES if self.threshold == self._ends[0] and not self.negate else DECIDES

    def needs(self) -> Needs:
        return Needs(
            models={"judge": self.judge}, rubric=self.criteria, attachments=self.attachments
        )

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        return await self.rate(evidence, partial(services.ask, self.judge))

    async def rate(self, evidence: Evidence, ask: Ask) -> Verdict:
        """The verdict before negation by any judge, such as one that is being calibrated."""
        outcome, prompt = evidence.outcome, evidence.prompt
        turns = outcome.conversation if len(outcome.conversation) > 1 else ()
        answer = Block("answer", "The answer to grade", outcome.text)
        if self.conversation and turns:
            if any(text is None for _, text in messages_of(turns)):
                return Verdict.not_evaluated("the whole conversation is not known")
            answer = Block("answer", _WHOLE_CONVERSATION, transcript(turns))
        else:
            prompt = last_prompt(prompt, turns)
        blocks = task_blocks(prompt, evidence.context)
        blocks = [block for block in blocks if self.attachments or not block.attachments]
        if self.reference:
            blocks.append(Block("reference", "A correct answer, for reference", self.reference))
        passages = outcome.retrieved
        if self.retrieved or (_name_of(self.rubric) == "faithful" and passages is not None):
            if passages is None or any(passage.text is None for passage in passages):
                return Verdict.not_evaluated("the text of the retrieved passages is not known")
            found = "\n\n".join(f"[{passage.id}] {passage.text}" for passage in passages)
            blocks.append(Block("passages", "What the assistant retrieved", found or "(nothing)"))
        if self.trajectory:
            if outcome.steps is None or outcome.steps_incomplete:
                return Verdict.not_evaluated("the whole trajectory is not known")
            steps = "\n".join(_steps(outcome))
            blocks.append(Block("steps", "The assistant's steps", steps or "(none)"))
        if self.changes and outcome.changes is not None:
            if (changes := changes_text(outcome.changes)) is None:
                return Verdict.not_evaluated(TOO_MANY_CHANGES)
            blocks.append(Block("changes", "What the assistant did to the files", changes))
        blocks.append(answer)
        rubric = Rubric(self.criteria, self.threshold, self._ends if self.scale else None)
        verdict = await grade(rubric, blocks, evidence.prompt.case_id, ask)
        if verdict.observed is None:
            return verdict
        score = self.score_info().off_scale(verdict.observed)
        return replace(verdict, score=score, scoring=self._scoring)


def _steps(outcome: Outcome) -> Iterator[str]:
    """With the user's turns between them, if there was more than one."""
    turns = outcome.conversation if len(outcome.conversation) > 1 else ()
    for index, step in enumerate(outcome.steps or ()):
        for turn in (each for each in turns if each.first_step == index):
            yield f"(user: {json.dumps(turn.user, ensure_ascii=False)})"
        yield _step(index + 1, step)


def _step(number: int, step: Step) -> str:
    """One line, without the times and call ids that would make each prompt unique."""
    fields = {"tool": step.tool, "args": step.args, "result": step.result, "error": step.error}
    known = {name: value for name, value in fields.items() if value is not None}
    shown = json.dumps(known, ensure_ascii=False, default=str)
    return f"{number}. {'tool call' if step.tool else 'reply'} {shown}"
