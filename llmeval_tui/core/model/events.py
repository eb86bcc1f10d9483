"""What the engine tells a front end while it runs. Progress is cumulative, so any may be missed."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from llmeval_tui.core.model.race import Dropout
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import TrialKey, TrialStatus


@dataclass(frozen=True, slots=True)
class CheckTally:
    id: str
    passed: int
    failed: int
    unknown: int
    """Errored or not evaluated."""
    mean: float | None = None
    """Of its scores so far, on its scale. None unless they say more than passing or failing."""
    histogram: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfigurationProgress:
    id: str
    total: int
    passed: int
    failed: int
    errors: int
    pass_rate: float | None
    pass_interval: tuple[float, float]
    checks: tuple[CheckTally, ...]
    p50_ms: float | None
    """Over the latest thousand trials."""
    recent_ms: tuple[float, ...]
    cost_usd: float | None
    stopped: str | None
    dropout: Dropout | None = None
    only_measured: bool = False
    """No answer so far was passed or failed, so the pass rate says nothing."""

    @property
    def done(self) -> int:
        return self.passed + self.failed + self.errors


@dataclass(frozen=True, slots=True)
class CallInProgress:
    key: TrialKey
    elapsed_ms: float
    text: str
    """The end of what has streamed in so far."""


@dataclass(frozen=True, slots=True)
class RecentFailure:
    """A trial that did not pass, in one line."""

    key: TrialKey
    status: TrialStatus
    label: str
    """The check's id, or the error's category."""
    message: str


@dataclass(frozen=True, slots=True)
class Started:
    info: RunInfo
    total: int
    type: Literal["started"] = "started"


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    total: int
    done: int
    """Trials committed to the store."""
    elapsed_s: float
    per_second: float
    retrying: int
    spent_usd: float | None
    max_cost_usd: float | None
    configurations: tuple[ConfigurationProgress, ...]
    in_flight: tuple[CallInProgress, ...]
    """The few that have waited longest."""
    recent_failures: tuple[RecentFailure, ...]
    """The latest, newest first."""
    type: Literal["progress"] = "progress"

    @property
    def remaining_s(self) -> float | None:
        return (self.total - self.done) / self.per_second if self.per_second else None


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to tell the user once, such as why a configuration stopped."""

    message: str
    type: Literal["notice"] = "notice"


@dataclass(frozen=True, slots=True)
class Finished:
    info: RunInfo
    type: Literal["finished"] = "finished"


@dataclass(frozen=True, slots=True)
class Aborted:
    """The run could not start or go on. Sent across a process boundary in place of an error."""

    message: str
    type: Literal["aborted"] = "aborted"


Event: TypeAlias = Started | Progress | Notice | Finished | Aborted
