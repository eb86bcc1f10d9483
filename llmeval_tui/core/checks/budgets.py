"""Checks on what an answer took: time, money and tokens."""

from typing import Literal

from pydantic import Field

from llmeval_tui.core.checks.base import Check, Kind
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.verdict import Verdict

# A cost is a sum of floats, so one that is exactly at its limit can come out a hair above it.
_ROUNDING = 1 + 1e-12


class Latency(Check):
    """The answer took at most `max_ms`. An unknown time is not evaluated."""

    kind: Kind[Literal["latency"]]
    max_ms: float = Field(ge=0, description="Milliseconds, without waits between attempts.")

    pass_text = "the answer came within the time limit"

    def _test(self, outcome: Outcome) -> Verdict:
        elapsed = outcome.elapsed_ms
        if elapsed is None:
            return Verdict.not_evaluated("the answer's latency is unknown")
        if elapsed <= self.max_ms:
            return Verdict("passed", observed=elapsed)
        reason = f"took {elapsed:,.1f} ms, over the limit of {self.max_ms:,.10g} ms"
        return Verdict("failed", reason, observed=elapsed)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return f"at most {self.max_ms:,.10g} ms", f"{outcome.elapsed_ms:,.1f} ms"


class Cost(Check):
    """The answer cost at most `max_usd`. An unknown cost is not evaluated."""

    kind: Kind[Literal["cost"]]
    max_usd: float = Field(ge=0, description="US dollars for one trial, without its judges.")

    pass_text = "the cost is within the limit"

    def _test(self, outcome: Outcome) -> Verdict:
        cost = outcome.cost_usd
        if cost is None:
            return Verdict.not_evaluated("the cost is unknown: it needs token counts and prices")
        if cost <= self.max_usd * _ROUNDING:
            return Verdict("passed", observed=cost)
        reason = f"cost {_usd(cost)}, over the limit of {_usd(self.max_usd)}"
        return Verdict("failed", reason, observed=cost)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        assert outcome.cost_usd is not None
        return f"at most {_usd(self.max_usd)}", _usd(outcome.cost_usd)


class MaxTokens(Check):
    """The trial used at most `max` tokens, in and out. An unknown count is not evaluated."""

    kind: Kind[Literal["max_tokens"]]
    max: int = Field(ge=0, description="Of all its model calls, without its judges.")

    pass_text = "the trial keeps within the budget of tokens"

    def _test(self, outcome: Outcome) -> Verdict:
        if outcome.usage is None:
            return Verdict.not_evaluated("the number of tokens is unknown")
        used = outcome.usage.total_tokens
        if used <= self.max:
            return Verdict("passed", observed=used)
        reason = f"used {counted(used, 'token')}, over the limit of {self.max:,}"
        return Verdict("failed", reason, observed=used)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        usage = outcome.usage
        assert usage is not None
        observed = f"{usage.input_tokens:,} in and {usage.output_tokens:,} out"
        return f"at most {counted(self.max, 'token')}", observed


def _usd(amount: float) -> str:
    return f"${amount:,.10f}".rstrip("0").rstrip(".")
