"""Stored runs, a line each."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from llmeval_tui.cli.tables.page import Cell, Page, styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.runs import RunListing
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.reports.attempt import about

_SUITE_WIDTH = 18
_REMARK_WIDTH = 80


def print_history(runs: Sequence[RunListing]) -> None:
    page = Page()
    headings = ["Run", "Started", "Suite", "Trials passed", "Status"]
    rows = [list(_cells(run)) for run in runs]
    remarks = [excerpt(about(run.info), _REMARK_WIDTH) for run in runs]
    if any(remarks):
        headings.append("Note")
        rows = [[*row, remark] for row, remark in zip(rows, remarks, strict=True)]
    page.table(headings, rows, left=(0, 1, 2, 4, 5))
    page.print()


def _cells(run: RunListing) -> Iterator[Cell]:
    info = run.info
    passed = sum(counts.passed for counts in run.counts.values())
    errored = any(counts.errors for counts in run.counts.values())
    status = "errors" if errored and info.status == "finished" else info.status
    yield styled(info.id, "cyan")
    yield f"{datetime.fromtimestamp(info.created_at):%Y-%m-%d %H:%M}"
    yield excerpt(figures.name(info.suite_id), _SUITE_WIDTH)
    measured = any(counts.only_measured for counts in run.counts.values())
    yield figures.NO_PASS_RATE if measured else f"{passed:,} of {run.done:,}"
    if status == "finished":
        yield "simulated" if info.simulated else status
    else:
        yield styled(status + (", simulated" if info.simulated else ""), "yellow")
