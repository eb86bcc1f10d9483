import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from llmeval_tui.core.api.runs import delete_run, list_runs, prune_runs
from llmeval_tui.core.model.errors import StoreError
from llmeval_tui.core.store import pruning
from llmeval_tui.core.store.database import Database, NoRoomError
from llmeval_tui.core.store.store import Store
from tests.support.runs import cases, run, scripted, suite_of


def long_answers(count, size=100_000):
    return run(suite_of([scripted("a", "question" + "x" * size)], cases(count)))


def answers_stored():
    return Store.default().database.query("SELECT count(*) FROM answers")[0][0]


async def test_reading_a_run_holds_few_of_its_answers_at_once():
    stored = await long_answers(30, 1_000_000)
    tracemalloc.start()
    assert sum(1 for _ in stored.trials()) == 30
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 15_000_000


async def test_a_run_that_is_deleted_while_it_is_read_does_not_just_end():
    stored = await long_answers(3)
    trials = stored.trials()
    next(trials)
    delete_run(stored.id)
    with pytest.raises(StoreError, match="has been deleted"):
        list(trials)


async def test_on_a_full_disk_pruning_takes_smaller_steps(home, monkeypatch):
    old, new = await long_answers(20), await long_answers(20)
    query = Database.query

    def little_room(database, sql, parameters=()):
        deletes = sql.startswith("DELETE")
        if deletes and ((home / "runs.spare").exists() or parameters[0].count(",") > 3):
            raise NoRoomError
        return query(database, sql, parameters)

    monkeypatch.setattr(Database, "query", little_room)
    assert prune_runs([old.id]) > 1_900_000
    assert (answers_stored(), len(list(new.trials()))) == (20, 20)


async def test_what_a_killed_prune_leaves_is_no_run_and_goes_with_the_next(monkeypatch):
    first, second = await long_answers(2), await long_answers(2)

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(pruning.locks, "remove", die)
        with pytest.raises(KeyboardInterrupt):
            prune_runs([first.id])
    assert ([each.info.id for each in list_runs()], answers_stored()) == ([second.id], 4)
    prune_runs([second.id])
    assert answers_stored() == 0


async def test_a_store_that_cannot_shrink_in_steps_is_rewritten_once(home):
    stored = await long_answers(10)
    with closing(sqlite3.connect(home / "runs.db")) as connection:
        connection.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    assert prune_runs([stored.id]) > 900_000
    assert Store.default().database.query("PRAGMA auto_vacuum") == [(2,)]


async def test_a_run_is_found_without_listing_them_all(monkeypatch):
    stored = await long_answers(1)
    monkeypatch.delattr(Store, "runs")
    assert Store.default().find(stored.id[:3]).id == stored.id
