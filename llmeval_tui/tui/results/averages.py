"""Each check's mean score under each configuration, and its trials in order of score."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.analysis.scores import ScoreSummary
from llmeval_tui.core.api.runs import OpenRun, StoredRun
from llmeval_tui.core.model.score import BINS, on_scale
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialKey, TrialRow
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.histogram import histogram_line
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.widgets.trial_view import TrialView
from llmeval_tui.tui.wording import case_input

_WIDEST_NAME = 24
_BAR_WIDTHS = (10, 50)
_TRIAL_COLUMNS = (Column("Case", 32, grows=True), Column("Score", 7), Column("", 16, grows=True))


class _Line(NamedTuple):
    check_id: str
    configuration_id: str
    score: ScoreSummary


class AveragesView(View):
    NAME = "averages"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("results.order", "o", "order", "Order", "List the lowest or the highest scores first")
    ]

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._means = LineTable(frozen=2, id="means").add_class("pane")
        simulated = " · simulated" if opened.info.simulated else ""
        self._means.border_title = f"Mean scores, with 95% intervals{simulated}"
        self._trials = LineTable().add_class("pane")
        self._preview = TrialView(classes="pane")
        self._lines: Sequence[_Line] = ()
        self._keys: Sequence[TrialKey] = ()
        self._listed: object = None
        self._highest_first = False

    @classmethod
    def applies_to(cls, report: Report) -> bool:
        return any(candidate.scores for candidate in report.candidates)

    def compose(self) -> ComposeResult:
        yield self._means
        yield Container(self._trials, self._preview, classes="with-preview")

    def main_widget(self) -> Widget:
        return self._means

    def highlighted(self) -> TrialKey | None:
        return self._keys[self._trials.row] if self._keys else None

    def draw(self) -> None:
        candidates = self.opened.report.ranked()
        self._lines = [
            _Line(check_id, c.configuration_id, c.scores[check_id])
            for check_id in dict.fromkeys(check_id for c in candidates for check_id in c.scores)
            for c in candidates
            if check_id in c.scores
        ]
        self._tabulate()
        self._list_trials()

    def on_resize(self) -> None:
        self._tabulate()

    def action_order(self) -> None:
        self._highest_first = not self._highest_first
        self._list_trials()

    @on(LineTable.Highlighted)
    def _follow(self, event: LineTable.Highlighted) -> None:
        if event.table is self._means:
            self._list_trials()
        else:
            self._preview_trial()

    @on(LineTable.Selected)
    def _open(self, event: LineTable.Selected) -> None:
        if event.table is self._means:
            self._trials.focus()
        else:
            self.app.push_screen(TrialScreen(self.opened.run, self._keys, event.row))

    def _tabulate(self) -> None:
        rows = list(map(_figures, self._lines))
        titles = [title for title in (rows or [{}])[0] if any(row[title] for row in rows)]
        widths = [max(len(t), *(row[t].cell_length for row in rows)) for t in titles]
        columns = list(map(Column, titles, widths))
        cells = [[row[title] for title in titles] for row in rows]
        room = min(_BAR_WIDTHS[1], self.size.width - 5 - sum(widths) - 2 * len(widths))
        if room >= _BAR_WIDTHS[0]:
            columns.insert(3, Column("", room))
            for row, (*_, score) in zip(cells, self._lines, strict=True):
                low, high = score.interval
                row.insert(3, interval_bar(low, score.mean, high, room))
        self._means.show(columns, len(cells), cells.__getitem__)

    def _list_trials(self) -> None:
        if self._lines:
            line, highest_first = self._lines[self._means.row], self._highest_first
            subject = *line[:2], highest_first
            job = partial(_by_score, self.opened, line, highest_first)
            self.latest.ask(subject, job, partial(self._fill, subject, line))

    def _fill(
        self, subject: object, line: _Line, found: tuple[list[TrialRow], list[TrialKey]]
    ) -> None:
        at = self.highlighted() if subject == self._listed and self._trials.row else None
        (rows, self._keys), self._listed = found, subject
        run = self.opened.run
        self._trials.show(_TRIAL_COLUMNS, len(rows), lambda n: _trial_cells(run, rows[n], line))
        self._trials.row = self._keys.index(at) if at in self._keys else 0
        order = "Highest" if self._highest_first else "Lowest"
        names = figures.name(line.check_id), figures.name(line.configuration_id)
        self._trials.border_title = shown("{} first: {} · {}".format(order, *names))
        self._trials.border_subtitle = counted(len(rows), "trial")
        self._preview_trial()

    def _preview_trial(self) -> None:
        if key := self.highlighted():
            self._preview.open(self.opened.run, key)


def _figures(line: _Line) -> dict[str, Content]:
    score = line.score
    return {
        "Check": one_line(line.check_id, _WIDEST_NAME),
        "Configuration": one_line(line.configuration_id, _WIDEST_NAME),
        "Mean (95%)": shown(score.shown_mean, "bold") + shown(f" [{score.shown_interval}]", MUTED),
        "Missing": shown(f"{score.missing:,}" if score.missing else "", "$text-warning"),
        "Macro-F1": shown(score.shown_macro_f1),
        "Low" + "high".rjust(BINS - 3): Content()
        if score.confusion
        else histogram_line(score.histogram),
    }


def _by_score(
    opened: OpenRun, line: _Line, highest_first: bool
) -> tuple[list[TrialRow], list[TrialKey]]:
    """Missing scores come last either way."""
    sign = -1 if highest_first else 1
    scored = [
        (2 if found[0] is None else sign * found[0], row)
        for row in opened.table.rows
        if row.configuration_id == line.configuration_id and (found := row.score(line.check_id))
    ]
    rows = [row for _, row in sorted(scored, key=lambda entry: entry[0])]
    return rows, [row.key for row in rows]


def _trial_cells(run: StoredRun, row: TrialRow, line: _Line) -> list[Content]:
    found = row.score(line.check_id)
    assert found
    score, scoring = found
    case = mark(row.status) + " " + one_line(row.case_id)
    case += shown(f" #{row.repeat + 1}" if row.repeat else "", MUTED)
    case += case_input(run, row.case_id).pad_left(2)
    if score is None:
        return [case, shown("missing", "$text-warning"), one_line(row.error_category or "")]
    note = f"wrong: {', '.join(scoring.wrong_fields)}" if scoring.wrong_fields else ""
    if scoring.expected != scoring.given:
        note = f"{scoring.expected} → {scoring.given or '(no label)'}"
    value = shown(figures.score(on_scale(score, line.score.scale)))
    return [case, value, one_line(note, style=MUTED)]
