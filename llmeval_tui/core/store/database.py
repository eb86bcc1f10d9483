"""The connection: opening, migrating, transactions, and SQLite's errors in plain words."""

import asyncio
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from llmeval_tui.core.model.errors import StoreError
from llmeval_tui.core.store import migrations

T = TypeVar("T")

_BLOCKING_WAIT_MS = 30_000
_WAIT_S = 600
"""For a run, which has paid answers to lose."""
_PAGE_CHARACTERS = 4_000_000
_SPARE_BYTES = 256 * 1024
_ELSEWHERE = "set LLMEVAL_HOME to another folder"
_DAMAGED = f"is damaged, or is no run store. Move it away to start afresh, or {_ELSEWHERE}"
_UNWRITABLE = f"cannot be written. Check its permissions and its folder's, or {_ELSEWHERE}"
_CAUSES = {
    sqlite3.SQLITE_FULL: "has no room: the disk is full. Free some, for example by `llmeval prune`",
    sqlite3.SQLITE_IOERR: "met a disk error. Check that the disk is healthy and not full",
    sqlite3.SQLITE_BUSY: "is locked by another process. Try again when that is done",
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: _UNWRITABLE,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class BusyError(StoreError):
    """Another process is writing."""


class NoRoomError(StoreError):
    """The disk is full, or seems to be."""


_KINDS = {
    sqlite3.SQLITE_BUSY: BusyError,
    sqlite3.SQLITE_FULL: NoRoomError,
    sqlite3.SQLITE_IOERR: NoRoomError,
}


class Database:
    """Safe to share between threads, and closed once unused. With no path, it is temporary."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self.explained():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path or "",
                timeout=_BLOCKING_WAIT_MS / 1000,
                isolation_level=None,
                check_same_thread=False,
            )
        self.close = weakref.finalize(self, self._connection.close)
        try:
            try:
                self._prepare()
            except NoRoomError:  # Even reading takes a little.
                self.use_spare_room()
                self._prepare()
        except StoreError:
            self.close()
            raise

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:  # Not `explained`, which would cost as much as a small query.
            with self._lock:
                return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._in_words(error) from error

    def page(self, sql: str, parameters: Sequence[object]) -> list[Any]:
        """The first rows, as many as hold a few megabytes of text."""
        rows, room = [], _PAGE_CHARACTERS
        with self._lock, self.explained():
            with closing(self._connection.execute(sql, parameters)) as cursor:
                for row in cursor:
                    rows.append(row)
                    if (room := room - sum(len(c) for c in row if type(c) is str)) < 0:
                        break
            return rows

    def script(self, sql: str) -> None:
        with self._lock, self.explained():
            self._connection.executescript(sql)

    async def when_free(self, write: Callable[[], T]) -> T:
        """Call `write` in a transaction. Waiting for another process holds up no other task, so
        it is never part of a call's time.
        """
        until = time.monotonic() + _WAIT_S
        while True:
            with self._lock:
                if self._begin_at_once(or_raise=time.monotonic() > until):
                    with self.explained(), self._connection:
                        return write()
            await asyncio.sleep(0.005)

    def _begin_at_once(self, *, or_raise: bool) -> bool:
        self.query("PRAGMA busy_timeout = 0")
        try:
            self.query("BEGIN IMMEDIATE")
        except BusyError:
            if or_raise:
                raise
        finally:
            self.query(f"PRAGMA busy_timeout = {_BLOCKING_WAIT_MS}")
        return self._connection.in_transaction

    def keep_spare_room(self) -> None:
        """Set aside what it takes to delete runs once the disk is full."""
        if self.path and not (spare := self.path.with_suffix(".spare")).exists():
            with suppress(OSError):
                spare.write_bytes(os.urandom(_SPARE_BYTES))  # Zeros may take no room.

    def use_spare_room(self) -> None:
        if self.path:
            with suppress(OSError):
                self.path.with_suffix(".spare").unlink()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commits on leaving, unless it is within another transaction."""
        with self._lock, self.explained():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._in_words(error) from error
        except OSError as error:
            raise self._error(f"cannot be used: {error.strerror}. You can {_ELSEWHERE}") from error

    def _in_words(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return self._error(_CAUSES.get(code, f"failed: {error}"), _KINDS.get(code, StoreError))

    def _error(self, cause: str, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(f"The run store {self.path or 'in the temporary folder'} {cause}.")

    def _prepare(self) -> None:
        outdated = self._version() < len(migrations.MIGRATIONS)
        # In WAL mode a commit survives a killed process without waiting for the disk. A power cut
        # can lose the last moments, but cannot damage the store.
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA foreign_keys = ON")
        if not outdated:
            return
        self.query("PRAGMA auto_vacuum = INCREMENTAL")
        self.query("PRAGMA journal_mode = WAL")
        with self.transaction() as connection:
            # Read again under the write lock: another process may have just migrated.
            version = self._version()
            for script in migrations.MIGRATIONS[version:] if version else migrations.NEW_STORE:
                for statement in script.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {migrations.APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(migrations.MIGRATIONS)}")

    def _version(self) -> int:
        [(version, application, tables)] = self.query(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != migrations.APPLICATION_ID:
            raise self._error(_DAMAGED)
        if version > len(migrations.MIGRATIONS):
            raise self._error(
                f"is in format {version}, from a newer llmeval. Upgrade llmeval, or {_ELSEWHERE}"
            )
        return int(version)
