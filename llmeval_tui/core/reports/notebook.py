"""A run for a notebook: flat rows for a data frame, and a summary to show."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape

from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.reports.json_results import simulated_ids
from llmeval_tui.core.reports.score_tables import score_tables
from llmeval_tui.core.store.stored_run import StoredRun


def flat_rows(run: StoredRun) -> Iterator[dict[str, Json]]:
    """A row for each finished trial. What is unknown is None."""
    simulated, case_of = simulated_ids(run.info), lru_cache(maxsize=1)(run.case)
    for trial in run.trials():
        outcome, prompt, usage = trial.outcome, run.prompt(trial.key), trial.outcome.usage
        answered = not outcome.text_unknown and (outcome.text or outcome.complete)
        row = {
            **trial.key._asdict(),
            "status": trial.status,
            "input": prompt.input if prompt else None,
            "output": outcome.text if answered else None,
        }
        measures = {
            **check_cells(trial),
            "error_category": trial.error_category and str(trial.error_category),
            "simulated": trial.key.configuration_id in simulated,
            "elapsed_ms": outcome.elapsed_ms,
            "input_tokens": usage.input_tokens if usage else None,
            "output_tokens": usage.output_tokens if usage else None,
            "cost_usd": outcome.cost_usd,
        }
        case = case_of(trial.key.case_id)
        for name, value in case.variables.items() if case else ():
            column = f"var:{name}" if name in row or name in measures else name
            row[column] = as_text(value) if isinstance(value, list | dict) else value
        yield row | measures


def check_cells(trial: Trial) -> dict[str, Json]:
    """Each check's status, and its score if it is a scored one."""
    cells: dict[str, Json] = {}
    for check in trial.checks:
        cells[f"check:{check.id}"] = check.verdict.status
        if check.verdict.scoring:
            cells[f"score:{check.id}"] = check.verdict.score
    return cells


def summary_html(report: Report) -> str:
    info, ranked = report.info, report.ranked()
    rates = [(each.configuration_id, *each.shown_rate) for each in ranked]
    notes = [report.selection_note, *(each.headline for each in report.comparisons)]
    parts = [
        _tag("h4", f"{info.suite_id} · run {info.id}" + " · simulated" * info.simulated),
        _tag("p", report.decision.sentence),
        _table(("Configuration", "Pass rate", "95% interval"), rates),
        *(_table(table.headings, table.rows) for table in score_tables(ranked)[:1]),
        *(_tag("p", note) for note in (*notes, *report.limitations) if note),
    ]
    # Jupyter would typeset whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [(_tag("th", cell) for cell in headings), *([_tag("td", c) for c in r] for r in rows)]
    return "<table>" + "".join(f"<tr>{''.join(cells)}</tr>" for cells in lines) + "</table>"


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(plain(text))}</{name}>"
