"""The fields that are read back from a JSON report. The others are computed again from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from llmeval_tui.core.model.limits import MAX_CASES, MAX_CONFIGURATIONS, MAX_TEXT_BYTES
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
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
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.trial import (
    CaseRow,
    Reuse,
    Trial,
    TrialKey,
    TrialRow,
    TrialStatus,
)
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.verdict import CheckResult, CheckStatus, Verdict, Violation

# A length makes pydantic refuse half an emoji, which the store cannot hold in a column.
Id: TypeAlias = Annotated[str, Field(max_length=MAX_TEXT_BYTES)]
Count: TypeAlias = Annotated[int, Field(ge=0, le=10**12)]
Amount: TypeAlias = Annotated[float, Field(ge=0, le=10**15)]


class _Fields(BaseModel):
    """Unknown fields are let pass, because a later release may add some within one schema."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class _Usage(_Fields):
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count
    cache_write_tokens: Count
    reasoning_tokens: Count


class _Violation(_Fields):
    step: Count | None = None
    message: str


class _Check(_Fields):
    id: str
    kind: str
    status: CheckStatus
    reason: str = ""
    detail: str = ""
    observed: Count | float | None = None
    violations: tuple[_Violation, ...] = ()

    def result(self) -> CheckResult:
        violations = tuple(Violation(v.step, v.message) for v in self.violations)
        verdict = Verdict(self.status, self.reason, self.detail, self.observed, violations)
        return CheckResult(self.id, self.kind, verdict)


class _Inference(_Fields):
    started_at: float | None = None
    first_token_ms: Amount | None = None
    calls: tuple[ModelCall, ...] = ()


class _First(_Fields):
    elapsed_ms: Amount | None = None
    reused: bool
    complete: bool
    checks: tuple[_Check, ...]
    this_run_usage: _Usage | None = None
    avoided_usage: _Usage | None = None
    cost_usd: Amount | None = None
    avoided_cost_usd: Amount | None = None
    output_sha256: str | None = None
    error_category: Category | None = None
    inference: _Inference = _Inference()


class _Reuse(_Fields):
    elapsed_ms: Amount
    exact: bool


class Result(_Fields):
    case_id: Id
    configuration_id: Id
    repeat: Count
    status: TrialStatus
    passed: bool
    eligible: bool
    reason: str = ""
    fingerprint: Id
    attempts: Count
    steps: Count | None = None
    steps_incomplete: bool = False
    judged: bool = False
    judge_usd: Amount | None = None
    recorded_pass: bool | None = None
    context_left_out: tuple[str, ...] = ()
    first: _First
    reuse: _Reuse | None = None
    prompt: Prompt | None = None
    output: str | None = None
    reasoning: str | None = None
    error_message: str = ""
    trajectory: tuple[Step, ...] | None = None

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        sound = self.first.complete and all(c.status == "passed" for c in self.first.checks)
        if self.passed != (self.status == "passed") or not self.eligible <= self.passed <= sound:
            raise ValueError("its status, passed, eligible and checks contradict each other")
        return self

    def trial(self) -> Trial:
        first = self.first
        return Trial(
            key=TrialKey(self.case_id, self.configuration_id, self.repeat),
            fingerprint=self.fingerprint,
            outcome=self._outcome(),
            checks=tuple(check.result() for check in first.checks),
            status=self.status,
            eligible=self.eligible,
            fresh=not first.reused,
            error_category=first.error_category,
            reason=self.reason,
            reuse=Reuse(self.reuse.elapsed_ms, self.reuse.exact) if self.reuse else None,
            judge_usd=self.judge_usd,
            judged=self.judged,
            context_left_out=self.context_left_out,
            output_sha256=first.output_sha256,
            steps=self.steps,
        )

    def _outcome(self) -> Outcome:
        first = self.first
        usage = first.avoided_usage if first.reused else first.this_run_usage
        category = first.error_category or Category.RUN_FAILED
        return Outcome(
            text=self.output or "",
            text_unknown=self.output is None,
            failure=None if first.complete else Failure(category, self.error_message),
            reasoning=self.reasoning,
            steps=self.trajectory,
            steps_incomplete=self.steps_incomplete,
            calls=first.inference.calls,
            usage=Usage(**vars(usage)) if usage else None,
            cost_usd=first.avoided_cost_usd if first.reused else first.cost_usd,
            started_at=first.inference.started_at,
            elapsed_ms=first.elapsed_ms,
            first_token_ms=first.inference.first_token_ms,
            attempts=self.attempts,
            recorded_pass=self.recorded_pass,
        )


@dataclass(frozen=True, slots=True)
class _Case:
    """No model, as a report can hold a million."""

    id: Id
    sha256: Id
    complexity: Id
    tags: tuple[str, ...]
    critical: bool
    place: Count

    def row(self) -> CaseRow:
        return CaseRow(self.id, self.sha256, self.complexity, self.tags, self.critical, self.place)


class _Run(_Fields):
    run_id: Id
    created_at: AwareDatetime
    suite_id: str
    revision: str
    suite_sha256: str
    mode: Mode
    objective: Objective
    status: Literal["finished", "partial"]
    interrupted: bool = False
    configurations: tuple[ConfigurationInfo, ...] = Field(max_length=MAX_CONFIGURATIONS)
    judges: tuple[JudgeInfo, ...] = ()
    gate: Gate | None = None
    repeats: int | None = Field(default=None, ge=1, le=1000)
    shard: tuple[Count, Count] | None = None
    early_stop: EarlyStop | None = None
    stopped: dict[str, str] = {}
    unread: Count = 0
    spent_usd: Amount | None = None
    notes: tuple[str, ...] = ()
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

    def info(self) -> RunInfo:
        return RunInfo(
            id=self.run_id,
            created_at=self.created_at.timestamp(),
            suite_id=self.suite_id,
            revision=self.revision,
            suite_sha256=self.suite_sha256,
            mode=self.mode,
            objective=self.objective,
            status=self.status,
            source="report",
            configurations=self.configurations,
            judges=self.judges,
            gate=self.gate,
            repeats=self.repeats,
            shard=self.shard,
            stopped=self.stopped,
            interrupted=self.interrupted,
            early_stop=self.early_stop,
            unread=self.unread,
            spent_usd=self.spent_usd,
            notes=self.notes,
        )


class _Baseline(_Run):
    trials: tuple[TrialRow, ...]

    def table(self) -> RunTable:
        return RunTable(self.info(), self.case_rows(), self.trials)


class _Filters(_Fields):
    cases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    limit: int | None = Field(default=None, ge=1, le=10**9)


class _Candidate(_Fields):
    scored: Count
    errors: Count


class Header(_Run):
    """Everything but the results."""

    filters: _Filters = _Filters()
    max_regressions: int | None = Field(default=None, ge=0, le=10**9)
    candidates: tuple[_Candidate, ...]
    baseline: _Baseline | None = None

    def options(self) -> RunOptions:
        return RunOptions(
            cases=self.filters.cases,
            tags=self.filters.tags,
            limit=self.filters.limit,
            baseline=self.baseline.run_id if self.baseline else None,
            max_regressions=self.max_regressions,
        )
