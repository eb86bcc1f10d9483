"""Asking one judge many questions outside a run, with a run's retries, limits and reuse."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeAlias, TypeVar

from llmeval_tui.core.judges.base import Ask
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.callers import Callers
from llmeval_tui.core.run.grading_calls import GradingModels, ModelCalls
from llmeval_tui.core.run.job import Job, names_in
from llmeval_tui.core.run.planning.plan import overridden
from llmeval_tui.core.run.planning.preflight import preflight
from llmeval_tui.core.run.spending.budget import Budget
from llmeval_tui.core.store.judgements import Judgements
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.schema import JudgeSpec
from llmeval_tui.core.suite.suite import Suite

T = TypeVar("T")

OnProgress: TypeAlias = Callable[[int, int], None]
"""Is told how many questions are done, and how many there are."""


@dataclass(frozen=True, slots=True)
class Question(Generic[T]):
    scope: tuple[str | int, ...]
    """As in `ModelCalls`."""
    put: Callable[[Ask], Awaitable[T]]


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeWork:
    """Who judged, and what it took."""

    id: str
    model: str | None
    simulated: bool
    calls: int
    reused: int
    """Replies that came from the store, for nothing."""
    spent_usd: float | None
    stopped: str | None
    """Why the judge could not be asked everything, with the fix."""


class JudgeSession:
    """Making one refuses a limit that could not be kept. It serves one `answer`."""

    def __init__(self, store: Store, suite: Suite, judge: JudgeSpec, options: RunOptions) -> None:
        keys = Keys(suite.directory)
        keys.spare(names_in(suite))
        alone = suite.settings.model_copy(update={"configurations": [], "judges": [judge]})
        suite = replace(suite, settings=overridden(alone, options), cases=())
        job = Job(suite=suite, options=options, keys=keys)
        preflight(job, generates=False, judges=[judge])
        self.judge = judge
        self.store = store
        self.judgements = Judgements(store, job.keys.scrub)
        self._budget = Budget(self.judgements, options.max_cost)
        self._callers = Callers(job, self._budget)
        self._caller = self._callers.judges[judge.id]
        self._models = GradingModels(job, self._callers, store, self.judgements.save_replies)

    @property
    def work(self) -> JudgeWork:
        fatal = self._models.fatal.get(self.judge.id)
        return JudgeWork(
            id=self.judge.id,
            model=self.judge.spec.model,
            simulated=self._caller.simulated,
            calls=self._models.calls,
            reused=self._models.reused,
            spent_usd=self._budget.spent_usd,
            stopped=fatal.message if fatal else None,
        )

    async def answer(
        self,
        questions: Sequence[Question[T]],
        usable: Callable[[T], bool],
        on_progress: OnProgress | None = None,
    ) -> list[T]:
        """Replies are stored as they land, where they led to a `usable` answer."""
        answers: dict[int, T] = {}

        async def work(waiting: Iterator[tuple[int, Question[T]]]) -> None:
            for index, question in waiting:
                answers[index] = await self._put(question, usable)
                if on_progress:
                    on_progress(len(answers), len(questions))
                await asyncio.sleep(0)  # Or stored replies would leave no moment to cancel.

        waiting = enumerate(questions)
        try:
            async with self._callers, asyncio.TaskGroup() as workers:
                for _ in range(self._caller.endpoint.concurrency):
                    workers.create_task(work(waiting))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        return [answers[index] for index in range(len(questions))]

    async def _put(self, question: Question[T], usable: Callable[[T], bool]) -> T:
        calls = ModelCalls(self._models, question.scope)
        answer = await question.put(partial(calls.ask, self.judge.id))
        if usable(answer):
            calls.keep()
        return answer
