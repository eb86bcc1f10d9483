import re
import shutil
from pathlib import Path

from llmeval_tui.core.api.reviewing import Review
from llmeval_tui.core.api.runs import find_run
from llmeval_tui.core.api.samples import samples_directory
from llmeval_tui.core.importers.golden_set import read_golden_set
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.review.screen import ReviewScreen
from llmeval_tui.worker import Rescore
from tests.support.app import screen_text, sees, until
from tests.support.judges import REPLIES, STRICT, write_judged_suite
from tests.support.runs import cases, run, scripted, suite_of


async def review(pilot, stored, text="Answer"):
    await pilot.app.push_screen(ReviewScreen(stored))
    await sees(pilot, text)


async def test_label_read_the_false_passes_edit_the_rubric_and_rescore(tmp_path):
    path = write_judged_suite(tmp_path)
    first = await run(load_suite(path))
    app = LlmevalApp(tmp_path)
    async with app.run_test(size=(120, 36)) as pilot:
        await review(pilot, first)
        assert "It is polite." in screen_text(app)
        assert not re.search("So it seems|judge's score|bot", screen_text(app))
        # Typed without waiting: each key must still reach its own answer.
        order = [REPLIES[int(key.case_id[1:])] for key in Review(first).keys]
        await pilot.press(*("p" if "sorry" in text else "f" for text in order))
        await sees(pilot, "24 labels")
        assert re.search(r"67% agree.*you pass +14 +0.*you fail +8 +2", screen_text(app), re.S)
        assert "poor" in Store.default().calibration(first.info.judges[0].identity)

        await pilot.press("m")
        await sees(pilot, "you ✗ fail · judge ✓ pass · false pass")
        await sees(pilot, "I guarantee it.")
        await sees(pilot, "So it seems to me.")

        write_judged_suite(tmp_path, STRICT)
        await pilot.press("R")
        await sees(pilot, "Judges may")
        await pilot.press("enter")
        await sees(pilot, "100% agree")
        await sees(pilot, f"run {find_run('latest').id} · 24 labelled")

        await pilot.press("e")
        await sees(pilot, "Write a golden set")
        await pilot.press("enter")
        await until(pilot, (tmp_path / "golden.csv").exists)
        golden = read_golden_set(tmp_path / "golden.csv").answers
        assert sorted((a.output, a.label) for a in golden) == sorted(
            (text, "sorry" in text) for text in REPLIES
        )

        await pilot.press("E")
        await until(pilot, lambda: len(app.screen_stack) == 1 and app.workspace.tab == "suite")
        assert app.workspace.suite_path == path


async def test_skip_back_and_clear_in_a_run_without_a_judge(tmp_path):
    stored = await run(suite_of([scripted("bot", "[/bold]\x1b[2J")], cases(3)), repeats=2)
    app = LlmevalApp(tmp_path)
    async with app.run_test(size=(80, 24)) as pilot:
        await review(pilot, stored, "[/bold]\ufffd[2J")
        await sees(pilot, "This run has no judge")
        await pilot.press("s", "s", "b")
        await sees(pilot, "2 of 6")
        await pilot.press("p", "f", "p")
        await sees(pilot, "3 labelled, which is all")
        assert Review(stored).next_unlabelled(0) is None  # Equal repeats share a label.
        await pilot.press("c")
        await sees(pilot, "2 labelled")
    assert sorted(passes for _, passes in Review(stored).labelled.values()) == [False, True]


async def test_a_run_without_answers_says_so(tmp_path):
    mute = {"id": "bot", "spec": {"provider": "scripted", "replies": [{"when": "x", "text": ""}]}}
    stored = await run(suite_of([mute], cases(1)))
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await review(pilot, stored, "no complete answer")
        await pilot.press("p", "s", "m")
    assert not Review(stored).labelled


async def test_a_sample_is_rescored_by_its_open_copy(tmp_path):
    sample = samples_directory() / "judged.yaml"
    stored = await run(load_suite(sample))
    copy = Path(shutil.copy(sample, tmp_path / "mine.yaml"))
    app, orders = LlmevalApp(copy), []
    async with app.run_test(size=(120, 36)) as pilot:
        await until(pilot, lambda: app.workspace.suite)
        app.workspace.start = orders.append
        await review(pilot, stored, "R rescore")
        await pilot.press("R")
        await sees(pilot, "Judges may")
        await pilot.press("enter")
        await until(pilot, lambda: orders)
    assert orders == [Rescore(stored.id, str(copy))]
