"""How many attempts an endpoint gets at once, learnt from its rate limits."""

import asyncio
import heapq
import itertools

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
