"""Choosing the two sides."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Static

from llmeval_tui.core.api.comparing import SideRef, stored_runs
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.tui.text import MUTED, one_line, shown, tell
from llmeval_tui.tui.widgets.dialogs import Dialog
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.wording import revision, suite_name, when

_COLUMNS = (
    Column("Configuration", 16, grows=True),
    Column("Suite", 14, grows=True),
    Column("Run", 8),
    Column("Started", 12),
)


def letter(name: str) -> Content:
    """`A` or `B`, in the colour that its side has everywhere."""
    return shown(
        f" {name} ", f"bold reverse {'$text-secondary' if name == 'A' else '$text-primary'}"
    )


class SideLabel(Static):
    """Names one side, and opens the picker when clicked."""

    ALLOW_SELECT = False

    def __init__(self, name: str, choose: Callable[[str], None]) -> None:
        super().__init__()
        self._letter, self._choose = name, choose

    def show(self, pick: SideRef | None, run: RunInfo | None = None) -> None:
        label = shown("not chosen", MUTED)
        if pick:
            named = (revision(run.revision), pick.run_id, run.note) if run else (pick.run_id,)
            where = " · ".join(filter(None, named))
            label = one_line(pick.configuration_id, 48, "bold") + " "
            label += one_line(where, style=MUTED)
        self.update(letter(self._letter) + " " + label)

    def on_click(self) -> None:
        self._choose(self._letter)


class SidePicker(Dialog[SideRef]):
    """Every configuration of every stored run, newest first."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
    ]

    def __init__(self, title: str, current: SideRef | None) -> None:
        super().__init__()
        self._heading, self._current = title, current
        self._table = LineTable()
        self._all: list[tuple[RunInfo, SideRef]] = []
        self._found = self._all

    def compose(self) -> ComposeResult:
        with self.frame(self._heading):
            yield Input(placeholder="Type to filter, ↑↓ to move, Enter to choose", compact=True)
            yield self._table

    async def on_mount(self) -> None:
        try:
            runs = await asyncio.to_thread(stored_runs)
        except LlmevalError as error:
            tell(self, error, "error")
            return
        self._all = [(run, SideRef(run.id, c.id)) for run in runs for c in run.configurations]
        self._filter("")
        picks = [pick for _, pick in self._all]
        if self._current in picks:
            self.call_after_refresh(self.action_move, picks.index(self._current))

    def action_move(self, rows: int) -> None:
        self._table.action_move(rows)

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        self._filter(event.value)

    @on(Input.Submitted)
    @on(LineTable.Selected)
    def _chosen(self) -> None:
        if self._found:
            self.dismiss(self._found[self._table.row][1])

    def _filter(self, text: str) -> None:
        words = text.casefold().split()
        found = self._found = [
            (run, pick)
            for run, pick in self._all
            if all(word in " ".join((*pick, _about(run).plain)).casefold() for word in words)
        ]
        self._table.show(_COLUMNS, len(found), lambda row: _cells(*found[row]))
        self._table.row = 0


def _about(run: RunInfo) -> Content:
    return suite_name(run) + " " + one_line(run.note, style="italic")


def _cells(run: RunInfo, pick: SideRef) -> list[Content]:
    name = one_line(pick.configuration_id)
    return [name, _about(run), shown(run.id), shown(when(run.created_at), MUTED)]
