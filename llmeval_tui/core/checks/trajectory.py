"""What rules on an agent's steps share. Each reports every violation, with its step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, TypeAlias

from pydantic import Field

from llmeval_tui.core.checks.base import Check, NotBlank
from llmeval_tui.core.checks.exact_json import write
from llmeval_tui.core.checks.quoting import clipped
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import UNNAMED_AGENT, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import tool_meant
from llmeval_tui.core.model.verdict import Verdict, Violation
from llmeval_tui.core.model.wording import mistyped, quoted

Steps: TypeAlias = Sequence[Step]

_UNKNOWN = Verdict.not_evaluated("the trajectory is unknown")
_INCOMPLETE = Verdict.not_evaluated("some of the steps are missing")
_UNNAMED = Verdict.not_evaluated("some of the steps do not name their agent")
NO_ARGUMENTS = "the arguments of a call were not recorded"
NO_RESULT = "the result of a call was not recorded"
STEPS_SHOWN = 20


class TrajectoryCheck(Check):
    """A rule on an agent's steps."""

    agent: NotBlank | None = Field(
        default=None, description="Look only at the steps of this agent or sub-agent."
    )

    looks_back: ClassVar[bool] = False
    """With `turn`, it reads the steps of earlier turns too, but faults only those of its own."""

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        """Those that are certain, whatever was left unrecorded."""
        raise NotImplementedError

    def _doubt(self, steps: Steps) -> str | None:
        """Why a lack of violations proves nothing, if it does."""
        return None

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        if outcome.steps is None:
            return super()._missing_evidence(outcome) or _UNKNOWN
        return super()._missing_evidence(outcome) or (
            _INCOMPLETE if outcome.steps_incomplete else self._misspelling(outcome)
        )

    def _misspelling(self, outcome: Outcome) -> Verdict | None:
        """A rule passes on a name that nothing has, and a suite cannot list these names."""
        steps, offered = outcome.steps or (), outcome.offered_tools
        names: list[tuple[str, str, str | None]] = []
        if offered:
            called = [tool for tool in offered if any(step.tool == tool for step in steps)]
            unknown = (name for name in self.needs().tools if name not in offered)
            names += [("tool", name, tool_meant(name, called)) for name in unknown]
        if self.agent and all(step.agent != self.agent for step in steps):
            agents = (step.agent for step in steps if step.agent)
            names.append(("agent", self.agent, mistyped(self.agent, agents)))
        for noun, name, meant in names:
            if meant and self.conclude(self._test(outcome)).passed:
                detail = f"There is no {noun} {quoted(name)}. Did you mean {quoted(meant)}?"
                return Verdict("not_evaluated", f"the rule misspells the {noun}", detail)
        return None

    def _fails_regardless(self, outcome: Outcome) -> bool:
        # A violation without a step is a call that never came, and it may be in the gap.
        return not self.negate and any(found.step for found in self._test(outcome).violations)

    def _test(self, outcome: Outcome) -> Verdict:
        if self.agent and self._has_unnamed_steps(outcome.steps or ()):
            return _UNNAMED
        steps = self._steps(outcome)
        verdict = Verdict.from_violations(self._placed(self._violations(steps), outcome))
        if verdict.passed and (doubt := self._doubt(steps)):
            return Verdict.not_evaluated(doubt)
        return verdict

    def _steps(self, outcome: Outcome) -> Steps:
        """Those that the rule looks at."""
        if not (self.agent or self.turn):
            return outcome.steps or ()
        return [step for _, step in self._numbered(outcome, earlier=self.looks_back)]

    def _numbered(self, outcome: Outcome, *, earlier: bool = False) -> list[tuple[int, Step]]:
        """The steps of its agent and its turn, or also of `earlier` turns, with their numbers."""
        skipped = 0 if earlier else self._steps_before_turn(outcome)
        return [
            (number, step)
            for number, step in enumerate(outcome.steps or (), 1)
            if number > skipped and self.agent in (None, step.agent)
        ]

    def _steps_before_turn(self, outcome: Outcome) -> int:
        return outcome.conversation[-1].first_step if self.turn and outcome.conversation else 0

    def _placed(self, violations: Iterator[Violation], outcome: Outcome) -> Iterator[Violation]:
        """Numbered among all the steps, and not among one agent's or one turn's."""
        if not (self.agent or self.turn):
            return violations
        numbers = [number for number, _ in self._numbered(outcome, earlier=self.looks_back)]
        whose, skipped = f"{self.agent}: " if self.agent else "", self._steps_before_turn(outcome)
        return (
            Violation(found.step and numbers[found.step - 1], whose + found.message)
            for found in violations
            if not found.step or numbers[found.step - 1] > skipped
        )

    def _has_unnamed_steps(self, steps: Steps) -> bool:
        tools = self.needs().tools
        return any(
            step.agent in (None, UNNAMED_AGENT) and (not tools or step.tool in tools)
            for step in steps
        )

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        steps = outcome.steps or ()
        lines = [_described(found, steps) for found in verdict.violations[:STEPS_SHOWN]]
        if (more := len(verdict.violations) - len(lines)) > 0:
            lines.append(f"and {more:,} more")
        return replace(verdict, detail="\n".join(lines))


def tool_calls(steps: Steps, tool: str | None = None) -> list[tuple[int, Step]]:
    """The calls of one tool, or of any, each with its step's number."""
    return [
        (number, step)
        for number, step in enumerate(steps, start=1)
        if step.tool is not None and tool in (None, step.tool)
    ]


def shown_call(tool: str | None, args: Json) -> str:
    return f"{tool}({'' if args is None else clipped(write(args))})"


def _described(violation: Violation, steps: Steps) -> str:
    if violation.step is None:
        return violation.message
    line = f"step {violation.step}: {violation.message}"
    step = steps[violation.step - 1]
    if step.tool is None:
        return line
    result = step.result if step.error is None else step.error
    ending = "" if result is None else f" → {clipped(write(result))}"
    if step.not_run:
        ending = f" (not run){ending}"
    return f"{line}\n  {shown_call(step.tool, step.args)}{ending}"
