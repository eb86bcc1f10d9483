"""The rule that one tool confirms another."""

from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from llmeval_tui.core.checks.base import Kind, Needs, NotBlank
from llmeval_tui.core.checks.json_values import identity
from llmeval_tui.core.checks.trajectory import (
    NO_ARGUMENTS,
    NO_RESULT,
    Steps,
    TrajectoryCheck,
    tool_calls,
)
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import Violation

_CLOCK_SLACK_S = 0.001


class _Tied(NamedTuple):
    """A call, with the values that tie it to another."""

    number: int
    step: Step
    tie: Hashable | None
    """None if its arguments were not recorded."""


class CalledBefore(TrajectoryCheck):
    """Every call of `then` comes after a call of `first` that ended and did not fail."""

    kind: Kind[Literal["called_before"]]
    first: NotBlank = Field(description="The tool that confirms.")
    then: NotBlank = Field(description="The tool that needs confirming.")
    matching: list[NotBlank] | None = Field(
        default=None, description="Arguments that both calls must have, with equal values."
    )
    each: bool = Field(default=False, description="One `first` confirms only one `then`.")

    pass_text = "every call is confirmed first"
    looks_back = True

    def needs(self) -> Needs:
        return Needs(tools=(self.first, self.then))

    @model_validator(mode="after")
    def _names_two_tools(self) -> Self:
        if self.first == self.then:
            raise ValueError("first and then must be different tools")
        return self

    def _fails_regardless(self, outcome: Outcome) -> bool:
        # A crash loses only later steps. A trace can lose any, the confirming call among them.
        return outcome.failure is not None and super()._fails_regardless(outcome)

    def _violations(self, steps: Steps) -> Iterator[Violation]:
        which = "an earlier, unspent" if self.each else "an earlier"
        tie = f" with the same {', '.join(self.matching)}" if self.matching else ""
        for number in self._unconfirmed(steps, benefit_of_doubt=True):
            yield Violation(number, f"{self.then} lacks {which} successful {self.first}{tie}")

    def _doubt(self, steps: Steps) -> str | None:
        if not any(self._unconfirmed(steps, benefit_of_doubt=False)):
            return None
        unknown = any(step.result_unknown for _, step in tool_calls(steps, self.first))
        return NO_RESULT if unknown else NO_ARGUMENTS

    def _unconfirmed(self, steps: Steps, *, benefit_of_doubt: bool) -> Iterator[int]:
        firsts = [call for call in self._tied(steps, self.first) if _succeeded(call.step)]
        if not benefit_of_doubt:
            firsts = [call for call in firsts if not call.step.result_unknown]
        for then in self._tied(steps, self.then):
            earlier = [first for first in firsts if _precedes(first, then)]
            if then.tie is None:
                if not (earlier and benefit_of_doubt):
                    yield then.number
                continue
            fitting = [first for first in earlier if first.tie == then.tie]
            if benefit_of_doubt:
                fitting += [first for first in earlier if first.tie is None]
            if not fitting:
                yield then.number
            elif self.each:
                firsts.remove(fitting[0])

    def _tied(self, steps: Steps, tool: str) -> list[_Tied]:
        return [
            _Tied(number, step, self._tie(step.args)) for number, step in tool_calls(steps, tool)
        ]

    def _tie(self, args: Json) -> Hashable | None:
        if not self.matching:
            return ()
        if args is None:
            return None
        if isinstance(args, dict) and all(name in args for name in self.matching):
            return identity([args[name] for name in self.matching])
        return object()  # Equal to no other, so that a misspelt name cannot tie every pair.


def _succeeded(step: Step) -> bool:
    return step.error is None and not step.not_run


def _precedes(first: _Tied, then: _Tied) -> bool:
    """Calls that were asked for in one turn, or that overlap in time, have no order."""
    if first.number > then.number:
        return False
    early, late = first.step, then.step
    if early.turn is not None and late.turn is not None:
        if early.turn >= late.turn:
            return False
        # Sub-agents may work side by side, or within a call, so their times must agree too.
        if not (early.agent or late.agent):
            return True
    if early.started_at is None or early.elapsed_ms is None or late.started_at is None:
        return True
    return early.started_at + early.elapsed_ms / 1000 <= late.started_at + _CLOCK_SLACK_S
