"""What a run would call and cost, in words, for the terminal and the app."""

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.run.planning.estimate import Estimate


def estimate_table(estimate: Estimate, *, judges_apart: bool) -> list[list[str]]:
    """The headings, and a row for each configuration.

    Judges and simulated users have columns, or are in its cost.
    """
    rows = [["", "Calls", "Tokens in", "Tokens out", "Cost"]]
    graders = estimate.graders
    apart = {graders: estimate.judge_calls, "User": estimate.user_calls} if judges_apart else {}
    shown = [name for name, calls in apart.items() if calls]
    rows[0] += [f"{name} {what}" for name in shown for what in ("calls", "cost")]
    for each in estimate.configurations:
        counts = map(figures.tokens, (each.calls, each.input_tokens, each.output_tokens))
        usd = each.cost_usd if apart else total_of([each.cost_usd, each.judge_usd, each.user_usd])
        others = {
            graders: (f"{each.judge_calls:,}", figures.dollars(each.judge_usd)),
            "User": (f"{each.user_calls:,}", figures.dollars(each.user_usd)),
        }
        cells = (cell for name in shown for cell in others[name])
        rows.append([figures.name(each.id), *counts, figures.dollars(usd), *cells])
    return rows


def estimated_calls(estimate: Estimate, noun: str = "call") -> str:
    others = {estimate.graders.lower(): estimate.judge_calls, "user": estimate.user_calls}
    more = (f" and up to {counted(n, f'{name} call')}" for name, n in others.items() if n)
    return counted(estimate.calls, noun) + "".join(more)
