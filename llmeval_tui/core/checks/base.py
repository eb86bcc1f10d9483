"""What every check kind has in common."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, TypeAlias, TypeVar, final

from pydantic import Field

from llmeval_tui.core.checks.extract import Extract
from llmeval_tui.core.judges.rubric import Criterion
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.score import ScoreInfo
from llmeval_tui.core.model.strict import NotBlank as NotBlank
from llmeval_tui.core.model.strict import Strict
from llmeval_tui.core.model.verdict import CheckResult, Verdict

T = TypeVar("T")

Kind: TypeAlias = Annotated[T, Field(description="What is checked.")]
IgnoreCase: TypeAlias = Annotated[bool, Field(description="Treat upper and lower case alike.")]
Trim: TypeAlias = Annotated[bool, Field(description="Ignore white space at both ends.")]

NO_ANSWER = Verdict.not_evaluated("there is no complete answer")
_SILENT = Verdict("failed", "the model gave no answer", "The reply has no text and no tool call.")
TEXT_UNKNOWN = Verdict.not_evaluated("the answer's text was not recorded")


Stage: TypeAlias = Literal["pure", "code", "judge"]
"""In the order of grading. A `judge` is asked only once the other stages have passed."""


class Needs(NamedTuple):
    """What a check depends on besides the answer. Loading and planning know no more of it."""

    models: Mapping[str, str] = {}
    """The id of each, by the field that names it: `judge` is one of the suite's `judges`."""
    rubric: tuple[Criterion, ...] = ()
    """What its judge grades by, under which a calibration is kept."""
    attachments: bool = False
    """Its judge is sent the case's attachments."""
    tools: tuple[str, ...] = ()
    approved_file: str | None = None
    """Holds the approved answer, and is written by `--update-golden`."""
    extra: tuple[str, str] | None = None
    """One of llmeval's optional extras, and a module that it installs."""
    files: str | None = None
    """A file or a folder beside the suite, which it reads as it grades."""
    variables: bool = False
    """It may read any variable of the case."""
    state: bool = False
    """It cannot be graded unless the case has a `state`."""


_NOTHING = Needs()


class Check(Strict):
    """A check kind is data plus one pure method, `_test`. Its docstring is its help text."""

    kind: Kind[str]
    id: str = Field(default="", description="Its name in reports. Default: from its kind.")
    negate: bool = Field(default=False, description="Pass where it would fail, and the reverse.")
    turn: int | None = Field(
        default=None, ge=1, description="Grade only this turn of a conversation. `input` is turn 1."
    )

    stage: ClassVar[Stage] = "pure"
    pass_text: ClassVar[str]
    """What a pass means, in words that quote nothing. It is why a negated check fails."""
    reads_user: ClassVar[bool] = False
    """It reads `Outcome.conversation`, which a run then fills in for a single turn too."""
    searched_for: ClassVar[tuple[str, ...]] = ()
    """Fields whose text is looked for in the answer, where a list's JSON text is never found."""

    @final
    def evaluate(self, outcome: Outcome) -> Verdict:
        """The final verdict: negated if asked, and not evaluated where evidence is lacking."""
        if self.turn:
            if isinstance(so_far := self.in_turn(outcome), Verdict):
                return so_far
            outcome = so_far
        gap = self._missing_evidence(outcome)
        if gap and not self._fails_regardless(outcome):
            return gap
        if isinstance(seen := self.seen(outcome), Verdict):
            return seen
        verdict = self.conclude(self._test(seen))
        return self._explain(verdict, seen) if verdict.status == "failed" else verdict

    @final
    def in_turn(self, outcome: Outcome) -> Outcome | Verdict:
        """The outcome as of the check's `turn`, or the final verdict if that never came."""
        if self.turn is None:
            return outcome
        so_far = outcome.as_of(self.turn)
        if outcome.failure and (so_far is None or self.stage != "pure"):
            return NO_ANSWER
        return so_far or Verdict.not_evaluated(f"the conversation ended before turn {self.turn}")

    @final
    def conclude(self, verdict: Verdict) -> Verdict:
        """Apply `negate`. An error or an unevaluated check stays what it is."""
        if not self.negate or verdict.status not in ("passed", "failed"):
            return verdict
        if verdict.score is not None:  # So that a higher score is still the better one.
            verdict = replace(verdict, score=1 - verdict.score)
        if verdict.scoring and verdict.scoring.only_measures:
            return verdict
        if verdict.passed:
            reason = f"{self.pass_text}, but the check is negated"
            return replace(verdict, status="failed", reason=reason)
        return replace(verdict, status="passed", reason="", violations=(), causes=())

    def seen(self, outcome: Outcome) -> Outcome | Verdict:
        """The outcome as this check reads it, or the final verdict if there is nothing to read."""
        return outcome

    def result(self, verdict: Verdict, outcome: Outcome) -> CheckResult:
        """The final verdict as a trial keeps it."""
        return CheckResult(self.id, self.kind, verdict, self.stage == "judge", self.turn)

    def score_info(self) -> ScoreInfo | None:
        """What it scores, if it does."""
        return None

    def bind(self, directory: Path) -> Self:
        """This check with the files that it names read in. Raises ValueError if one is unusable."""
        return self

    def needs(self) -> Needs:
        return _NOTHING

    def moved(self, origin: Path, destination: Path) -> Self:
        """This check, written in the folder `origin`, as it is written in `destination`."""
        return self

    def approving(self, text: str) -> Self:
        """This check as it will be once its `approved_file` holds `text`."""
        return self

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        """Why the outcome is too little to pass on, if it is."""
        return None if outcome.failure is None else NO_ANSWER

    def _fails_regardless(self, outcome: Outcome) -> bool:
        """Whether the evidence at hand fails the check, whatever the rest of it would show."""
        return False

    def _test(self, outcome: Outcome) -> Verdict:
        """The verdict before negation. A failure needs no detail: it may yet become a pass."""
        raise NotImplementedError

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        """What would pass without `negate`, and what there was. Asked only after a failure."""
        raise NotImplementedError

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        """The final failure, with its detail."""
        expected, observed = self._expected_and_observed(outcome)
        if self.negate:
            expected = f"anything but {expected}"
        return replace(verdict, detail=f"expected: {expected}\nobserved: {observed}")


class AnswerCheck(Check):
    """A check that reads the answer's text."""

    extract: Extract | None = Field(
        default=None,
        description="Check only a part of the answer: `{pattern: …}` or `{pointer: …}`.",
    )

    @property
    def _only_forbids(self) -> bool:
        """Saying nothing would pass it, without being what it asks for."""
        return self.negate

    def seen(self, outcome: Outcome) -> Outcome | Verdict:
        if self.extract:
            part = self.extract.from_answer(outcome.text)
            return part if isinstance(part, Verdict) else replace(outcome, text=part)
        if (not outcome.text or outcome.text.isspace()) and self._only_forbids and outcome.calls:
            return outcome if any(step.tool for step in outcome.steps or ()) else _SILENT
        return outcome

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        if outcome.failure is not None:
            return NO_ANSWER
        return TEXT_UNKNOWN if outcome.text_unknown else None
