"""The verdict in words, and the counts and prices beside it."""

from collections.abc import Callable

from textual.containers import VerticalScroll
from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.score_wording import lower_f1, surely
from llmeval_tui.core.api.comparing import LoadedComparison
from llmeval_tui.tui.text import MUTED, colour_of, mark, shown

_TITLES = {
    "better": ("passed", "B is better"),
    "worse": ("failed", "B is worse"),
    "inconclusive": ("flaky", "Cannot tell"),
}


def verdict_title(comparison: Comparison) -> tuple[str, str]:
    """The status to draw the verdict in, and the verdict in a few words."""
    found = {verdict for verdict in ("better", "worse") if surely(comparison.scores, verdict)}
    if lower_f1(comparison.scores):
        found.add("worse")
    if comparison.settled and comparison.verdict != "inconclusive":
        found.add(comparison.verdict)
    if len(found) > 1:
        return "flaky", "B is better in part, and worse in part"
    doubt = not comparison.settled or any(s.could_be_worse for s in comparison.scores.values())
    if "worse" not in found and (doubt or comparison.difference is None):
        return "not_evaluated", "No verdict"
    return _TITLES[found.pop() if found else "inconclusive"]


def pass_rate_status(comparison: Comparison) -> str:
    return _TITLES[comparison.verdict][0] if comparison.settled else "not_evaluated"


class VerdictPane(VerticalScroll):
    def __init__(self) -> None:
        self._text = Static()
        super().__init__(self._text, classes="pane")

    def show(self, loaded: LoadedComparison, *, advise: bool) -> None:
        """The cases needed are given if there is no winner, or on `advise`."""
        comparison = loaded.comparison
        title = mark(*verdict_title(comparison))
        if loaded.a.side.simulated or loaded.b.side.simulated:
            title += shown(" · SIMULATED", "$text-warning")
        if loaded.provisional:
            title += shown(" · provisional: the run is still going", "$text-warning")
        self.border_title = title
        lines = [shown(comparison.headline, "bold")]
        decision = comparison.decision
        if loaded.gates or comparison.critical_regressions or comparison.new_critical_failures:
            opening = "Release gate: " if loaded.gates else ""
            lines.append(mark(decision.status, opening + decision.sentence))
        if comparison.caveats:
            lines.append(shown(" ".join(comparison.caveats), "$text-warning"))
        if advise or (comparison.verdict == "inconclusive" and not comparison.only_measured):
            lines.append(shown(comparison.advice, MUTED))
        if judged := loaded.pairwise:
            opening = "Pairwise, simulated: " if judged.simulated else "Pairwise: "
            lines.append(shown(opening, MUTED) + shown(judged.sentence))
        self._text.update(Content("\n").join(lines))


class Changes(Widget):
    comparison: reactive[Comparison | None] = reactive(None)

    def render(self) -> Content:
        if self.comparison is None:
            return Content()
        full = _changes(self.comparison, in_full=True)
        return full if full.cell_length <= self.size.width else _changes(self.comparison)


def _changes(comparison: Comparison, *, in_full: bool = False) -> Content:
    """`in_full` adds each side's own cost and latency to their change."""
    a, b = comparison.a, comparison.b
    cost = _change(
        comparison.cost_change, a.usd_per_trial, b.usd_per_trial, figures.dollars, in_full
    )
    latency = _change(
        comparison.latency_change, a.mean_ms, b.mean_ms, figures.milliseconds, in_full
    )
    parts = [
        _count("passed", len(comparison.fixed), "fixed"),
        _count("failed", len(comparison.regressed), "regressed"),
        shown("B's cost ", MUTED) + cost,
        shown("latency ", MUTED) + latency,
    ]
    return Content("   ").join(parts)


def _count(status: str, count: int, what: str) -> Content:
    counted = mark(status, f"{count:,} {what}")
    return shown(counted.plain, colour_of(status if count else "pending"))


def _change(
    change: float | None,
    before: float | None,
    after: float | None,
    word: Callable[[float | None], str],
    in_full: bool,
) -> Content:
    if before is None and after is None:
        return shown(figures.UNKNOWN)
    both = f"{word(before)} → {word(after)}"
    if change is None:
        return shown(both)
    return shown(figures.change(change)) + shown(f" ({both})" if in_full else "", MUTED)
