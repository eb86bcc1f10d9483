"""Caps and measurements hold whatever else uses the store, and whatever is killed."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from llmeval_tui.core.api.running import prepare_rescore, prepare_resume
from llmeval_tui.core.api.runs import delete_run, find_run, merge_runs, report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers import pacing
from llmeval_tui.core.providers.base import Bill, CallError, Completion
from llmeval_tui.core.store import batching
from llmeval_tui.core.store.recorder import Recorder
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.load import load_suite
from tests.support.reports import exported
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted, run, scripted, served, suite_of


@pytest.mark.parametrize("retryable", [False, True])
@pytest.mark.parametrize(("bill", "spent"), [(Bill(Usage(10, 1)), 3), (Bill(), None)])
async def test_a_billed_failure_counts_toward_the_cap(monkeypatch, retryable, bill, spent):
    def fail(_):
        error = CallError("No answer.", retryable=retryable)
        error.bill = bill
        raise error

    monkeypatch.setattr(pacing, "FIRST_BACKOFF_S", 0)
    provider = Echo(fail)
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=1)], cases(10))
    stored = await run(suite, providers={"a": provider}, max_cost=3.5, retries=5)
    assert (len(provider.asked), stored.info.spent_usd) == (3, spent)
    assert Store.default().spent_today_usd() == 3


async def test_runs_at_once_share_the_daily_budget():
    calls, go = [], asyncio.Event()

    class Slow:
        async def complete(self, request):
            calls.append(request)
            await go.wait()
            return Completion(text="question", usage=Usage(10, 1))

    spec = hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=1, daily_budget_usd=2.5)
    runs = [
        asyncio.create_task(run(suite_of([spec], cases(5)), providers={"a": Slow()}))
        for _ in range(4)
    ]
    await asyncio.wait(runs, return_when=asyncio.FIRST_COMPLETED, timeout=20)
    go.set()
    await asyncio.gather(*runs)
    assert len(calls) == Store.default().spent_today_usd() == 2


@pytest.mark.parametrize(("max_cost", "daily"), [(None, None), (9, None), (None, 9)])
async def test_a_call_cut_short_by_a_stop_counts_at_its_worst(max_cost, daily):
    asked = asyncio.Event()

    class Silent:
        async def complete(self, request):
            asked.set()
            await asyncio.Event().wait()

    spec = hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=4, daily_budget_usd=daily)
    running = asyncio.create_task(
        run(suite_of([spec], cases(1)), providers={"a": Silent()}, max_cost=max_cost)
    )
    await asked.wait()
    running.cancel()
    await asyncio.wait([running])
    store = Store.default()
    assert find_run("latest").info.counted_usd == store.spent_today_usd() == 4


async def test_what_was_held_for_a_call_and_not_spent_is_given_back():
    spec = hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=4, daily_budget_usd=9)
    stored = await run(suite_of([spec], cases(6)), providers={"a": Echo()})
    assert (stored.info.status, Store.default().spent_today_usd()) == ("finished", 6)


async def test_calls_go_on_while_another_process_writes(home):
    Store.default()
    with closing(sqlite3.connect(home / "runs.db", isolation_level=None)) as other:

        async def answer(prompt):
            if prompt.case_id == "c0":
                other.execute("BEGIN IMMEDIATE")
            else:  # Only a loop that is not stuck in the commit of c0 gets to end that write.
                await asyncio.sleep(0.02)
                other.execute("COMMIT")
            return "question"

        stored = await run(suite_of([hosted("a")], cases(2)), targets={"a": answer})
    assert [row.status for row in stored.rows()] == ["passed", "passed"]


@pytest.mark.parametrize("place", ["configuration", "case", "model"])
async def test_a_placeholder_key_may_be_spelt_like_a_name(monkeypatch, start_mock, place):
    monkeypatch.setenv("LOCAL_KEY", "lm-studio")
    names = {"configuration": "a", "case": "c", "model": "mock", place: "lm-studio"}
    model = served(
        names["configuration"], start_mock(), model=names["model"], api_key_env="LOCAL_KEY"
    )
    stored = await run(suite_of([model], [{**cases(1)[0], "id": names["case"]}]))
    [trial] = stored.trials()
    assert trial.key[:2] == (names["case"], names["configuration"])
    assert stored.info.configurations[0].model == names["model"]
    assert report_of(stored).decision.exit_code == 0


def killed(monkeypatch, start):
    """As by `kill -9` after the first answer is stored: nothing is cleaned up."""
    commit = Recorder.commit

    def commit_and_die(recorder, batch):
        commit(recorder, batch)
        if batch.answers:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(batching, "_MOST_ITEMS", 1)
        patch.setattr(Recorder, "commit", commit_and_die)
        patch.setattr(Store, "delete", lambda *_: None)
        with pytest.raises(KeyboardInterrupt):
            start()
    return find_run("latest")


@pytest.fixture
def suite_file(tmp_path):
    path = tmp_path / "suite.json"
    data = {"id": "test", "configurations": [scripted("a", "question")], "cases": cases(3)}
    path.write_text(json.dumps(data))
    return path


async def test_resume_finishes_a_killed_rescore(monkeypatch, suite_file):
    source = await run(load_suite(suite_file))
    half = killed(monkeypatch, lambda: prepare_rescore(source.id))
    assert (half.info.status, report_of(half).decision.exit_code) == ("partial", 3)
    assert len(list(half.answers())) == 1
    await prepare_resume(half.id).go()
    assert [row.status for row in half.rows()] == ["passed"] * 3
    assert (half.info.status, half.info.notes) == ("finished", source.info.notes)


async def test_a_killed_rescore_says_so_when_its_source_is_gone(monkeypatch, suite_file):
    source = await run(load_suite(suite_file))
    half = killed(monkeypatch, lambda: prepare_rescore(source.id))
    delete_run(source.id)
    with pytest.raises(InputError, match="Rescore it again"):
        prepare_resume(half.id)


async def test_a_killed_merge_is_plainly_unfinished(monkeypatch, suite_file):
    report = suite_file.with_name("report.json")
    report.write_text(exported("json", await run(load_suite(suite_file))))
    half = killed(monkeypatch, lambda: merge_runs([report]))
    assert (half.info.status, half.info.interrupted) == ("partial", True)
    assert report_of(half).decision.exit_code == 3
    assert report_of(merge_runs([report])).decision.exit_code == 0
