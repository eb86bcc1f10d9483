"""The JSON report: all that a run says, and all that it takes to say it again."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import TextIO

from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.decision import Decision
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.files.json_text import known, write_object
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.reports.changes import Changes
from llmeval_tui.core.reports.results import results, simulated_ids
from llmeval_tui.core.store.stored_run import StoredRun

SCHEMA = 1

_WITHHELD = "the message may quote a server, so only an export with --with-outputs holds it."


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    if not with_outputs:
        report = _without_messages(report)
    info, options, baseline = report.info, run.options, run.baseline()
    simulated = simulated_ids(info)
    fields = known(
        schema=SCHEMA,
        **_info(info),
        filters=known(cases=options.cases or None, tags=options.tags or None, limit=options.limit)
        or None,
        max_regressions=options.max_regressions,
        decision=_decision(report.decision),
        selection=asdict(report.selection) if report.selection else None,
        selection_note=report.selection_note,
        limitations=iter(report.limitations),
        candidates=(_candidate(c, c.configuration_id in simulated) for c in report.candidates),
        comparisons=map(_comparison, report.comparisons),
        cases=(case._asdict() for case in run.case_rows()),
        baseline=_baseline(baseline) if baseline else None,
        results=results(run, info, with_outputs),
    )
    write_object(fields, stream)


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    changes = Changes(comparison, a, b)
    fields = {
        "schema": SCHEMA,
        "simulated": changes.a.simulated or changes.b.simulated,
        **_comparison(comparison),
        "results": (changes.record(case, with_outputs) for case in changes),
    }
    write_object(fields, stream)


def _without_messages(report: Report) -> Report:
    """Why a configuration stopped is a failure's message, which the limitations repeat."""
    limitations = report.limitations
    for message in report.info.stopped.values():
        said = f": {plain(message)}"
        limitations = tuple(
            f"{text.removesuffix(said)}: {_WITHHELD}" if text.endswith(said) else text
            for text in limitations
        )
    return replace(report, info=_withheld(report.info), limitations=limitations)


def _withheld(info: RunInfo) -> RunInfo:
    return replace(info, stopped=dict.fromkeys(info.stopped, _WITHHELD))


def _info(info: RunInfo) -> dict[str, Json]:
    return known(
        run_id=info.id,
        created_at=datetime.fromtimestamp(info.created_at, UTC).isoformat(),
        suite_id=info.suite_id,
        revision=info.revision,
        suite_sha256=info.suite_sha256,
        mode=info.mode,
        simulated=info.simulated,
        objective=info.objective,
        status="finished" if info.status == "finished" else "partial",
        interrupted=info.interrupted or None,
        configurations=(known(**asdict(c)) for c in info.configurations),
        judges=(known(**asdict(judge)) for judge in info.judges),
        gate=info.gate.model_dump() if info.gate else None,
        repeats=info.repeats,
        shard=info.shard,
        early_stop=asdict(info.early_stop) if info.early_stop else None,
        stopped=dict(info.stopped) or None,
        unread=info.unread or None,
        spent_usd=info.spent_usd,
        notes=info.notes or None,
    )


def _baseline(table: RunTable) -> dict[str, Json]:
    cases = (case._asdict() for case in table.cases)
    return {**_info(_withheld(table.info)), "cases": cases, "trials": map(_row, table.rows)}


def _row(row: TrialRow) -> dict[str, Json]:
    return known(**row._asdict()) | {"checks": [mark._asdict() for mark in row.checks]}


def _decision(decision: Decision) -> dict[str, Json]:
    return {**asdict(decision), "exit_code": decision.exit_code}


def _candidate(candidate: Candidate, simulated: bool) -> dict[str, Json]:
    return known(
        configuration_id=candidate.configuration_id,
        simulated=simulated,
        pass_rate=candidate.pass_rate,
        pass_interval=candidate.pass_interval,
        meets_gate=candidate.meets_gate,
        eligible=candidate.eligible,
        cases_passed=candidate.cases_passed,
        cases_total=candidate.cases_total,
        scored=candidate.scored,
        errors=candidate.errors,
        pending=candidate.pending,
        pass_hat_k=candidate.pass_hat_k,
        pass_at_k=candidate.pass_at_k,
        flaky=candidate.flaky,
        generated_tokens=candidate.generated_tokens,
        estimated_usd=candidate.estimated_usd,
        judge_usd=candidate.judge_usd,
        first_run_samples=candidate.first_run_samples,
        reuse_samples=candidate.reuse_samples,
        mean_first_run_ms=candidate.mean_first_run_ms,
        mean_reuse_ms=candidate.mean_reuse_ms,
        p50_ms=candidate.p50_ms,
        p95_ms=candidate.p95_ms,
        mean_steps=candidate.mean_steps,
        gate=_decision(candidate.gate),
        standing=candidate.standing,
    )


def _comparison(comparison: Comparison) -> dict[str, Json]:
    return known(
        a=known(**asdict(comparison.a)),
        b=known(**asdict(comparison.b)),
        verdict=comparison.verdict,
        settled=comparison.settled,
        headline=comparison.headline,
        decision=_decision(comparison.decision),
        method=comparison.method,
        cases=comparison.cases,
        difference=comparison.difference,
        interval=comparison.interval,
        p_value=comparison.p_value,
        wilson=asdict(comparison.wilson),
        cost_change=comparison.cost_change,
        latency_change=comparison.latency_change,
        regressed=comparison.regressed,
        fixed=comparison.fixed,
        critical_regressions=comparison.critical_regressions,
        new_critical_failures=comparison.new_critical_failures,
        only_in_a=comparison.only_in_a,
        only_in_b=comparison.only_in_b,
        changed=comparison.changed,
        errored=comparison.errored,
        pending=comparison.pending,
        cases_needed=comparison.cases_needed,
        difference_sought=comparison.difference_sought,
        advice=comparison.advice,
        caveats=comparison.caveats,
    )
