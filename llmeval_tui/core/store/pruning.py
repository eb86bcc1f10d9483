"""Deleting runs in small steps, which need little room and never hold up a writer for long."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.store import locks
from llmeval_tui.core.store.database import Database, NoRoomError
from llmeval_tui.core.store.recorder import Recorder
from llmeval_tui.core.store.stored_run import StoredRun

_STEP = 2048
"""Rows or pages."""


def delete(database: Database, runs: Iterable[StoredRun]) -> None:
    """Each run goes at once with its own row. What refers to it is swept up after, or else by the
    next deletion. A run that is still being written is refused.
    """
    database.query("PRAGMA secure_delete = FAST")  # Or every freed page would be written again.
    database.query("PRAGMA foreign_keys = OFF")
    try:
        for run in runs:
            with Recorder(database, run.id, str):
                _delete_rows(database, "runs", [run.number])
            locks.remove(database, run.id)
    finally:
        database.query("PRAGMA foreign_keys = ON")
    left_over = defaultdict(list)
    for table, row in database.query('SELECT "table", rowid FROM pragma_foreign_key_check'):
        left_over[table].append(row)
    for table, rows in left_over.items():
        _delete_rows(database, table, rows)


def shrink(database: Database) -> None:
    """Give free pages back to the disk."""

    def release(_: int, pages: int) -> None:
        database.script(f"PRAGMA incremental_vacuum({pages})")

    [(in_steps, free)] = database.query("SELECT * FROM pragma_auto_vacuum, pragma_freelist_count")
    if in_steps:
        _in_steps(database, free, release)
    else:
        # A store of format 1 is rewritten once. Without room for that, later runs fill its gaps.
        with suppress(NoRoomError):
            database.script("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    database.query("PRAGMA wal_checkpoint(TRUNCATE)")


def _delete_rows(database: Database, table: str, rows: list[int]) -> None:
    def remove(start: int, count: int) -> None:
        sql = f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))"
        database.query(sql, (to_json(rows[start : start + count]),))

    _in_steps(database, len(rows), remove)


def _in_steps(database: Database, total: int, do: Callable[[int, int], None]) -> None:
    """`do` is given a start and a count. Where the disk is full, the steps get smaller."""
    done, step = 0, _STEP
    while done < total:
        try:
            do(done, step)
            done += step
        except NoRoomError:
            if step == 1:
                raise
            step //= 2
            database.use_spare_room()
        else:
            if step == _STEP:
                continue
        database.query("PRAGMA wal_checkpoint(TRUNCATE)")
