"""What a run has spent and may still spend, with calls in flight counted at their worst."""

import asyncio
from typing import Protocol

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers.base import CallError

_ROUNDING_USD = 1e-12


class Ledger(Protocol):
    """The store's record of spending, over all runs."""

    def pay(self, usd: float) -> None: ...

    def spent_today_usd(self) -> float: ...


class Budget:
    def __init__(
        self,
        ledger: Ledger,
        max_cost_usd: float | None,
        spent_usd: float | None = 0,
        counted_usd: float = 0,
    ) -> None:
        self.max_cost_usd = max_cost_usd
        self.spent_usd = spent_usd
        """None once any call's cost is unknown."""
        self.counted_usd = counted_usd
        """What counts toward the cap: an estimate stands in for each unknown cost."""
        self.cap_reached = False
        """The latest call to be refused was refused by the cap, and not by a daily budget."""
        self._ledger = ledger
        self._reserved_usd = 0.0
        self._in_flight = 0
        self._changed = asyncio.Event()

    async def reserve(self, usd: float, daily_usd: float | None) -> None:
        """Wait until `usd` fits beside the calls in flight. Raises if it cannot fit even alone."""
        while refusal := self._refusal(usd, daily_usd):
            if not self._in_flight:
                self.cap_reached = self._passes_cap(usd)
                raise CallError(refusal, Category.BUDGET_EXCEEDED, fatal=True)
            self._changed.clear()
            await self._changed.wait()
        self._reserved_usd += usd
        self._in_flight += 1

    def release(self, reserved_usd: float) -> None:
        self._in_flight -= 1
        self._reserved_usd = self._reserved_usd - reserved_usd if self._in_flight else 0
        self._changed.set()

    def charge(self, usd: float | None, estimate_usd: float, *, simulated: bool = False) -> None:
        """A simulated cost is not paid, but counts toward the cap so that one can be rehearsed."""
        counted = estimate_usd if usd is None else usd
        self.counted_usd += counted
        if not simulated:
            self._ledger.pay(counted)
            self.spent_usd = None if usd is None or self.spent_usd is None else self.spent_usd + usd

    def left_usd(self, daily_usd: float | None) -> float | None:
        """What the stricter of the two limits leaves, if there is any."""
        left = [daily_usd - self._ledger.spent_today_usd()] if daily_usd else []
        if self.max_cost_usd is not None:
            left.append(self.max_cost_usd - self.counted_usd)
        return min(left, default=None)

    def _passes_cap(self, usd: float) -> bool:
        return self.max_cost_usd is not None and self._past(
            self.max_cost_usd, self.counted_usd + usd
        )

    def _past(self, limit_usd: float, usd: float) -> bool:
        return usd + self._reserved_usd - _ROUNDING_USD > limit_usd

    def _refusal(self, usd: float, daily_usd: float | None) -> str | None:
        if self._passes_cap(usd):
            return (
                f"The next call could cost ${usd:.4g}, and ${self.counted_usd:.4g} of the "
                f"${self.max_cost_usd:g} spend cap is used. Resume with a higher --max-cost."
            )
        if daily_usd and self._past(daily_usd, (today := self._ledger.spent_today_usd()) + usd):
            return (
                f"The next call could cost ${usd:.4g}, and ${today:.4g} of today's "
                f"${daily_usd:g} daily_budget_usd is used. Resume after midnight UTC."
            )
        return None
