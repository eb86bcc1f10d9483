"""Editing the checks of one proposal."""

import asyncio
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Button, Static, TextArea

from llmeval_tui.core.api.curating import Proposal, with_edited_checks
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.suite.editing import to_yaml
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, shown
from llmeval_tui.tui.widgets.dialogs import Dialog

_HINT = (
    "One a line, such as: - {kind: contains, text: refund}\nThe suite's default checks apply too."
)


class EditChecks(Dialog[Proposal]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("curate.keep", "ctrl+s", "keep", "Keep", "Accept with these checks")
    ]

    def __init__(self, proposal: Proposal, suite: Path) -> None:
        super().__init__()
        self._proposal, self._suite = proposal, suite

    def compose(self) -> ComposeResult:
        checks = self._proposal.case["checks"]
        with self.frame(f"Checks of {self._proposal.id}"):
            yield TextArea(plain(to_yaml(checks)) if checks else "", compact=True)
            yield Static(shown(_HINT, MUTED), id="problem")
            with Horizontal(classes="buttons"):
                yield Button("Accept with these (ctrl+s)", compact=True)

    def on_mount(self) -> None:
        editor = self.query_one(TextArea)
        editor.move_cursor(editor.document.end)

    @on(Button.Pressed)
    async def action_keep(self) -> None:
        text = self.query_one(TextArea).text
        try:
            edited = await asyncio.to_thread(with_edited_checks, self._proposal, text, self._suite)
        except LlmevalError as error:
            self.query_one("#problem", Static).update(shown(str(error), "$text-error"))
        else:
            self.dismiss(edited)
