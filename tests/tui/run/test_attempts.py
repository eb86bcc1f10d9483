from llmeval_tui.core.api.runs import list_runs
from llmeval_tui.tui.compare.differences import edited_words
from tests.support.app import screen_text, sees, until
from tests.support.running_app import at_run_form, write_suite
from tests.support.suite_tab import retype


async def test_one_key_goes_from_an_edit_to_what_it_fixed(tmp_path):
    replies = [{"when": "politely", "text": "yes"}, {"when": "easy", "text": "yes"}, {"text": "no"}]
    path = write_suite(
        tmp_path,
        [{"id": "m", "spec": {"provider": "scripted", "replies": replies}}],
        [{"id": name, "input": name} for name in ("easy", "hard")],
        defaults={
            "input": "Say curtly: {{ input }}",
            "checks": [{"kind": "contains", "text": "yes"}],
        },
    )
    async with at_run_form(path, (80, 24)) as pilot:
        app = pilot.app
        app.query_one("RunForm #note").value = "first"
        await pilot.press("r")
        await sees(pilot, "The gate fails")
        await pilot.press("1", "e")
        editor = app.query_one("Editor")
        editor.insert(" " * 90, (0, 1))
        editor.move_cursor((0, 91))
        await until(pilot, lambda: editor.scroll_x > 0)
        await pilot.press("down")
        await until(pilot, lambda: editor.scroll_x == 0)
        await retype(pilot, "curtly", "politely")
        await pilot.press("ctrl+r")
        await sees(pilot, "+50 points: 1 fixed, 0 regressed (could be chance)")
        await pilot.press("d")
        await sees(pilot, "Say [-curtly:] [+politely:] hard")
        assert "Cases that differ (1)" in screen_text(app)
        second, first = (run.info for run in list_runs())
        assert (first.note, second.note) == ("first", "")

        await pilot.press("2", "n")
        await until(pilot, lambda: len(app.query_one("RunForm #failed-in")._options) == 2)
        app.query_one("RunForm #failed-in").value = first.id
        app.query_one("RunForm #sample").value = "1"
        app.query_one("RunForm #objective").value = "generated_tokens"
        await sees(pilot, "1 call · free")
        await pilot.click("#start")
        await sees(pilot, "No verdict on 1 of 2 cases")
        assert list_runs()[0].info.objective == "generated_tokens"


def test_an_edit_is_shown_with_little_of_what_stayed():
    same = " ".join(f"w{n}" for n in range(40))
    found = edited_words(f"{same} [/b] {same}", f"{same} new {same} end").plain
    assert found == (
        "… w35 w36 w37 w38 w39 [-[/b]] [+new] w0 w1 w2 w3 w4 … w35 w36 w37 w38 w39 [+end]"
    )
    assert edited_words("a b", "a\nb").plain == "Only spaces or line ends differ."
