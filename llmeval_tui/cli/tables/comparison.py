"""A comparison: first in plain words, then the figures and the cases behind them."""

from collections.abc import Sequence

from llmeval_tui.cli.tables.findings import MOST_FINDINGS, add_findings
from llmeval_tui.cli.tables.page import Cell, Page, add_closing, add_opening, styled
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.reports import view
from llmeval_tui.core.reports.excerpts import fitted
from llmeval_tui.core.reports.view import ReportView

_MOST_IN_FULL = 3
_NAMES_SHOWN = 12
_GROUPS_SHOWN = 5
_DIFF_SIZE = 2000
_DIFF_COLOURS = {"+": "green", "-": "red"}
_COLOURS = {"better": "green", "worse": "red", "inconclusive": ""}


def print_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, with_outputs: bool
) -> None:
    page = Page()
    summary = view.of_comparison(comparison, a, b, MOST_FINDINGS)
    add_opening(page, summary)
    _add_comparison(page, summary, comparison, with_outputs)
    add_findings(page, summary, with_outputs)
    add_closing(page, summary)
    page.print()


def add_comparisons(
    page: Page, summary: ReportView, comparisons: Sequence[Comparison], with_outputs: bool
) -> None:
    """Many are given a headline each, and `llmeval compare` has the rest."""
    if len(comparisons) <= _MOST_IN_FULL:
        for comparison in comparisons:
            _add_comparison(page, summary, comparison, with_outputs)
        return
    page.heading("Comparisons", "llmeval compare gives each in full")
    page.bullets(map(_headline, comparisons))
    page.gap()
    caveats = dict.fromkeys(caveat for each in comparisons for caveat in each.caveats)
    page.text(styled(" ".join(caveats), "dim"))


def _headline(comparison: Comparison) -> Cell:
    colour = _COLOURS[comparison.verdict] if comparison.settled else "yellow"
    return styled(comparison.headline, colour)


def _add_comparison(
    page: Page, summary: ReportView, comparison: Comparison, with_outputs: bool
) -> None:
    page.heading(view.comparison_title(comparison))
    page.text(_headline(comparison))
    page.gap()
    fields: dict[str, Cell] = {**view.comparison_figures(comparison)}
    for label, names in view.case_lists(comparison, _NAMES_SHOWN, summary.case_name):
        fields[label] = ", ".join(names)
    page.fields(fields)
    for edit in summary.prompt_changes(comparison) if with_outputs else ():
        page.gap()
        page.text(styled(edit.section().label, "dim"))
        for line in fitted(edit.section(), _DIFF_SIZE).splitlines():
            page.text(styled(line, _DIFF_COLOURS.get(line[:1], "")))
    if why := summary.why_regressed(comparison).sentences(_GROUPS_SHOWN):
        page.gap()
        page.text(styled(f"Why they regressed (A is {comparison.a.name})", "dim"))
        page.bullets(why)
    if notes := view.comparison_notes(comparison):
        page.gap()
        page.text(styled(" ".join(notes), "dim"))
