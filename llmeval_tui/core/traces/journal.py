"""A JSON Lines file that grows by whole lines, each on disk before it is reported as written."""

import os
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

from llmeval_tui.core.model.errors import InputError


class Journal:
    def __init__(self, directory_or_file: Path) -> None:
        """A path that ends in .jsonl or .json is appended to. Any other gets a new file in it."""
        path = directory_or_file
        try:
            if path.is_dir() or not (path.is_file() or path.suffix in (".jsonl", ".json")):
                stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
                path /= f"traces-{stamp}-{secrets.token_hex(2)}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            self._created = not path.exists()
            self._file = open(path, "a+b", buffering=0, opener=_private)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot write {path}: {str(error.strerror).lower()}.") from None
        self.path = path
        self._lock = threading.Lock()
        _sync_folder(path.parent)
        self._file.seek(0)
        if self._file.readline(1024).strip() in (b"{", b"["):
            self._file.close()
            raise InputError(f"cannot add to {path}: it is not JSON Lines. Name another file.")

    def append(self, line: bytes) -> None:
        """Raises OSError, and leaves the file as it was, if the line cannot be made durable."""
        with self._lock:
            size = self._file.seek(0, os.SEEK_END)
            self._file.seek(max(size - 1, 0))
            # A line that a crash cut short must not swallow this one.
            start = b"" if self._file.read(1) in (b"", b"\n") else b"\n"
            unwritten = memoryview(start + line + b"\n")
            try:
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
                os.fsync(self._file.fileno())
            except OSError:
                self._file.truncate(size)
                raise

    def close(self) -> None:
        """A new file that nothing was written to is removed."""
        with self._lock:
            unused = self._created and not self._file.seek(0, os.SEEK_END)
            self._file.close()
            if unused:
                self.path.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    """Traces hold what customers said, so only their owner may read them."""
    return os.open(path, flags, 0o600)


def _sync_folder(folder: Path) -> None:
    """Make a new file's name durable, on the systems where a folder can be opened."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
