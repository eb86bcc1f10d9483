"""A run as the head of the JSON report, written and read back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import attrgetter
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from llmeval_tui.core.model.labels import TrialLabel
from llmeval_tui.core.model.limits import MAX_CASES, MAX_CONFIGURATIONS
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.race import Race
from llmeval_tui.core.model.run import (
    ConfigurationInfo,
    EarlyStop,
    Gate,
    JudgeInfo,
    Mode,
    Objective,
    RunInfo,
    RunTable,
)
from llmeval_tui.core.model.score import ScoreInfo
from llmeval_tui.core.model.subset import Subset
from llmeval_tui.core.model.trial import CaseRow, TrialRow
from llmeval_tui.core.reports.json_record import Amount, Count, Derived, From, Id, Record
from llmeval_tui.core.store.records import INFOS


@dataclass(frozen=True, slots=True)
class _Case:
    """No model, as a report can hold a million."""

    id: Id
    sha256: Id
    complexity: Id
    tags: tuple[str, ...]
    critical: bool
    place: Count
    group: str = ""
    identities: tuple[Id, ...] = ()
    content: Id = ""

    def row(self) -> CaseRow:
        return CaseRow._make(getattr(self, name) for name in CaseRow._fields)


class Run(Record):
    """Its source is a `RunInfo`."""

    run_id: Annotated[Id, From("id")]
    created_at: Annotated[
        AwareDatetime, From(lambda run: datetime.fromtimestamp(run.created_at, UTC).isoformat())
    ]
    suite_id: str
    revision: str
    suite_sha256: str
    note: str = ""
    git_commit: str | None = None
    git_clean: bool | None = None
    mode: Mode
    simulated: Derived = None
    objective: Objective
    status: Annotated[
        Literal["finished", "partial"],
        From(lambda run: "finished" if run.status == "finished" else "partial"),
    ]
    interrupted: bool = False
    timeout_s: Amount | None = None
    retried: dict[Id, dict[Id, Count]] = Field(default={})
    configurations: tuple[ConfigurationInfo, ...] = Field(max_length=MAX_CONFIGURATIONS)
    judges: tuple[JudgeInfo, ...] = Field(default_factory=tuple)  # Written even when empty.
    scored_checks: tuple[ScoreInfo, ...] = ()
    gate: Gate | None = None
    repeats: int | None = Field(default=None, ge=1, le=1000)
    shard: tuple[Count, Count] | None = None
    subset: Subset | None = None
    early_stop: EarlyStop | None = None
    race: Race | None = None
    stopped: dict[str, str] = Field(default={})
    judged_alone: bool = False
    unread: Count = 0
    spent_usd: Amount | None = None
    notes: tuple[str, ...] = ()
    labels: tuple[TrialLabel, ...] = ()

    def info(self) -> RunInfo:
        own = {"status": self.status, "source": "report"}
        return INFOS.from_data(self.read() | own | {"created_at": self.created_at.timestamp()})


class _RunWithCases(Run):
    cases: tuple[_Case, ...] = Field(max_length=MAX_CASES)

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        lists: dict[str, Sequence[object]] = {
            "configuration": [configuration.id for configuration in self.configurations],
            "case": [case.id for case in self.cases],
            "case's place": [case.place for case in self.cases],
        }
        for noun, values in lists.items():
            if len(set(values)) < len(values):
                raise ValueError(f"a {noun} is listed twice")
        return self

    def case_rows(self) -> list[CaseRow]:
        return sorted((case.row() for case in self.cases), key=attrgetter("place"))


class _Baseline(_RunWithCases):
    trials: tuple[TrialRow, ...]

    def table(self) -> RunTable:
        return RunTable(self.info(), self.case_rows(), self.trials)


class Filters(Record):
    """The options that chose the run's cases. Its source is a `RunOptions`."""

    cases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    limit: int | None = Field(default=None, ge=1, le=10**9)


class _Candidate(Record):
    scored: Count
    errors: Count


class Header(_RunWithCases):
    """Everything but the results."""

    filters: Filters = Filters()
    max_regressions: int | None = Field(default=None, ge=0, le=10**9)
    candidates: tuple[_Candidate, ...]
    baseline: _Baseline | None = None

    def options(self) -> RunOptions:
        return RunOptions(
            **self.filters.read(),
            baseline=self.baseline.run_id if self.baseline else None,
            max_regressions=self.max_regressions,
        )
