"""Checks that call a model or the user's code, and what the engine hands them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, final

from llmeval_tui.core.checks.base import NO_ANSWER, AnswerCheck
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Evidence:
    prompt: Prompt
    outcome: Outcome
    context: str = ""
    """All of the case's reference context, whatever the configuration had room for."""


class ServiceError(Exception):
    """A service gave no result. Its arguments are the reason and the detail of the error."""


class Services(Protocol):
    """The only way out of a check. Paid calls are metered, stored and reused."""

    async def ask(self, model_id: str, prompt: Prompt) -> Outcome: ...

    async def call(
        self, entry: str, text: str, keywords: Mapping[str, Json], python: str | None = None
    ) -> Json:
        """What the user's function returns. It is given the case too, if it has a place for it."""

    async def run(
        self,
        command: Sequence[str],
        text: str,
        files: str | None,
        timeout_s: float | None,
        *,
        from_suite: bool = False,
    ) -> tuple[int, str]:
        """A program's status and the end of its output. It is given `text` and the case."""


class CallingCheck(AnswerCheck):
    """Such a kind sets its `stage`, says what it `needs`, and writes `grade`."""

    callee: ClassVar[str]
    """Whom it calls, as in "a judge"."""

    @property
    def waits(self) -> bool:
        """It is graded only once the checks of the earlier stages have passed."""
        return self.stage == "judge"

    @final
    async def evaluate_with(self, evidence: Evidence, services: Services) -> Verdict:
        """The final verdict, as `evaluate` gives it for a pure check."""
        if isinstance(outcome := self.in_turn(evidence.outcome), Verdict):
            return outcome
        if gap := self._missing_evidence(outcome):
            return gap
        if isinstance(seen := self.seen(outcome), Verdict):
            return seen
        try:
            return self.conclude(await self.grade(replace(evidence, outcome=seen), services))
        except ServiceError as error:
            return Verdict.error(*error.args)

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        """The verdict before negation, on a complete answer whose text is known."""
        raise NotImplementedError

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        return NO_ANSWER if outcome.failure or outcome.text_unknown else None

    def _test(self, outcome: Outcome) -> Verdict:
        return Verdict.not_evaluated(f"{self.callee} is called only as part of a run")
