"""A table that asks only for the rows in view, so that 100,000 cost no more than ten."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size, Spacing
from textual.message import Message
from textual.reactive import var
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from llmeval_tui.tui.text import one_line

Cells: TypeAlias = Callable[[int], Sequence[Content]]
"""Gives the cells of the row at an index, each on one line."""


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    width: int
    grows: bool = False
    """It takes a share of the room left over, and `width` is its least."""
    align: Literal["left", "right"] = "left"


class LineTable(ScrollView, can_focus=True):
    """The first `frozen` columns never scroll away. With `by_cell`, the cursor is a cell."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"line-table--header", "line-table--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select", "Open", id="table.open"),
        Binding("up,k", "move(-1)", show=False, id="table.up"),
        Binding("down,j", "move(1)", show=False, id="table.down"),
        Binding("left", "sideways(-1)", show=False, id="table.left"),
        Binding("right", "sideways(1)", show=False, id="table.right"),
        Binding("pageup", "page(-1)", show=False, id="table.page_up"),
        Binding("pagedown", "page(1)", show=False, id="table.page_down"),
        Binding("home,g", "jump(False)", show=False, id="table.first"),
        Binding("end,G", "jump(True)", show=False, id="table.last"),
    ]

    @dataclass
    class _At(Message):
        table: "LineTable"
        row: int
        column: int

        @property
        def control(self) -> "LineTable":
            return self.table

    class Highlighted(_At):
        """The cursor moved."""

    class Selected(_At):
        """Enter, or a click where the cursor is."""

    class HeaderClicked(_At):
        pass

    row: var[int] = var(0, init=False)
    column: var[int] = var(0, init=False)

    def __init__(self, *, frozen: int = 0, by_cell: bool = False, id: str | None = None) -> None:
        super().__init__(id=id)
        self.count = 0
        self._frozen, self._by_cell = frozen, by_cell
        self._columns: Sequence[Column] = ()
        self._widths: list[int] = []
        self._cells: Cells = lambda _: ()

    def show(self, columns: Sequence[Column], count: int, cells: Cells) -> None:
        """Replace the content. The cursor stays where it is, if that is still there."""
        self._columns, self.count, self._cells = columns, count, cells
        self._measure()
        self.row, self.column = self.row, self.column
        self.refresh()

    def validate_row(self, row: int) -> int:
        return max(0, min(row, self.count - 1))

    def validate_column(self, column: int) -> int:
        return max(self._frozen, min(column, len(self._columns) - 1))

    def watch_row(self, before: int, row: int) -> None:
        self._moved(before)

    def watch_column(self) -> None:
        self._moved(self.row)

    def render_line(self, y: int) -> Strip:
        base, (left, top) = self.visual_style, self.scroll_offset
        index = top + y - 1
        if y == 0:
            style = self.get_visual_style("line-table--header")
            titles = [one_line(column.title) for column in self._columns]
            strip = self._strip(titles, [style] * len(titles))
        elif index < self.count:
            cursor = self.get_visual_style("line-table--cursor")
            styles = [cursor if self._at(index, x) else base for x in range(len(self._columns))]
            strip = self._strip(self._cells(index), styles)
        else:
            strip = Strip([])
        fixed, blank = self._frozen_width, base.rich_style
        scrolled = strip.crop_extend(left + fixed, left + self.size.width, blank)
        return Strip.join([strip.crop_extend(0, fixed, blank), scrolled]) if fixed else scrolled

    def on_resize(self) -> None:
        self._measure()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        x = offset.x if offset.x < self._frozen_width else offset.x + self.scroll_offset.x
        column = sum(sum(self._widths[: n + 1]) <= x for n in range(len(self._widths) - 1))
        index = self.scroll_offset.y + offset.y - 1
        if offset.y == 0:
            self.post_message(self.HeaderClicked(self, -1, column))
        elif index < self.count:
            again = self._at(index, max(column, self._frozen))
            self.row, self.column = index, column
            if again:
                self.action_select()

    def action_select(self) -> None:
        if self.count:
            self.post_message(self.Selected(self, self.row, self.column))

    def action_move(self, rows: int) -> None:
        self.row += rows

    def action_page(self, pages: int) -> None:
        self.row += pages * max(1, self.size.height - 2)

    def action_jump(self, to_end: bool) -> None:
        self.row = self.count if to_end else 0

    def action_sideways(self, columns: int) -> None:
        if not self._by_cell:
            self.scroll_relative(x=columns * 8, animate=False)
        else:
            self.column += columns

    @property
    def _frozen_width(self) -> int:
        """Nothing is frozen where that would leave little room for the rest."""
        width = sum(self._widths[: self._frozen])
        return width if width < self.size.width * 2 // 3 else 0

    def _at(self, index: int, column: int) -> bool:
        """Whether the cursor covers a cell. Frozen columns go with the row."""
        with_row = not self._by_cell or column < self._frozen
        return index == self.row and (with_row or column == self.column)

    def _moved(self, from_row: int) -> None:
        fixed = self._frozen_width
        region = Region(self.scroll_offset.x + fixed, self.row + 1, 1, 1)
        if self._by_cell and self.column < len(self._widths):
            x = sum(self._widths[: self.column])
            region = Region(x, region.y, self._widths[self.column], 1)
        if self.size.height > 1:  # Before it is laid out, the rows above would scroll away.
            margins = Spacing(top=1, left=fixed)
            self.scroll_to_region(
                region, spacing=margins, animate=False, force=True, immediate=True
            )
        for row in (from_row, self.row):
            self.refresh_line(row + 1)
        if self.count:
            self.post_message(self.Highlighted(self, self.row, self.column))

    def _measure(self) -> None:
        """Each width includes a space on either side."""
        least = [column.width + 2 for column in self._columns]
        room = self.size.width - self.styles.scrollbar_size_vertical - sum(least)
        extra = max(0, room) // max(1, sum(column.grows for column in self._columns))
        self._widths = [
            width + extra * column.grows for width, column in zip(least, self._columns, strict=True)
        ]
        self.virtual_size = Size(sum(self._widths), self.count + 1)

    def _strip(self, cells: Sequence[Content], styles: Sequence[Style]) -> Strip:
        segments = []
        for cell, column, width, style in zip(
            cells, self._columns, self._widths, styles, strict=True
        ):
            text = cell.truncate(width - 2, ellipsis=True)
            gap = width - 1 - text.cell_length
            padded = text.pad_right(gap).pad_left(1)
            if column.align == "right":
                padded = text.pad_left(gap).pad_right(1)
            pieces = padded.render(style, end="", parse_style=self._get_style)
            segments += [Segment(piece, piece_style.rich_style) for piece, piece_style in pieces]
        return Strip(segments)
