"""The first view of a run: what to use, how the others did, and what they got wrong."""

import asyncio
from collections.abc import Iterator
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.columns import where
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.results.candidate_table import CandidateTable, status_mark
from llmeval_tui.tui.results.plot import Plot
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import MUTED, mark, shown, tell
from llmeval_tui.tui.widgets.failure_groups import FailureGroups
from llmeval_tui.tui.widgets.line_table import LineTable
from llmeval_tui.tui.widgets.reader import Reader, section, wrapped
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.widgets.trial_view import TrialView
from llmeval_tui.tui.wording import decision, in_the_apps_words


class SummaryView(View):
    NAME = "summary"

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._verdict = Static(id="verdict")
        self._candidates = CandidateTable(opened.report)
        self._reasons = Reader(id="reasons", classes="pane")
        self._reasons.border_title = "Why"
        self._failures = FailureGroups()
        self._plot = Plot(opened.report)
        self._preview = TrialView(classes="pane")

    def compose(self) -> ComposeResult:
        yield self._verdict
        yield self._candidates
        with Horizontal():
            yield Vertical(self._reasons, self._failures)
            yield Vertical(self._plot, self._preview, id="beside")

    def main_widget(self) -> Widget:
        return self._candidates

    def highlighted(self) -> TrialKey | None:
        return self._failures.key

    def draw(self) -> None:
        report = self.opened.report
        self._verdict.update(_verdict(report))
        self._candidates.tabulate(report)
        self._reasons.read(partial(_reasons, report))
        self._plot.plot(report)
        self.set_class(self._plot.has_points, "-plotted")
        self.latest.ask(None, partial(_failures, self.opened), self._list_failures)

    def _list_failures(self, found: tuple[OpenRun, int]) -> None:
        opened, trials = found
        self._failures.fill(opened)
        self.set_class(bool(self._failures.count), "-failures")
        self._failures.border_subtitle = f"{counted(trials, 'trial')} did not pass"
        self._preview_failure()

    @on(LineTable.Highlighted, "FailureGroups")
    def _preview_failure(self) -> None:
        if key := self._failures.key:
            self._preview.open(self.opened.run, key)

    @on(LineTable.Selected)
    async def _open_trials(self, event: LineTable.Selected) -> None:
        if event.table is not self._candidates or not (candidate := self._candidates.candidate):
            return
        keys = await asyncio.to_thread(_telling_trials, self.opened, candidate.configuration_id)
        if keys:
            self.app.push_screen(TrialScreen(self.opened.run, keys))
        else:
            tell(self, "This configuration has no results yet.")


def _failures(opened: OpenRun) -> tuple[OpenRun, int]:
    """The run with its groups read, and how many trials are in them."""
    return opened, len({key for group in opened.failure_groups for key in group.trials})


def _telling_trials(opened: OpenRun, configuration_id: str) -> list[TrialKey]:
    """Those that did not pass, critical cases first, or all of them if all did."""
    rows = where(opened.table.rows, "configuration_id", configuration_id.__eq__)
    failed = list(where(rows, "status", lambda status: status != "passed"))
    failed.sort(key=lambda row: row.case_id not in opened.critical)
    return [row.key for row in failed or rows]


def _verdict(report: Report) -> Content:
    gate, note = decision(report), shown(report.selection_note)
    if report.selection is None:
        return Content("\n").join([gate, mark("pending") + " " + note])
    lead = mark("selected") + " "
    if report.info.status == "running":
        lead += shown("So far: ", "bold")
    elif report.recommends and (len(report.candidates) > 1 or not report.only_measured):
        name = figures.name(report.selection.configuration_id)
        advice = mark("selected", f"Use {name}. ").stylize("bold")
        return Content("\n").join([advice + shown(report.selection.grounds), gate])
    return Content("\n").join([gate, lead + note])


def _reasons(report: Report, width: int) -> Iterator[Content]:
    for configuration_id, why in report.info.stopped.items():
        stopped = f"{figures.name(configuration_id)} stopped early: {in_the_apps_words(why)}"
        yield from wrapped(stopped, width, "$text-warning", mark("error") + " ")
    for candidate in report.ranked():
        said = candidate.standing == report.decision.grounds
        if not (said or report.is_selected(candidate.configuration_id)):
            yield from wrapped(candidate.standing, width, lead=status_mark(report, candidate) + " ")
    for comparison in report.comparisons:
        yield from wrapped(comparison.headline, width, lead=mark("compared") + " ")
    yield from section("Limitations", (), width)
    for limitation in report.limitations:
        yield from wrapped(limitation, width, MUTED, "· ")
