"""What a run has spent and may still spend, with calls in flight counted at their worst."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Protocol, TypeVar

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.store.recorder import today

T = TypeVar("T")

_ROUNDING_USD = 1e-12


class Ledger(Protocol):
    """The store's record of spending, over all runs."""

    def pay(self, usd: float) -> None: ...

    def spent_today_usd(self) -> float: ...

    def pay_now(self, usd: float) -> None:
        """So that other processes see it."""
        ...

    async def exclusively(self, act: Callable[[], T]) -> T:
        """While no other process can spend."""
        ...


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

    @asynccontextmanager
    async def reserving(self, usd: float, daily_usd: float | None) -> AsyncIterator[None]:
        """Wait until `usd` fits beside the calls in flight. Raises if it cannot fit even alone.

        Under a daily budget it is paid in advance and then refunded, so that other runs count it.
        """
        take = partial(self._take, usd, daily_usd)
        while refusal := await self._ledger.exclusively(take) if daily_usd else take():
            if not self._in_flight:
                self.cap_reached = self._passes_cap(usd)
                raise CallError(refusal, Category.BUDGET_EXCEEDED, fatal=True)
            self._changed.clear()
            await self._changed.wait()
        day = today()
        try:
            yield
        finally:
            if daily_usd and day == today():
                self._ledger.pay(-usd)
            self._in_flight -= 1
            self._reserved_usd = self._reserved_usd - usd if self._in_flight else 0
            self._changed.set()

    def covers_calls_in_flight(self, daily_usd: float | None) -> bool:
        return self._refusal(0, daily_usd) is None

    def _take(self, usd: float, daily_usd: float | None) -> str | None:
        if refusal := self._refusal(usd, daily_usd):
            return refusal
        if daily_usd:
            self._ledger.pay_now(usd)
        self._reserved_usd += usd
        self._in_flight += 1
        return None

    def charge(self, usd: float | None, estimate_usd: float, *, simulated: bool = False) -> None:
        self.count(estimate_usd if usd is None else usd, simulated=simulated)
        if not simulated:
            self.spent_usd = None if usd is None or self.spent_usd is None else self.spent_usd + usd

    def count(self, usd: float, *, simulated: bool) -> None:
        """A simulated cost is not paid, but counts toward the cap so that one can be rehearsed."""
        self.counted_usd += usd
        if not simulated:
            self._ledger.pay(usd)

    def left_usd(self, daily_usd: float | None) -> float | None:
        """What the stricter of the two limits leaves, if there is any."""
        left = [daily_usd - self._ledger.spent_today_usd()] if daily_usd else []
        if self.max_cost_usd is not None:
            left.append(self.max_cost_usd - self.counted_usd)
        return min(left, default=None)

    def _passes_cap(self, usd: float) -> bool:
        wanted_usd = self.counted_usd + self._reserved_usd + usd
        return self.max_cost_usd is not None and wanted_usd - _ROUNDING_USD > self.max_cost_usd

    def _refusal(self, usd: float, daily_usd: float | None) -> str | None:
        if self._passes_cap(usd):
            return (
                f"The next call could cost ${usd:.4g}, and ${self.counted_usd:.4g} of the "
                f"${self.max_cost_usd:g} spend cap is used. Resume with a higher --max-cost."
            )
        if daily_usd and (used := self._ledger.spent_today_usd()) + usd - _ROUNDING_USD > daily_usd:
            return (
                f"The next call could cost ${usd:.4g}, and ${used:.4g} of today's "
                f"${daily_usd:g} daily_budget_usd is used, counting other runs' calls in flight. "
                "Resume after midnight UTC."
            )
        return None
