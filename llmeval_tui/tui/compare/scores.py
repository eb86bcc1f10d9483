"""The differences in mean score, and the cases in order of their change."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.score_comparison import ScoreDifference, paired_cases
from llmeval_tui.core.api.comparing import ListedCase, LoadedComparison
from llmeval_tui.tui.background import Latest
from llmeval_tui.tui.compare.axes import reach_of
from llmeval_tui.tui.compare.lists import DIRECTIONS, CaseList, case_label
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, colour_of, fitted, mark, one_line, shown
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.line_table import Column
from llmeval_tui.tui.wording import case_input, case_name

_TELLING_FIRST = ("worse", "better", "inconclusive")
_COLUMNS = (
    Column("Change", 6),
    Column("Case", 14),
    Column("Input", 10, grows=True),
    *(Column(title, 7, align="right") for title in ("A", "B", "B − A")),
)
_Changes = Mapping[ListedCase, tuple[float, float]]
"""Each case's score on A and on B, on the check's scale."""


def _telling_first(comparison: Comparison) -> list[str]:
    scores = comparison.scores
    return sorted(scores, key=lambda check_id: _TELLING_FIRST.index(scores[check_id].verdict))


class ScoreAxes(Widget):
    BORDER_TITLE = "Mean scores, A → B, and where B − A likely lies"

    comparison: reactive[Comparison | None] = reactive(None, layout=True)

    def watch_comparison(self, comparison: Comparison | None) -> None:
        count = len(comparison.scores) if comparison else 0
        self.display = bool(count)
        self.styles.height = count + 2

    def on_resize(self) -> None:
        more = len(self.comparison.scores) - self.size.height if self.comparison else 0
        self.border_subtitle = f"and {more} more" if more > 0 else None

    def render(self) -> Content:
        if self.comparison is None or not self.comparison.scores:
            return Content()
        names = _telling_first(self.comparison)[: max(1, self.size.height)]
        scores = [self.comparison.scores[name] for name in names]
        name_width = min(self.size.width // 5, max(map(len, names)))
        texts = list(map(_figures, scores))
        text_width = max(text.cell_length for text in texts)
        width = min(61, self.size.width - name_width - text_width - 14) | 1
        reach = reach_of(0, *(end for score in scores for end in score.interval))
        return Content("\n").join(
            fitted(one_line(name), name_width).pad_right(1)
            + fitted(text, text_width).pad_right(1)
            + _bar(score, width, reach)
            for name, text, score in zip(names, texts, scores, strict=True)
        )


def _figures(score: ScoreDifference) -> Content:
    return shown(" → ".join(score.shown_means), "bold") + shown(f" [{score.shown_interval}]", MUTED)


def _bar(score: ScoreDifference, width: int, reach: float) -> Content:
    status, word = DIRECTIONS[score.verdict] if score.settled else ("not_evaluated", "partial")
    (low, high), axis = score.interval, (-reach, reach)
    bar = interval_bar(
        low, score.difference, high, width, axis=axis, mark_at=0, colour=colour_of(status)
    )
    return bar + " " + mark(status, word)


class ScoreList(CaseList):
    """The largest fall first, and the largest rise last."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("compare.score", "o", "next_check", "Other score", "Sort by the next check's change")
    ]

    def __init__(self, id: str, filled: Callable[[], None]) -> None:
        super().__init__(id)
        self._filled = filled
        self._latest = Latest(self)
        self._loaded: LoadedComparison | None = None
        self.check_id = ""

    def follow(self, loaded: LoadedComparison, step: int = 0) -> None:
        self._loaded, checks = loaded, _telling_first(loaded.comparison)
        at = checks.index(self.check_id) + step if self.check_id in checks else 0
        self.check_id = checks[at % len(checks)] if checks else ""
        if checks:
            subject = loaded.comparison.a.name, loaded.comparison.b.name, self.check_id
            self._latest.ask(subject, partial(_changes, loaded, self.check_id), self._fill)
        else:
            self._latest.drop()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._loaded is not None and len(self._loaded.comparison.scores) > 1

    def action_next_check(self) -> None:
        if self._loaded:
            self.table.row = 0
            self.follow(self._loaded, step=1)

    def _fill(self, changes: _Changes) -> None:
        current, cases = self.case if self.table.row else None, list(changes)
        self.cases, run = cases, self._loaded.b.run if self._loaded else None

        def cells(row: int) -> list[Content]:
            case, (a, b) = cases[row], changes[cases[row]]
            values = figures.score(a), figures.score(b), figures.score_change(b - a)
            name, asked = case_name(case.id, case.critical), case_input(run, case.id)
            return [case_label(case), name, asked, *map(shown, values)]

        self.table.show(_COLUMNS, len(cases), cells)
        self.table.row = cases.index(current) if current and current in changes else 0
        self.note("No paired case scores differently.")
        self._filled()


def _changes(loaded: LoadedComparison, check_id: str) -> _Changes:
    pairing = Pairing(loaded.a.side, loaded.b.side)
    on_scale = pairing.b.scores[check_id].check.on_scale
    moved = [
        (case_id, on_scale(a.mean), on_scale(b.mean))
        for case_id, a, b in paired_cases(pairing, check_id)
        if a.mean is not None and b.mean is not None and round(b.mean - a.mean, 9)
    ]
    return {
        ListedCase(case_id, "fell" if b < a else "rose", case_id in pairing.critical): (a, b)
        for case_id, a, b in sorted(moved, key=lambda case: case[2] - case[1])
    }
