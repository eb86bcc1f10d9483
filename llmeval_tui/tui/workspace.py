"""What the tabs share: the suite at hand, the run that is open, and the run that is going on."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from textual import work
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget

from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.events import Aborted, Event, Finished, Notice, Progress, Started
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.tui.background import start_worker
from llmeval_tui.tui.engine_process import EngineProcess
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.dialogs import Choose
from llmeval_tui.worker import Order

if TYPE_CHECKING:
    from llmeval_tui.core.api.runs import OpenRun
    from llmeval_tui.core.suite.suite import Suite

TabName: TypeAlias = Literal["suite", "run", "results", "compare", "history"]

_REST_PER_READ = 8
"""A growing run is read again after this many times as long as reading it took."""


@dataclass(frozen=True, slots=True)
class Live:
    """The run that this app started last, as far as its events have told."""

    order: Order
    info: RunInfo | None = None
    """None while the engine starts."""
    progress: Progress | None = None
    stopping: bool = False
    ended: bool = False
    problem: str | None = None
    """Why it could not start or go on."""


class Workspace(Widget):
    """Draws nothing. Tabs watch its values and call its methods."""

    DEFAULT_CSS = "Workspace { display: none; }"

    class Show(Message):
        """Asks the app to switch tabs."""

        def __init__(self, tab: TabName) -> None:
            super().__init__()
            self.tab = tab

    suite_path: var[Path | None] = var(None)
    """Set it to ask the Suite tab to open a file."""
    suite: "var[Suite | None]" = var(None)
    """The file at `suite_path` as it was last saved, if that is valid."""
    unsaved: var[bool] = var(False)
    live: var[Live | None] = var(None)
    opened: "var[OpenRun | None]" = var(None)
    """What Results and Compare show. It is replaced as the run grows."""
    compared: var[tuple[str, str] | None] = var(None)
    """Set it to two run ids to ask Compare for that baseline and candidate."""
    edits_to_run: var[int] = var(0)
    """Raise it to ask the Run tab to repeat its last run, if the suite has changed since."""
    tab: var[TabName] = var("suite")

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        """Where to look for suites."""
        self.save_suite: Callable[[], Awaitable[bool]] | None = None
        """The editor's save, which says whether it saved. Await it in a worker: it may ask."""
        self.wanted: str | None = None
        """The run that is open or being read."""
        self._engine: EngineProcess | None = None
        self._read_again_at = float("inf")

    def on_mount(self) -> None:
        self.set_interval(0.25, self._keep_up)

    async def on_unmount(self) -> None:
        """However the app ends, it leaves no process behind."""
        if self._engine:
            await self._engine.ended()

    @property
    def running(self) -> bool:
        return self.live is not None and not self.live.ended

    def show(self, tab: TabName) -> None:
        self.post_message(self.Show(tab))

    def start(self, order: Order) -> None:
        """Hand an order to the engine, and switch to watching it."""
        self.show("run")
        if self.running:
            tell(self, "A run is going on. Stop it or let it finish first.", "warning")
            return
        self.live = Live(order)
        self._engine = EngineProcess(order)
        start_worker(self, self._follow, self._engine)

    def set_up_run(self, path: Path) -> None:
        """Go to the Run tab's form, for this suite."""
        if not self.running:
            self.live = None
        if self.suite_path is None or self.suite_path.resolve() != path.resolve():
            self.suite_path = path
        self.show("run")

    def stop(self) -> None:
        if self._engine and self.live and self.running:
            self.live = replace(self.live, stopping=True)
            self._engine.stop()

    async def stopped(self) -> None:
        """Stop the run, and wait until its process has gone."""
        self.stop()
        if self._engine:
            await self._engine.ended()

    async def edits_are_settled(self, next_step: str, without_saving: str) -> bool:
        """Offer to save first. False if the user would rather stay. Await it in a worker."""
        if not (self.unsaved and self.save_suite):
            return True
        choices = {"save": f"Save and {next_step.lower()}", "skip": without_saving, "stay": "Stay"}
        question = Choose(next_step, "The suite has unsaved changes.", choices)
        answer = await self.app.push_screen_wait(question)
        return await self.save_suite() if answer == "save" else answer == "skip"

    def open_run(self, reference: str | None) -> None:
        """Read a run into `opened`, away from the screen's loop. None closes it."""
        self.wanted = reference
        self._read_again_at = float("inf")
        self._read(reference)

    async def _follow(self, engine: EngineProcess) -> None:
        async for event in engine.events():
            if self.live:
                self.live = self._after(event, self.live)

    def _after(self, event: Event, live: Live) -> Live:
        match event:
            case Started(info):
                self.open_run(info.id)
                return replace(live, info=info)
            case Progress():
                return replace(live, progress=event)
            case Notice(message):
                if self.tab != "run":
                    tell(self, message, "warning")
                return live
            case Finished(info):
                if self.wanted == info.id:
                    self.open_run(info.id)
                if self.tab != "run":
                    tell(self, f"Run {info.id} has ended.")
                return replace(live, info=info, ended=True)
            case Aborted(message):
                if self.tab != "run":
                    tell(self, message, "error")
                return replace(live, problem=message, ended=True)

    def _keep_up(self) -> None:
        if self.tab in ("results", "compare") and time.monotonic() >= self._read_again_at:
            self.open_run(self.wanted)

    @work(group="read", exclusive=True)
    async def _read(self, reference: str | None) -> None:
        start = time.monotonic()
        try:
            self.opened = await asyncio.to_thread(_open, reference) if reference else None
        except LlmevalError as error:
            self.opened = self.wanted = None
            tell(self, error, "error")
        now = time.monotonic()
        growing = self.opened is not None and self.opened.info.status == "running"
        self._read_again_at = now + (now - start) * _REST_PER_READ if growing else float("inf")


def _open(reference: str) -> "OpenRun":
    from llmeval_tui.core.api.runs import open_report

    return open_report(reference)
