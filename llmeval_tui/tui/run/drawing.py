"""Small figures drawn in text."""

from collections.abc import Sequence

from textual.content import Content

from llmeval_tui.core.model.events import CheckTally
from llmeval_tui.tui.text import colour_of

_LEVELS = "⣀⠤⠒⠉"
_TRACK = "$foreground 25%"


def progress_bar(done: int, total: int, width: int) -> Content:
    filled = width * done // total if total else 0
    return Content.assemble(("━" * filled, "$primary"), ("─" * (width - filled), _TRACK))


def check_bar(tally: CheckTally, width: int) -> Content:
    """Passes, failures and unknowns by share. However few, each kind that occurred has a cell."""
    counts = (tally.passed, tally.failed, tally.unknown)
    cells = [max(1, round(width * count / sum(counts))) if count else 0 for count in counts]
    cells[cells.index(max(cells))] += width - sum(cells)
    return Content.assemble(
        ("■" * cells[0], colour_of("passed")),
        ("×" * cells[1], colour_of("failed")),
        ("·" * cells[2], colour_of("not_evaluated")),
    )


def sparkline(values: Sequence[float]) -> str:
    """A dotted line. Heights are from zero, so that steady values look steady."""
    top = max(values, default=0) or 1
    return "".join(_LEVELS[round(value / top * (len(_LEVELS) - 1))] for value in values)


def duration(seconds: float) -> str:
    """`8 s`, `3 min 05 s`, `2 h 10 min`."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s" if rest else "<1 s"
