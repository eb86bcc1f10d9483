"""A conversation as it is tried, read and compared."""

from llmeval_tui.core.api.samples import samples_directory
from llmeval_tui.core.suite.draft import Draft
from llmeval_tui.tui.widgets.chat import level_chats
from llmeval_tui.tui.widgets.trial_page import TrialPage
from tests.support.app import screen_text, sees
from tests.support.conversations import refunds
from tests.support.runs import run
from tests.support.suite_tab import app_on, written

SUITE = """\
id: shop
configurations: [{id: own, spec: {provider: python, entry: own.py:answer}}]
cases:
  - id: refund
    input: I want my money back.
    turns: [{input: Order A1., checks: [{kind: contains, text: Done}]}]
"""
AGENT = """\
import time
from pathlib import Path

def answer(text):
    if "A1" not in text:
        return "Which order?"
    while not Path("go").exists():
        time.sleep(0.01)
    return "Done."
"""


async def test_a_tried_case_shows_its_turns_as_they_arrive_and_then_as_a_chat(tmp_path):
    written(tmp_path, AGENT, "own.py")
    async with app_on(written(tmp_path, SUITE), size=(160, 48)) as pilot:
        await sees(pilot, "Turn 2")
        await pilot.press("t")
        await sees(pilot, "assistant: Which order?")
        await sees(pilot, "user: Order A1.")
        (tmp_path / "go").touch()
        await sees(pilot, "assistant Done.")
        assert "2 user    Order A1." in screen_text(pilot.app)


async def test_calls_violations_and_checks_stand_in_their_turn_and_turns_stay_level(tmp_path):
    careful, hasty = (await run(refunds(tmp_path))).trials()
    page = "\n".join(line.plain for line in TrialPage(hasty, None, False, True).lines(100))
    chat = page[page.index("Conversation") :]
    order = ["1 user", "● 1. refund", "✗ user_confirms", "Δ /refunded/0", "✗ asks", "2 user"]
    order += ["State", "Trajectory", "▸ user: Yes, please."]
    assert sorted(order, key=chat.index) == order

    sides = [side.plain.split("\n") for side in level_chats([careful, hasty], 60)]
    starts = [[n for n, line in enumerate(side) if line[1:6] == " user"] for side in sides]
    assert starts[0] == starts[1] and len(starts[0]) == 2


def test_the_editor_finds_a_turns_check():
    path = samples_directory() / "conversation" / "suite.yaml"
    draft = Draft(path.read_text(encoding="utf-8"), path)
    case = draft.suite.cases[0]
    assert draft.keys_of(case, 2) == ("cases", 0, "checks", 1)
    assert draft.keys_of(case, 3) == ("cases", 0, "turns", 0, "checks", 0)
