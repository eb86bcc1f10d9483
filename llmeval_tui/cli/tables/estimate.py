"""What a run would call and cost."""

from llmeval_tui.cli.tables.page import Page, styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.running import Estimate
from llmeval_tui.core.reports.estimate import estimate_table, estimated_calls


def print_estimate(suite_id: str, estimate: Estimate) -> None:
    page = Page()
    page.heading(figures.name(suite_id), "dry run: nothing was called or written")
    page.gap()
    headings, *rows = estimate_table(estimate, judges_apart=True)
    page.table(headings, rows)
    page.gap()
    usd = estimate.cost_usd
    cost = "at an unknown cost" if usd is None else f"for an estimated {figures.dollars(usd)}"
    page.text(styled(f"{estimated_calls(estimate)}, {cost}.", "bold"))
    page.bullets(estimate.notes)
    page.print()
