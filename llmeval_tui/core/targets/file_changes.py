"""What a trial changed in its folder: finding that out, and doing it again in a fresh copy."""

import os
from collections.abc import Iterable, Mapping
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from llmeval_tui.core.files.folders import Entry, is_gits, list_folder, make_room
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.workspace import DIFF_IS_CUT, FileChange
from llmeval_tui.core.providers.base import CallError

MAX_CHANGES_BYTES = 16 * MIB
_DIFF_LINES = 400
_COMPARED_LINES = 5000
"""A diff takes time worse than linear."""


def changes_in(folder: Path, before: Mapping[str, Entry], original: Path) -> tuple[FileChange, ...]:
    """Deletions come first, then parents before what they hold."""
    after = list_folder(folder)
    changed = {name: entry for name, entry in after.items() if entry != before.get(name)}
    if sum(len(name) + entry.size for name, entry in changed.items()) > MAX_CHANGES_BYTES:
        largest = max(changed, key=lambda name: changed[name].size)
        raise CallError(
            f"The files that were changed are over the limit of {MAX_CHANGES_BYTES // MIB} MiB. "
            f"The largest is {largest}. Have builds and downloads kept outside the workspace."
        )

    def diff(name: str, new: str) -> str:
        if is_gits(name):
            return ""
        was_file = name in before and before[name].kind == "file"
        if was_file and before[name].size > MAX_CHANGES_BYTES:
            return ""
        return _diff(_read(original / name) if was_file else "", new)

    changes = [
        FileChange(path=name, action="deleted", kind=entry.kind, diff=diff(name, ""))
        for name, entry in reversed(list(before.items()))
        if name not in after
    ]
    for name, entry in changed.items():
        is_file = entry.kind == "file"
        content = _read(folder / name) if is_file else entry.content
        change = FileChange(
            path=name,
            action="changed" if name in before else "added",
            kind=entry.kind,
            content=content,
            mode=entry.mode,
            modified_ns=(folder / name).lstat().st_mtime_ns,
            diff=diff(name, content) if is_file else "",
        )
        changes.append(change)
    return tuple(changes)


def apply(changes: Iterable[FileChange], folder: Path) -> None:
    for change in changes:
        path = folder / change.path
        # Changes may come from a report, which anyone can have written.
        if path.name == ".." or path == folder or not path.parent.resolve().is_relative_to(folder):
            raise OSError(f"{change.path} is outside the workspace")
        make_room(path)
        if change.action == "deleted":
            continue
        if change.kind == "folder":
            path.mkdir()
        elif change.kind == "link":
            path.symlink_to(change.content)
        else:
            path.write_bytes(change.content.encode(errors="surrogateescape"))
            path.chmod(change.mode)
            os.utime(path, ns=(change.modified_ns, change.modified_ns))


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def _diff(old: str, new: str) -> str:
    if "\0" in old or "\0" in new:
        return ""
    sides = [text.removesuffix("\n").split("\n") if text else [] for text in (old, new)]
    if min(map(len, sides)) > _COMPARED_LINES:
        return f"{DIFF_IS_CUT}the file is too long to compare)"
    lines = list(islice(unified_diff(sides[0], sides[1], lineterm=""), 2, _DIFF_LINES + 3))
    if len(lines) > _DIFF_LINES:
        lines[-1] = f"{DIFF_IS_CUT}only the first {_DIFF_LINES} lines are shown)"
    return "\n".join(line.removesuffix("\r") for line in lines)
