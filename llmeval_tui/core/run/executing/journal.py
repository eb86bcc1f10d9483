"""The run's one writer. It commits in groups whatever has landed since its last commit."""

import asyncio
from collections.abc import Callable

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.store.recorder import Batch, Recorder
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.suite import Case


class Journal:
    def __init__(
        self,
        store: Store,
        recorder: Recorder,
        current_info: Callable[[], RunInfo],
        on_committed: Callable[[Trial], None],
    ) -> None:
        self._store = store
        self._recorder = recorder
        self._current_info = current_info
        self._on_committed = on_committed
        self._batch = Batch()
        self._due = asyncio.Event()
        self._committed = asyncio.Event()

    async def keep(self) -> None:
        """Commit whenever something is due, until cancelled."""
        while await self._due.wait():
            self.commit()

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
        self._recorder.revise_case(case)

    def pay(self, usd: float) -> None:
        self._batch.paid_usd += usd

    def spent_today_usd(self) -> float:
        return self._store.spent_today_usd() + self._batch.paid_usd

    def commit(self, *, with_info: bool = False) -> None:
        self._due.clear()
        batch = self._batch
        if with_info or batch.paid_usd:
            batch.info = self._current_info()
        elif not (batch.answers or batch.trials or batch.judge_replies):
            return
        self._recorder.commit(batch)
        self._batch = Batch()
        self._committed.set()
        self._committed = asyncio.Event()
        for _, trial in batch.trials:
            self._on_committed(trial)
