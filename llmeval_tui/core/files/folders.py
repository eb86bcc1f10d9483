"""Listing, digesting and copying the folders that a suite names."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.text import sha256_of

MAX_FOLDER_BYTES = 1024 * MIB
MAX_FOLDER_FILES = 100_000
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"}


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    mode: int = 0
    content: str = ""
    """A file's digest, or a link's target."""
    size: int = 0


def list_folder(root: Path) -> dict[str, Entry]:
    """By path, parents first. A file is listed by its name. Raises OSError, also past a limit."""
    root = root.resolve(strict=True)
    top = root if root.is_dir() else root.parent
    found, size = [], 0
    for path, status in _walk(root) if root is top else [(root, root.stat())]:
        found.append((path, status))
        size += status.st_size
        if size > MAX_FOLDER_BYTES or len(found) > MAX_FOLDER_FILES:
            limits = f"{MAX_FOLDER_FILES:,} files or {MAX_FOLDER_BYTES // MIB:,} MiB"
            raise OSError(f"it holds more than the limit of {limits}")
    return {path.relative_to(top).as_posix(): _entry(path, status, top) for path, status in found}


def digest_of(entries: Mapping[str, Entry]) -> str:
    """Alike for every checkout: Git's own files and all permissions but "executable" are out."""
    return sha256_of(
        [
            (path, entry.kind, entry.content, bool(entry.mode & stat.S_IXUSR))
            for path, entry in entries.items()
            if not is_gits(path)
        ]
    )


def is_folder(path: Path) -> bool:
    """False, too, for text that cannot be a path."""
    return os.path.isdir(path)  # noqa: PTH112


def is_gits(path: str) -> bool:
    return ".git" in path.split("/")


def copy_into(source: Path, destination: Path) -> dict[str, Entry]:
    """Lay a folder's contents, or one file, over `destination`. Gives what was copied."""
    source = source.resolve()
    top, entries = source if source.is_dir() else source.parent, list_folder(source)
    for name, entry in entries.items():
        path = destination / name
        make_room(path, keep_folder=entry.kind == "folder")
        if entry.kind == "link":
            path.symlink_to(entry.content)
        elif entry.kind == "folder":
            path.mkdir(exist_ok=True)
        else:
            shutil.copy2(top / name, path)
            path.chmod(entry.mode)
    return entries


def make_room(path: Path, *, keep_folder: bool = False) -> None:
    """Remove what is there, so that nothing is written through a link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    elif not keep_folder:
        shutil.rmtree(path)


def _walk(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for path in sorted(folder.iterdir()):
        status = path.lstat()
        is_folder = stat.S_ISDIR(status.st_mode)
        # In a Git worktree `.git` is a file, which leads back to the original's repository.
        if path.name in _CACHES or (path.name == ".git" and not is_folder):
            continue
        if is_folder or stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield path, status
        if is_folder:
            yield from _walk(path)


def _entry(path: Path, status: os.stat_result, top: Path) -> Entry:
    if stat.S_ISDIR(status.st_mode):
        return Entry("folder")
    if stat.S_ISLNK(status.st_mode):
        # In a copy, a link to a place inside must lead to the copy's own.
        target = Path(os.path.realpath(path))
        inside = target.is_relative_to(top)
        return Entry("link", 0, os.path.relpath(target, path.parent) if inside else str(target))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Entry("file", status.st_mode & 0o777 | stat.S_IWUSR, digest, status.st_size)
