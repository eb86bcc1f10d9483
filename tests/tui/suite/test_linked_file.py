from llmeval_tui.tui.suite.editor import Editor
from tests.support.app import sees, until
from tests.support.suite_tab import SUITE, app_on, choose, written


async def test_a_prompt_is_mended_in_its_own_file_with_its_prose_wrapped(tmp_path):
    prompt = written(tmp_path, "word " * 30 + "last.\r\n{{ tone }}\r\n", "p.md")
    path = written(tmp_path, SUITE + "defaults: {instructions: {file: p.md}}\n")
    async with app_on(path, "p.md:2") as pilot:
        await pilot.press("p")
        await sees(pilot, "last.")
        await until(pilot, lambda: isinstance(pilot.app.focused, Editor))
        await pilot.press("ctrl+k", "O", "K", "ctrl+q")
        await choose(pilot, "stay")
        await pilot.press("escape")
        await choose(pilot, "save")
        await sees(pilot, "valid")
        await pilot.press("escape")
        await sees(pilot, "Files 1")
        assert pilot.app.workspace.suite.cases[0].instructions.endswith("last.\nOK")
    assert prompt.read_bytes().endswith(b"last.\r\nOK\r\n")
