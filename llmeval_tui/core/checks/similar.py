"""The check that scores how close the answer is to a reference."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from llmeval_tui.core.checks import similarity
from llmeval_tui.core.checks.base import Kind, Needs, NotBlank, Stage
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.checks.quoting import quoted
from llmeval_tui.core.checks.scored import ThresholdCheck, shared_info
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.score import ScoreInfo
from llmeval_tui.core.model.verdict import Verdict

_LONGEST = 200_000
"""Characters. The time to compare two texts grows with the product of their lengths."""


class Similar(CallingCheck, ThresholdCheck):
    """The answer is close to `text`, in its words, its letters or its meaning."""

    kind: Kind[Literal["similar"]]
    text: NotBlank = Field(description="The reference.")
    method: Literal["token_f1", "edit", "rouge_l", "chrf", "bleu", "embedding"] = Field(
        default="token_f1",
        description="`token_f1`, `edit`, `rouge_l`, `chrf`, `bleu` or `embedding`. `chrf` and "
        "`bleu` need the `metrics` extra.",
    )
    embedder: str = Field(
        default="", description="For `embedding`, an id in `embedders`. Default: the only one."
    )

    callee = "an embedder"

    @model_validator(mode="after")
    def _fits_its_method(self) -> Self:
        if self.embedder and self.method != "embedding":
            raise ValueError("an embedder has no effect without method: embedding")
        if len(self.text) > _LONGEST:
            raise ValueError(f"the text is over the limit of {_LONGEST:,} characters")
        return self

    @property
    def stage(self) -> Stage:  # type: ignore[override]
        return "code" if self.method == "embedding" else "pure"

    def score_info(self) -> ScoreInfo:
        return shared_info(id=self.id, kind=self.kind, embeds=self.method == "embedding")

    def bind(self, directory: Path) -> Self:
        if self.method != "embedding":
            similarity.prepare(self.method)
        return self

    def needs(self) -> Needs:
        if self.method == "embedding":
            return Needs(models={"embedder": self.embedder})
        return Needs(extra=similarity.EXTRA if self.method in ("chrf", "bleu") else None)

    def _test(self, outcome: Outcome) -> Verdict:
        if self.method == "embedding":
            return super()._test(outcome)
        if len(outcome.text) > _LONGEST:
            return Verdict.error(f"the answer is over the limit of {_LONGEST:,} characters")
        return self._closeness(similarity.METHODS[self.method](outcome.text, self.text))

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        if not (answer := evidence.outcome.text).strip():
            return self._closeness(0)  # Servers refuse to embed nothing.
        reply = await services.ask(
            self.embedder, Prompt(input=answer, messages=(Message("user", self.text),))
        )
        if reply.failure:
            return Verdict.error("the embedder gave no vectors", reply.failure.message)
        try:
            return self._closeness(float(reply.text))
        except ValueError:
            return Verdict.error("the embedder gave no similarity", quoted(reply.text))

    def _closeness(self, score: float) -> Verdict:
        score = min(1.0, max(0.0, round(score, 12)))
        return self._scored(score, f"reference: {quoted(self.text)}" if score < 1 else "")
