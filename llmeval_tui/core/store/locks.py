"""One process at a time writes a run. The system frees its lock however that process ends."""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.store.database import Database


def acquire(database: Database, run_id: str) -> BaseFileLock | None:
    if database.path is None:
        return None
    with database.explained():
        lock = FileLock(_path(database.path, run_id), thread_local=False)
        try:
            lock.acquire(timeout=0.5)  # Long enough to outlast a reader's `is_held`.
        except Timeout:
            raise InputError(f"Run {run_id} is still running. Stop it first.") from None
    return lock


def is_held(database: Database, run_id: str) -> bool:
    if database.path is None:
        return False
    try:
        with FileLock(_path(database.path, run_id), timeout=0.02, poll_interval=0.005):
            return False
    except Timeout:
        return True
    except OSError:  # A read-only store has no writer.
        return False


def remove(database: Database, run_id: str) -> None:
    if database.path:
        with suppress(OSError):
            _path(database.path, run_id).unlink()


def _path(store: Path, run_id: str) -> Path:
    return store.parent / "locks" / f"{run_id}.lock"
