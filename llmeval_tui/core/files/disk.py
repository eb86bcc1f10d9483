"""Reading a user's file whole, and replacing one without ever leaving half of it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO

from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.limits import MAX_SUITE_BYTES, MIB
from llmeval_tui.core.model.wording import did_you_mean

TOO_LARGE = f"the file is larger than the limit of {MAX_SUITE_BYTES // MIB} MiB"
TOO_LARGE_FIX = "Move the cases to a dataset, which has no such limit."


def read_text(path: Path) -> str:
    """A suite or a list of checks, with its line ends and any byte order mark as they are."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SUITE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    if len(content) > MAX_SUITE_BYTES:
        raise SuiteError([Diagnostic(str(path), 1, 1, TOO_LARGE, TOO_LARGE_FIX)])
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = Diagnostic(str(path), line, 1, "the file is not UTF-8", "Save it as UTF-8.")
        raise SuiteError([problem]) from None


def unreadable(path: Path, error: Exception) -> InputError:
    """Why `path` could not be opened, with a similar name if it does not exist."""
    hint = ""
    if isinstance(error, FileNotFoundError):
        with suppress(OSError):
            hint = did_you_mean(path.name, (entry.name for entry in path.parent.iterdir()))
    return InputError(f"cannot read {path}: {_reason(error)}. {hint}".rstrip())


@contextmanager
def write_atomically(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file that takes the place of `path` only if the block ends without an error.

    Line ends are written as given, and half an emoji as its escape.
    """
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, is written to and must not be replaced.
            with _open(path, "w") as file:
                yield file
        else:
            with _replacing(Path(os.path.realpath(path))) as file:
                yield file
    except OSError as error:
        missing = isinstance(error, FileNotFoundError) and not path.parent.is_dir()
        reason = f"the folder {path.parent} does not exist" if missing else _reason(error)
        raise InputError(f"cannot write {path}: {reason}.") from None


@contextmanager
def _replacing(target: Path) -> Iterator[TextIO]:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError("the file is read-only")
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.tmp")
    try:
        with _open(draft, "x") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _open(path: Path, mode: Literal["w", "x"]) -> TextIO:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")


def _reason(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
