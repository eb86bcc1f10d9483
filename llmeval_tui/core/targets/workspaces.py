"""A folder for each trial: a fresh copy of its case's workspace, which is always removed."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from llmeval_tui.core.files.folders import Entry, copy_into, digest_of
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.workspace import FileChange, Workspace
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.targets import file_changes
from llmeval_tui.core.targets.base import Target
from llmeval_tui.core.targets.child.reaper import remove_folder
from llmeval_tui.core.targets.processes import tell_reaper

T = TypeVar("T")


class InWorkspace:
    """Lends `target` the folder for all of a trial, and adds what it changed to the outcome."""

    def __init__(self, target: Target, directory: Path) -> None:
        self._target = target
        self._directory = directory

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        if not (workspace := prompt.workspace):
            return await self._target.run(prompt, on_text)
        outcome, original = Outcome(attempts=0), self._directory / workspace.path
        try:
            async with temporary_folder() as folder:
                before = await on_disk(lambda: _copy(workspace, self._directory, folder))
                outcome = await self._target.run(replace(prompt, folder=str(folder)), on_text)
                changes = await on_disk(lambda: file_changes.changes_in(folder, before, original))
        except CallError as error:
            return replace(outcome, failure=outcome.failure or error.failure)
        return replace(outcome, changes=changes)


@asynccontextmanager
async def as_it_was_left(
    workspace: Workspace, changes: Sequence[FileChange] | None, directory: Path
) -> AsyncIterator[Path]:
    """Made from what is stored, so a first run, a resume and a rescore grade the same files."""
    if changes is None:
        raise CallError("What the trial did to its workspace was not recorded.")
    async with temporary_folder() as folder:
        await on_disk(lambda: _copy(workspace, directory, folder))
        await on_disk(lambda: file_changes.apply(changes, folder))
        yield folder


@asynccontextmanager
async def temporary_folder() -> AsyncIterator[Path]:
    # Named to the reaper before it is made, so that no kill can come between the two.
    folder = Path(tempfile.gettempdir(), f"llmeval-trial-{os.urandom(8).hex()}").resolve()
    tell_reaper("+", str(folder))
    try:
        await on_disk(lambda: folder.mkdir(0o700))
        yield folder
    finally:
        await on_disk(lambda: remove_folder(str(folder)))
        tell_reaper("-", str(folder))


async def on_disk(work: Callable[[], T]) -> T:
    """In a thread. Cancelling waits for it, or it would write to a folder that has been removed."""
    running = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(running)
    except OSError as error:
        raise CallError(f"The trial's files cannot be copied or read: {error}.") from None
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


def _copy(workspace: Workspace, directory: Path, folder: Path) -> dict[str, Entry]:
    entries = copy_into(directory / workspace.path, folder)
    if workspace.sha256 not in (None, digest_of(entries)):
        raise CallError(
            f"The workspace {workspace.path} has changed since the run began. "
            "Put it back as it was and resume, or start a new run."
        )
    return entries
