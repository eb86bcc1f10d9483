from llmeval_tui.tui.suite.editor import Editor
from tests.support.app import screen_text, sees
from tests.support.suite_tab import SUITE, answer, app_on, written

PACKED = """\
id: packed
configurations:
  - {id: roomy, spec: {provider: openai, model: m}}
  - id: tight
    spec: {provider: openai, model: m, max_context_bytes: 70}
    prompt: {instructions: "{{ instructions }} Be brief."}
cases:
  - id: "[/bold]"
    instructions: Help.
    input: "xs[i] \\e[31m"
    context: [{id: policy, text: Thirty days., priority: 1}, {id: lore, text: Founded in 1902.}]
    checks: [{kind: contains, text: days}]
"""


async def test_the_prompt_is_that_of_the_chosen_configuration(tmp_path):
    async with app_on(written(tmp_path, PACKED), "Founded in 1902.", (100, 40)) as pilot:
        assert "xs[i] \ufffd[31m" in screen_text(pilot.app)
        await pilot.press("c")
        await sees(pilot, "Help. Be brief.")
        shown = screen_text(pilot.app)
        assert "[/bold] × tight" in shown
        assert "✓ kept      policy" in shown
        assert "- left out  lore" in shown
        assert "1902" not in shown


async def test_a_check_explains_itself_and_enter_edits_its_line(tmp_path):
    async with app_on(written(tmp_path)) as pilot:
        await pilot.press("right", "down")
        await sees(pilot, "The answer contains `text`.")
        await pilot.press("left")
        await sees(pilot, "▸ refund")
        assert "└ contains" not in screen_text(pilot.app)
        await pilot.press("enter")
        await sees(pilot, "└ contains")
        await pilot.press("down", "enter")
        await sees(pilot, "✓ valid")
        assert isinstance(pilot.app.focused, Editor)
        assert pilot.app.focused.cursor_location[0] == 7


async def test_a_dataset_is_browsed_filtered_and_read_again_when_it_changes(tmp_path):
    rows = "".join(f"q{n},Question {n}\n" for n in range(2000))
    written(tmp_path, f"id,input\n{rows}", "rows.csv")
    text = SUITE + "datasets: [{path: rows.csv}]\ndefaults: {checks: [{kind: json_valid}]}\n"
    async with app_on(written(tmp_path, text), "Cases 2,001") as pilot:
        await pilot.press("slash")
        await answer(pilot, "Filter cases", "QUESTION 1234")
        await sees(pilot, "q1234 × polite")
        assert "1 of 2,001" in screen_text(pilot.app)
        await pilot.press("escape")
        written(tmp_path, "id,input\nonly,One\n", "rows.csv")
        await sees(pilot, "only × polite")
        assert len(pilot.app.workspace.suite.cases) == 2


async def test_opening_runs_none_of_the_users_code(tmp_path):
    written(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(*_): return 'x'\n", "own.py")
    text = SUITE.replace(
        "scripted, replies: [{text: Refunds take 5 days.}]", "python, entry: own.py:f"
    )
    text = text.replace("contains, text: 5 days", "python, entry: own.py:f")
    async with app_on(written(tmp_path, text), "own.py:f"):
        assert not (tmp_path / "ran").exists()
