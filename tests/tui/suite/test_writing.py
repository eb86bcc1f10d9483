import json

import pytest
from textual.widgets import Select

from llmeval_tui.core.api.runs import open_run
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.suite.editor import Editor
from llmeval_tui.tui.suite.fields import fields_of
from tests.support.app import screen_text, sees, until
from tests.support.suite_tab import SUITE, answer, app_on, choose, fill, retype, written


async def add(pilot, what):
    await pilot.press("ctrl+n")
    await choose(pilot, what)
    await sees(pilot, f"Add a {what}")


async def test_a_suite_is_written_mended_tried_saved_and_run_in_the_app(tmp_path):
    async with app_on(tmp_path, "Write a new suite") as pilot:
        workspace = pilot.app.workspace
        await pilot.press("down", "down", "down", "enter")
        await answer(pilot, "New suite", "mine.yaml")
        await sees(pilot, "stand-in")
        await pilot.press("e", "f7", "backspace", *"idd: a")
        await add(pilot, "configuration")
        pilot.app.screen.query_one(Select).value = "scripted"
        await fill(pilot, id="canned", replies="{text: Paris it is.}")
        await add(pilot, "case")
        await fill(pilot, id="capital", input="What is the capital of France?")
        await fill(pilot, text="Paris")

        await sees(pilot, "✗ 1 problem")
        await sees(pilot, 'unknown field "idd"')
        await pilot.click("ProblemList", offset=(4, 1))
        await pilot.press("right", "delete")
        await sees(pilot, "✓ valid")
        await pilot.press("f5")
        await sees(pilot, "✓ Passed")
        await pilot.press("ctrl+s")
        await until(pilot, lambda: not workspace.unsaved)
        assert [case.id for case in load_suite(tmp_path / "mine.yaml").cases] == ["capital"]

        await pilot.press("escape", "r")
        await sees(pilot, "Start")
        await pilot.press("r")
        await until(pilot, lambda: workspace.live and workspace.live.ended)
        assert [trial.status for trial in open_run("latest").run.trials()] == ["passed"]


async def test_a_form_names_a_bad_value_keeps_comments_and_is_undone_in_one_step(tmp_path):
    async with app_on(written(tmp_path)) as pilot:
        editor = pilot.app.query_one(Editor)
        await add(pilot, "check")
        pilot.app.screen.query_one("#kind").value = "word_count"
        await fill(pilot, max="a few")
        await sees(pilot, '"max" must be a whole number')
        await fill(pilot, max="12")
        await until(pilot, lambda: pilot.app.workspace.unsaved)
        assert editor.text == SUITE.replace("days}]\n", "days}, {kind: word_count, max: 12}]\n")
        await pilot.press("e", "ctrl+z")
        assert editor.text == SUITE
        await until(pilot, lambda: not pilot.app.workspace.unsaved)


async def test_a_broken_json_suite_opens_on_its_problems(tmp_path):
    case = {"id": "a", "input": "Hi", "checks": [{"kind": "contain", "text": "x"}]}
    spec = {"provider": "scripted", "replies": [{"text": "x"}]}
    suite = {"id": "s", "configurations": [{"id": "c", "spec": spec}], "cases": [case]}
    path = written(tmp_path, json.dumps(suite, indent=2), "s.json")
    async with app_on(path, "unknown check kind") as pilot:
        assert pilot.app.workspace.suite is None
        await pilot.press("enter", *["right"] * 8, "s")
        await sees(pilot, "✓ valid")
        await pilot.press("escape")
        await sees(pilot, "a × c")
        assert "problem" not in screen_text(pilot.app)


async def test_enter_keeps_the_indent_and_escapes_never_reach_the_terminal(tmp_path):
    async with app_on(written(tmp_path)) as pilot:
        await pilot.press("e", "end", "enter", "#")
        await retype(pilot, "Where", "\x1b[2J")
        assert "question\n    #\n" in pilot.app.query_one(Editor).text
        await sees(pilot, "\ufffd[2J")
        editor = pilot.app.query_one(Editor)
        editor.insert("  - {role: user}\n", (0, 0))
        editor.move_cursor((0, 16))
        await pilot.press("enter", "-")
        assert editor.text.startswith("  - {role: user}\n  -\n")


@pytest.mark.parametrize(
    ("kind", "name", "typed", "value"),
    [
        ("contains", "text", "007", "007"),
        ("contains", "text", "[a]: #b", "[a]: #b"),
        ("contains_any", "texts", "[no, 1.10]", ["no", "1.10"]),
        ("contains_any", "texts", "red, green", ["red", "green"]),
        ("contains_any", "texts", "{{ colours }}", "{{ colours }}"),
        ("called_before", "matching", "order, user", ["order", "user"]),
        ("must_call", "args", "{id: 3}", {"id": 3}),
        ("number", "expected", "$1,234.50", "$1,234.50"),
        ("json_equals", "expected", "null", None),
        ("json_equals", "expected", '{"a": {"b": 1}}', {"a": {"b": 1}}),
        ("judge", "rubric", "Kind, and brief: no more", "Kind, and brief: no more"),
        ("word_count", "max", "0", 0),
    ],
)
def test_what_is_typed_is_read_as_its_field_wants(kind, name, typed, value):
    [field] = fields_of(KINDS[kind], [name])
    assert field.read(typed) == value
