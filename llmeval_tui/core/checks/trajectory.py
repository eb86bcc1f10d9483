from typing import Literal

from llmeval_tui.core.checks.base import Check, Kind
from llmeval_tui.core.model.strict import Json


class TrajectoryCheck(Check):
    """A rule on an agent's steps."""


class MaxSteps(TrajectoryCheck):
    kind: Kind[Literal["max_steps"]]
    max: int


class MaxToolCalls(TrajectoryCheck):
    kind: Kind[Literal["max_tool_calls"]]
    max: int


class MustCall(TrajectoryCheck):
    kind: Kind[Literal["must_call"]]
    tool: str
    args: dict[str, Json] | None = None
    min: int = 1
    max: int | None = None


class MustNotCall(TrajectoryCheck):
    kind: Kind[Literal["must_not_call"]]
    tool: str
    args: dict[str, Json] | None = None


class CalledBefore(TrajectoryCheck):
    kind: Kind[Literal["called_before"]]
    first: str
    then: str
    matching: list[str] | None = None
    each: bool = False


class NoLoop(TrajectoryCheck):
    kind: Kind[Literal["no_loop"]]
    max: int = 3
    identical: bool = False


class NoToolErrors(TrajectoryCheck):
    kind: Kind[Literal["no_tool_errors"]]
    pattern: str | None = None
