import shlex
import sys
from contextlib import nullcontext

from llmeval_tui.core.api.samples import samples_directory
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.suite.editor import Editor
from tests.support.app import sees, until
from tests.support.suite_tab import SUITE, answer, app_on, choose, retype, written


async def saved(pilot):
    await until(pilot, lambda: not pilot.app.workspace.unsaved)


async def test_saving_changes_only_what_was_edited(tmp_path):
    text = "\ufeff" + SUITE.replace("\n", "\r\n") + 'description: "a\u2028b"\n# no line end'
    path = written(tmp_path, text)
    async with app_on(path) as pilot:
        assert not pilot.app.workspace.unsaved
        await retype(pilot, "id: shop", "id: store\nrevision: two")
        assert pilot.app.workspace.suite.id == "shop"
        await pilot.press("ctrl+s")
        await saved(pilot)
        assert pilot.app.workspace.suite.id == "store"
    assert path.read_bytes().decode() == text.replace("id: shop", "id: store\r\nrevision: two")


async def test_a_change_on_disk_is_taken_up_or_else_asked_about(tmp_path):
    path = written(tmp_path)
    async with app_on(path) as pilot:
        written(tmp_path, SUITE.replace("Where is", "When is"))
        await sees(pilot, "When is my refund?")
        await retype(pilot, "When is", "Mine is")
        theirs = SUITE.replace("Where is", "Theirs is")
        written(tmp_path, theirs)
        await pilot.press("ctrl+s")
        await choose(pilot, "copy")
        await sees(pilot, "shop-2.yaml")
        await pilot.press("enter")
        await saved(pilot)
        assert pilot.app.workspace.suite_path == tmp_path / "shop-2.yaml"
    assert path.read_text() == theirs
    assert "Mine is" in (tmp_path / "shop-2.yaml").read_text()


async def test_another_suite_opens_only_once_the_edits_are_settled(tmp_path):
    path = written(tmp_path)
    other = written(tmp_path, SUITE.replace("id: shop", "id: other"), "other.yaml")
    async with app_on(path) as pilot:
        workspace = pilot.app.workspace
        await retype(pilot, "Where is", "Mine is")
        workspace.suite_path = other
        await choose(pilot, "stay")
        await until(pilot, lambda: workspace.suite_path == path)
        assert workspace.unsaved
        workspace.suite_path = other
        await choose(pilot, "save")
        await until(pilot, lambda: workspace.suite and workspace.suite.id == "other")
    assert "Mine is" in path.read_text()


async def test_a_sample_is_saved_as_a_copy_with_its_dataset(tmp_path):
    sample = samples_directory() / "tickets.yaml"
    before = sample.read_bytes()
    async with app_on(tmp_path, "Take the tour") as pilot:
        pilot.app.workspace.suite_path = sample
        await sees(pilot, "Cases")
        await retype(pilot, "id: tickets", "id: mine")
        await pilot.press("ctrl+s")
        await answer(pilot, "Samples stay as they are", "evals/mine")
        await saved(pilot)
    assert sample.read_bytes() == before
    copy = load_suite(tmp_path / "evals" / "mine.yaml")
    assert (copy.id, copy.cases) == ("mine", load_suite(sample).cases)


async def test_a_deleted_file_counts_as_unsaved_and_quitting_writes_it(tmp_path):
    path = written(tmp_path)
    async with app_on(path) as pilot:
        path.unlink()
        await sees(pilot, "is gone")
        await pilot.press("ctrl+q")
        await sees(pilot, "Save and quit")
        await pilot.press("enter")
        await until(pilot, path.exists)
    assert path.read_text() == SUITE


async def test_a_large_file_is_not_highlighted_and_opens_in_the_users_editor(tmp_path, monkeypatch):
    script = written(tmp_path, "import sys\nopen(sys.argv[1], 'a').write('revision: two')", "ed.py")
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, str(script)]))
    async with app_on(written(tmp_path, SUITE + f"# {'x' * 1000}\n" * 101)) as pilot:
        pilot.app.suspend = nullcontext
        await pilot.press("e")
        await sees(pilot, "too large to highlight")
        assert pilot.app.query_one(Editor).language is None
        await pilot.press("f4")
        await until(pilot, lambda: pilot.app.workspace.suite.settings.revision == "two")
