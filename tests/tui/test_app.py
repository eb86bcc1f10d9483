import json

from textual.color import Color

from llmeval_tui.core.api.runs import find_run
from llmeval_tui.core.api.samples import default_suite_path
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.widgets.top_bar import TABS
from tests.support.app import screen_text, sees, until
from tests.support.running_app import at_run_form, engine_of, landed, write_suite
from tests.support.runs import cases, served


async def test_quitting_during_a_run_asks_and_leaves_it_resumable(tmp_path, start_mock):
    path = write_suite(tmp_path, [served("a", start_mock(latency_ms=100))], cases(600))
    async with at_run_form(path) as pilot:
        app = pilot.app
        await pilot.press("r")
        await landed(pilot)
        await pilot.press("ctrl+q")
        await sees(pilot, "A run is going on")
        await pilot.press("escape")
        await landed(pilot, app.workspace.live.progress.done + 1)
        await pilot.press("ctrl+q")
        await sees(pilot, "Stop it and quit")
        await pilot.press("enter")
        await until(pilot, lambda: app.return_code is not None)
        assert engine_of(app).returncode == 0
    stored = find_run("latest")
    assert (stored.info.status, stored.info.interrupted) == ("partial", True)
    assert len(stored.table().rows) >= 2


async def test_a_killed_engine_gives_a_message_and_its_run_resumes(tmp_path, start_mock):
    path = write_suite(tmp_path, [served("a", start_mock(latency_ms=100))], cases(15))
    async with at_run_form(path) as pilot:
        await pilot.press("r")
        await landed(pilot)
        engine_of(pilot.app).kill()
        await sees(pilot, "The engine ended unexpectedly")
        await pilot.press("u")
        await sees(pilot, "The gate holds")


async def test_keys_can_be_remapped(home):
    (home / "preferences.json").write_text(json.dumps({"keys": {"run.start": "x"}}))
    async with at_run_form(default_suite_path()) as pilot:
        await sees(pilot, "x Run")
        await pilot.press("r")
        await pilot.app.workers.wait_for_complete()
        assert pilot.app.workspace.live is None
        await pilot.press("x")
        await sees(pilot, "The gate holds")


async def test_the_theme_is_remembered(tmp_path):
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await pilot.press("ctrl+t")
    async with LlmevalApp(tmp_path).run_test() as pilot:
        assert pilot.app.theme == "llmeval-light"


async def test_damaged_preferences_are_named_and_left_alone(tmp_path, home):
    path = home / "preferences.json"
    path.write_text('{"theme": ')
    async with LlmevalApp(tmp_path).run_test(size=(200, 40), notifications=True) as pilot:
        await sees(pilot, "Invalid")
        await pilot.press("ctrl+t")
    assert path.read_text() == '{"theme": '


async def test_every_tab_has_help_with_its_keys():
    async with LlmevalApp(default_suite_path()).run_test(size=(100, 50)) as pilot:
        app = pilot.app
        await until(pilot, lambda: app.workspace.suite)
        for number, name in enumerate(TABS, start=1):
            await pilot.press(str(number))
            await until(pilot, lambda name=name: app.workspace.tab == name)
            about = app.query_one(f"#{name}-tab").HELP
            await pilot.press("question_mark")
            await sees(pilot, "esc to close")
            assert about and app.screen.query_one("Markdown").source == about
            if name == "run":
                await sees(pilot, "run.start")
            await pilot.press("escape")
            assert "esc to close" not in screen_text(app)


async def test_the_palette_runs_an_action():
    async with at_run_form(default_suite_path()) as pilot:
        await pilot.press("ctrl+p", *"Run")
        await sees(pilot, "Start a run of the suite")
        await until(pilot, lambda: "Switch dark" not in screen_text(pilot.app))
        await pilot.press("enter")
        await sees(pilot, "The gate holds")


async def test_coloured_text_shows_under_the_cursor_in_textuals_themes(tmp_path):
    app = LlmevalApp(tmp_path)
    async with app.run_test():
        for theme in "nord", "dracula", "gruvbox", "textual-light":
            app.theme = theme
            variables = app.get_css_variables()
            cursor, muted = (
                Color.parse(variables[name]) for name in ("block-cursor-background", "text-muted")
            )
            assert abs(cursor.brightness - muted.brightness) > 0.15, app.theme
