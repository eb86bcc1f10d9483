"""Saving a run or a comparison to a file."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, Input, OptionList, Static

from llmeval_tui.core.model.errors import InputError, LlmevalError
from llmeval_tui.core.reports.export import format_of
from llmeval_tui.tui.paths import typed_path
from llmeval_tui.tui.text import MUTED, shown, tell
from llmeval_tui.tui.widgets.dialogs import Dialog, may_write
from llmeval_tui.tui.widgets.ticks import Tick

_FORMATS = {
    ".html": "HTML        a page to share; quotes the failures",
    ".md": "Markdown    for a pull request; quotes the failures",
    ".json": "JSON        the report, and a baseline for later runs",
    ".jsonl": "JSON Lines  a line for each trial",
    ".csv": "CSV         a row for each trial; quotes the failures",
    ".xml": "JUnit       for CI; quotes the failures",
    ".otlp.jsonl": "OTLP        OpenTelemetry spans",
}
_COMPARISON_FORMATS = {
    **{ending: about for ending, about in _FORMATS.items() if ending != ".otlp.jsonl"},
    ".json": "JSON        the comparison",
    ".jsonl": "JSON Lines  a line for each case",
    ".csv": "CSV         a row for each case",
}
_DIGESTS = (".html", ".htm", ".md", ".markdown")
"""These are the same with outputs and without."""


class ExportDialog(Dialog[None]):
    """`save` is called in a thread, with the path and whether to include outputs."""

    def __init__(
        self, directory: Path, stem: str, save: Callable[[Path, bool], None], *, of_run: bool = True
    ) -> None:
        super().__init__()
        self._directory, self._save = directory, save
        self._formats = OptionList(
            *(_FORMATS if of_run else _COMPARISON_FORMATS).values(), compact=True
        )
        self._path = Input(shown(stem).plain + next(iter(_FORMATS)), compact=True)
        self._outputs = Tick("With all prompts, answers and tool results", compact=True)
        self._status = Static(shown(f"In {directory}", MUTED))
        self._saving = False

    def compose(self) -> ComposeResult:
        with self.frame("Export"):
            yield from (self._formats, self._outputs, self._path, self._status)
            yield Horizontal(Button("Export", compact=True), classes="buttons")

    @on(OptionList.OptionHighlighted)
    def _name_the_format(self, event: OptionList.OptionHighlighted) -> None:
        name = self._path.value
        ending = max(filter(name.lower().endswith, _FORMATS), key=len, default="")
        self._path.value = name[: len(name) - len(ending)] + list(_FORMATS)[event.option_index]

    @on(Input.Changed)
    def _offer_outputs(self) -> None:
        self._outputs.disabled = self._path.value.strip().lower().endswith(_DIGESTS)

    @on(OptionList.OptionSelected)
    def _ask_for_the_name(self) -> None:
        self._path.focus()

    @on(Input.Submitted)
    @on(Button.Pressed)
    def _submit(self) -> None:
        if not self._saving:
            self._saving = True
            self._export()

    def action_cancel(self) -> None:
        if not self._saving:
            self.dismiss(None)

    @work
    async def _export(self) -> None:
        try:
            path = self._chosen_path()
            if await may_write(self, path):
                self._status.update(shown("Writing…", MUTED))
                await asyncio.to_thread(self._save, path, self._outputs.value)
                tell(self, f"Exported to {path}")
                self.dismiss(None)
        except LlmevalError as error:
            self._status.update(shown(str(error), "$text-error"))
        finally:
            self._saving = False

    def _chosen_path(self) -> Path:
        name = self._path.value.strip()
        if not name or "\0" in name:
            raise InputError("Give the file a name.")
        path = typed_path(name, self._directory)
        format_of(path)
        return path
