"""What judges said outside any run: their replies, what those cost, and pairwise results."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.store import records
from llmeval_tui.core.store.recorder import Scrub, add_spend
from llmeval_tui.core.store.store import Store

T = TypeVar("T")


class Sides(NamedTuple):
    run_a: str
    configuration_a: str
    run_b: str
    configuration_b: str


class Judgements:
    def __init__(self, store: Store, scrub: Scrub = str) -> None:
        self._store = store
        self._scrub = scrub

    def pay(self, usd: float) -> None:
        if usd:
            add_spend(self._store.database, usd)

    pay_now = pay

    async def exclusively(self, act: Callable[[], T]) -> T:
        return await self._store.database.when_free(act)

    def spent_today_usd(self) -> float:
        return self._store.spent_today_usd()

    def save_replies(self, replies: Iterable[tuple[str, Outcome]]) -> None:
        """Each with its fingerprint, for `Store.earlier_judge_reply` to find."""
        for fingerprint, reply in replies:
            values = fingerprint, time.time(), self._scrub(records.OUTCOMES.dumps(reply))
            with self._store.database.transaction() as connection:
                connection.execute("INSERT INTO judge_replies VALUES (?, NULL, ?, ?)", values)

    def pairwise(self, sides: Sides) -> str | None:
        found = self._store.database.query(
            "SELECT body FROM pairwise"
            " WHERE (run_a, configuration_a, run_b, configuration_b) = (?, ?, ?, ?)",
            sides,
        )
        return found[0][0] if found else None

    def save_pairwise(self, sides: Sides, body: str) -> None:
        """Kept for as long as both runs are, so not at all for one read from a report."""
        with self._store.database.transaction() as connection:
            connection.execute(
                "REPLACE INTO pairwise SELECT a.id, ?, b.id, ?, ? FROM runs a, runs b"
                " WHERE a.id = ? AND b.id = ?",
                (
                    sides.configuration_a,
                    sides.configuration_b,
                    self._scrub(body),
                    sides.run_a,
                    sides.run_b,
                ),
            )
