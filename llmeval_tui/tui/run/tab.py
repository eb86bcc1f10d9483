"""The Run tab: a form before a run, its progress during, and its verdict after."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widget import Widget
from textual.widgets import Button

from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.last_change import LastChange, last_change
from llmeval_tui.core.api.runs import OpenRun, StoredRun, find_run
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.suite.suite import Suite
from llmeval_tui.tui import orders
from llmeval_tui.tui.background import Latest
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.run.board import Board, StatusLine
from llmeval_tui.tui.run.ending import NEXT_STEPS, Ending
from llmeval_tui.tui.run.feed import CallsInProgress, RecentFailures
from llmeval_tui.tui.run.form import RunForm
from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.empty import Empty
from llmeval_tui.tui.widgets.failure_groups import FailureGroups
from llmeval_tui.tui.widgets.line_table import LineTable
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.workspace import Live, TabName, Workspace
from llmeval_tui.worker import Start

_FEED_EVERY_S = 0.4
"""A flood of failures redraws the whole list, which at the engine's pace would slow the keys."""


class RunTab(Tab):
    HELP = """\
Choose what to run, and see the calls and cost before anything is sent. **Fixtures** are answers
written in the suite: they cost nothing, and say nothing of a real model.

Each configuration's pane leads with its pass rate and the range in which the true rate likely
lies, which narrows as cases land. A bar for each check shows passes `■`, failures `×` and
unknowns `·`. Failures are listed as they land: move the cursor to hold the list, and press End to
follow it again. At the end they are grouped by what went wrong, and Enter lists a group's cases.

The **gate** is the bar that a configuration must clear to ship: a pass rate, and every critical
case. Without a `gate` in the suite, every case must pass.

A finished run leads with its change from the suite's last one. **Sample** and **Failed in** ask
only some cases, for a quick look: no gate holds until the whole suite has run.

Every other tab works during a run. A stopped run keeps what had finished, and can be resumed.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("run.start", "r", "start", "Run", "Start a run of the suite"),
        bind("run.stop", "s", "stop", "Stop", "Stop, keeping what has finished"),
        bind("run.resume", "u", "resume", "Resume", "Ask what is missing or errored"),
        bind("run.changes", "d", "changes", "Changes", "Compare it with the suite's last run"),
        bind("run.results", "o", "results", "Results", "Open this run's results"),
        bind("run.compare", "c", "compare", "Compare", "See which is better"),
        bind("run.new", "n", "new", "New", "Choose the options of a new run"),
        bind("run.set_up", "m", "set_up", "My model", "Set up a model of your own"),
    ]

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        self._empty = Empty("", "")
        self._form = RunForm()
        self._monitor = Vertical(id="monitor")
        self._status, self._ending, self._board = StatusLine(), Ending(), Board()
        self._in_progress, self._recent_failures = CallsInProgress(), RecentFailures()
        self._groups, self._grouping = FailureGroups(), Latest(self)
        self._comparing = Latest(self)
        self._report: Report | None = None
        """Of the run that has ended, once it is read."""
        self._change: LastChange | None = None
        self._started_with: Suite | None = None
        """The suite that was open when the run began, whose estimate the user has seen."""
        self._outdated = False
        """The open suite is the run's, and has changed since."""
        self._laid_out_for: object = None

    def compose(self) -> ComposeResult:
        yield self._empty
        yield self._form
        with self._monitor:
            yield self._status
            yield self._ending
            feed = Container(self._groups, self._recent_failures, self._in_progress, id="feed")
            yield Vertical(self._board, feed)

    def on_mount(self) -> None:
        self.watch(self.workspace, "live", self._live_changed)
        self.watch(self.workspace, "opened", self._opened_changed, init=False)
        self.watch(self.workspace, "suite", self.entered, init=False)
        self.watch(self.workspace, "suite_path", self.action_new, init=False)
        self.watch(self.workspace, "edits_to_run", self._asked_to_run_edits, init=False)
        self.app.screen_change_signal.subscribe(self, lambda _: self._paint())
        self.set_interval(_FEED_EVERY_S, self._paint_feed)

    def entered(self) -> None:
        self._laid_out_for = None
        self._compare_suites()
        self._paint()

    @work(group="outdated", exclusive=True)
    async def _compare_suites(self) -> None:
        await self._see_if_outdated()

    def _asked_to_run_edits(self) -> None:
        self._run_edits()

    @work(group="edits", exclusive=True)
    async def _run_edits(self) -> None:
        await self._see_if_outdated()
        live = self.workspace.live
        if self._outdated and live and live.ended and isinstance(live.order, Start):
            self.action_start()

    async def _see_if_outdated(self) -> None:
        live, suite = self.workspace.live, self.workspace.suite
        if suite and live and live.ended and (info := live.info):
            own = info.source == "suite" and info.suite_id == suite.id
            self._outdated = (
                own and await asyncio.to_thread(lambda: suite.sha256) != info.suite_sha256
            )
            self._paint()

    def main_widget(self) -> Widget:
        if self.workspace.live:
            if self._groups.display:
                return self._groups
            return self._recent_failures if self._recent_failures.display else self
        return self._form.start_button if self.workspace.suite else self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in self._actions() or action not in ("stop", *NEXT_STEPS)

    def _actions(self) -> frozenset[str]:
        """Those that apply now."""
        live = self.workspace.live
        if live is None:
            return frozenset({"start"} if self.workspace.suite else ())
        if not live.ended:
            return frozenset({"stop"})
        info, order = live.info, live.order
        errors = live.progress and any(each.errors for each in live.progress.configurations)
        applies = {
            "resume": info and (info.status != "finished" or errors),
            "changes": self._change,
            "results": info,
            "compare": self._report and self._report.comparisons,
            "start": isinstance(order, Start),
            "new": True,
            "set_up": isinstance(order, Start) and order.pace_s,
        }
        return frozenset(action for action, does in applies.items() if does)

    def _live_changed(self, live: Live | None) -> None:
        if live is None or live.info is None:
            self._report, self._started_with, self._outdated = None, self.workspace.suite, False
            self._recent_failures.clear()
            self._change = None
            self._comparing.drop()
            self._grouping.drop()
            self._groups.display = False
        elif live.progress:
            self._recent_failures.collect(live.progress)
        self._paint()

    def _opened_changed(self, opened: OpenRun | None) -> None:
        live = self.workspace.live
        if not (opened and live and live.info and live.info.id == opened.info.id):
            return
        self._recent_failures.run = opened.run
        if live.ended:
            self._report = opened.report
            self._compare_suites()
            self._paint()
            self._grouping.ask(None, lambda: opened.failure_groups, lambda _: self._group(opened))
            if not opened.report.baseline:  # Its verdict is a comparison already.
                change = partial(last_change, opened.run)
                self._comparing.ask(None, change, self._changed)

    def _changed(self, change: LastChange | None) -> None:
        self._change, self._laid_out_for = change, None
        self._paint()

    def _group(self, opened: OpenRun) -> None:
        """The groups take the place of the list of failures."""
        self._groups.fill(opened)
        self._groups.display = bool(self._groups.count)
        self._laid_out_for = None
        self._paint()

    @property
    def _in_view(self) -> bool:
        return self.workspace.tab == "run" and self.screen.is_current

    def _paint_feed(self) -> None:
        if self._in_view:
            self._recent_failures.catch_up()

    def _paint(self) -> None:
        if not self._in_view:
            return
        live = self.workspace.live
        phase = live and (live.order, live.ended)
        stage = (phase, id(self._report), self._outdated, self._actions())
        if stage != self._laid_out_for:
            self._laid_out_for = stage
            self._lay_out(live)
        if live:
            self._status.show(live)
            self._board.display = live.progress is not None
        if live and live.progress:
            self._board.show(live.progress.configurations)
            self._in_progress.show(live.progress.in_flight)

    def _lay_out(self, live: Live | None) -> None:
        suite, path = self.workspace.suite, self.workspace.suite_path
        self._monitor.display = live is not None
        self._form.display = live is None and suite is not None
        self._empty.display = live is None and suite is None
        if live:
            self._monitor.set_class(live.ended, "-ended")
            begun = not live.ended or live.progress is not None
            self._recent_failures.display = begun and not self._groups.display
            self._recent_failures.catch_up()
            self._in_progress.show(())
            if live.ended:
                self._ending.show(
                    live, self._report, self._change, self._actions(), outdated=self._outdated
                )
                if self._report is None:
                    self._open()
        elif suite:
            self._form.show(suite, unsaved=self.workspace.unsaved)
        elif path:
            self._empty.say(f"{path.name} cannot run yet", "Press 1 to mend its problems and save.")
        else:
            self._empty.say("No suite is open", "Press 1 to pick a suite or a sample.")
        focused = self.screen.focused
        if focused in (None, self) or not all(n.display for n in focused.ancestors_with_self):
            self.screen.set_focus(self.main_widget())
        self.refresh_bindings()

    def _open(self) -> None:
        """Make this run the one that Results and Compare show."""
        live = self.workspace.live
        if live and live.info and self.workspace.wanted != live.info.id:
            self.workspace.open_run(live.info.id)

    def _go_to(self, tab: TabName) -> None:
        self._open()
        self.workspace.show(tab)

    @on(Button.Pressed)
    async def _pressed(self, event: Button.Pressed) -> None:
        await self.run_action(event.button.name or "start")

    @on(LineTable.Selected)
    @work(group="trial", exclusive=True)
    async def _open_trial(self, event: LineTable.Selected) -> None:
        if run := await self._live_run():
            self.app.push_screen(TrialScreen(run, list(self._recent_failures.keys), event.row))

    async def _live_run(self) -> StoredRun | None:
        if (live := self.workspace.live) and live.info:
            try:
                return await asyncio.to_thread(find_run, live.info.id)
            except LlmevalError as error:
                tell(self, error, "error")
        return None

    @work(group="order", exclusive=True)
    async def action_start(self) -> None:
        workspace = self.workspace
        approved = (workspace.live and self._started_with) or workspace.suite
        if not await orders.edits_are_settled(workspace):
            return
        order = workspace.live.order if workspace.live else None
        if isinstance(order, Start) and workspace.live and workspace.live.info:
            order = replace(order, options=replace(order.options, note=""))
        if order is None and (suite := workspace.suite):
            options = await self._form.checked_options(suite)
            order = Start(str(workspace.suite_path), options) if options else None
        approved = approved or workspace.suite
        if not (isinstance(order, Start) and approved):
            return
        if await orders.start_as_approved(workspace, order, approved):
            self._form.fields.forget_note()
        else:
            self.action_new()

    def action_stop(self) -> None:
        self.workspace.stop()

    @work(group="order", exclusive=True)
    async def action_resume(self) -> None:
        if run := await self._live_run():
            await orders.resume(self.workspace, run)

    def action_changes(self) -> None:
        if change := self._change:
            self._open()
            self.workspace.compared = change.earlier.id, change.comparisons[0].b.run_id
            self.workspace.show("compare")

    def action_results(self) -> None:
        self._go_to("results")

    def action_compare(self) -> None:
        self.workspace.compared = None
        self._go_to("compare")

    def action_new(self) -> None:
        if not self.workspace.running:
            self.workspace.live = None
        self.entered()

    def action_set_up(self) -> None:
        from llmeval_tui.tui.suite.setup import SetupDialog

        self.app.push_screen(SetupDialog(self.workspace))
