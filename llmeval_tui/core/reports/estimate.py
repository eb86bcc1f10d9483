"""What a run would call and cost, in words, for the terminal and the app."""

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.run.planning.estimate import Estimate


def estimate_table(estimate: Estimate, *, judges_apart: bool) -> list[list[str]]:
    """The headings, and a row for each configuration. Judges have columns, or are in its cost."""
    rows = [["", "Calls", "Tokens in", "Tokens out", "Cost", "Judge calls", "Judge cost"]]
    for each in estimate.configurations:
        counts = map(figures.tokens, (each.calls, each.input_tokens, each.output_tokens))
        usd = each.cost_usd if judges_apart else total_of([each.cost_usd, each.judge_usd])
        judges = f"{each.judge_calls:,}", figures.dollars(each.judge_usd)
        rows.append([figures.name(each.id), *counts, figures.dollars(usd), *judges])
    return rows if judges_apart and estimate.judge_calls else [row[:-2] for row in rows]


def estimated_calls(estimate: Estimate, noun: str = "call") -> str:
    judges = f" and up to {counted(estimate.judge_calls, 'judge call')}"
    return counted(estimate.calls, noun) + (judges if estimate.judge_calls else "")
