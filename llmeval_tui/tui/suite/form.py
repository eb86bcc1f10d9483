"""What the forms have in common: rows, help for the one in focus, and a problem in its place."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Select, Static

from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.suite.problems import InvalidError
from llmeval_tui.tui.keys import ARROWS
from llmeval_tui.tui.suite.fields import Row, Rows
from llmeval_tui.tui.text import MUTED, one_line, shown
from llmeval_tui.tui.widgets.dialogs import Dialog

T = TypeVar("T")


class Form(Dialog[T]):
    HELP = "Fields in **bold** are required. Tab and the arrows move between them; Enter submits."
    BINDINGS: ClassVar[list[BindingType]] = ARROWS

    def __init__(self, title: str, button: str) -> None:
        super().__init__()
        self.rows = Rows()
        self._heading, self._button = title, button
        self._note = Static(classes="note")

    def compose_fields(self) -> Iterator[Widget]:
        yield self.rows

    def result(self) -> T:
        """Raises InputError, which keeps the form open."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.frame(self._heading):
            yield _Fields(*self.compose_fields())
            yield self._note
            with Horizontal(classes="buttons"):
                yield Button("Cancel", action="screen.cancel", compact=True)
                yield Button(self._button, id="submit", compact=True)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(row := event.widget.parent, Row):
            self._note.update(shown(row.field.help, MUTED))

    @on(Input.Submitted)
    @on(Button.Pressed, "#submit")
    def _submit(self) -> None:
        try:
            self.dismiss(self.result())
        except InputError as error:
            self._note.update(shown(f"✗ {explained(error)}", "$text-error"))


class _Fields(VerticalScroll, can_focus=False, inherit_bindings=False):
    """It scrolls with the focus, and leaves the arrow keys to move that."""


class _Choice(Select[str]):
    """The arrows pass over it as over any field, and Enter opens it."""

    BINDINGS: ClassVar[list[BindingType]] = ARROWS


def choice(label: str, options: Iterable[tuple[str, str]], value: str) -> Horizontal:
    """A row with a Select, whose id is `label`. Each option is its text and its value."""
    select = _Choice(
        [(one_line(text, 60), option) for text, option in options],
        value=value,
        allow_blank=False,
        compact=True,
        id=label,
    )
    return Horizontal(Label(shown(label, "bold")), select, classes="row")


def explained(error: InputError) -> str:
    if isinstance(error, SuiteError):
        first = error.diagnostics[0]
        return f"{Path(first.file).name}:{first.line}: {first.message}. {first.fix}"
    if not isinstance(error, InvalidError):
        return str(error)
    problem = error.problems[0]
    return f"{problem.message}. {problem.fix}"
