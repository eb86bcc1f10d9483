from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import cycle

import pytest

from llmeval_tui.core.api.public import load_suite
from llmeval_tui.core.api.runs import OpenRun, open_run, report_of
from llmeval_tui.core.api.samples import samples_directory
from llmeval_tui.core.model.step import Step
from llmeval_tui.tui.app import LlmevalApp
from tests.support import reports, runs
from tests.support.app import screen_text, sees, until
from tests.support.comparisons import failing, run_of
from tests.support.reports import FAIL, PASS
from tests.support.runs import Echo, cases


@pytest.fixture
def comparing(tmp_path):
    @asynccontextmanager
    async def start(size=(80, 24)):
        async with LlmevalApp(tmp_path).run_test(size=size) as pilot:
            await pilot.app.action_show("compare")
            yield pilot

    return start


def prose(pilot):
    return " ".join(screen_text(pilot.app).replace("│", " ").split())


async def test_the_whole_verdict_fits_a_small_screen(comparing):
    run = await run_of({"old": failing(0, 1, 2), "new": failing(3)}, 10)
    [comparison] = open_run(run.id).report.comparisons
    async with comparing() as pilot:
        await sees(pilot, "✗ regressed")
        drawn = "← B worse", "B better →", "conservative rule", "3 fixed", "1 regressed"
        for words in (comparison.headline, *comparison.caveats, comparison.advice, *drawn):
            assert words in prose(pilot)
        await pilot.press("d")
        await sees(pilot, "of 5 points")
        await pilot.press("s")
        await sees(pilot, "3 regressed")


async def test_regressions_lead_to_the_step_at_which_the_agents_part(comparing):
    find, refund = Step(tool="find_order", agent="orders"), Step(tool="refund", agent="desk")
    start = Step(tool="greet", agent="desk")
    a, b = replace(PASS, steps=(start, find, refund)), replace(FAIL, steps=(start, refund))
    await reports.run_of({"old": [a, a], "new": [b, b]})
    async with comparing() as pilot:
        await sees(pilot, "Why they regressed")
        await pilot.press("v")
        await sees(pilot, "2 first differ at step 2: A called find_order, B called refund")
        await pilot.press("enter")
        await sees(pilot, "They first differ at step 2")
        await pilot.press("end")
        await sees(pilot, "3 ● refund")
        lines = screen_text(pilot.app).splitlines()
        at = next(n for n, line in enumerate(lines) if "▼ first difference" in line)
        assert "2   ● find_order" in lines[at + 1]
        assert any("3 ● refund" in line and "2 ● refund" in line for line in lines)


async def test_stepping_through_cases_and_repeats(comparing):
    replies = cycle(["[/bold] \x1b[2J one", "second try"])
    await run_of(
        {"old": failing(), "[b]new": Echo(lambda _: next(replies))}, 2, repeats=2, concurrency=1
    )
    async with comparing() as pilot:
        await sees(pilot, "✗ regressed")
        await pilot.press("enter")
        await sees(pilot, "1 of 2 repeats that differ")
        assert "an idea on question 0" in prose(pilot)
        assert "✗ contains" in prose(pilot)
        await pilot.press("r")
        await sees(pilot, "2 of 2 repeats that differ")
        await pilot.press("right")
        await sees(pilot, "an idea on question 1")
        await pilot.press("escape", "enter")
        await sees(pilot, "case 2 of 2")


async def test_two_runs_list_what_they_do_not_share(comparing):
    listed = cases(4)
    before = await run_of({"a": failing()}, listed[:3])
    listed[1]["input"] = "another question"
    listed[2]["tags"] = ["billing"]
    after = await run_of({"a": failing(2)}, listed[1:])
    await run_of({"x": failing(), "y": failing()}, 1)
    async with comparing((160, 48)) as pilot:
        pilot.app.workspace.compared = before.id, after.id
        await sees(pilot, "no idea at all")
        await sees(pilot, "1 fails on contains")
        await pilot.press("v", "v")
        await sees(pilot, "only in A")
        for row in ("changed c1", "only in B c3", "only in A c0"):
            assert row in prose(pilot)


async def test_picking_a_side_by_mouse_and_filter(comparing):
    await run_of({"elder": failing(*range(15))})
    await run_of({"old": failing(), "new": failing()})
    async with comparing() as pilot:
        await sees(pilot, "Cannot tell")
        await pilot.click("SideLabel")
        await sees(pilot, "elder")
        await pilot.press(*"eld", "enter")
        await sees(pilot, "new is better than elder")


async def test_a_growing_run_is_provisional_until_it_ends(comparing):
    whole = open_run((await run_of({"old": failing(*range(12)), "new": failing()}, 40)).id)
    rows = [row for row in whole.table.rows if int(row.case_id[1:]) < 10]
    table = replace(whole.table, info=replace(whole.info, status="running"), rows=rows)
    async with comparing() as pilot:
        pilot.app.workspace.opened = OpenRun(whole.run, table, report_of(whole.run, table))
        await sees(pilot, "No verdict · provisional")
        assert "is better" not in prose(pilot)
        pilot.app.workspace.opened = whole
        await sees(pilot, "B is better")
        assert "provisional" not in prose(pilot)


async def test_too_little_to_compare_says_what_to_do(comparing):
    async with comparing() as pilot:
        await sees(pilot, "Nothing to compare yet.")
        run = await run_of({"only": failing()}, 1)
        pilot.app.workspace.open_run(run.id)
        await sees(pilot, "only one side")
        pilot.app.workspace.compared = "gone", run.id
        await sees(pilot, 'No run or report is named "gone"')


async def test_a_key_asks_for_a_judge(comparing):
    await run_of({"old": failing(), "new": failing()}, 1)
    async with comparing() as pilot:
        await sees(pilot, "Cannot tell")
        await pilot.press("w")
        await until(pilot, lambda: type(pilot.app.screen).__name__ == "PairwiseDialog")


async def test_scores_lead_where_no_check_can_fail(comparing):
    await runs.run(load_suite(samples_directory() / "rag" / "suite.yaml"))
    async with comparing() as pilot:
        await sees(pilot, "✓ rose")
        assert "B is better" in prose(pilot) and "conservative rule" not in prose(pilot)
        assert "recall 0.500 → 1.000 [+0.136 to +0.746]" in prose(pilot)
        await pilot.press("o")
        await sees(pilot, "By change in ndcg")
        await pilot.press("s")
        await sees(pilot, "✗ fell")
        await pilot.press("enter")
        await sees(pilot, "recall 0.000")
