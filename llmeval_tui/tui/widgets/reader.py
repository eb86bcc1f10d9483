"""Text to scroll through. It is laid out in a thread, and only the lines in view are drawn."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from operator import not_
from typing import TypeAlias

from rich.segment import Segment
from textual import work
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from llmeval_tui.tui.text import MUTED, shown

Layout: TypeAlias = Callable[[int], Iterable[Content]]
"""Gives the lines for a width. Empty ones at the top are left out."""

_LEAST_WIDTH = 20


class Reader(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Reader {
        padding-left: 1;
        overflow-x: hidden;
        scrollbar-gutter: stable;
        background: $background;
    }
    """

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lay_out: Layout = lambda _: ()
        self._lines: list[Content] = []
        self._laid_out_for = 0

    def read(self, lay_out: Layout, *, from_top: bool = False) -> None:
        self._lay_out = lay_out
        if from_top:
            self.scroll_to(y=0, animate=False, immediate=True)
        self._laid_out_for = self.size.width
        if self._laid_out_for:
            self._take_lines()

    def on_resize(self) -> None:
        if self.size.width != self._laid_out_for:
            self.read(self._lay_out)

    def render_line(self, y: int) -> Strip:
        style, index = self.visual_style, self.scroll_offset.y + y
        line = self._lines[index] if index < len(self._lines) else Content()
        pieces = line.render(style, end="", parse_style=self._get_style)
        strip = Strip(Segment(piece, piece_style.rich_style) for piece, piece_style in pieces)
        return strip.crop_extend(0, self.size.width, style.rich_style)

    @work(group="lines", exclusive=True)
    async def _take_lines(self) -> None:
        lay_out = self._lay_out
        width = max(_LEAST_WIDTH, self._laid_out_for - self.styles.scrollbar_size_vertical)
        self._lines = await asyncio.to_thread(lambda: list(dropwhile(not_, lay_out(width))))
        self.virtual_size = Size(width, len(self._lines))
        self.refresh()


def wrapped(text: str, width: int, style: str = "", lead: Content | str = "") -> Iterator[Content]:
    """Outside text as lines of `width`. `lead` opens the first, and the rest align under it."""
    lead = shown(lead) if isinstance(lead, str) else lead
    indent = Content(" " * lead.cell_length)
    for line in shown(text.expandtabs(4), style).wrap(max(8, width - lead.cell_length)):
        yield lead + line
        lead = indent


def _heading(title: str, width: int, note: str = "") -> Content:
    text = shown(title, "bold $text-primary") + shown(f" {note} " if note else " ", MUTED)
    rule = shown("─" * (width - text.cell_length), "$border-blurred")
    return (text + rule).truncate(width, ellipsis=True)


def section(title: str, lines: Iterable[Content], width: int, note: str = "") -> Iterator[Content]:
    yield from (Content(), _heading(title, width, note), *lines)


def passage(
    title: str, text: str, width: int, style: str = "", note: str = ""
) -> Iterator[Content]:
    return section(title, wrapped(text, width, style), width, note)
