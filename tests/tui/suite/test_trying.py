import asyncio

from llmeval_tui.core.api.samples import default_suite_path
from llmeval_tui.tui.suite import trying
from tests.support.app import screen_text, sees, until
from tests.support.suite_tab import SUITE, app_on, choose, retype, written

WIDE = (160, 48)
AGENT = """\
from pathlib import Path

def answer(text):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write("+")
    return "Refunds take 5 days."

def approve(*_):
    return True
"""
SCRIPT = "scripted, replies: [{text: Refunds take 5 days.}]"


async def test_edited_checks_grade_the_same_answer_with_no_new_call(tmp_path):
    written(tmp_path, AGENT, "own.py")
    text = SUITE.replace(SCRIPT, "python, entry: own.py:answer")
    text = text.replace("checks: [", "checks: [{kind: python, entry: own.py:approve}, ")
    async with app_on(written(tmp_path, text), size=WIDE) as pilot:
        await pilot.press("t")
        await sees(pilot, "2 of 2 passed")
        await retype(pilot, "text: 5 days", "text: 9 days")
        await sees(pilot, "1 of 2 passed")
        assert "✗ Failed" in screen_text(pilot.app)
        assert "have changed" not in screen_text(pilot.app)

        await retype(pilot, "text: 9 days", "text: days")
        await retype(pilot, "own.py:approve", "own.py:other")
        await sees(pilot, "not evaluated")
        assert "Passed" not in screen_text(pilot.app)

        await retype(pilot, "Where is", "When is")
        await sees(pilot, "have changed")
    assert (tmp_path / "calls").read_text() == "+"


async def test_a_fixture_is_marked_simulated_and_a_missing_key_names_its_fix(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("llmeval_tui.core.providers.keys._read_dotenv", lambda _: {})
    async with app_on(default_suite_path()) as pilot:
        await pilot.press("t")
        await choose(pilot, "fixture")
        await sees(pilot, "✓ Passed  simulated")
        await pilot.press("t")
        await choose(pilot, "live")
        await sees(pilot, "OPENAI_API_KEY is not set")


async def test_closing_the_answer_cancels_its_call(tmp_path, monkeypatch):
    ended = []

    async def never_answers(*_, **__):
        try:
            await asyncio.Event().wait()
        finally:
            ended.append(True)

    monkeypatch.setattr(trying, "try_case", never_answers)
    async with app_on(written(tmp_path)) as pilot:
        await pilot.press("t")
        await sees(pilot, "Asking…")
        await pilot.press("x")
        await until(pilot, lambda: ended)
        await sees(pilot, "Where is my refund?")
