"""The engine's clock. How late it ticks shows how long replies waited for the engine itself."""

import asyncio
import time
from collections.abc import Callable

_BEAT_S = 1 / 15
_TIMER_SLACK_MS = 2
"""An idle event loop wakes about this late too."""
_FEWEST_BEATS = 5
_TOLERATED_SHARE = 0.1


class Pulse:
    def __init__(self) -> None:
        self._beats = 0
        self._late_s = 0.0

    async def beat(self, on_beat: Callable[[], None]) -> None:
        """Until cancelled."""
        while True:
            due = time.monotonic() + _BEAT_S
            await asyncio.sleep(_BEAT_S)
            self._late_s += time.monotonic() - due
            self._beats += 1
            on_beat()

    def bottleneck_note(self, median_latency_ms: float | None) -> str | None:
        if self._beats < _FEWEST_BEATS or median_latency_ms is None:
            return None
        late_ms = self._late_s / self._beats * 1000
        if late_ms - _TIMER_SLACK_MS <= _TOLERATED_SHARE * median_latency_ms:
            return None
        return (
            f"llmeval itself was the bottleneck: replies waited about {late_ms:.0f} ms for it, so "
            "latencies are overstated. Lower --concurrency to measure them."
        )
