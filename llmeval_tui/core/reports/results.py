"""A trial as a result of the JSON report."""

from collections.abc import Iterator

from llmeval_tui.core.files.json_text import known
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import CaseRow, Trial
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.store.stored_run import StoredRun


def simulated_ids(info: RunInfo) -> set[str]:
    """The configurations whose answers are fixtures or scripted."""
    return {c.id for c in info.configurations if c.simulated or info.mode == "fixture"}


def results(run: StoredRun, info: RunInfo, with_outputs: bool) -> Iterator[dict[str, Json]]:
    cases = {case.id: case for case in run.case_rows()}
    simulated = simulated_ids(info)
    timing = "simulated_fixture" if info.mode == "fixture" else "observed_runner_wall_clock"
    for trial in run.trials():
        result = _result(trial, cases[trial.key.case_id], trial.key.configuration_id in simulated)
        result |= _measurements(trial, timing, with_outputs)
        if with_outputs:
            result |= _outputs(trial.outcome, run.prompt(trial.key))
        yield result


def _result(trial: Trial, case: CaseRow, simulated: bool) -> dict[str, Json]:
    outcome = trial.outcome
    return known(
        case_id=case.id,
        configuration_id=trial.key.configuration_id,
        repeat=trial.key.repeat,
        status=trial.status,
        passed=trial.status == "passed",
        eligible=trial.eligible,
        reason=trial.reason or None,
        simulated=simulated,
        complexity=case.complexity,
        critical=case.critical,
        tags=case.tags,
        case_sha256=case.sha256,
        fingerprint=trial.fingerprint,
        attempts=outcome.attempts,
        steps=trial.steps,
        steps_incomplete=outcome.steps_incomplete or None,
        code_score=trial.code_score,
        judged=trial.judged or None,
        judge_score=trial.judge_score,
        judge_usd=trial.judge_usd,
        recorded_pass=outcome.recorded_pass,
        context_left_out=trial.context_left_out or None,
    )


def _measurements(trial: Trial, timing: str, with_outputs: bool) -> dict[str, Json]:
    outcome, reuse = trial.outcome, trial.reuse
    usage = _usage(outcome.usage)
    spent = known(this_run_usage=usage, cost_usd=outcome.cost_usd)
    avoided = known(avoided_usage=usage, avoided_cost_usd=outcome.cost_usd)
    reused = _NOTHING_SPENT | avoided
    answer = {
        "timing_source": timing,
        "complete": outcome.complete,
        "durable": outcome.answered,
        "quality_passed": outcome.complete and all(c.verdict.passed for c in trial.checks),
        "checks": [_check(check, with_outputs) for check in trial.checks],
    }
    first = known(
        elapsed_ms=outcome.elapsed_ms,
        fresh_generation=trial.fresh and outcome.answered,
        reused=not trial.fresh,
        output_sha256=trial.output_sha256,
        error_category=trial.error_category,
        inference=_inference(outcome, with_outputs) or None,
    )
    first |= answer | (spent | _NOTHING_AVOIDED if trial.fresh else reused)
    if reuse is None:
        return {"first": first}
    again = known(
        elapsed_ms=reuse.elapsed_ms,
        fresh_generation=False,
        reused=True,
        exact=reuse.exact,
        output_sha256=trial.output_sha256 if reuse.exact else None,
    )
    return {"first": first, "reuse": again | answer | reused}


def _check(check: CheckResult, with_outputs: bool) -> dict[str, Json]:
    verdict = check.verdict
    return known(
        id=check.id,
        kind=check.kind,
        passed=verdict.passed,
        status=verdict.status,
        observed=verdict.observed,
        reason=verdict.reason or None,
        violations=[known(step=v.step, message=v.message) for v in verdict.violations] or None,
        detail=verdict.detail if with_outputs and verdict.detail else None,
    )


def _usage(usage: Usage | None) -> dict[str, int] | None:
    if usage is None:
        return None
    return {
        "input_tokens": usage.input_tokens,
        "uncached_input_tokens": usage.uncached_input_tokens,
        "cache_read_tokens": usage.cache_read_tokens,
        "cache_write_tokens": usage.cache_write_tokens,
        "output_tokens": usage.output_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
    }


_NOTHING_SPENT = {"this_run_usage": _usage(Usage()), "cost_usd": 0}
_NOTHING_AVOIDED = {"avoided_usage": _usage(Usage()), "avoided_cost_usd": 0}


def _inference(outcome: Outcome, with_outputs: bool) -> dict[str, Json]:
    return known(
        started_at=outcome.started_at,
        first_token_ms=outcome.first_token_ms,
        calls=[_call(call, with_outputs) for call in outcome.calls] or None,
    )


def _call(call: ModelCall, with_outputs: bool) -> dict[str, Json]:
    return known(
        model=call.model,
        started_at=call.started_at,
        elapsed_ms=call.elapsed_ms,
        usage=_usage(call.usage),
        stop_reason=call.stop_reason,
        error=call.error if with_outputs else None,
    )


def _outputs(outcome: Outcome, prompt: Prompt | None) -> dict[str, Json]:
    return known(
        prompt=_prompt(prompt) if prompt else None,
        output=None if outcome.text_unknown else outcome.text,
        reasoning=outcome.reasoning,
        error_message=(outcome.failure and outcome.failure.message) or None,
        trajectory=None if outcome.steps is None else list(map(_step, outcome.steps)),
    )


def _prompt(prompt: Prompt) -> dict[str, Json]:
    return known(
        instructions=prompt.instructions or None,
        messages=[{"role": m.role, "content": m.content} for m in prompt.messages] or None,
        input=prompt.input,
        variables=dict(prompt.variables) or None,
    )


def _step(step: Step) -> dict[str, Json]:
    return known(
        tool=step.tool,
        args=step.args,
        result=step.result,
        error=step.error,
        started_at=step.started_at,
        elapsed_ms=step.elapsed_ms,
        turn=step.turn,
        call_id=step.call_id,
    )
