"""One suite file in the editor: checked as it is typed, saved, and watched on disk."""

import asyncio
import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult, SuspendNotSupported
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.timer import Timer
from textual.widgets import OptionList

from llmeval_tui.core.files.disk import read_text
from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.suite.draft import Draft
from llmeval_tui.tui.paths import is_sample, short_path
from llmeval_tui.tui.suite import saving
from llmeval_tui.tui.suite.editor import Editor
from llmeval_tui.tui.suite.linked_file import LinkedFileScreen
from llmeval_tui.tui.text import MUTED, mark, one_line, shown, tell
from llmeval_tui.tui.widgets.dialogs import Choose
from llmeval_tui.tui.workspace import Workspace

_PAUSE_S = 0.25
"""How long typing must stop before the text is checked."""
_LONGEST_PAUSE_S = 2.0
"""A suite that is slow to check, as one with a large dataset is, waits as long as that takes."""
_WATCH_EVERY_S = 1.0


class ProblemList(OptionList):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.problems: Sequence[Diagnostic] = ()
        self.listed: Sequence[Diagnostic] = ()
        self.display = False

    def show(self, draft: Draft) -> None:
        """A valid suite's warnings are listed in place of problems."""
        self.problems = draft.problems
        self.listed = draft.suite.warnings if draft.suite else draft.problems
        self.display = bool(self.listed)
        status, noun = ("error", "warning") if draft.suite else ("failed", "problem")
        self.border_title = mark(status, counted(len(self.listed), noun))
        self.set_options(_described(problem, draft.path) for problem in self.listed)

    def on_focus(self) -> None:
        self.highlighted = self.highlighted or 0


def _described(problem: Diagnostic, suite: Path) -> Content:
    file = "line " if problem.file == str(suite) else f"{Path(problem.file).name}:"
    place = shown(f"{file}{problem.line}  ", "bold $text-error")
    return place + shown(problem.message) + shown(f"  {problem.fix}", MUTED)


class Source(Vertical):
    """Keeps the workspace's `suite` and `unsaved` true. Await its coroutines in a worker."""

    @dataclass
    class Checked(Message):
        draft: Draft

    class RunAsked(Message):
        pass

    def __init__(self, workspace: Workspace, path: Path, text: str) -> None:
        super().__init__()
        self.path = path
        self.editor = Editor()
        self.problems = ProblemList()
        self.draft: Draft | None = None
        """As it was last checked, which may be a few keystrokes ago."""
        self._workspace = workspace
        self._saved: str | None = text
        """The file's text that the edits start from; None once the file is gone."""
        self._on_disk: str | None = text
        self._stamps: dict[Path, tuple[int, int] | None] = {path: (0, 0)}
        """The time and size of the suite, and of each file that it names, when last looked at."""
        self._outdated = False
        self._checking = asyncio.Lock()
        self._pause: Timer | None = None
        self._check_took_s = 0.0

    def compose(self) -> ComposeResult:
        yield self.editor
        yield self.problems

    def on_mount(self) -> None:
        self.editor.add_class("pane")
        is_json = self.path.suffix.lower() == ".json"
        self.editor.open(self._saved or "", ".json" if is_json else ".yaml")
        self.set_interval(_WATCH_EVERY_S, self._watch_files)
        self._check_soon()

    async def checked(self) -> Draft:
        """The draft of the text as it is now. One is made at a time, so none overtakes another."""
        async with self._checking:
            text, draft = self.editor.source, self.draft
            if draft is None or self._outdated or (draft.text, draft.path) != (text, self.path):
                self._outdated = False
                start = time.monotonic()
                self.draft = draft = await asyncio.to_thread(Draft, text, self.path, draft)
                self._check_took_s = time.monotonic() - start
                named = _stamps([self.path.parent / name for name in draft.files])
                self._stamps = named | self._stamps
                self.problems.show(draft)
                self.post_message(self.Checked(draft))
            if draft.text == self._saved:
                self._workspace.suite = draft.suite
            self._show_state()
            return draft

    async def save(self) -> bool:
        """Whether the text is all on disk, which it is not if typing went on meanwhile."""
        draft = await self.checked()
        try:
            path = await saving.save(self.app, draft, self._saved, self._workspace.directory)
        except InputError as error:
            tell(self, error, "error")
            return False
        if path is None:
            return False
        self.path = path
        self._saved = self._on_disk = draft.text
        self._stamps |= _stamps([path])
        self._workspace.suite = draft.suite
        self._workspace.suite_path = path
        await self.checked()
        return not self._workspace.unsaved

    async def settle(self, then: str) -> bool:
        """Ask what is to become of unsaved changes. False if the user would rather stay."""
        if not self._workspace.unsaved:
            return True
        question = f"{self.path.name} has unsaved changes."
        choices = {"save": f"Save and {then}", "discard": "Discard them", "stay": "Stay"}
        answer = await self.app.push_screen_wait(Choose("Unsaved changes", question, choices))
        if answer == "discard":
            self._take(saving.text_on_disk(self.path))
            await self.checked()
        return await self.save() if answer == "save" else answer == "discard"

    async def edit_outside(self) -> None:
        """In `$VISUAL` or `$EDITOR`, which works on the file, so that has to be up to date."""
        command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
        if not command:
            tell(self, "Set EDITOR to your editor's command, then start llmeval again.", "warning")
            return
        if not (await self.save() if is_sample(self.path) else await self.settle("edit")):
            return
        try:
            with self.app.suspend():
                problem = _run_editor(command, self.path)
        except SuspendNotSupported:
            problem = "This terminal cannot be handed to an editor."
        if problem:
            tell(self, problem, "error")
        self._watch_files()

    @work
    async def edit_linked(self, path: Path, line: int = 1, column: int = 1) -> None:
        try:
            text = read_text(path) if path.exists() else ""
        except InputError as error:
            tell(self, error, "error")
            return
        name = (await self.checked()).name_of(path)
        screen = LinkedFileScreen(path, name, text, line, column)
        wants_run = await self.app.push_screen_wait(screen)
        self._outdated = True
        await self.checked()
        if wants_run:
            self.post_message(self.RunAsked())

    def next_problem(self) -> None:
        at = self.problems.highlighted
        self.problems.highlighted = 0 if at is None else (at + 1) % len(self.problems.problems)
        self.problems.action_select()

    @on(ProblemList.OptionSelected)
    def _go_to_problem(self, event: ProblemList.OptionSelected) -> None:
        problem = self.problems.listed[event.option_index]
        if problem.file == str(self.path):
            self.editor.go_to(problem.line, problem.column)
            self.editor.focus()
        elif self.draft and Path(problem.file) in self.draft.linked_files:
            self.edit_linked(Path(problem.file), problem.line, problem.column)
        else:
            tell(self, f"Mend line {problem.line} of {problem.file}. It is read again once saved.")

    @on(Editor.Changed)
    def _edited(self) -> None:
        self._show_state()
        if self._pause:
            self._pause.stop()
        pause_s = max(_PAUSE_S, min(self._check_took_s, _LONGEST_PAUSE_S))
        self._pause = self.set_timer(pause_s, self._check_soon)

    @work
    async def _check_soon(self) -> None:
        await self.checked()

    def _watch_files(self) -> None:
        stamps = _stamps(list(self._stamps))
        changed = {path for path, stamp in stamps.items() if stamp != self._stamps[path]}
        self._stamps = stamps
        if changed - {self.path}:
            self._outdated = True
            self._check_soon()
        if self.path in changed and (text := saving.text_on_disk(self.path)) != self._on_disk:
            self._on_disk = text
            self._follow_disk()
        elif self._on_disk != self._saved and not self._workspace.unsaved:
            self._follow_disk()  # The edits that stood in the way have been undone.

    def _follow_disk(self) -> None:
        name = self.path.name
        if self._on_disk is None:
            self._take(None)
            tell(self, f"{name} is gone or unreadable. Its text is still here to save.", "warning")
        elif self._workspace.unsaved and self._on_disk != self.editor.source:
            tell(self, f"{name} has changed on disk. Saving will ask which to keep.", "warning")
        else:
            self._take(self._on_disk)
            tell(self, f"{name} has changed on disk, and was read again.")

    def _take(self, text: str | None) -> None:
        """Start again from the file's text."""
        self._saved = self._on_disk = text
        if text is None:
            self._workspace.suite = None
        else:
            self.editor.change_to(text)
        self._edited()

    def _show_state(self) -> None:
        text = self.editor.source
        unsaved = self._workspace.unsaved = text != self._saved
        sample = is_sample(self.path)
        name = self.path.name if sample else short_path(self.path, self._workspace.directory)
        note = shown(" ● unsaved", "not bold $text-warning") if unsaved else ""
        self.editor.border_title = one_line(f"{name} (sample)" if sample else name) + note
        state = shown("checking…")
        if self.draft and self.draft.text == text:
            state = mark("passed", "valid") if self.draft.suite else mark("failed", "not valid")
        large = "" if self.editor.language else "too large to highlight: F4 opens $EDITOR "
        self.editor.border_subtitle = shown(large) + state


def _stamps(paths: list[Path]) -> dict[Path, tuple[int, int] | None]:
    stamps: dict[Path, tuple[int, int] | None] = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError, ValueError):
            status = path.stat()
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def _run_editor(command: str, path: Path) -> str | None:
    """What went wrong, if anything. An error raised here would leave the app suspended."""
    try:
        subprocess.run([*shlex.split(command, posix=os.name != "nt"), path.absolute()], check=False)
    except (OSError, ValueError) as error:
        return f"Cannot start the editor {command}: {error}. Check VISUAL and EDITOR."
    return None
