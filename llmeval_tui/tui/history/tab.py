"""The History tab: every stored run, and what can be done with one."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input

from llmeval_tui.core.api.history import over_time, set_note
from llmeval_tui.core.api.runs import RunListing, StoredRun, delete_run, find_run, list_runs
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui import orders
from llmeval_tui.tui.history.listing import matches
from llmeval_tui.tui.history.panes import Details
from llmeval_tui.tui.history.run_list import RunList
from llmeval_tui.tui.history.trend import Trend
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.paths import typed_path
from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.dialogs import Ask, Choose
from llmeval_tui.tui.widgets.empty import Empty
from llmeval_tui.tui.widgets.line_table import LineTable
from llmeval_tui.tui.wording import in_the_apps_words
from llmeval_tui.tui.workspace import Workspace
from llmeval_tui.worker import Rescore

_REFRESH_S = 1


class HistoryTab(Tab):
    HELP = """\
Every stored run, from the app or the command line. Enter opens one in Results.

**Resume** asks only what is missing or errored. **Rescore** applies edited checks to the stored
answers as a new run, and calls only judges. To **compare** two runs, choose Compare on the
baseline and then on the candidate.

The chart follows the suite from its oldest run to its newest: each configuration's pass rate and
mean scores, with the range in which the truth likely lies. Runs of only some cases are left out.
`!` marks a run that is unfinished or has errors.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("history.resume", "u", "resume", "Resume", "Ask what is missing"),
        bind("history.compare", "c", "compare", "Compare", "Pick one of two runs"),
        bind("history.note", "n", "note", "Note", "Say what this attempt tried"),
        bind("history.rescore", "R", "rescore", "Rescore", "Apply edited checks"),
        bind("history.review", "l", "review", "Review", "Label its trials"),
        bind("history.delete", "d,delete", "delete", "Delete", "Delete the run"),
        bind("history.filter", "slash", "filter", "Filter", "Find runs", show=False),
        bind(
            "history.clear",
            "escape",
            "clear",
            "Clear",
            "Drop the filter and the baseline",
            show=False,
        ),
    ]

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        hint = "/ to filter by suite, note, commit, model, status or id"
        self._filter = Input(placeholder=hint, compact=True)
        self._list, self._details, self._trend = RunList(), Details(), Trend()
        self._empty = Empty("Reading the history…", "")
        self._listings: Sequence[RunListing] | None = None
        self._reading = False

    def compose(self) -> ComposeResult:
        yield self._filter
        yield self._empty
        yield self._list
        yield Horizontal(self._details, self._trend, id="about")

    def on_mount(self) -> None:
        self.add_class("-empty")
        self.set_interval(_REFRESH_S, self._keep_up)

    def entered(self) -> None:
        self._read()

    def main_widget(self) -> Widget:
        return self._list if self._list.count else self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        listing = self._list.highlighted
        ended = listing is not None and listing.info.status != "running"
        lacking = listing is not None and (listing.info.status == "partial" or listing.errors > 0)
        scored = listing is not None and listing.done > 0
        applies = {
            "resume": ended and lacking,
            "compare": scored and len(self._listings or ()) > 1,
            "rescore": ended and scored,
            "review": scored,
            "note": ended,
            "delete": ended,
            "filter": bool(self._listings),
            "clear": bool(self._filter.value or self._list.baseline),
        }
        return applies.get(action, True)

    def _keep_up(self) -> None:
        if self.workspace.tab == "history" and self.screen.is_active and not self._reading:
            self._read()

    @work(group="list", exclusive=True)
    async def _read(self) -> None:
        self._reading = True
        try:
            listings = await asyncio.to_thread(list_runs)
        except LlmevalError as error:
            self._listings = None
            self._show()
            self._empty.say("The history cannot be read", str(error))
        else:
            if listings != self._listings:
                self._listings = listings
                self._show()
        finally:
            self._reading = False

    @on(Input.Changed)
    def _show(self) -> None:
        listings = self._listings or ()
        found = [listing for listing in listings if matches(listing, self._filter.value)]
        self._list.show_runs(found, len(listings))
        self._filter.display = bool(listings)
        self.set_class(not found, "-empty")
        if listings:
            self._empty.say("No run matches", "Press Escape to clear the filter.")
        else:
            self._empty.say("No runs yet", "Press 2 to start one, or use `llmeval run`.")
        if self.screen.focused in (self, self._list):
            self.screen.set_focus(self.main_widget())
        self._describe()

    @on(LineTable.Highlighted)
    def _describe(self) -> None:
        if listing := self._list.highlighted:
            self._details.show(listing)
            self._trend.show(listing.info, over_time(self._listings or (), listing.info))
        self.refresh_bindings()

    @on(Input.Submitted)
    def _leave_filter(self) -> None:
        self.screen.set_focus(self.main_widget())

    @on(LineTable.Selected)
    def _open(self) -> None:
        if listing := self._list.highlighted:
            self.workspace.open_run(listing.info.id)
            self.workspace.show("results")

    def action_filter(self) -> None:
        self._filter.focus()

    def action_clear(self) -> None:
        self._filter.clear()
        self._list.baseline = None
        self._leave_filter()

    def action_compare(self) -> None:
        if (listing := self._list.highlighted) is None:
            return
        baseline, chosen = self._list.baseline, listing.info.id
        self._list.baseline = None if baseline else chosen
        if baseline and baseline != chosen:
            self.workspace.compared = baseline, chosen
            self.workspace.show("compare")

    @work(group="action", exclusive=True)
    async def action_resume(self) -> None:
        if run := await self._highlighted_run():
            await orders.resume(self.workspace, run)

    @work(group="action", exclusive=True)
    async def action_rescore(self) -> None:
        if (run := await self._highlighted_run()) is None:
            return
        question = "Apply the checks in this file to the stored answers. Only judges are called."
        path = orders.suite_file(self.workspace, run) or self.workspace.suite_path
        default = str(path.absolute()) if path else ""
        if answer := await self.app.push_screen_wait(Ask(f"Rescore {run.id}", question, default)):
            path = typed_path(answer, self.workspace.directory).resolve()
            at_hand = self.workspace.suite_path
            edited = at_hand is not None and path == at_hand.resolve()
            if not edited or await orders.edits_are_settled(self.workspace):
                self.workspace.start(Rescore(run.id, str(path)))

    @work(group="action", exclusive=True)
    async def action_note(self) -> None:
        if (listing := self._list.highlighted) is None:
            return
        question = Ask(f"Run {listing.info.id}", "What did this attempt try?", listing.info.note)
        if note := await self.app.push_screen_wait(question):
            try:
                await asyncio.to_thread(set_note, listing.info.id, note)
            except LlmevalError as error:
                tell(self, in_the_apps_words(error), "error")
            self._read()

    @work(group="action", exclusive=True)
    async def action_review(self) -> None:
        from llmeval_tui.tui.review.screen import ReviewScreen

        if run := await self._highlighted_run():
            self.app.push_screen(ReviewScreen(run))

    @work(group="action", exclusive=True)
    async def action_delete(self) -> None:
        if (listing := self._list.highlighted) is None:
            return
        info = listing.info
        question = (
            f"Delete run {info.id} of {info.suite_id}, with its {counted(listing.done, 'trial')}? "
            "This cannot be undone."
        )
        choices = {"keep": "Keep it", "delete": "Delete"}
        if await self.app.push_screen_wait(Choose("Delete", question, choices)) != "delete":
            return
        try:
            await asyncio.to_thread(delete_run, info.id)
        except LlmevalError as error:
            tell(self, error, "error")
        else:
            self._forget(info.id)
        self._read()

    def _forget(self, run_id: str) -> None:
        """Nothing may go on showing a deleted run."""
        workspace, live = self.workspace, self.workspace.live
        if live and live.info and live.info.id == run_id:
            workspace.live = None
        if workspace.wanted == run_id:
            workspace.open_run(None)
        if run_id in (workspace.compared or ()):
            workspace.compared = None
        if self._list.baseline == run_id:
            self._list.baseline = None

    async def _highlighted_run(self) -> StoredRun | None:
        if (listing := self._list.highlighted) is None:
            return None
        try:
            return await asyncio.to_thread(find_run, listing.info.id)
        except LlmevalError as error:
            tell(self, error, "error")
            return None
