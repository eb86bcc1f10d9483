"""How a page opens and closes: with the decision, as a sign and in words as well as in colour."""

from rich.text import Text

from llmeval_tui.cli.tables.page import Page, styled
from llmeval_tui.core.reports.view import Digest

SIGNS = {"holds": "✓", "fails": "✗", "undecided": "?"}
COLOURS = {"holds": "green", "fails": "red", "undecided": "yellow"}


def add_opening(page: Page, digest: Digest) -> None:
    page.heading(digest.subject, " · ".join(digest.facts))
    page.gap()
    page.text(_verdict(digest), indent=0)
    page.text(digest.grounds)
    if digest.simulated:
        page.text(styled("Simulated: figures from fixtures or scripts measure no model.", "yellow"))


def add_closing(page: Page, digest: Digest) -> None:
    """The verdict again, since a long page scrolls its opening away."""
    page.gap()
    page.text(_verdict(digest) + styled(" (simulated)" if digest.simulated else ""), indent=0)


def _verdict(digest: Digest) -> Text:
    status = digest.decision.status
    return Text() + styled(f"{SIGNS[status]} {digest.verdict}", f"bold {COLOURS[status]}")
