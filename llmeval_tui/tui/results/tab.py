"""The open run, in one of its views, and what can be done with it."""

import asyncio
import io
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.runs import OpenRun, find_run
from llmeval_tui.core.model.errors import InputError, LlmevalError
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.reports.export import save_report, write_report
from llmeval_tui.tui.background import start_worker
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.results.averages import AveragesView
from llmeval_tui.tui.results.breakdown import BreakdownView
from llmeval_tui.tui.results.cases import CasesView
from llmeval_tui.tui.results.heatmap import HeatmapView
from llmeval_tui.tui.results.plot import PlotView
from llmeval_tui.tui.results.summary import SummaryView
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.results.violations import ViolationsView
from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.text import MUTED, shown, tell
from llmeval_tui.tui.widgets.empty import Empty
from llmeval_tui.tui.widgets.export_dialog import ExportDialog
from llmeval_tui.tui.widgets.facts import Facts
from llmeval_tui.tui.widgets.trial_view import copy_answer
from llmeval_tui.tui.wording import suite_name, when
from llmeval_tui.tui.workspace import Workspace

_VIEWS: dict[type[View], str] = {
    SummaryView: "The selection, every configuration's figures, and the failures",
    CasesView: "Every case against every configuration",
    PlotView: "Pass rate against cost or latency",
    BreakdownView: "Pass rates by tag, complexity and check",
    ViolationsView: "The rules that agents broke",
    AveragesView: "Mean scores, and the trials in order of score",
    HeatmapView: "Which classes are taken for which",
}
_SUITE_WIDTH = 20


def _offered(report: Report) -> list[str]:
    return [view.NAME for view in _VIEWS if view.applies_to(report)]


class _ViewLabel(Static):
    ALLOW_SELECT = False

    def __init__(self, view: str) -> None:
        super().__init__(Content(view.capitalize()).stylize("underline", 0, 1), name=view)

    async def on_click(self) -> None:
        await self.app.run_action(f"view('{self.name}')", self.query_ancestor("ResultsTab"))


class ViewBar(Horizontal):
    def __init__(self, views: Iterable[str]) -> None:
        super().__init__()
        self._labels = [_ViewLabel(view).add_class("view-label") for view in views]
        self._about = Facts()

    def compose(self) -> ComposeResult:
        yield from self._labels
        yield self._about

    def show(self, view: str, report: Report, *, of_open_suite: bool) -> None:
        """The top bar names the open suite, so a run of another leads with its own."""
        info, offered = report.info, _offered(report)
        for label in self._labels:
            label.display = label.name in offered
            label.set_class(label.name == view, "-active")
        flags = {"running": info.status == "running", "stopped": info.status == "partial"}
        flags["simulated"] = info.simulated
        warning = " ".join(flag.upper() for flag, applies in flags.items() if applies)
        names = [f"run {info.id}", excerpt(suite_name(info).plain, _SUITE_WIDTH)]
        facts = *(names if of_open_suite else reversed(names)), when(info.created_at)
        self._about.show(
            shown(warning, "bold $text-warning"), *(shown(fact, MUTED) for fact in facts)
        )


class ResultsTab(Tab):
    HELP = """\
Which configuration to use, and what the others got wrong. Press a view's underlined letter to go
there, and Enter on a row to see the trials behind it.

`★` selected, `✓` passed or meets the gate, `✗` failed, `!` an error or no verdict, `?` not scored,
`·` not run, `~` passed some repeats and failed others, `◆` a critical case.

The **gate** is the bar that a configuration must clear to ship: a pass rate, and every critical
case. The range beside a pass rate is its 95% interval, and `┼` on its bar is the gate.
`pass^3` is the chance that three tries at a case all pass. Cost and tokens are totals for the run.

A run with scores also has **Averages**, and one with a `label` check the **Heatmap**.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            bind(
                f"results.{view.NAME}",
                view.NAME[0],
                f"view('{view.NAME}')",
                f"Show the {view.NAME}",
                about,
                show=False,
            )
            for view, about in _VIEWS.items()
        ),
        bind("results.filter", "slash", "search", "Filter", "Find cases by text"),
        bind("results.export", "e", "export", "Export", "Save the run to a file"),
        bind("results.review", "l", "review", "Review", "Label trials yourself"),
        bind(
            "results.copy_answer",
            "y",
            "copy_answer",
            "Copy the answer",
            "Copy the answer of the trial under the cursor",
            show=False,
        ),
        bind(
            "results.copy_summary",
            "m",
            "copy_summary",
            "Copy as Markdown",
            "Copy a summary for a pull request",
            show=False,
        ),
        bind(
            "results.back", "escape", "back", "Back to the summary", "Leave this view", show=False
        ),
    ]

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        self._bar = ViewBar(view.NAME for view in _VIEWS)
        self._empty = Empty("Looking for the latest run…", "")
        self._views: dict[str, View] = {}
        self._current = SummaryView.NAME
        self._arranging = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield self._bar
        yield self._empty

    def on_mount(self) -> None:
        self.watch(self.workspace, "opened", self._run_changed, init=False)

    def main_widget(self) -> Widget:
        view = self._views.get(self._current)
        return view.main_widget() if view else self

    def entered(self) -> None:
        self.call_next(self._arrange)
        if self.workspace.opened is None:
            self._open_latest()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view = self._views.get(self._current)
        if view is None:
            return False
        if action == "view":
            return parameters[0] in _offered((self.workspace.opened or view.opened).report)
        if action == "back":
            return view.main_widget().has_focus and not isinstance(view, SummaryView)
        return True

    async def action_view(self, name: str) -> None:
        self._current = name
        await self._arrange()
        self.screen.set_focus(self.main_widget())

    async def action_back(self) -> None:
        await self.action_view(SummaryView.NAME)

    async def action_search(self) -> None:
        await self.action_view(CasesView.NAME)
        self.query_one(CasesView).search()

    @on(BreakdownView.Chosen)
    async def _show_cases(self, event: BreakdownView.Chosen) -> None:
        await self.action_view(CasesView.NAME)
        self.query_one(CasesView).narrow_to(event.wanted)

    def action_export(self) -> None:
        opened = self._opened

        def save(path: Path, with_outputs: bool) -> None:
            save_report(path, opened.run, opened.report, with_outputs=with_outputs)

        stem = f"llmeval-{opened.info.id}"
        self.app.push_screen(ExportDialog(self.workspace.directory, stem, save))

    def action_review(self) -> None:
        from llmeval_tui.tui.review.screen import ReviewScreen

        self.app.push_screen(ReviewScreen(self._opened.run))

    def action_copy_answer(self) -> None:
        if key := self._views[self._current].highlighted():
            start_worker(self, copy_answer, self, self._opened.run, key)
        else:
            tell(self, "Put the cursor on a trial first. Press c to see them all.")

    @work(group="copy", exclusive=True)
    async def action_copy_summary(self) -> None:
        opened, text = self._opened, io.StringIO()
        try:
            await asyncio.to_thread(write_report, "markdown", opened.run, opened.report, text)
        except LlmevalError as error:
            tell(self, error, "error")
        else:
            self.app.copy_to_clipboard(text.getvalue())
            tell(self, "Copied the summary as Markdown.")

    @property
    def _opened(self) -> OpenRun:
        return self._views[self._current].opened

    @work(group="latest", exclusive=True)
    async def _open_latest(self) -> None:
        try:
            latest = await asyncio.to_thread(find_run, "latest")
        except InputError:
            self._empty.say("No results yet.", "Press 1 to pick a suite, and 2 to run it.")
        except LlmevalError as error:
            self._empty.say("The stored runs cannot be read.", str(error))
        else:
            if self.workspace.wanted is None:
                self.workspace.open_run(latest.id)
            self._empty.say("Opening the run…", "Press 5 to pick another.")

    def _run_changed(self) -> None:
        if self.workspace.tab == "results":
            self.call_next(self._arrange)

    async def _arrange(self) -> None:
        """Views last as long as their run is open, so each keeps its cursor as the run grows."""
        async with self._arranging:
            opened, had_focus = self.workspace.opened, self.has_focus_within
            if any(not opened or v.opened.run.id != opened.run.id for v in self._views.values()):
                if had_focus:
                    self.screen.set_focus(self)
                self._views, self._current = {}, SummaryView.NAME
                self._empty.say("No run is open.", "Press 5 to pick one.")
                await self.remove_children(View)
            self.set_class(opened is not None, "-open")
            if opened:
                await self._bring_forward(opened)
            if self.workspace.tab == "results" and (self.screen.focused is self or not had_focus):
                self.screen.set_focus(self.main_widget())
            self.refresh_bindings()

    async def _bring_forward(self, opened: OpenRun) -> None:
        name = self._current
        with self.app.batch_update():
            if name not in self._views:
                self._views[name] = next(view for view in _VIEWS if name == view.NAME)(opened)
                await self.mount(self._views[name])
            for view in self._views.values():
                view.display = name == view.NAME
            self._views[name].show(opened)
            suite = self.workspace.suite
            own = suite is not None and suite.id == opened.info.suite_id
            self._bar.show(name, opened.report, of_open_suite=own)
