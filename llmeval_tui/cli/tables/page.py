"""A page of results. All text on it is literal: never markup, and never an escape code."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from rich.console import Console
from rich.text import Text

from llmeval_tui.cli.streams import writing
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.reports.view import ReportView

Cell: TypeAlias = str | Text

_WIDEST_PROSE = 100
_NARROWEST_PROSE = 20
_INDENT = 2
_GAP = 2
SIGNS = {"holds": "✓", "fails": "✗", "undecided": "?"}
COLOURS = {"holds": "green", "fails": "red", "undecided": "yellow"}


def styled(text: Cell, style: str = "") -> Text:
    return text if isinstance(text, Text) else Text(plain(text).expandtabs(4), style)


class Page:
    """Gathers lines, and prints them all at once."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._lines: list[Text] = []

    def print(self) -> None:
        with writing(sys.stdout) as stream:
            with self._console.capture() as capture:
                self._console.print(Text("\n").join(self._lines), soft_wrap=True, end="")
            print(capture.get(), file=stream)

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append(Text())

    def heading(self, title: str, aside: str = "") -> None:
        self.gap()
        self.text(styled(title, "bold") + styled(f"  {aside}", "not bold dim"), indent=0)

    def text(self, text: Cell, *, indent: int = _INDENT, lead: Cell = "") -> None:
        """A paragraph, whose later lines hang beside `lead`."""
        margin = Text(" " * indent) + styled(lead)
        room = min(self._console.width, _WIDEST_PROSE) - margin.cell_len
        for line in styled(text).wrap(self._console, max(room, _NARROWEST_PROSE)):
            self._add(margin + line)
            margin = Text(" " * margin.cell_len)

    def bullets(self, items: Iterable[Cell]) -> None:
        for item in items:
            self.text(item, lead="- ")

    def fields(self, values: Mapping[str, Cell]) -> None:
        """Labels, with their values in a column beside them."""
        width = max(map(len, values), default=0) + _GAP
        for label, value in values.items():
            self.text(value, lead=styled(label.ljust(width), "dim"))

    def commands(self, purposes: Mapping[str, str]) -> None:
        """Commands to copy, so never wrapped, each with what it is for."""
        width = max(styled(command).cell_len for command in purposes) + _GAP
        fits = _INDENT + width + max(map(len, purposes.values())) <= self._console.width
        for command, purpose in purposes.items():
            line = Text(" " * _INDENT) + styled(command, "cyan")
            if fits:
                line.pad_right(_INDENT + width - line.cell_len)
                self._add(line + styled(purpose, "dim"))
            else:
                self._add(line)
                self.text(styled(purpose, "dim"), indent=_INDENT * 3)

    def table(
        self, headings: Sequence[str], rows: Iterable[Sequence[Cell]], left: Collection[int] = (0,)
    ) -> None:
        """Nothing is cut: columns that do not fit go on below, beside the first one again."""
        grid = [[styled(heading, "dim") for heading in headings]]
        grid += [list(map(styled, row)) for row in rows]
        widths = [max(cell.cell_len for cell in column) for column in zip(*grid, strict=True)]
        for number, columns in enumerate(self._bands(widths)):
            if number:
                self.gap()
            for row in grid:
                cells = (_padded(row[index], widths[index], index in left) for index in columns)
                self._add(Text(" " * _INDENT) + Text(" " * _GAP).join(cells))

    def _bands(self, widths: Sequence[int]) -> list[list[int]]:
        """The indexes of the columns that are shown side by side."""
        bands = [[0]]
        for index in range(1, len(widths)):
            needed = _INDENT + sum(widths[each] + _GAP for each in bands[-1]) + widths[index]
            if needed > self._console.width and len(bands[-1]) > 1:
                bands.append([0])
            bands[-1].append(index)
        return bands

    def _add(self, line: Text) -> None:
        line.rstrip()
        self._lines.append(line)


def _padded(cell: Text, width: int, left: bool) -> Text:
    space = Text(" " * (width - cell.cell_len))
    return cell + space if left else space + cell


def add_opening(page: Page, view: ReportView) -> None:
    page.heading(view.subject, " · ".join(view.facts))
    page.gap()
    page.text(_verdict(view), indent=0)
    page.text(view.grounds)
    if view.simulated:
        page.text(styled("Simulated: figures from fixtures or scripts measure no model.", "yellow"))


def add_closing(page: Page, view: ReportView) -> None:
    """The verdict again, since a long page scrolls its opening away."""
    page.gap()
    page.text(_verdict(view) + styled(" (simulated)" if view.simulated else ""), indent=0)


def _verdict(view: ReportView) -> Text:
    status = view.decision.status
    return Text() + styled(f"{SIGNS[status]} {view.verdict}", f"bold {COLOURS[status]}")
