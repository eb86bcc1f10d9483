import subprocess
import sys

from textual.widgets import Input

from llmeval_tui.core.api.samples import tour_suite_path
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.preferences import recent_suites, remember
from llmeval_tui.tui.suite.outline import Outline
from tests.support.app import screen_text, sees, until
from tests.support.suite_tab import SUITE, answer, app_on, fill, written


async def test_enter_on_a_first_launch_starts_the_paced_tour(tmp_path):
    async with app_on(tmp_path, "Take the tour") as pilot:
        workspace, orders = pilot.app.workspace, []
        workspace.start = orders.append
        await pilot.press("enter")
        await until(pilot, lambda: orders and workspace.suite)
        assert workspace.suite_path == tour_suite_path()
        assert orders[0].suite_path == str(tour_suite_path())
        assert orders[0].pace_s > 0


async def test_the_only_suite_in_the_folder_opens_with_its_tree_focused(tmp_path):
    path = written(tmp_path)
    async with app_on(tmp_path, "Where is my refund?") as pilot:
        assert isinstance(pilot.app.focused, Outline)
        assert pilot.app.workspace.suite.id == "shop"
        assert recent_suites() == [path]


async def test_the_picker_offers_files_here_recent_ones_samples_and_a_typed_path(tmp_path):
    here = tmp_path / "here"
    here.mkdir()
    written(here, SUITE + 'description: "[/bold] first"\n', "a.yaml")
    written(here, name="b.yaml")
    remember(suite=written(tmp_path, SUITE.replace("id: shop", "id: far"), "far.yaml"))
    async with app_on(here, "In this folder") as pilot:
        for text in "[/bold] first", "b.yaml", "far.yaml", "quickstart.yaml", "Write a new suite":
            assert text in screen_text(pilot.app)
        await pilot.press(*["down"] * 7, "enter")
        await answer(pilot, "A suite, a table, or", "c.yaml")
        await sees(pilot, "cannot read")
        await pilot.press("enter")
        await answer(pilot, "A suite, a table, or", "'../far.yaml'")
        await until(pilot, lambda: pilot.app.workspace.suite)
        assert pilot.app.workspace.suite.id == "far"


async def test_setting_up_a_model_names_the_variable_and_never_takes_a_key(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / ".env").write_text("MY_KEY=a-secret-value-123\n")
    async with app_on(tmp_path, "Take the tour") as pilot:
        await pilot.press("down", "down", "enter")
        await sees(pilot, "OPENAI_API_KEY is not set")
        await fill(pilot, api_key_env="sk-Abc123Abc123Abc123Abc123")
        await sees(pilot, "✗ a key is written")
        assert not (tmp_path / "suite.yaml").exists()

        entries = {entry.name: entry for entry in pilot.app.screen.query(Input)}
        entries["api_key_env"].value, entries["model"].value = "MY_KEY", "acme/small"
        await sees(pilot, "MY_KEY is set")
        entries["model"].focus()
        await pilot.press("enter")
        await sees(pilot, "refund × small")
    [configuration] = load_suite(tmp_path / "suite.yaml").configurations
    assert (configuration.spec.model, configuration.spec.api_key_env) == ("acme/small", "MY_KEY")
    assert "secret" not in (tmp_path / "suite.yaml").read_text()


def test_the_first_frame_waits_for_neither_the_loader_nor_the_editor():
    code = "import sys, llmeval_tui.tui.app, llmeval_tui.tui.suite.tab; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"yaml", "llmeval_tui.core.suite.load", "textual.widgets._text_area"} & {*modules}
