"""Rules on which calls an agent makes, how many, and how they end."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from llmeval_tui.core.checks import patterns, quoting
from llmeval_tui.core.checks.base import Check, Kind, Needs, NotBlank
from llmeval_tui.core.checks.json_values import Same, equal, identity, includes, spelt_alike
from llmeval_tui.core.checks.trajectory import (
    NO_ARGUMENTS,
    NO_RESULT,
    STEPS_SHOWN,
    Steps,
    TrajectoryCheck,
    shown_call,
    tool_calls,
)
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Json, text_or_json
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.verdict import Verdict, Violation

Limit: TypeAlias = Annotated[int, Field(ge=0, description="The most that pass.")]

_OTHER_TYPE = 'differs only in type, as "7" does from 7 (for a number from a cell: {{ x | int }})'
_BROKEN_ARGUMENTS = "the arguments of a call are not a JSON object"


class MaxSteps(TrajectoryCheck):
    """The agent takes at most `max` steps. A step is a tool call, or a reply that calls none."""

    kind: Kind[Literal["max_steps"]]
    max: Limit

    pass_text = "the agent keeps within the step budget"

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        for number in range(self.max + 1, len(steps) + 1):
            yield Violation(number, f"past the budget of {counted(self.max, 'step')}")


class MaxToolCalls(TrajectoryCheck):
    """The agent makes at most `max` tool calls."""

    kind: Kind[Literal["max_tool_calls"]]
    max: Limit

    pass_text = "the agent keeps within the budget of tool calls"

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        budget = counted(self.max, "tool call")
        for number, step in tool_calls(steps)[self.max :]:
            yield Violation(number, f"{step.tool} is past the budget of {budget}")


class _CallCheck(TrajectoryCheck):
    tool: NotBlank = Field(description="The tool's name.")
    args: dict[str, Json] | None = Field(
        default=None, description="Count only calls whose arguments include these."
    )

    def needs(self) -> Needs:
        return Needs(tools=(self.tool,))

    def _matches(self, steps: Steps, same: Same = spelt_alike) -> list[int]:
        """A forbidden call does the same harm whether it names the account as 7 or as "7"."""
        calls = tool_calls(steps, self.tool)
        return [number for number, step in calls if includes(step.args, self.args, same)]

    def _possible_matches(self, steps: Steps) -> int:
        """How many further calls might match, had their arguments been recorded."""
        return (
            sum(step.args is None for _, step in tool_calls(steps, self.tool)) if self.args else 0
        )

    def _subject(self) -> str:
        return f"{self.tool} with the given arguments" if self.args else self.tool


class MustCall(_CallCheck):
    """The agent calls `tool`. A call counts even if it failed or was held."""

    kind: Kind[Literal["must_call"]]
    min: int = Field(default=1, ge=0, description="The fewest calls that pass.")
    max: int | None = Field(default=None, ge=0, description="The most calls that pass.")

    pass_text = "the agent makes the call"

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.max is None and self.min == 0:
            raise ValueError("min: 0 without a max would always pass")
        if self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) must not be above max ({self.max})")
        return self

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        matches = self._matches(steps)
        calls, wanted = counted(len(matches), "call"), quoting.bounds(self.min, self.max)
        message = f"{calls} of {self._subject()}, expected {wanted}"
        possible, exact = self._possible_matches(steps), len(self._required(steps))
        if len(matches) + possible < self.min:
            yield Violation(None, message)
        elif exact + possible < self.min:
            yield Violation(None, f"an argument of {self.tool} {_OTHER_TYPE}")
        if self.max is not None:
            yield from (Violation(number, message) for number in matches[self.max :])

    def _doubt(self, steps: Steps) -> str | None:
        fewest = len(self._required(steps))
        most = len(self._matches(steps)) + self._possible_matches(steps)
        settled = fewest >= self.min and (self.max is None or most <= self.max)
        return None if settled else NO_ARGUMENTS

    def _required(self, steps: Steps) -> list[int]:
        """The calls that count toward `min`."""
        return self._matches(steps, spelt_alike if self.negate else equal)

    def _fails_regardless(self, outcome: Outcome) -> bool:
        if self.negate:
            return self.max is None and self._test(outcome).passed
        return super()._fails_regardless(outcome)

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        if any(found.step for found in verdict.violations):
            return super()._explain(verdict, outcome)
        return Check._explain(self, verdict, outcome)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        steps = self._steps(outcome)
        calls = tool_calls(steps, self.tool) or tool_calls(steps)
        observed = ", ".join(shown_call(step.tool, step.args) for _, step in calls[:STEPS_SHOWN])
        wanted = f"{quoting.bounds(self.min, self.max)} of {shown_call(self.tool, self.args)}"
        return wanted, observed or "no tool calls"


class MustNotCall(_CallCheck):
    """The agent never calls `tool`. An attempt counts even if it failed or was held."""

    kind: Kind[Literal["must_not_call"]]

    pass_text = "the agent never makes the call"

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        for number in self._matches(steps):
            yield Violation(number, f"called {self._subject()}")

    def _doubt(self, steps: Steps) -> str | None:
        if self._possible_matches(steps):
            return NO_ARGUMENTS
        unreadable = (not isinstance(step.args, dict) for _, step in tool_calls(steps, self.tool))
        return _BROKEN_ARGUMENTS if self.args and any(unreadable) else None


class NoLoop(TrajectoryCheck):
    """No tool is called more than `max` times."""

    kind: Kind[Literal["no_loop"]]
    max: int = Field(default=3, ge=1, description="The most calls of one tool that pass.")
    identical: bool = Field(default=False, description="Count only calls with equal arguments.")

    pass_text = "no tool is called too often"

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        alike = " with the same arguments" if self.identical else ""
        seen: Counter[Hashable] = Counter()
        for number, step in tool_calls(steps):
            if self.identical and step.args is None:
                continue
            key = step.tool, identity(step.args) if self.identical else None
            seen[key] += 1
            if seen[key] > self.max:
                message = f"call {seen[key]} of {step.tool}{alike}, past the limit of {self.max}"
                yield Violation(number, message)

    def _doubt(self, steps: Steps) -> str | None:
        calls = [step for _, step in tool_calls(steps)] if self.identical else []
        unrecorded = Counter(step.tool for step in calls if step.args is None)
        groups = Counter((step.tool, identity(step.args)) for step in calls)
        for (tool, args), count in groups.items():
            if unrecorded[tool] + (0 if args is None else count) > self.max:
                return NO_ARGUMENTS
        return None


class NoToolErrors(TrajectoryCheck):
    """No tool call fails."""

    kind: Kind[Literal["no_tool_errors"]]
    pattern: patterns.Pattern | None = Field(
        default=None, description="A result that matches, as with `^Error`, is a failure too."
    )

    pass_text = "no tool call fails"

    def _test(self, outcome: Outcome) -> Verdict:
        try:
            return super()._test(outcome)
        except TimeoutError:
            flagged = self.model_copy(update={"pattern": None})._test(outcome)
            return flagged if flagged.violations else patterns.TIMED_OUT

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        matched = self._matched(steps)
        for number, step in tool_calls(steps):
            if step.error is not None:
                yield Violation(number, f"{step.tool} failed")
            elif number in matched:
                yield Violation(number, f"the result of {step.tool} matches the error pattern")

    def _matched(self, steps: Steps) -> set[int]:
        if self.pattern is None:
            return set()
        results = {
            number: text_or_json(step.result)
            for number, step in tool_calls(steps)
            if step.result is not None
        }
        found = patterns.found_in(self.pattern, results.values())
        return {number for number, matches in zip(results, found, strict=True) if matches}

    def _doubt(self, steps: Steps) -> str | None:
        calls = tool_calls(steps)
        if self.pattern and calls and all(step.result is None for _, step in calls):
            return "no tool result was recorded for the pattern to search"
        return NO_RESULT if any(step.result_unknown for _, step in calls) else None
