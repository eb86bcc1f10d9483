from textual.widgets import Select

from llmeval_tui.core.suite.load import load_suite
from tests.support.app import screen_text, sees, until
from tests.support.suite_tab import SUITE, app_on, choose, fill, written

TABLE = "Ticket,Team,Days\n[/b] Where is it?,shipping,3\nCharged twice,billing,5\nLate,shipping,1\n"


async def test_a_table_in_the_picker_becomes_a_suite(tmp_path):
    (tmp_path / "tickets.csv").write_text(TABLE)
    async with app_on(tmp_path, "tickets.csv") as pilot:
        await pilot.press("enter")
        await sees(pilot, "end your reply with the number")
        assert "[/b] Where is it?" in screen_text(pilot.app)
        pilot.app.screen.query_one("#expected", Select).value = "Team"
        await sees(pilot, "billing, shipping")
        for text in "label: ", "OPENAI_API_KEY is not set", "tickets.yaml", "Write the suite":
            await sees(pilot, text)
        await fill(pilot, models="")
        await sees(pilot, "Fill in “models”")
        await fill(pilot, models="small, acme/large", base_url="http://127.0.0.1:1/v1")
        await until(pilot, lambda: pilot.app.workspace.suite)
    suite = load_suite(tmp_path / "tickets.yaml")
    assert [each.id for each in suite.configurations] == ["small", "large"]
    assert [case.checks[0].expected for case in suite.cases] == ["shipping", "billing", "shipping"]


async def test_a_table_that_cannot_be_read_is_asked_about(tmp_path):
    (tmp_path / "t.csv").write_text("Q,Gold,Old\nWhere?,café,café\n", encoding="cp1252")
    async with app_on(tmp_path / "t.csv", "UTF-8") as pilot:
        await fill(pilot, encoding="cp1252")
        await sees(pilot, "café")
        await sees(pilot, "gpt-5-mini")
        pilot.app.screen.query_one("#provider", Select).value = "recorded"
        await fill(pilot, answers="old")
        await until(pilot, lambda: pilot.app.workspace.suite)
    assert load_suite(tmp_path / "t.yaml").configurations[0].spec.column == "Old"


async def test_the_add_form_takes_a_table(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    text = SUITE + "defaults: {checks: [{kind: word_count, max: 9}]}\n"
    async with app_on(written(tmp_path, text)) as pilot:
        await pilot.press("a")
        await sees(pilot, "A table")
        await choose(pilot, "dataset")
        await fill(pilot, path="t.csv", columns="{input: Tiket}")
        await sees(pilot, 'Did you mean "Ticket"')
        await fill(pilot, columns="{input: Ticket}")
        await sees(pilot, "Cases 4")
