"""The run's one writer. It commits in groups whatever has landed since its last commit."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import Trial, TrialRow
from llmeval_tui.core.store.recorder import Batch, Recorder, add_spend
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.suite import Case

T = TypeVar("T")


class Journal:
    def __init__(
        self,
        store: Store,
        recorder: Recorder,
        current_info: Callable[[], RunInfo],
        on_committed: Callable[[Trial, TrialRow], None],
    ) -> None:
        self._store = store
        self._recorder = recorder
        self._current_info = current_info
        self._on_committed = on_committed
        self._batch = Batch()
        self._revised: list[Case] = []
        self._has_paid = False
        self._due = asyncio.Event()
        self._committed = asyncio.Event()

    async def keep(self) -> None:
        """Commit whenever something is due, until cancelled."""
        while await self._due.wait():
            self._announce(await self.exclusively(self._write))

    async def save_answer(self, position: int, answer: Answer) -> None:
        """Returns once it is committed, so that no further call is paid for before that."""
        self._batch.answers.append((position, answer))
        self._due.set()
        await self._committed.wait()

    def save_trial(self, position: int, trial: Trial) -> None:
        """Rides with the next commit: grading can be done again for nothing."""
        self._batch.trials.append((position, trial))

    def save_judge_replies(self, replies: list[tuple[str, Outcome]]) -> None:
        self.save(Batch(judge_replies=replies))

    def save(self, batch: Batch) -> None:
        self._batch.answers += batch.answers
        self._batch.trials += batch.trials
        self._batch.judge_replies += batch.judge_replies
        self._due.set()

    def revise_case(self, case: Case) -> None:
        self._revised.append(case)

    def pay(self, usd: float) -> None:
        self._batch.paid_usd += usd
        self._has_paid |= bool(usd)

    def pay_now(self, usd: float) -> None:
        add_spend(self._store.database, usd)

    def spent_today_usd(self) -> float:
        return self._store.spent_today_usd() + self._batch.paid_usd

    async def exclusively(self, act: Callable[[], T]) -> T:
        return await self._store.database.when_free(act)

    def commit_soon(self) -> None:
        if self._batch.trials or self._has_paid:
            self._due.set()

    async def commit_when_free(self) -> None:
        """With the run's state."""
        self._batch.info = self._current_info()
        self._announce(await self.exclusively(self._write))

    def commit(self) -> None:
        """The same, but it blocks, so it is for when no call is in flight."""
        self._batch.info = self._current_info()
        self._announce(self._write())

    def _write(self) -> list[TrialRow]:
        if self._has_paid:
            self._batch.info = self._current_info()
        for case in self._revised:
            self._recorder.revise_case(case)
        return self._recorder.commit(self._batch)

    def _announce(self, rows: list[TrialRow]) -> None:
        trials = self._batch.trials
        self._batch, self._revised, self._has_paid = Batch(), [], False
        self._due.clear()
        self._committed.set()
        self._committed = asyncio.Event()
        for (_, trial), row in zip(trials, rows, strict=True):
            self._on_committed(trial, row)
