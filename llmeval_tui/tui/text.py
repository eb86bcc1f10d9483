"""Outside text on the screen. All of it passes through here, so none of it is markup or escapes."""

from typing import Literal

from textual.content import Content
from textual.dom import DOMNode

from llmeval_tui.core.model.text import excerpt, plain

MUTED = "$text-muted"

# A symbol for each status, so that none rests on colour alone.
_MARKS = {
    "passed": ("✓", "$text-success"),
    "failed": ("✗", "$text-error"),
    "error": ("!", "$text-warning"),
    "not_evaluated": ("?", MUTED),
    "pending": ("·", MUTED),
    "flaky": ("~", "$text-warning"),
    "selected": ("★", "$text-success"),
    "critical": ("◆", "$text-warning"),
    "compared": ("⇄", "$text-primary"),
}
_DECISIONS = {"holds": "passed", "fails": "failed", "undecided": "error"}


def shown(text: str, style: str = "") -> Content:
    return Content.styled(plain(text), style) if style else Content(plain(text))


def one_line(text: str, width: int = 200, style: str = "") -> Content:
    return shown(excerpt(text, width), style)


def fitted(text: Content, width: int) -> Content:
    """Cut or padded to exactly `width` cells."""
    cut = text.truncate(max(1, width), ellipsis=True)
    return cut.pad_right(width - cut.cell_length)


def mark(status: str, label: str = "") -> Content:
    """The symbol of a trial's, a check's or a decision's status, in its colour."""
    symbol, colour = _MARKS[_DECISIONS.get(status, status)]
    return shown(f"{symbol} {label}" if label else symbol, colour)


def colour_of(status: str) -> str:
    return _MARKS[_DECISIONS.get(status, status)][1]


def tell(
    node: DOMNode,
    message: object,
    severity: Literal["information", "warning", "error"] = "information",
) -> None:
    """A toast. Errors stay long enough for their fix to be read."""
    timeout = None if severity == "information" else 15
    node.app.notify(plain(str(message))[:1500], severity=severity, timeout=timeout, markup=False)
