from llmeval_tui.core.api.running import starts_from_fixtures
from llmeval_tui.core.api.runs import find_run, list_runs
from llmeval_tui.core.api.samples import default_suite_path, tour_suite_path
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.app import LlmevalApp
from tests.support.app import sees, until
from tests.support.running_app import at_run_form, write_suite
from tests.support.runs import cases, hosted, run, scripted, suite_of
from tests.support.suite_tab import retype


def test_fixtures_are_the_default_only_where_they_suffice_and_spare_a_key():
    assert starts_from_fixtures(load_suite(default_suite_path()))
    assert not starts_from_fixtures(load_suite(tour_suite_path()))
    assert not starts_from_fixtures(suite_of([hosted("a")], cases(1)))


async def test_with_no_suite_it_says_what_to_do(tmp_path):
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await pilot.app.action_show("run")
        await sees(pilot, "No suite is open")


async def test_every_field_reaches_the_run(tmp_path):
    tagged = [{**case, "tags": ["x"]} for case in cases(12)]
    path = write_suite(tmp_path, [scripted(name, "question") for name in "abc"], tagged)
    baseline = await run(load_suite(path))
    async with at_run_form(path) as pilot:
        app = pilot.app
        await sees(pilot, "36 calls · free")
        typed = {"cases": "c1*, c2", "tags": "x", "limit": " 3", "repeats": "2", "cap": "$1.50"}
        for name, text in {**typed, "concurrency": "4"}.items():
            app.query_one(f"RunForm #{name}").value = text
        app.query_one("RunForm #configurations").deselect("b")
        await sees(pilot, "▐ ▌ answers of earlier runs")
        await pilot.click("RunForm #reuse")
        await sees(pilot, "▐✓▌ answers of earlier runs")
        await pilot.press("up", "enter", "down", "enter")
        await pilot.press("up", "enter", "down", "enter")
        await sees(pilot, "12 calls · free")
        await pilot.click("#start")
        await sees(pilot, "No regression is shown")
    assert find_run("latest").options == RunOptions(
        configurations=("a", "c"),
        cases=("c1*", "c2"),
        tags=("x",),
        limit=3,
        repeats=2,
        concurrency=4,
        reuse=True,
        max_cost=1.5,
        baseline=baseline.id,
        objective="latency",
    )


async def test_a_bad_field_is_explained_in_place_and_starts_nothing(tmp_path):
    async with at_run_form(write_suite(tmp_path, [scripted("a", "x")], cases(2))) as pilot:
        for name, text, message in [
            ("limit", "ten", "“Limit” is a whole number"),
            ("repeats", "0", "“Repeats” must be from 1 to 1,000"),
            ("cap", "1,5", "in dollars, such as 2.50"),
            ("cases", "[/bold]", 'no case matches "[/bold]"'),
        ]:
            field = pilot.app.query_one(f"RunForm #{name}")
            field.value = text
            await pilot.press("r")
            await sees(pilot, message)
            field.value = ""
        await pilot.click("#stop-early")
        await sees(pilot, "“Stop early” races two or more configurations")
        assert pilot.app.workspace.live is None
    assert list_runs() == []


async def test_unsaved_edits_are_offered_to_be_saved_first(tmp_path):
    path = write_suite(tmp_path, [scripted("a", "wrong")], cases(1))
    async with at_run_form(path) as pilot:
        workspace = pilot.app.workspace
        await retype(pilot, "wrong", "question")
        await until(pilot, lambda: workspace.unsaved)
        await pilot.press("enter")
        await sees(pilot, "unsaved changes")
        await pilot.press("escape")
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1)
        assert workspace.live is None
        await pilot.press("r")
        await sees(pilot, "Save and run")
        await pilot.press("enter")
        await sees(pilot, "The gate holds")


async def test_an_unticked_configuration_has_an_empty_box(tmp_path):
    path = write_suite(tmp_path, [scripted("first", "x"), scripted("second", "x")], cases(1))
    async with at_run_form(path) as pilot:
        pilot.app.query_one("#configurations").deselect("second")
        await sees(pilot, "▐ ▌ second")
        await sees(pilot, "▐✓▌ first")


async def test_an_edit_that_makes_more_calls_is_estimated_before_it_is_run(tmp_path):
    path = write_suite(tmp_path, [scripted("a", "question")], cases(3), run={"repeats": 1})
    async with at_run_form(path) as pilot:
        await retype(pilot, '"repeats": 1', '"repeats": 2')
        await until(pilot, lambda: pilot.app.workspace.unsaved)
        await pilot.press("r")
        await sees(pilot, "Save and run")
        await pilot.press("enter")
        await sees(pilot, "6 calls · free")
        await sees(pilot, "now makes 6 calls")
        assert list_runs() == []
        await pilot.press("r")
        await sees(pilot, "6 of 6 passed")
        path.write_text(path.read_text().replace('"repeats": 2', '"repeats": 3'))
        await pilot.press("r")
        await sees(pilot, "9 calls · free")
    assert [listing.done for listing in list_runs()] == [6]


async def test_once_the_suite_has_changed_a_new_run_comes_before_resuming(tmp_path):
    spec = {"provider": "python", "entry": "agent.py:broken"}
    (tmp_path / "agent.py").write_text(
        "def broken(prompt): raise OSError\ndef mended(prompt): return 'question'\n"
    )
    path = write_suite(tmp_path, [{"id": "a", "spec": spec}], cases(1))
    async with at_run_form(path) as pilot:
        await pilot.press("r")
        await sees(pilot, "No verdict")
        await retype(pilot, ":broken", ":mended")
        await until(pilot, lambda: pilot.app.workspace.unsaved)
        await pilot.app.run_worker(pilot.app.workspace.save_suite()).wait()
        await sees(pilot, "The suite has changed since this run")
        buttons = [button.name for button in pilot.app.query("#next Button") if button.display]
        assert buttons.index("start") < buttons.index("resume")
        await pilot.press("u")
        await sees(pilot, "without your changes")
        await pilot.press("enter")
        await sees(pilot, "1 call · ")
        await pilot.press("r")
        await sees(pilot, "The gate holds")
