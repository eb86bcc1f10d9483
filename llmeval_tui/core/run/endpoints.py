"""How many calls each server or program gets at once, and how they are paced."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.addresses import endpoint_of, is_local
from llmeval_tui.core.providers.pacing import Pacer
from llmeval_tui.core.suite.schema import RunSettings

DEFAULT_CONCURRENCY = 8


class Endpoint:
    """Shared by every configuration and judge that calls it."""

    def __init__(self, specs: list[Spec], run: RunSettings) -> None:
        # Queueing inside a local server would be measured as the model's latency.
        default = 1 if is_local(specs[0]) else DEFAULT_CONCURRENCY
        self.concurrency = run.concurrency or default
        self.slots = asyncio.Semaphore(self.concurrency)
        self.pacer = Pacer(
            self.concurrency,
            run.retries,
            run.timeout,
            requests_per_minute=_strictest(spec.requests_per_minute for spec in specs),
            tokens_per_minute=_strictest(spec.tokens_per_minute for spec in specs),
        )


def endpoints_for(specs: Iterable[Spec], run: RunSettings) -> dict[str, Endpoint]:
    """By `endpoint_of`."""
    groups: defaultdict[str, list[Spec]] = defaultdict(list)
    for spec in specs:
        groups[endpoint_of(spec)].append(spec)
    return {name: Endpoint(group, run) for name, group in groups.items()}


def _strictest(limits: Iterable[int | None]) -> int | None:
    return min(filter(None, limits), default=None)
