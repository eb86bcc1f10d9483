"""The Suite tab, which decides what is open. What is slow to import waits for the first frame."""

import asyncio
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.binding import BindingType
from textual.widget import Widget

from llmeval_tui.core.api.samples import tour_suite_path
from llmeval_tui.core.api.starter import DEFAULT_NAME, write_starter
from llmeval_tui.core.files.disk import read_text
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.tui.background import start_worker
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.paths import is_folder, is_table, typed_path, unused_path
from llmeval_tui.tui.preferences import remember
from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.dialogs import Ask
from llmeval_tui.tui.workspace import Workspace
from llmeval_tui.worker import Start

if TYPE_CHECKING:
    from llmeval_tui.tui.suite.choosing import Menu
    from llmeval_tui.tui.suite.workbench import Workbench

TOUR_PACE_S = 1.3
"""For each answer. The tour's trials go in six waves, so it lasts about eight seconds."""


class SuiteTab(Tab):
    HELP = """\
A **suite** asks each **configuration** (a model, a prompt or an agent) every **case**, and applies
**checks** to the answers.

Move through the outline to see the exact prompt that a case sends with the configuration marked ●.
A case marked ◆ is critical: it must pass whatever the gate's rate.

Problems are listed as you type. Once you have **tried** a case, editing its checks grades that
answer again with no new call. Opening a suite never runs its code; trying or running it does.

In the editor, Ctrl+Z undoes, Ctrl+Y redoes and Escape leaves.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("suite.open", "o,ctrl+o", "pick", "Open", "Open another suite, or start from a table"),
        bind("suite.new", "n", "new", "New suite", "Write a starter suite", show=False),
        bind(
            "suite.setup",
            "m",
            "setup",
            "Set up a model",
            "Write a starter suite for it",
            show=False,
        ),
        bind("suite.back", "escape", "back", "Back", "To the open suite"),
    ]

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        self._bench: Workbench | None = None
        self._menu: Menu | None = None
        self._switching = asyncio.Lock()

    def on_mount(self) -> None:
        self.call_after_refresh(self._begin)

    def main_widget(self) -> Widget:
        if self._menu:
            return self._menu.options
        return self._bench.main_widget() if self._bench else self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back" or (self._menu is not None and self._bench is not None)

    @work
    async def action_pick(self) -> None:
        await self._offer(self.workspace.directory)

    async def action_back(self) -> None:
        await self._show(None)

    @work
    async def action_new(self) -> None:
        folder = self.workspace.directory
        name = unused_path(folder / DEFAULT_NAME).name
        question = Ask("New suite", "It starts as a small suite that runs at once. Its file:", name)
        if typed := await self.app.push_screen_wait(question):
            try:
                await self._open(write_starter(typed_path(typed, folder)))
            except InputError as error:
                tell(self, error, "error")

    def action_setup(self) -> None:
        from llmeval_tui.tui.suite.setup import SetupDialog

        self.app.push_screen(SetupDialog(self.workspace))

    @work
    async def on_menu_chosen(self, event: "Menu.Chosen") -> None:
        match event.choice:
            case Path() as path:
                await self._choose(path)
            case "table":
                await self._start_from(None)
            case "tour":
                if await self._open(tour_suite_path()):
                    order = Start(str(tour_suite_path()), RunOptions(), pace_s=TOUR_PACE_S)
                    self.workspace.start(order)
            case "path":
                question = Ask("Open a path", "A suite, a table, or a folder of them:")
                if typed := await self.app.push_screen_wait(question):
                    path = typed_path(typed, self.workspace.directory)
                    await (self._offer(path) if is_folder(path) else self._choose(path))
            case step:
                await self.run_action("pick" if step == "browse" else step)

    @work
    async def _begin(self) -> None:
        path = self.workspace.suite_path
        self.watch(self.workspace, "suite_path", self._follow, init=False)
        if path and is_table(path):
            self.workspace.suite_path = None
            await self._offer(self.workspace.directory)
            await self._start_from(path)
        elif path is None or not await self._open(path):
            await self._offer(self.workspace.directory, at_launch=path is None)

    async def _choose(self, path: Path) -> None:
        await (self._start_from(path) if is_table(path) else self._open(path))

    async def _start_from(self, table: Path | None) -> None:
        await asyncio.to_thread(import_module, "llmeval_tui.tui.suite.from_table")
        from llmeval_tui.tui.suite.from_table import suite_for

        if path := await suite_for(self.app, table, self.workspace.directory):
            await self._open(path)

    def _follow(self) -> None:
        path = self.workspace.suite_path
        if path and self._bench and path == self._bench.source.path:
            remember(suite=path)
        elif path:
            start_worker(self, self._open, path)

    async def _open(self, path: Path) -> bool:
        """If it cannot be, or the user would rather not, the suite at hand stays open."""
        async with self._switching:
            bench = self._bench
            opened = bench is not None and bench.source.path.resolve() == path.resolve()
            if not opened and (bench is None or await bench.source.settle("go on")):
                opened = await self._replace_bench(path)
            self.workspace.suite_path = self._bench.source.path if self._bench else None
            if opened:
                await self._show(None)
            return opened

    async def _replace_bench(self, path: Path) -> bool:
        try:
            text = await asyncio.to_thread(read_text, path)
        except InputError as error:
            tell(self, error, "error")
            return False
        await asyncio.to_thread(import_module, "llmeval_tui.tui.suite.workbench")
        from llmeval_tui.tui.suite.workbench import Workbench

        if self._bench:
            await self._bench.remove()
        self.workspace.suite, self.workspace.unsaved = None, False
        self._bench = Workbench(self.workspace, path, text)
        self.workspace.save_suite = self._bench.source.save
        await self.mount(self._bench)
        remember(suite=path)
        return True

    async def _offer(self, folder: Path, *, at_launch: bool = False) -> None:
        await asyncio.to_thread(import_module, "llmeval_tui.tui.suite.choosing")
        from llmeval_tui.tui.suite.choosing import Picker, Shelf, Welcome, entries

        shelf = await asyncio.to_thread(Shelf.around, folder)
        if at_launch and self.workspace.suite_path:
            return
        if at_launch and len(shelf.here) == 1 and await self._open(shelf.here[0]):
            return
        at_hand = [path for path in shelf.tables if path.parent == folder]
        if at_launch and not (shelf.here or shelf.recent or at_hand):
            await self._show(Welcome())
        else:
            await self._show(Picker(await asyncio.to_thread(list, entries(shelf, folder))))

    async def _show(self, menu: "Menu | None") -> None:
        """A menu, or else the open suite."""
        before, self._menu = self._menu, menu
        async with self.batch():
            if self._bench:
                self._bench.display = menu is None
            if menu:
                await self.mount(menu)
            if self.workspace.tab == "suite":
                self.screen.set_focus(self.main_widget())
            if before:
                await before.remove()
