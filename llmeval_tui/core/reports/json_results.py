"""A trial as a result of the JSON report, written and read back."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from llmeval_tui.core.files.json_text import known
from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.outcome import Category, Failure, Passage
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.state import StateChange
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import Trial, TrialStatus
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.verdict import CheckStatus
from llmeval_tui.core.model.workspace import FileChange
from llmeval_tui.core.reports.json_record import Amount, Count, Derived, From, Id, Record
from llmeval_tui.core.store.stored_run import StoredRun

_TRIALS: Codec[Trial] = Codec(Trial)
_PROMPTS: Codec[Prompt] = Codec(Prompt)
_NO_USAGE = Usage()


class _Usage(Record):
    input_tokens: Count
    uncached_input_tokens: Derived = None
    cache_read_tokens: Count
    cache_write_tokens: Count
    output_tokens: Count
    reasoning_tokens: Count


class _Violation(Record):
    step: Count | None = None
    message: str


class _Cause(Record):
    reason: str
    expected: Annotated[str | None, From("expected", quotes=True)] = None
    observed: Annotated[str | None, From("observed", quotes=True)] = None
    digest: str = ""


class _Scoring(Record):
    only_measures: bool
    expected: str | None = None
    given: str | None = None
    right_fields: tuple[str, ...] = ()
    wrong_fields: tuple[str, ...] = ()


class _Check(Record):
    id: str
    kind: str
    passed: Annotated[Derived, From("verdict.passed")] = None
    status: Annotated[CheckStatus, From("verdict.status")]
    observed: Annotated[Count | float | None, From("verdict.observed")] = None
    score: Annotated[float | None, From("verdict.score"), Field(ge=0, le=1)] = None
    scoring: Annotated[_Scoring | None, From("verdict.scoring")] = None
    by_judge: bool = False
    turn: Count | None = None
    reason: Annotated[str, From("verdict.reason")] = ""
    violations: Annotated[tuple[_Violation, ...], From("verdict.violations")] = ()
    causes: Annotated[tuple[_Cause, ...], From("verdict.causes")] = ()
    detail: Annotated[str, From("verdict.detail", quotes=True)] = ""
    relevant: Annotated[tuple[str, ...], From("verdict.relevant", quotes=True)] = ()


class _Call(Record):
    model: str | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    usage: _Usage | None = None
    stop_reason: str | None = None
    error: Annotated[str | None, From("error", quotes=True)] = None


class _Inference(Record):
    started_at: Annotated[float | None, From("outcome.started_at")] = None
    first_token_ms: Annotated[Amount | None, From("outcome.first_token_ms")] = None
    calls: Annotated[tuple[_Call, ...], From("outcome.calls")] = ()


class _First(Record):
    """The first request for the answer. What a reused one once cost is written as avoided."""

    elapsed_ms: Annotated[Amount | None, From("outcome.elapsed_ms")] = None
    fresh_generation: Annotated[Derived, From(lambda t: t.fresh and t.outcome.answered)] = None
    reused: Annotated[bool, From(lambda t: not t.fresh)]
    output_sha256: str | None = None
    error_category: Category | None = None
    inference: Annotated[_Inference | None, From(".")] = None
    timing_source: Derived = None
    complete: Annotated[bool, From("outcome.complete")]
    durable: Annotated[Derived, From("outcome.answered")] = None
    quality_passed: Annotated[
        Derived, From(lambda t: t.outcome.complete and all(c.verdict.passed for c in t.checks))
    ] = None
    checks: tuple[_Check, ...]
    this_run_usage: Annotated[
        _Usage | None, From(lambda t: t.outcome.usage if t.fresh else _NO_USAGE)
    ] = None
    cost_usd: Annotated[Amount | None, From(lambda t: t.outcome.cost_usd if t.fresh else 0)] = None
    avoided_usage: Annotated[
        _Usage | None, From(lambda t: _NO_USAGE if t.fresh else t.outcome.usage)
    ] = None
    avoided_cost_usd: Annotated[
        Amount | None, From(lambda t: 0 if t.fresh else t.outcome.cost_usd)
    ] = None


class _Step(Record):
    tool: str | None = None
    args: Json = None
    result: Json = None
    error: str | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    turn: int | None = None
    call_id: str | None = None
    agent: str | None = None
    not_run: bool = False
    result_unknown: bool = False


class _Exchange(Record):
    first_step: Count = 0
    continues: bool = False
    elapsed_ms: Amount | None = None
    usage: _Usage | None = None
    cost_usd: Amount | None = None
    user: Annotated[str | None, From("user", quotes=True)] = None
    reply: Annotated[str | None, From("reply", quotes=True)] = None
    state_changes: Annotated[tuple[StateChange, ...], From("state_changes", quotes=True)] = ()


class _Simulation(Record):
    calls: Count
    elapsed_ms: Amount | None = None
    usage: _Usage | None = None
    cost_usd: Amount | None = None
    last_words: Annotated[str | None, From("last_words", quotes=True)] = None


class _Reuse(Record):
    elapsed_ms: Amount
    exact: bool


class _Prompt(Record):
    instructions: str = ""
    messages: tuple[Message, ...] = ()
    input: str
    attachments: tuple[Attachment, ...] = ()
    variables: dict[str, Json] = Field(default={})


class Result(Record):
    """Its source is a `Trial`."""

    case_id: Annotated[Id, From("key.case_id")]
    configuration_id: Annotated[Id, From("key.configuration_id")]
    repeat: Annotated[Count, From("key.repeat")]
    status: TrialStatus
    passed: Annotated[bool, From(lambda t: t.status == "passed")]
    eligible: bool
    reason: str = ""
    simulated: Derived = None
    subset: Derived = None
    complexity: Derived = None
    critical: Derived = None
    tags: Derived = None
    case_sha256: Derived = None
    fingerprint: Id
    attempts: Annotated[Count, From("outcome.attempts")]
    steps: Count | None = None
    steps_incomplete: Annotated[bool, From("outcome.steps_incomplete")] = False
    code_score: Derived = None
    judged: bool = False
    judge_score: Derived = None
    judge_usd: Amount | None = None
    recorded_pass: Annotated[bool | None, From("outcome.recorded_pass")] = None
    context_left_out: tuple[str, ...] = ()
    first: Annotated[_First, From(".")]
    reuse: _Reuse | None = None
    prompt: Annotated[_Prompt | None, From("prompt", quotes=True)] = None
    output: Annotated[
        str | None, From(lambda t: None if t.outcome.text_unknown else t.outcome.text, quotes=True)
    ] = None
    reasoning: Annotated[str | None, From("outcome.reasoning", quotes=True)] = None
    error_message: Annotated[
        str, From(lambda t: t.outcome.failure and t.outcome.failure.message, quotes=True)
    ] = ""
    retrieved: Annotated[tuple[Passage, ...] | None, From("outcome.retrieved", quotes=True)] = None
    changes: Annotated[tuple[FileChange, ...] | None, From("outcome.changes", quotes=True)] = None
    conversation: Annotated[tuple[_Exchange, ...], From("outcome.conversation")] = ()
    simulated_user: Annotated[_Simulation | None, From("outcome.simulation")] = None
    state: Annotated[dict[str, Json] | None, From("outcome.state", quotes=True)] = None
    state_changes: Annotated[
        tuple[StateChange, ...], From("outcome.state_changes", quotes=True)
    ] = ()
    offered_tools: Annotated[tuple[str, ...], From("outcome.offered_tools", quotes=True)] = ()
    trajectory: Annotated[tuple[_Step, ...] | None, From("outcome.steps", quotes=True)] = None

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        sound = self.first.complete and all(c.status == "passed" for c in self.first.checks)
        if self.passed != (self.status == "passed") or not self.eligible <= self.passed <= sound:
            raise ValueError("its status, passed, eligible and checks contradict each other")
        return self

    def trial(self) -> Trial:
        first, values = self.first, self.read()
        usage = first.avoided_usage if first.reused else first.this_run_usage
        category = first.error_category or Category.RUN_FAILED
        values["outcome"] |= {
            "text": self.output or "",
            "text_unknown": self.output is None,
            "failure": None if first.complete else Failure(category, self.error_message),
            "usage": usage and usage.read(),
            "cost_usd": first.avoided_cost_usd if first.reused else first.cost_usd,
        }
        return _TRIALS.from_data(values | {"fresh": not first.reused})

    def asked(self) -> Prompt | None:
        return _PROMPTS.from_data(self.prompt.read()) if self.prompt else None


def simulated_ids(info: RunInfo) -> set[str]:
    """The configurations whose answers are fixtures or scripted."""
    return {c.id for c in info.configurations if c.simulated or info.mode == "fixture"}


def results(run: StoredRun, info: RunInfo, with_outputs: bool) -> Iterator[dict[str, Json]]:
    simulated = simulated_ids(info)
    timing = "simulated_fixture" if info.mode == "fixture" else "observed_runner_wall_clock"
    for trial, case in run.trials_with_cases():
        given = {
            "complexity": case.complexity,
            "critical": case.critical,
            "tags": case.tags,
            "case_sha256": case.sha256,
            "simulated": trial.key.configuration_id in simulated,
            "subset": info.subset and str(info.subset),
            "timing_source": timing,
            "prompt": run.prompt(trial.key) if with_outputs else None,
        }
        result = Result.write(trial, with_outputs, given)
        if trial.reuse:
            result["reuse"] |= _second_request(trial, result["first"])
        yield result


_SAME_ANSWER = ("timing_source", "complete", "durable", "quality_passed", "checks")
_NOTHING_SPENT = {"this_run_usage": _Usage.write(_NO_USAGE), "cost_usd": 0}


def _second_request(trial: Trial, first: dict[str, Json]) -> dict[str, Json]:
    """Other programs read `reuse` as they read `first`, so it has the same fields."""
    return known(
        fresh_generation=False,
        reused=True,
        output_sha256=trial.output_sha256 if trial.reuse and trial.reuse.exact else None,
        **{name: first[name] for name in _SAME_ANSWER},
        **_NOTHING_SPENT,
        avoided_usage=first.get("this_run_usage" if trial.fresh else "avoided_usage"),
        avoided_cost_usd=trial.outcome.cost_usd,
    )
