"""Keys that come faster than screens do, and terminals too small to use."""

import pytest
from textual import events

from llmeval_tui.core.api.samples import tour_suite_path
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.widgets.dialogs import Ask
from llmeval_tui.tui.widgets.top_bar import TABS
from tests.support.app import sees, settled, until
from tests.support.runs import run


@pytest.fixture
def app():
    return LlmevalApp(tour_suite_path())


def at_once(app, *keys):
    for key in keys:
        app.post_message(events.Key(key, None))


async def test_a_dialog_answered_twice_closes_only_itself(app):
    async with app.run_test() as pilot:
        answers = []
        await app.push_screen(Ask("Below", "First?"))
        await app.push_screen(Ask("Above", "Second?", "yes"), answers.append)
        await settled(pilot)
        at_once(app, "enter", "enter", "enter")
        await until(pilot, lambda: answers)
        await sees(pilot, "First?")
        assert answers == ["yes"]


async def test_a_dialog_that_ends_under_another_takes_that_one_along(app):
    async with app.run_test() as pilot:
        answers, below = [], Ask("Below", "First?")
        await app.push_screen(below, answers.append)
        await app.push_screen(Ask("Above", "Second?"))
        below.dismiss("done")
        await until(pilot, lambda: answers)
        assert (answers, len(app.screen_stack)) == (["done"], 1)


async def test_the_palette_pages_before_it_is_drawn_and_switches_tabs(app):
    async with app.run_test() as pilot:
        await sees(pilot, "Instructions")
        at_once(app, "ctrl+p", "pagedown")
        await sees(pilot, "Search for commands")
        await pilot.press(*"history")
        await sees(pilot, "Go to History")
        await settled(pilot)


async def test_a_tiny_terminal_does_no_harm(app):
    await run(load_suite(tour_suite_path()))
    async with app.run_test() as pilot:
        await sees(pilot, "Instructions")
        await pilot.resize_terminal(5, 3)
        for tab in TABS:
            await app.action_show(tab)
            await settled(pilot)
            await pilot.press("pagedown")
        for key in "f1", "ctrl+p":
            await pilot.press(key)
            for width in range(1, 8):
                await pilot.resize_terminal(width, 40)
            await pilot.press("escape")
        await pilot.resize_terminal(80, 24)
        await sees(pilot, "Over time")


async def test_paging_through_problems_in_a_terminal_with_no_room_for_them(tmp_path):
    (tmp_path / "bad.yaml").write_text("id: [")
    async with LlmevalApp(tmp_path / "bad.yaml").run_test(size=(80, 4)) as pilot:
        await until(pilot, lambda: pilot.app.query("ProblemList:focus"))
        await pilot.press("pagedown")
        await pilot.resize_terminal(80, 24)
        await sees(pilot, "1 problem")
