"""When each attempt goes out: concurrency, rate limits, retries and the time limit."""

import asyncio
import heapq
import itertools
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.record import changed
from llmeval_tui.core.providers.base import Bill, CallError, Completion, Provider, Request
from llmeval_tui.core.providers.prices import estimate_prompt_tokens

T = TypeVar("T")

FIRST_BACKOFF_S = 0.5
LONGEST_BACKOFF_S = 8.0
LONGEST_RETRY_AFTER_S = 120.0
_LEAST_GROWTH = 0.05


class Slots:
    """A semaphore whose size follows what the endpoint accepts.

    Each 429 takes one slot away. Each answer proves that the load at which its request was sent
    is acceptable, restores that many slots, and adds a fraction of one. A real ceiling never
    lets a higher load be proved, so the size settles there; scattered 429s are undone by the
    answers between them.
    """

    def __init__(self, most: int) -> None:
        self.size = float(most)
        self._most = most
        self._taken = 0
        self._waiting: list[tuple[int, int, asyncio.Future[int]]] = []
        self._arrivals = itertools.count()

    async def take(self, priority: int) -> int:
        """Wait for a slot, highest priority first. Returns the load, this attempt included."""
        if not self._waiting and self._taken + 1 <= self.size:
            self._taken += 1
            return self._taken
        turn: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-priority, next(self._arrivals), turn))
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._taken -= 1
        while self._waiting and self._taken + 1 <= self.size:
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                self._taken += 1
                turn.set_result(self._taken)

    def accepted(self, load: int) -> None:
        size = max(self.size, load)
        self.size = min(size + max(1 / size, _LEAST_GROWTH), self._most)

    def refused(self) -> None:
        self.size = max(self.size - 1, 1)


@dataclass(frozen=True, slots=True)
class Attempted(Generic[T]):
    """A result, with the time of the attempt that gave it."""

    value: T
    attempts: int
    started_at: float
    elapsed_ms: float


class Pacer:
    """Paces every call to one endpoint."""

    def __init__(
        self,
        concurrency: int,
        retries: int,
        timeout_s: float,
        requests_per_minute: int | None = None,
        tokens_per_minute: int | None = None,
    ) -> None:
        self.retrying = 0
        """How many calls are waiting to be tried again."""
        self.counts_tokens = bool(tokens_per_minute)
        self._slots = Slots(concurrency)
        self._retries = retries
        self._timeout_s = timeout_s
        self._request_gap_s = 60 / requests_per_minute if requests_per_minute else 0.0
        self._token_gap_s = 60 / tokens_per_minute if tokens_per_minute else 0.0
        self._next_start = 0.0
        self._has_answered = False

    async def call(
        self,
        attempt: Callable[[], Awaitable[T]],
        tokens: int = 0,
        on_failure: Callable[[CallError], None] = lambda _: None,
    ) -> Attempted[T]:
        """Await `attempt()` until it answers, or raise the `CallError` of the last try."""
        number = 1
        while True:
            try:
                return await self._try(attempt, number, tokens)
            except CallError as error:
                error.attempts = number
                on_failure(error)
                if not self._may_retry(error):
                    raise
                wait_s = _backoff_s(error)
            self.retrying += 1
            try:
                await asyncio.sleep(wait_s)
            finally:
                self.retrying -= 1
            number += 1

    async def _try(
        self, attempt: Callable[[], Awaitable[T]], number: int, tokens: int
    ) -> Attempted[T]:
        # The most tried call goes first, so it gets the slot that an answer has just freed.
        load = await self._slots.take(priority=number)
        try:
            await self._wait_for_turn(tokens)
            started_at, start = time.time(), time.perf_counter()
            value = await self._in_time(attempt)
            elapsed_ms = (time.perf_counter() - start) * 1000
        except CallError as error:
            if error.failure.category is Category.RATE_LIMITED and error.retryable:
                self._slow_down(error)
            raise
        else:
            self._has_answered = True
            self._slots.accepted(load)
            return Attempted(value, number, started_at, elapsed_ms)
        finally:
            self._slots.release()

    async def _wait_for_turn(self, tokens: int) -> None:
        now = time.monotonic()
        turn = max(now, self._next_start)
        self._next_start = turn + max(self._request_gap_s, tokens * self._token_gap_s)
        # Even if it is now: calls that are ready together then go out with no other work between.
        await asyncio.sleep(turn - now)

    async def _in_time(self, attempt: Callable[[], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(self._timeout_s):
                return await attempt()
        except TimeoutError:
            error = CallError(
                f"No complete answer came within {self._timeout_s:g} s. "
                "Raise --timeout if it needs longer.",
                Category.DEADLINE_EXCEEDED,
            )
            error.bill = Bill()  # A model that is no longer waited for may well finish.
            raise error from None

    def _slow_down(self, error: CallError) -> None:
        wait_s = error.retry_after_s or 0
        if wait_s > LONGEST_RETRY_AFTER_S:
            raise CallError(
                f"The provider asks for a wait of {wait_s:,.0f} s. Resume the run after that.",
                Category.RATE_LIMITED,
                fatal=True,
            )
        if self._slots.size < 2:  # Even one at a time is too many, so every call waits.
            self._next_start = max(self._next_start, time.monotonic() + wait_s)
        self._slots.refused()

    def _may_retry(self, error: CallError) -> bool:
        # A server that has answered may be restarting; one that never has is probably not there.
        absent = error.failure.fatal and not self._has_answered
        return (
            error.retryable
            and error.attempts <= (min(self._retries, 1) if absent else self._retries)
            and (error.retry_after_s or 0) <= LONGEST_RETRY_AFTER_S
        )


def _backoff_s(error: CallError) -> float:
    ceiling_s = min(FIRST_BACKOFF_S * 2.0 ** min(error.attempts - 1, 16), LONGEST_BACKOFF_S)
    backoff_s = random.uniform(ceiling_s / 2, ceiling_s)
    if error.retry_after_s is None:
        return backoff_s
    return max(backoff_s, error.retry_after_s * random.uniform(1, 1.2))


@dataclass(frozen=True, slots=True)
class Paced:
    """A provider whose calls go through a pacer, and come back counted and timed."""

    provider: Provider
    pacer: Pacer
    on_failure: Callable[[Request, CallError], None] = lambda *_: None
    """Is told of each attempt that fails, and may forbid another."""

    async def complete(self, request: Request) -> Completion:
        tokens = 0
        if self.pacer.counts_tokens:
            tokens = estimate_prompt_tokens(request) + (request.spec.max_output_tokens or 0)
        result = await self.pacer.call(
            lambda: self.provider.complete(request),
            tokens,
            lambda error: self.on_failure(request, error),
        )
        reply = result.value
        return changed(
            reply,
            attempts=reply.attempts + result.attempts - 1,
            started_at=result.started_at if reply.started_at is None else reply.started_at,
            elapsed_ms=result.elapsed_ms if reply.elapsed_ms is None else reply.elapsed_ms,
        )
