import sqlite3
from contextlib import closing

import pytest

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.api.runs import delete_run, find_run, find_side, list_runs, prune_runs
from llmeval_tui.core.model.errors import InputError, StoreError
from llmeval_tui.core.model.trial import TrialKey, shared_units
from llmeval_tui.core.store import migrations
from llmeval_tui.core.store.store import Store
from tests.support.runs import cases, hosted, run, scripted, suite_of


async def test_a_run_keeps_its_own_copy_of_the_suite():
    suite = suite_of([scripted("a", "question")], cases(3))
    stored = find_run((await run(suite)).id[:5])
    assert stored.suite().sha256 == suite.sha256
    assert stored.prompt(TrialKey("c1", "a")).input == "question 1"
    assert [trial.row() for trial in stored.trials()] == stored.table().rows


async def test_the_smaller_table_gives_the_same_report_and_pairs_with_no_other_run():
    written = cases(6)
    written[1] = written[0] | {"id": "copy"}
    written[2]["group"] = written[3]["group"] = "pair"
    suite = suite_of([scripted("a", "question"), scripted("b", "no")], written)
    first, second = await run(suite), await run(suite)
    assert summarise(first.report_table()) == summarise(first.table())
    assert len(shared_units(first.report_table().cases)) == 4
    assert not first.report_table().cases[0].is_same_case(second.report_table().cases[0])
    third = await run(suite, baseline=first.id)
    assert third.report_table() == third.table()


@pytest.mark.parametrize("groups", [0, 3])
async def test_the_history_has_the_reports_interval(groups):
    written = cases(30)
    for number, case in enumerate(written if groups else ()):
        case["group"] = f"g{number % groups}"
    for case in written[::3]:
        case["checks"] = [{"kind": "contains", "text": "never"}]
    stored = await run(suite_of([scripted("a", "question")], written), repeats=2)
    [candidate], counts = summarise(stored.table()).candidates, list_runs()[0].counts["a"]
    assert (counts.passed, counts.failed) == (40, 20)
    assert counts.pass_interval == pytest.approx(candidate.pass_interval)


async def test_each_trial_comes_with_its_own_case_across_pages(monkeypatch):
    monkeypatch.setattr("llmeval_tui.core.store.stored_run._PAGE", 4)
    stored = await run(suite_of([scripted("a", "x"), scripted("b", "x")], cases(5)), repeats=3)
    by_id = {case.id: case for case in stored.case_rows()}
    expected = [(trial, by_id[trial.key.case_id]) for trial in stored.trials()]
    assert len(expected) == 30
    assert list(stored.trials_with_cases()) == expected


async def test_any_text_is_stored_as_it_came():
    text = "half an emoji \ud83d, a NUL \0, '); DROP TABLE runs; -- \x1b[2J"
    stored = await run(suite_of([hosted("a")], cases(1)), targets={"a": lambda _: text})
    [trial] = stored.trials()
    assert (trial.outcome.text, trial.reuse.exact) == (text, True)
    assert stored.cases_containing("drop table") == {"c0"}


async def test_a_configurations_id_may_hold_colons():
    stored = await run(suite_of([scripted("qwen3:8b", "x")], cases(1)))
    assert find_side(f"{stored.id}:qwen3:8b")[1] == "qwen3:8b"
    assert find_side("latest")[1] is None
    with pytest.raises(InputError, match="It has qwen3:8b"):
        find_side("latest:qwen3")


async def test_history_is_newest_first_and_pruning_frees_disk():
    suite = suite_of([scripted("a", "question " * 2000)], cases(50))
    first, second, third = [(await run(suite)).id for _ in range(3)]
    delete_run(second)
    assert [(r.info.id, r.done, r.planned) for r in list_runs()] == [
        (third, 50, 50),
        (first, 50, 50),
    ]
    assert prune_runs([first]) > 900_000
    with pytest.raises(InputError, match="No run"):
        find_run(first)


def test_a_newer_store_is_refused_untouched(home):
    Store.default().database.query("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer llmeval"):
        Store.default()
    with closing(sqlite3.connect(home / "runs.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (99,)


def test_a_damaged_store_is_refused_untouched(home):
    (home / "runs.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="damaged"):
        Store.default()
    assert (home / "runs.db").read_bytes() == b"not a database" * 100


async def test_a_migration_keeps_runs_and_a_failed_one_changes_nothing(monkeypatch):
    stored = await run(suite_of([scripted("a", "question")], cases(2)))
    released, step = migrations.MIGRATIONS, "ALTER TABLE runs ADD COLUMN note TEXT"
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, f"{step}; NONSENSE"))
    with pytest.raises(StoreError):
        Store.default()
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, step))
    assert find_run(stored.id).table() == stored.table()
