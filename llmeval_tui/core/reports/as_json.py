"""The JSON report: all that a run says, and all that it takes to say it again."""

from dataclasses import replace
from typing import TextIO

from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.decision import Decision
from llmeval_tui.core.analysis.report import Report, summarise
from llmeval_tui.core.files.json_text import known, write_object
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.reports.changes import Changes
from llmeval_tui.core.reports.failure_groups import failure_groups
from llmeval_tui.core.reports.json_head import Filters, Run
from llmeval_tui.core.reports.json_record import as_data
from llmeval_tui.core.reports.json_results import results, simulated_ids
from llmeval_tui.core.reports.prompt_diff import prompt_changes
from llmeval_tui.core.reports.regressions import Regressions, explain, explain_within
from llmeval_tui.core.store.lookups import run_beside
from llmeval_tui.core.store.stored_run import StoredRun

SCHEMA = 1

_WITHHELD = "the message may quote a server, so only an export with --with-outputs holds it."


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    options, baseline = run.options, run.baseline()
    if report.info.stopped and not with_outputs:
        # Worked out again from a run that lacks the messages, so that no sentence can quote one.
        table = replace(run.report_table(), info=_withheld(report.info))
        report = summarise(table, baseline, options.max_regressions)
    info = report.info
    simulated, groups = simulated_ids(info), failure_groups(run)

    def compared(each: Comparison) -> dict[str, Json]:
        # Only with their steps in it can a report that is read back say this again.
        has_steps = with_outputs and baseline is None
        why = explain_within(each, run, groups) if has_steps else Regressions()
        before = run_beside(run, each.a.run_id) if with_outputs else None
        return _comparison(each) | _first_differences(why) | _prompt_changes(each, before, run)

    fields = known(
        schema=SCHEMA,
        **_info(info),
        filters=Filters.write(options) or None,
        max_regressions=options.max_regressions,
        decision=_decision(report.decision),
        false_alarm_risk=report.false_alarm_risk,
        selection=_without(report.selection, "grounds") if report.selection else None,
        selection_note=report.selection_note,
        limitations=iter(report.limitations),
        candidates=(_candidate(c, c.configuration_id in simulated) for c in report.candidates),
        comparisons=map(compared, report.comparisons),
        failure_groups=(group.record(with_outputs) for group in groups),
        cases=(case._asdict() for case in run.each_case_row()),
        baseline=_baseline(baseline) if baseline else None,
        results=results(run, info, with_outputs),
    )
    write_object(fields, stream)


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    changes, why = Changes(comparison, a, b), explain(comparison, a, b)
    fields = {
        "schema": SCHEMA,
        "simulated": changes.a.simulated or changes.b.simulated,
        **_comparison(comparison),
        **_first_differences(why),
        **_prompt_changes(comparison, a if with_outputs else None, b),
        "failure_groups": (group.record(with_outputs) for group in why.by_failure),
        "results": (changes.record(case, with_outputs) for case in changes),
    }
    write_object(fields, stream)


def _first_differences(why: Regressions) -> dict[str, Json]:
    return known(first_differences=[group.record() for group in why.by_difference] or None)


def _prompt_changes(comparison: Comparison, a: StoredRun | None, b: StoredRun) -> dict[str, Json]:
    found = [
        {"part": each.part, "case_id": each.case_id, "diff": each.diff()}
        for each in prompt_changes(comparison, a, b)
    ]
    return known(prompt_changes=found or None)


def _withheld(info: RunInfo) -> RunInfo:
    """Why a configuration stopped is a failure's message."""
    return replace(info, stopped=dict.fromkeys(info.stopped, _WITHHELD))


def _info(info: RunInfo) -> dict[str, Json]:
    fields = Run.write(info)
    return fields | {name: iter(fields[name]) for name in ("configurations", "judges")}


def _baseline(table: RunTable) -> dict[str, Json]:
    cases = (case._asdict() for case in table.cases)
    return {**_info(_withheld(table.info)), "cases": cases, "trials": map(_row, table.rows)}


def _row(row: TrialRow) -> dict[str, Json]:
    lists = {"scored": as_data(row.scored) or None, "scores": row.scores or None}
    lists["user_usd"] = row.user_usd or None
    return known(**row._asdict() | lists) | {"checks": [mark._asdict() for mark in row.checks]}


def _without(value: object, *names: str) -> dict[str, Json]:
    return {name: part for name, part in as_data(value).items() if name not in names}


def _decision(decision: Decision) -> dict[str, Json]:
    return _without(decision, "title", "reasons") | {"exit_code": decision.exit_code}


def _candidate(candidate: Candidate, simulated: bool) -> dict[str, Json]:
    fields = _without(candidate, "metrics", "scores", "only_measured")
    fields |= known(**candidate.metrics, scores=as_data(candidate.scores) or None)
    return fields | {"gate": _decision(candidate.gate), "simulated": simulated}


def _comparison(comparison: Comparison) -> dict[str, Json]:
    return known(
        **_without(comparison, "scores", "only_measured")
        | {"decision": _decision(comparison.decision)},
        scores=as_data(comparison.scores) or None,
        cost_change=comparison.cost_change,
        latency_change=comparison.latency_change,
    )
