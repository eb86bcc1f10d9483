from contextlib import asynccontextmanager

from llmeval_tui.core.api.history import means_of, over_time
from llmeval_tui.core.api.running import prepare_resume, prepare_run
from llmeval_tui.core.api.runs import list_runs, report_of
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.history.run_list import RunList
from llmeval_tui.tui.review.screen import ReviewScreen
from tests.support.app import screen_text, sees, until
from tests.support.running_app import write_suite
from tests.support.runs import cases, hosted, run, scripted, suite_of


@asynccontextmanager
async def at_history(directory, size=(80, 24)):
    async with LlmevalApp(directory).run_test(size=size, notifications=True) as pilot:
        await pilot.app.action_show("history")
        yield pilot


def revision(name, text="question", count=4):
    return suite_of([scripted("a", text)], cases(count), revision=name)


async def test_listed_rates_are_the_reports_before_and_after_a_resume():
    def flaky(prompt):
        if prompt.input.endswith("0"):
            raise OSError("down")
        return prompt.input if prompt.input.endswith("1") else "no"

    stored = await run(suite_of([hosted("a")], cases(4)), targets={"a": flaky}, repeats=2)
    for expected in (0.25, 0.5):
        [listing], [candidate] = list_runs(), report_of(stored).candidates
        counts = listing.counts["a"]
        assert counts.pass_rate == candidate.pass_rate == expected
        assert (counts.pass_interval, counts.errors) == (candidate.pass_interval, candidate.errors)
        await prepare_resume(stored.id, overrides=Overrides({}, {"a": lambda _: "question"})).go()


async def test_the_chart_has_whole_runs_in_order_and_never_mixes_in_real_ones():
    full = await run(revision("r1", "no"))
    await run(revision("r1", "no"), limit=1)
    await run(
        suite_of([hosted("a")], cases(4), revision="real"), targets={"a": lambda _: "question"}
    )
    again = [await run(revision("r2")) for _ in range(2)]
    await run(revision("r3"), sample=2)
    listings = list_runs()
    charted = over_time(listings, listings[0].info)
    assert [each.info.id for each in charted] == [each.id for each in (full, *again)]


async def test_notes_and_means_are_charted(tmp_path):
    check = {"kind": "json_fields", "expected": {"a": 1, "b": 2}}
    await run(suite_of([scripted("a", '{"a": 1}')], cases(2, check)), note="[/b] one field")
    await run(suite_of([scripted("a", '{"a": 1, "b": 2}')], cases(2, check)))
    assert [each.mean for run in list_runs() for each in means_of(run).values()] == [1, 0.5]
    async with at_history(tmp_path) as pilot:
        await sees(pilot, "no rate  [/b] one field")
        pilot.app.query_one("Trend").styles.height = 12
        await sees(pilot, "0.500")
        await pilot.press("n")
        await sees(pilot, "What did this attempt try?")
        await pilot.press(*"both", "enter")
        await sees(pilot, "no rate  both")
    assert [run.info.status for run in list_runs()] == ["finished", "finished"]


async def test_it_follows_a_run_of_another_process_without_moving_the_cursor(tmp_path):
    async with at_history(tmp_path) as pilot:
        await sees(pilot, "No runs yet")
        first = await run(revision("r1"))
        await sees(pilot, "The gate holds")
        launch = prepare_run(revision("r2"), RunOptions())
        await sees(pilot, "running 0%")
        assert pilot.app.query_one(RunList).highlighted.info.id == first.id
        await pilot.press("up", "d")
        assert len(pilot.app.screen_stack) == 1, "a running run cannot be deleted"
        launch.recorder.close()
        await sees(pilot, "stopped 0%")
        await pilot.press("u")
        await sees(pilot, "4/4 done · finished")


async def test_filter_open_compare_and_review(tmp_path):
    old, new = await run(revision("[/b]old", "no")), await run(revision("new"))
    async with at_history(tmp_path) as pilot:
        workspace = pilot.app.workspace
        await sees(pilot, "▸ new")
        await sees(pilot, "  [/b]old ●")
        await pilot.press("slash", *"OLD", "enter")
        await sees(pilot, "Runs 1 of 2")
        await pilot.press("c", "slash", *"zz")
        await sees(pilot, "No run matches")
        await pilot.press("escape")
        await sees(pilot, "Runs 2")
        await pilot.press("end", "c")
        await sees(pilot, f"{old.id} is the baseline")
        await pilot.press("up", "c")
        await until(pilot, lambda: workspace.tab == "compare")
        assert workspace.compared == (old.id, new.id)
        await pilot.press("5", "down", "enter")
        await until(pilot, lambda: workspace.tab == "results" and workspace.opened)
        assert workspace.opened.info.id == old.id
        await pilot.press("5", "l")
        await until(pilot, lambda: isinstance(pilot.app.screen, ReviewScreen))


async def test_deleting_asks_and_closes_the_run(tmp_path):
    stored = await run(revision("r1"))
    async with at_history(tmp_path) as pilot:
        workspace = pilot.app.workspace
        workspace.open_run(stored.id)
        await sees(pilot, "The gate holds")
        await pilot.press("d")
        await sees(pilot, "with its 4 trials?")
        await pilot.press("enter")
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1)
        assert len(list_runs()) == 1
        await pilot.press("d")
        await sees(pilot, "with its 4 trials?")
        await pilot.press("right", "enter")
        await sees(pilot, "No runs yet")
        await until(pilot, lambda: workspace.opened is None)
    assert list_runs() == []


async def test_rescoring_shows_on_the_run_tab(tmp_path):
    await run(load_suite(write_suite(tmp_path, [scripted("a", "no")], cases(2))))
    write_suite(tmp_path, [scripted("a", "no")], cases(2, {"kind": "contains", "text": "no"}))
    async with at_history(tmp_path) as pilot:
        await sees(pilot, "The gate fails")
        await pilot.press("R")
        await sees(pilot, "Only judges")
        await pilot.press("enter")
        await sees(pilot, "The gate holds")
        assert pilot.app.workspace.tab == "run"
    assert [listing.info.source for listing in list_runs()] == ["rescore", "suite"]


async def test_a_damaged_store_is_a_message(tmp_path, home):
    (home / "runs.db").write_text("not a database" * 100)
    async with at_history(tmp_path) as pilot:
        await sees(pilot, "The history cannot be read")
        assert "damaged" in screen_text(pilot.app)
