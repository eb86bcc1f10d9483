"""Putting the editor's text on disk, with a question wherever something could be lost."""

import shutil
from pathlib import Path

from textual.app import App

from llmeval_tui.core.files.disk import read_text, write_atomically
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.suite.draft import Draft
from llmeval_tui.tui.paths import is_sample, typed_path, unused_path
from llmeval_tui.tui.widgets.dialogs import Ask, Choose


def text_on_disk(path: Path) -> str | None:
    """None if the file is gone or unreadable."""
    try:
        return read_text(path)
    except InputError:
        return None


async def save(app: App[None], draft: Draft, last_seen: str | None, folder: Path) -> Path | None:
    """Where it was saved, or None if the user thought better of it. Raises InputError.

    `last_seen` is the file's text that the draft started from, and `folder` is where copies go.
    """
    path = draft.path
    if is_sample(path):
        return await _save_copy(app, draft, "Samples stay as they are.", folder)
    if path.exists() and text_on_disk(path) not in (last_seen, draft.text):
        question = f"{path.name} has changed on disk since you began editing it."
        choices = {"copy": "Save mine as a copy", "overwrite": "Overwrite it", "stay": "Cancel"}
        answer = await app.push_screen_wait(Choose("Save", question, choices))
        if answer == "copy":
            return await _save_copy(app, draft, f"{path.name} stays as it is.", folder)
        if answer != "overwrite":
            return None
    _write(draft.text, path)
    return path


async def _save_copy(app: App[None], draft: Draft, why: str, folder: Path) -> Path | None:
    folder = folder if is_sample(draft.path) else draft.path.parent
    name = unused_path(folder / draft.path.name).name
    question = f"{why} Where should your copy go?"
    if not (typed := await app.push_screen_wait(Ask("Save a copy", question, name))):
        return None
    target = typed_path(typed, folder)
    try:
        target = _new_file(target, draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        _copy_named_files(draft, target.parent)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}.") from None
    _write(draft.text, target)
    return target


def _new_file(target: Path, draft: Draft) -> Path:
    """The suffix has to go on saying what format the text is in."""
    if target.is_dir():
        target /= draft.path.name
    elif (target.suffix.lower() == ".json") != draft.is_json or not target.suffix:
        target = target.with_name(target.name + draft.path.suffix)
    if is_sample(target):
        raise InputError(f"{target} is among the samples. Save your copy in another folder.")
    if target.exists():
        raise InputError(f"{target} exists already, so nothing was saved. Choose another name.")
    return target


def _copy_named_files(draft: Draft, folder: Path) -> None:
    names = [name for name in draft.files if (draft.path.parent / name).is_file()]
    for name in names:
        original, copy = draft.path.parent / name, folder / name
        if copy.exists() and copy.read_bytes() != original.read_bytes():
            raise InputError(f"The suite needs {name}, and {folder} has another. Save elsewhere.")
    for name in names:
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(draft.path.parent / name, folder / name)


def _write(text: str, path: Path) -> None:
    with write_atomically(path) as file:
        file.write(text)
