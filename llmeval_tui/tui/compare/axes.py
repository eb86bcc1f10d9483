"""The difference and the two pass rates, drawn on axes."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.tui.compare.verdict import pass_rate_status
from llmeval_tui.tui.text import MUTED, colour_of, shown
from llmeval_tui.tui.widgets.intervals import interval_bar

_REACHES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)


def reach_of(*differences: float) -> float:
    """The round half-width of an axis about zero that holds them all."""
    furthest = max(map(abs, differences))
    return next((reach for reach in _REACHES if furthest < reach), 1.0)


class DifferenceAxis(Widget):
    comparison: reactive[Comparison | None] = reactive(None)

    def watch_comparison(self, comparison: Comparison | None) -> None:
        unpaired = comparison is not None and comparison.method == "unpaired"
        self.border_title = f"{'Unpaired' if unpaired else 'Paired'} difference, B − A"

    def render(self) -> Content:
        comparison = self.comparison
        if comparison is None or comparison.difference is None:
            return shown("Nothing to draw yet.", MUTED)
        width = self.size.width - 1 + self.size.width % 2  # Odd, so that zero has a cell.
        low, high = comparison.interval
        reach, colour = (
            reach_of(low, high, comparison.difference),
            colour_of(pass_rate_status(comparison)),
        )
        size = shown(figures.points(comparison.difference), f"bold {colour}")
        likely = shown(f"  likely {figures.points_interval((low, high))}", MUTED)
        bar = interval_bar(
            low, comparison.difference, high, width, axis=(-reach, reach), mark_at=0, colour=colour
        )
        ends = "← B worse".ljust(width // 2) + "0" + "B better →".rjust(width // 2)
        if size.cell_length + likely.cell_length > width:
            likely = likely[: -len(" points")]
        return Content("\n").join([size + likely, bar, shown(ends, MUTED)])


class WilsonAxis(Widget):
    BORDER_TITLE = "Pass rates: the conservative rule"

    comparison: reactive[Comparison | None] = reactive(None)

    def watch_comparison(self, comparison: Comparison | None) -> None:
        self.border_subtitle = _overlap(comparison) if comparison else None

    def render(self) -> Content:
        if (comparison := self.comparison) is None:
            return Content()
        sides = (
            ("A", comparison.a.pass_rate, comparison.wilson.a, "$text-secondary"),
            ("B", comparison.b.pass_rate, comparison.wilson.b, "$text-primary"),
        )
        labels = [
            figures.UNKNOWN
            if rate is None
            else f"{figures.rate(rate)} [{figures.interval(limits)}]"
            for _, rate, limits, _ in sides
        ]
        width = self.size.width - max(map(len, labels)) - 3
        lines = [
            shown(f"{letter} ", f"bold {colour}")
            + interval_bar(low, rate, high, width, colour=colour)
            + f" {label}"
            for (letter, rate, (low, high), colour), label in zip(sides, labels, strict=True)
        ]
        scale = "  0%" + "100%".rjust(width - 2)
        return Content("\n").join([*lines, shown(scale, MUTED)])


def _overlap(comparison: Comparison) -> str | None:
    if comparison.difference is None:
        return None
    verdict = comparison.wilson.verdict
    if verdict == "inconclusive":
        return "Wilson intervals overlap"
    return f"Wilson intervals lie apart{'' if comparison.settled else ' so far'}"
