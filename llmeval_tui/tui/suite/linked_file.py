"""Editing a file that the suite links to: a prompt, a rubric or an included file."""

from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType

from llmeval_tui.core.files.disk import write_atomically
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.paths import is_sample
from llmeval_tui.tui.suite.editor import Editor
from llmeval_tui.tui.suite.saving import text_on_disk
from llmeval_tui.tui.text import one_line, shown, tell
from llmeval_tui.tui.widgets.dialogs import Choose
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.overlay import Overlay


class _FileEditor(Editor):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("file.close", "escape", "screen.close", "Close", "Go back to the suite")
    ]


class LinkedFileScreen(Overlay[bool]):
    """Answers True if the user asks to run the suite."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("file.save", "ctrl+s", "save", "Save", "Save the file"),
        bind("file.run", "ctrl+r", "run", "Save and run", "Go to the Run tab with this suite"),
    ]

    def __init__(self, path: Path, name: str, text: str, line: int = 1, column: int = 1) -> None:
        super().__init__()
        self._path, self._title, self._saved, self._start = path, name, text, (line, column)
        self._editor = _FileEditor()

    def compose(self) -> ComposeResult:
        yield self._editor
        yield KeyBar()

    def on_mount(self) -> None:
        self._editor.add_class("pane")
        self._editor.open(self._saved, self._path.suffix)
        self._editor.go_to(*self._start)
        self._editor.focus()
        self._show_state()

    @on(Editor.Changed)
    def _show_state(self) -> None:
        note = shown(" ● unsaved", "not bold $text-warning") if self._unsaved else ""
        self._editor.border_title = one_line(self._title) + note

    @property
    def _unsaved(self) -> bool:
        return self._editor.source != self._saved

    @work
    async def action_save(self) -> None:
        await self._save()

    @work
    async def action_run(self) -> None:
        if await self._save():
            self.dismiss(True)

    @work
    async def action_close(self) -> None:
        if await self.may_close():
            self.dismiss(False)

    async def may_close(self) -> bool:
        answer: str | None = "discard"
        if self._unsaved:
            question = f"{self._path.name} has unsaved changes."
            choices = {"save": "Save and close", "discard": "Discard them", "stay": "Stay"}
            answer = await self.app.push_screen_wait(Choose("Unsaved changes", question, choices))
        return answer == "discard" or (answer == "save" and await self._save())

    async def _save(self) -> bool:
        text = self._editor.source
        if not self._unsaved:
            return True
        if is_sample(self._path):
            tell(self, "Samples stay as they are. Save a copy of the suite first.", "warning")
            return False
        if self._path.exists() and text_on_disk(self._path) not in (self._saved, text):
            question = f"{self._path.name} has changed on disk since you began editing it."
            choices = {"stay": "Cancel", "overwrite": "Overwrite it"}
            if await self.app.push_screen_wait(Choose("Save", question, choices)) != "overwrite":
                return False
        try:
            with write_atomically(self._path) as file:
                file.write(text)
        except InputError as error:
            tell(self, error, "error")
            return False
        self._saved = text
        self._show_state()
        return True
