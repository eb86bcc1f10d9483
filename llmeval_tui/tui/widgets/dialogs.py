"""Small questions put to the user. Escape always answers None."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.dom import DOMNode
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from llmeval_tui.tui.text import shown
from llmeval_tui.tui.widgets.overlay import Overlay

T = TypeVar("T")


class Dialog(ModalScreen[T | None], Overlay[T | None]):
    """Yield its content inside `self.frame(title)`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "Cancel", id="dialog.cancel")
    ]

    def frame(self, title: str) -> Vertical:
        frame = Vertical(classes="dialog")
        frame.border_title = shown(title)
        frame.border_subtitle = "esc to close"
        return frame

    def action_cancel(self) -> None:
        self.dismiss(None)


class Choose(Dialog[str]):
    """`choices` maps each answer to its button's label. The first has the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]

    def __init__(self, title: str, question: str, choices: Mapping[str, str]) -> None:
        super().__init__()
        self._heading, self._question, self._choices = title, question, choices

    def compose(self) -> ComposeResult:
        with self.frame(self._heading):
            yield Static(shown(self._question))
            with Horizontal(classes="buttons"):
                for answer, label in self._choices.items():
                    yield Button(shown(label), id=answer, compact=True)

    @on(Button.Pressed)
    def _chosen(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id)


class Ask(Dialog[str]):
    """One line of text."""

    def __init__(self, title: str, question: str, value: str = "") -> None:
        super().__init__()
        self._heading, self._question, self._value = title, question, value

    def compose(self) -> ComposeResult:
        with self.frame(self._heading):
            yield Static(shown(self._question))
            yield Input(shown(self._value).plain)

    @on(Input.Submitted)
    def _answered(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)


async def may_write(node: DOMNode, path: Path) -> bool:
    """Asks, if that would replace a file. Await it in a worker."""
    if not os.path.lexists(path):
        return True
    choices = {"keep": "Keep it", "replace": "Replace it"}
    question = Choose("Export", f"{path} already exists.", choices)
    return await node.app.push_screen_wait(question) == "replace"
