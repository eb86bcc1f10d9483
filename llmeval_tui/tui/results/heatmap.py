"""A classifier's confusion table, in which each cell opens its trials."""

import asyncio
import math
from collections import Counter
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.analysis.scores import ScoreSummary
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import MUTED, one_line, shown, tell
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.trial_screen import TrialScreen

_MOST_CLASSES = 100
_NO_LABEL = "(no label)"
_HEAT = (
    "$text-warning",
    "bold $text-warning reverse",
    "bold $text-error reverse",
    "bold on $error",
)
"""Few steps, which a terminal of 256 colours can still tell apart."""


class _Grid:
    """Classes that are taken for each other come first and side by side, so that the top left
    corner shows the worst of a table that is larger than the screen."""

    def __init__(self, check_id: str, configuration_id: str, score: ScoreSummary) -> None:
        self.check_id, self.configuration_id, self.score = check_id, configuration_id, score
        self.trials = {(c.expected, c.given): c.trials for c in score.confusion or ()}
        self.totals = Counter[str]()
        for (expected, _), trials in self.trials.items():
            self.totals[expected] += trials
        wrong = [cell for cell in self.trials if cell[0] != cell[1]]
        names = (name for cell in (*wrong, *self.trials) for name in cell if name is not None)
        every = list(dict.fromkeys(names))
        self.rows, self.classes = every[:_MOST_CLASSES], len(every)
        unlabelled = [None] if any(given is None for _, given in wrong) else []
        self.columns: list[str | None] = [*unlabelled, *self.rows]
        self.mistakes = [(x, y) for x, y in wrong if x in self.rows and y in self.columns]
        """The commonest first."""
        self.width = max(2, *(len(str(trials)) for trials in self.trials.values()))

    def cells(self, index: int) -> list[Content]:
        expected = self.rows[index]
        name = shown(f"{index + 1:>2} ", MUTED) + one_line(expected)
        return [name, *(self._cell(expected, given) for given in self.columns)]

    def _cell(self, expected: str, given: str | None) -> Content:
        if not (trials := self.trials.get((expected, given))):
            return shown("·".rjust(self.width), "$foreground 25%")
        heat = "$text-success"
        if expected != given:
            heat = _HEAT[math.ceil(len(_HEAT) * trials / self.trials[self.mistakes[0]]) - 1]
        return shown(f"{trials:>{self.width}}", heat)


def _classifiers(report: Report) -> list[tuple[str, str, ScoreSummary]]:
    return [
        (check_id, candidate.configuration_id, score)
        for candidate in report.ranked()
        for check_id, score in candidate.scores.items()
        if score.confusion
    ]


class HeatmapView(View):
    NAME = "heatmap"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("results.mistake", "n", "mistake", "Next mistake", "Go to the next commonest mistake"),
        bind("results.other", "o", "other", "Other", "Show the next configuration or check"),
    ]

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._table = LineTable(frozen=1, by_cell=True).add_class("pane")
        self._caption = Static(id="caption")
        self._grid: _Grid | None = None

    @classmethod
    def applies_to(cls, report: Report) -> bool:
        return bool(_classifiers(report))

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._caption

    def main_widget(self) -> Widget:
        return self._table

    def draw(self, step: int = 0) -> None:
        """The cursor stays on its pair of classes, wherever they have moved to."""
        if not (choices := _classifiers(self.opened.report)):
            return
        at, names = self._cell(), [choice[:2] for choice in choices]
        showing = self._grid and (self._grid.check_id, self._grid.configuration_id)
        index = names.index(showing) + step if showing in names else 0
        grid = self._grid = _Grid(*choices[index % len(choices)])
        self._tabulate()
        if at is None or step:
            at = grid.mistakes[0] if grid.mistakes else None
        self._go_to(at)
        names_shown = f"{figures.name(grid.check_id)} · {figures.name(grid.configuration_id)}"
        f1 = f" · macro-F1 {grid.score.shown_macro_f1}" if grid.score.shown_macro_f1 else ""
        simulated = " · simulated" if self.opened.info.simulated else ""
        self._table.border_title = shown(names_shown + f1 + simulated)
        part = f"{len(grid.rows)} of " if grid.classes > len(grid.rows) else ""
        self._table.border_subtitle = f"{part}{grid.classes:,} classes, the most confused first"

    def on_resize(self) -> None:
        self._tabulate()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "other" or len(_classifiers(self.opened.report)) > 1

    def action_other(self) -> None:
        self.draw(step=1)

    def action_mistake(self) -> None:
        if self._grid and (mistakes := self._grid.mistakes):
            at = self._cell()
            self._go_to(mistakes[(mistakes.index(at) + 1) % len(mistakes) if at in mistakes else 0])

    @on(LineTable.Highlighted)
    def _describe(self) -> None:
        if not (self._grid and (cell := self._cell())):
            return
        (expected, given), grid = cell, self._grid
        names = Content.assemble(
            ("expected ", MUTED),
            one_line(expected, 60, "bold"),
            (" → given ", MUTED),
            one_line(given or _NO_LABEL, 60, "bold"),
        )
        facts = f"{grid.trials.get(cell, 0):,} of its {counted(grid.totals[expected], 'trial')}"
        for each in grid.score.classes or ():
            if each.label == expected:
                facts += f" · recall {figures.rate(each.recall)}"
                facts += f" · precision {figures.rate(each.precision)}"
        self._caption.update(names + "\n" + shown(facts, MUTED))

    @on(LineTable.Selected)
    async def _open(self) -> None:
        if self._grid and (cell := self._cell()):
            if keys := await asyncio.to_thread(_trials_in, self.opened, self._grid, cell):
                self.app.push_screen(TrialScreen(self.opened.run, keys))
            else:
                tell(self, "No trial is in this cell.")

    def _tabulate(self) -> None:
        if not (grid := self._grid):
            return
        names = max(18, min(self.size.width // 3, 3 + max(map(len, grid.rows))))
        # With few classes there is room for their names, and otherwise their numbers stand in.
        room = (self.size.width - names - 6) // len(grid.columns) - 2
        numbers = {name: str(number) for number, name in enumerate(grid.rows, 1)}
        titles = [
            name or _NO_LABEL if room >= 6 else numbers[name] if name else "–"
            for name in grid.columns
        ]
        columns = [
            Column(title, max(grid.width, min(len(title), max(3, room))), align="right")
            for title in titles
        ]
        self._table.show(
            [Column("expected ↓ given →", names), *columns], len(grid.rows), grid.cells
        )

    def _cell(self) -> tuple[str, str | None] | None:
        grid, table = self._grid, self._table
        return (grid.rows[table.row], grid.columns[table.column - 1]) if grid else None

    def _go_to(self, cell: tuple[str, str | None] | None) -> None:
        if (grid := self._grid) and cell and cell[0] in grid.rows and cell[1] in grid.columns:
            self._table.row = grid.rows.index(cell[0])
            self._table.column = grid.columns.index(cell[1]) + 1
        self._describe()


def _trials_in(opened: OpenRun, grid: _Grid, cell: tuple[str, str | None]) -> list[TrialKey]:
    return [
        row.key
        for row in opened.table.rows
        if row.configuration_id == grid.configuration_id
        and (found := row.score(grid.check_id))
        and found[0] is not None
        and (found[1].expected, found[1].given) == cell
    ]
