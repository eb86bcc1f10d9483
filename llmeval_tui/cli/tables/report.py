"""A run, from its verdict down to what to do next."""

from collections.abc import Iterator

from llmeval_tui.cli.tables.comparison import add_comparisons
from llmeval_tui.cli.tables.findings import MOST_FINDINGS, add_findings
from llmeval_tui.cli.tables.page import COLOURS, SIGNS, Cell, Page, add_closing, add_opening, styled
from llmeval_tui.cli.tables.rates import add_rates, add_repeats
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.run import RunTable
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports import view
from llmeval_tui.core.reports.view import CandidateLine, ReportView


def print_report(run: StoredRun, table: RunTable, report: Report, with_outputs: bool) -> None:
    page = Page()
    summary = view.of_report(run, table, report, MOST_FINDINGS)
    add_opening(page, summary)
    _add_candidates(page, summary)
    for scores in summary.score_tables:
        page.heading(scores.title, scores.note)
        page.table(scores.headings, scores.rows, left=range(scores.names))
    scored = [c for c in report.comparisons if c.difference is not None]
    add_comparisons(page, summary, scored, with_outputs)
    add_repeats(page, report.candidates)
    add_rates(page, summary.sides)
    add_findings(page, summary, with_outputs)
    if report.limitations:
        page.heading("Limitations")
        page.bullets(report.limitations)
    if run.settings is not None:  # A report that was read from a file has no id in the store.
        page.heading("Next")
        page.commands(dict(_next_steps(run, report, summary)))
    add_closing(page, summary)
    page.print()


def _add_candidates(page: Page, summary: ReportView) -> None:
    lines = summary.candidates
    if not lines:
        return
    every_simulated = all(line.simulated for line in lines)
    headings, notes = list(lines[0].cells), ["simulated"] if every_simulated else []
    if len({line.candidate.cases_total for line in lines}) == 1:
        headings = [heading for heading in headings if heading != "Cases"]
        notes.insert(0, counted(lines[0].candidate.cases_total, "case"))
    page.heading("Candidates", " · ".join(notes))
    page.table(
        ["", "Pass rate", "95% range", *headings],
        (list(_cells(line, headings, line.simulated and not every_simulated)) for line in lines),
    )
    page.gap()
    page.text(styled(summary.selection_note, "bold" if any(c.selected for c in lines) else ""))
    page.bullets(
        line.candidate.standing
        for line in lines
        if not line.selected and line.candidate.standing not in summary.decision.reasons
    )


def _cells(line: CandidateLine, headings: list[str], mark_simulated: bool) -> Iterator[Cell]:
    candidate, status = line.candidate, line.candidate.gate.status
    name = figures.name(candidate.configuration_id) + (" (simulated)" if mark_simulated else "")
    weight = "bold " if line.selected else ""
    yield styled(f"{SIGNS[status]} {name}", weight + COLOURS[status])
    rate, interval = candidate.shown_rate
    yield styled(rate, "dim" if candidate.only_measured else "bold")
    yield interval
    yield from (line.cells[heading] for heading in headings)


def _next_steps(run: StoredRun, report: Report, summary: ReportView) -> Iterator[tuple[str, str]]:
    info, candidates = report.info, report.candidates
    pending = not info.ended_early and any(c.pending for c in candidates)
    # A run that generates nothing can only finish its grading, and a report not even that.
    grades = info.source != "report" and (info.interrupted or info.judges)
    if (info.source == "suite" or grades) and (pending or any(c.errors for c in candidates)):
        capped = " --max-cost USD" if info.capped else ""
        yield f"llmeval resume {run.id}{capped}", "finish what is missing or errored"
    if summary.findings_total:
        yield f"llmeval export {run.id} -o report.html", "read the failures in a browser"
    whole_and_real = not (info.subset or summary.simulated)
    if not report.baseline and whole_and_real and report.decision.status == "holds":
        yield f"llmeval export {run.id} -o baseline.json", "keep it, for run --baseline"
    if report.info.mode == "fixture":
        yield "llmeval init", "start a suite of your own"
    yield "llmeval", "explore it in the app, under History"
