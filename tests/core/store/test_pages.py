"""The copy of a run's narrow rows must say what the rows say, whatever happens to the run."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.api.running import prepare_rescore, prepare_resume
from llmeval_tui.core.api.runs import delete_run, merge_runs, report_of
from llmeval_tui.core.model.errors import StoreError
from llmeval_tui.core.model.trial import CaseRow, shared_units
from llmeval_tui.core.reports.export import save_report
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.store import pages
from llmeval_tui.core.store.recorder import Batch
from llmeval_tui.core.store.store import Store
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted, run, scripted, suite_of


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr("llmeval_tui.core.store.stored_run._ROWS", 4)


def mixed_suite():
    written = cases(7)
    written[1] = written[0] | {"id": "copy"}
    written[2]["group"] = written[5]["group"] = "pair"
    written[3] |= {"tags": ["é"], "critical": True}
    written[4]["checks"] = [{"kind": "similar", "text": "a question", "method": "edit"}]
    return suite_of([scripted("a", "question"), scripted("b", "no")], written)


def has_copy(stored):
    return bool(stored.database.query("SELECT 1 FROM pages WHERE run = ?", (stored.number,)))


def assert_current(stored):
    """Against the trials' own records, and the cases as they are read without a copy."""
    table, planned = stored.report_table(), stored.case_rows()
    assert table.rows == stored.table().rows == [trial.row() for trial in stored.trials()]
    digests = {"sha256": "", "identities": (), "content": ""}
    assert [c._replace(**digests) for c in table.cases] == [c._replace(**digests) for c in planned]
    assert shared_units(table.cases) == shared_units(planned)


async def test_a_finished_run_is_read_from_its_copy_alone():
    stored = await run(mixed_suite(), repeats=2)
    assert_current(stored)
    rows, report = repr(list(stored.rows())), report_of(stored)
    for table in "trials", "cases":
        stored.database.query(f"DELETE FROM {table}")
    assert (repr(list(stored.report_table().rows)), report_of(stored)) == (rows, report)


async def test_a_run_without_its_copy_gives_the_same_table():
    stored = await run(mixed_suite(), repeats=2)
    table = stored.report_table()
    pages.forget(stored.database, stored.number)
    assert stored.report_table() == table


def fail_a_trial(recorder):
    first = next(recorder.run.trials())
    recorder.commit(Batch(trials=[(0, replace(first, status="failed", eligible=False))]))


def answer_again(recorder):
    answer = next(recorder.run.answers())
    recorder.commit(Batch(answers=[(0, answer)]))


def add_a_case(recorder):
    recorder.add_cases([(7, CaseRow("new", "digest"))])


def revise_a_case(recorder):
    recorder.revise_case(replace(recorder.run.case("c0"), critical=True))


@pytest.mark.parametrize("write", [fail_a_trial, answer_again, add_a_case, revise_a_case])
async def test_a_write_shows_at_once_even_if_its_writer_never_ends_the_run(write):
    stored = await run(mixed_suite())
    before = stored.report_table()
    with Store.default().reopen(stored, str) as recorder:
        write(recorder)
        assert_current(stored)
    assert stored.report_table() != before
    assert_current(stored)


async def test_a_resumed_run_is_current_while_it_grows_and_after():
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=1)], cases(9))
    stored = await run(suite, providers={"a": Echo()}, max_cost=3, concurrency=1)
    assert (stored.info.status, has_copy(stored)) == ("partial", True)
    seen = []

    def look(text):
        seen.append((stored.report_table().rows == list(stored.rows()), has_copy(stored)))
        return text

    await prepare_resume(stored.id, overrides=Overrides({"a": Echo(look)}, {}), max_cost=99).go()
    assert set(seen) == {(True, False)}
    assert (len(stored.report_table().rows), has_copy(stored)) == (9, True)
    assert_current(stored)


async def test_a_rescored_run_and_its_source_each_have_their_own_copy(tmp_path):
    suite = suite_of([scripted("a", "question")], cases(5))
    source = await run(suite)
    (path := tmp_path / "suite.yaml").write_text(
        str(
            {
                "id": "test",
                "configurations": [scripted("a", "question")],
                "cases": cases(5, {"kind": "contains", "text": "never"}),
            }
        )
    )
    rescored = await prepare_rescore(source.id, path).go()
    for stored, rate in (source, 1), (rescored, 0):
        assert (report_of(stored).candidates[0].pass_rate, has_copy(stored)) == (rate, True)
        assert_current(stored)


async def test_a_merged_run_has_a_copy_of_every_shard(tmp_path):
    paths = [tmp_path / "1.json", tmp_path / "2.json"]
    for number, path in enumerate(paths, start=1):
        shard = await run(mixed_suite(), shard=(number, 2))
        assert_current(shard)
        save_report(path, shard, report_of(shard))
    merged = merge_runs(paths)
    assert (len(merged.report_table().rows), has_copy(merged)) == (14, True)
    assert_current(merged)


async def test_a_run_ends_whole_if_only_part_of_its_copy_can_be_written():
    Store.default().database.script(
        "CREATE TRIGGER full BEFORE INSERT ON pages WHEN NEW.number = 1"
        " BEGIN SELECT RAISE(FAIL, 'no room'); END"
    )
    stored = await run(mixed_suite())
    assert (stored.info.status, has_copy(stored)) == ("finished", False)
    assert_current(stored)


async def test_the_copy_goes_with_its_run():
    stored = await run(mixed_suite())
    delete_run(stored.id)
    assert not has_copy(stored)
    with pytest.raises(StoreError, match="has been deleted"):
        stored.report_table()


@given(st.lists(st.none() | st.floats(allow_nan=False), min_size=1))
def test_floats_come_back_exactly(times):
    database, fields = Store(None).database, ("elapsed_ms",)
    database.query("INSERT INTO runs (number, id, info, options) VALUES (1, '', '', '')")
    pages.keep(database, 1, {fields: [pages.pack([times])]})
    [packed] = pages.kept(database, 1, fields)
    assert list(pages.unpack(packed, fields).column("elapsed_ms")) == times
