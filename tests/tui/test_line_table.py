from textual.app import App

from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.text import mark, one_line
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from tests.support.app import screen_text, sees

COLUMNS = [Column("case", 8, grows=True), Column("a", 4), Column("b", 4, align="right")]


class Host(App):
    CSS_PATH = LlmevalApp.CSS_PATH

    def __init__(self, **options):
        super().__init__()
        self.table = LineTable(**options)
        self.asked, self.opened = set(), []

    def compose(self):
        yield self.table

    def on_mount(self):
        self.table.show(COLUMNS, 100_000, self.cells)

    def cells(self, index):
        self.asked.add(index)
        return one_line(f"[/bold]\x1b[2J{index}"), mark("passed"), mark("failed")

    def on_line_table_selected(self, event):
        self.opened.append((event.row, event.column))


async def test_only_rows_in_view_are_asked_for_and_they_stay_text():
    app = Host()
    async with app.run_test(size=(60, 10)) as pilot:
        await pilot.press("end", "up", "enter")
        lines = screen_text(app).splitlines()
        assert lines[0].split()[:3] == ["case", "a", "b"]
        assert lines[-1].split()[:3] == ["[/bold]\ufffd[2J99999", "✓", "✗"]
        assert (len(app.asked), app.opened) == (18, [(99_998, 0)])


async def test_a_cell_cursor_by_keys_and_by_mouse():
    app = Host(frozen=1, by_cell=True)
    async with app.run_test(size=(60, 10)) as pilot:
        await pilot.press("left", "enter", "right", "right", "down", "enter")
        for _ in range(2):
            await pilot.click(offset=(49, 4))
        assert app.opened == [(0, 1), (1, 2), (3, 1)]


async def test_the_cursor_stays_within_content_that_shrinks():
    app = Host()
    async with app.run_test(size=(60, 10)) as pilot:
        await pilot.press("end")
        app.table.show(COLUMNS, 3, app.cells)
        await pilot.press("enter")
        assert app.opened == [(2, 0)]
        assert "[2J0" in screen_text(app)


async def test_a_frozen_column_stays_as_the_others_scroll():
    app = Host(frozen=1, by_cell=True)
    names = ["case", *(f"config-{n}" for n in range(20))]
    async with app.run_test(size=(60, 10)) as pilot:
        app.table.show([Column(n, 9) for n in names], 1, lambda _: list(map(one_line, names)))
        app.table.column = 20
        await sees(pilot, "config-19")
        assert screen_text(app).startswith(" case") and "config-0" not in screen_text(app)
        app.table.column = 1
        await sees(pilot, " case       config-0 ")
