from llmeval_tui.core.api.judging import stored_pairwise
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.compare.pairwise import PairwiseDialog
from tests.support.app import sees, until
from tests.support.judges import write_judged_suite
from tests.support.runs import cases, run, scripted, served, suite_of

SIDES = [scripted("curt", "No."), scripted("kind", "We are sorry.")]


async def test_estimate_ask_and_see_the_result_in_compare(tmp_path):
    write_judged_suite(tmp_path)
    judges = [{"id": "grader", "spec": {"provider": "python", "entry": "credulous.py:judge"}}]
    stored = await run(suite_of(SIDES, cases(12), tmp_path, judges=judges))
    app = LlmevalApp(tmp_path)
    async with app.run_test(size=(160, 40)) as pilot:
        app.workspace.open_run(stored.id)
        await until(pilot, lambda: app.workspace.opened)
        await pilot.press("4")
        await sees(pilot, "regressed")
        await pilot.press("w")
        await sees(pilot, "12 pairs in both orders: 24 calls at an unknown")
        await pilot.press("enter")
        await sees(pilot, "The judge prefers kind to curt")
        await pilot.press("escape")
        await sees(pilot, "Pairwise, simulated: The judge prefers kind to curt")
        await pilot.press("w")
        await sees(pilot, "Ask again")


async def test_stopping_stores_no_result(tmp_path, start_mock):
    judges = [served("grader", start_mock(latency_ms=30_000))]
    stored = await run(suite_of(SIDES, cases(3), judges=judges))
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await pilot.app.push_screen(PairwiseDialog(stored, "curt", stored, "kind"))
        await sees(pilot, "6 calls")
        await pilot.press("w")
        await sees(pilot, "Judged 0 of 3 pairs")
        await pilot.click("#stop")
        await sees(pilot, "Stopped.")
    assert stored_pairwise(stored.id, "curt", stored.id, "kind") is None


async def test_without_a_judge_it_says_how_to_get_one(tmp_path):
    stored = await run(suite_of(SIDES, cases(1)))
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await pilot.app.push_screen(PairwiseDialog(stored, "curt", stored, "kind"))
        await sees(pilot, "had no judge")
