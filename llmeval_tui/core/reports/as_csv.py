"""CSV for a spreadsheet: a trial a row, or for a comparison a case a row."""

import csv
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import TextIO

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.files.spreadsheet import safe_cell
from llmeval_tui.core.model.trial import CaseRow, Trial
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.reports.changes import CaseChange, Changes
from llmeval_tui.core.reports.json_results import simulated_ids
from llmeval_tui.core.reports.notebook import check_cells
from llmeval_tui.core.store.stored_run import StoredRun

_CELL_SIZE = 32_000
"""Excel spills a cell of more than 32,767 characters into the rows below."""

_TRIAL_COLUMNS = (
    *("case_id", "configuration_id", "repeat", "status", "passed", "eligible", "simulated"),
    *("reused", "error_category", "reason", "failed_checks", "code_score", "judge_score"),
    *("elapsed_ms", "reuse_ms", "input_tokens", "output_tokens", "cost_usd", "judge_usd"),
    *("attempts", "steps", "complexity", "critical", "tags", "detail", "input", "output"),
    *("turns", "user_usd", "conversation", "state"),
)
_SIDE_COLUMNS = ("passed", "failed", "errors", "pending", "output")
_CASE_COLUMNS = (
    *("case_id", "change", "critical", "simulated", "input"),
    *(f"{side}_{column}" for side in "ab" for column in _SIDE_COLUMNS),
)


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    simulated, subset = simulated_ids(report.info), report.info.subset

    def row(trial: Trial, case: CaseRow) -> dict[str, object]:
        cells = _figures(trial, case)
        cells["simulated"] = trial.key.configuration_id in simulated
        cells["subset"] = subset and str(subset)
        cells |= check_cells(trial)
        if with_outputs or trial.status != "passed":
            prompt = run.prompt(trial.key)
            cells["detail"] = excerpts.as_text(excerpts.problems(trial), _CELL_SIZE)
            cells["input"] = prompt.input if prompt else None
            cells["output"] = trial.outcome.text
            if trial.outcome.conversation or trial.outcome.state is not None:
                shown = {each.title.lower(): each.text for each in excerpts.answered(trial)}
                cells |= {name: shown.get(name) for name in ("conversation", "state")}
        return cells

    scores = dict.fromkeys(f"score:{name}" for c in report.candidates for name in c.scores)
    checks = dict.fromkeys(f"check:{mark.id}" for each in run.rows() for mark in each.checks)
    columns = [*_TRIAL_COLUMNS, *(["subset"] if subset else []), *checks, *scores]
    _write(columns, starmap(row, run.trials_with_cases()), stream)


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    changes = Changes(comparison, a, b)

    def row(case: CaseChange) -> dict[str, object]:
        record = changes.record(case, with_outputs or case.change == "regressed")
        sides = {f"{s}_{name}": value for s in "ab" for name, value in record.get(s, {}).items()}
        for s in "ab":
            sides |= {f"{s}_score:{name}": x for name, x in sides.get(f"{s}_scores", {}).items()}
        return record | sides

    scores = [f"{side}_score:{name}" for name in comparison.scores for side in "ab"]
    _write([*_CASE_COLUMNS, *scores], map(row, changes), stream)


def _figures(trial: Trial, case: CaseRow) -> dict[str, object]:
    outcome, usage = trial.outcome, trial.outcome.usage
    return {
        **trial.key._asdict(),
        "status": trial.status,
        "passed": trial.status == "passed",
        "eligible": trial.eligible,
        "reused": not trial.fresh,
        "error_category": trial.error_category,
        "reason": trial.reason,
        "failed_checks": ", ".join(c.id for c in trial.checks if c.verdict.status == "failed"),
        "code_score": trial.code_score,
        "judge_score": trial.judge_score,
        "elapsed_ms": outcome.elapsed_ms,
        "reuse_ms": trial.reuse.elapsed_ms if trial.reuse else None,
        "input_tokens": usage.input_tokens if usage else None,
        "output_tokens": usage.output_tokens if usage else None,
        "cost_usd": outcome.cost_usd,
        "judge_usd": trial.judge_usd,
        "turns": len(outcome.conversation) or 1,
        "user_usd": outcome.simulation and outcome.simulation.cost_usd,
        "attempts": outcome.attempts,
        "steps": trial.steps,
        "complexity": case.complexity,
        "critical": case.critical,
        "tags": ", ".join(case.tags),
    }


def _write(columns: Sequence[str], rows: Iterable[dict[str, object]], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value and isinstance(value, str):
        return safe_cell(excerpts.clip(value, _CELL_SIZE))
    return value
