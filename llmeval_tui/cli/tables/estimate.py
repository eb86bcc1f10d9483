"""What a run would call and cost."""

from llmeval_tui.cli.tables.page import Page, styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.running import Estimate
from llmeval_tui.core.model.text import counted


def print_estimate(suite_id: str, estimate: Estimate) -> None:
    page = Page()
    page.heading(figures.name(suite_id), "dry run: nothing was called or written")
    page.gap()
    headings = ["", "Calls", "Tokens in", "Tokens out", "Cost", "Judge calls", "Judge cost"]
    shown = len(headings) if estimate.judge_calls else -2
    rows = (
        [
            figures.name(each.id),
            f"{each.calls:,}",
            figures.tokens(each.input_tokens),
            figures.tokens(each.output_tokens),
            figures.dollars(each.cost_usd),
            f"{each.judge_calls:,}",
            figures.dollars(each.judge_usd),
        ]
        for each in estimate.configurations
    )
    page.table(headings[:shown], (row[:shown] for row in rows))
    page.gap()
    page.text(styled(_total(estimate), "bold"))
    page.bullets(estimate.notes)
    page.print()


def _total(estimate: Estimate) -> str:
    calls = counted(estimate.calls, "call")
    if estimate.judge_calls:
        calls += f" and up to {counted(estimate.judge_calls, 'judge call')}"
    if estimate.cost_usd is None:
        return f"{calls}, at an unknown cost."
    return f"{calls}, for an estimated {figures.dollars(estimate.cost_usd)}."
