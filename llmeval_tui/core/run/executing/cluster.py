"""Doing a run's trials on a Dask cluster, a batch at a time for each of its workers.

Batches are small and their results come back whole, so a lost worker costs one batch, which Dask
gives to another.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

import distributed

from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import Trial, TrialKey
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.endpoints import DEFAULT_CONCURRENCY
from llmeval_tui.core.run.executing.engine import Engine
from llmeval_tui.core.run.executing.state import RunState
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.planning.plan import Grid
from llmeval_tui.core.store.recorder import Batch
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.schema import Configuration, EmbedderSpec, JudgeSpec, UserSpec
from llmeval_tui.core.suite.suite import Case, Suite

Caller = TypeVar("Caller", Configuration, JudgeSpec, EmbedderSpec, UserSpec)

_CONNECT_S = 10
_ROUNDS_PER_BATCH = 8
"""A batch has this many trials for each call that is made at once."""
_CAP_REACHED = "A worker has used its share of the spend cap. Resume with a higher --max-cost."
_DAILY_BUDGET_REACHED = (
    "A worker has used its share of today's daily_budget_usd. Resume to use the rest, or after "
    "midnight UTC."
)


@dataclass(frozen=True, kw_only=True)
class WorkerBatch:
    info: RunInfo
    suite: Suite
    options: RunOptions
    known: Batch
    """What a resumed run already has of these cases, by position within the batch."""


@dataclass(frozen=True, kw_only=True)
class BatchResult:
    """Read back from the other machine's store, and so free of its keys."""

    info: RunInfo
    answers: list[Answer]
    trials: list[Trial]
    judge_replies: list[tuple[str, Outcome]]


def work_through(batch: WorkerBatch) -> BatchResult:
    """Runs the engine on a loop of its own, with a store that lasts as long as the call."""
    store = Store(None)
    job = Job(suite=batch.suite, options=batch.options, keys=Keys(batch.suite.directory))
    with store.create(batch.info, suite=job.suite, scrub=job.keys.scrub) as recorder:
        recorder.commit(batch.known)
        asyncio.run(Engine(RunState(store, recorder, job, None)).run())
    run = recorder.run
    return BatchResult(
        info=run.info,
        answers=list(run.answers()),
        trials=list(run.trials()),
        judge_replies=run.judge_replies(),
    )


class Cluster:
    def __init__(self, state: RunState, address: str) -> None:
        self._state = state
        self._address = address
        self._suite = suite = state.job.suite
        self._positions = {
            planned.key: planned.position
            for planned in state.plan.trials({c.id for c in suite.configurations})
            if planned.key not in state.settled
        }
        """Of the trials that are still to land."""
        self._daily_usd = min(
            filter(None, (caller.spec.daily_budget_usd for caller in suite.settings.callers)),
            default=None,
        )
        self._granted_usd: dict[int, float] = {}
        self._workers = 1

    async def run(self) -> None:
        await self._state.record_while(self._work_through)

    async def _work_through(self) -> None:
        connect: Any = distributed.Client  # It has no type annotations.
        try:
            client = await connect(
                self._address, asynchronous=True, set_as_default=False, timeout=_CONNECT_S
            )
        except (OSError, ValueError) as error:
            raise self._failure(f"cannot be reached ({error})") from None
        async with client, asyncio.TaskGroup() as couriers:
            self._workers = len(await client.nthreads())
            if not self._workers:
                raise self._failure("has no workers")
            pieces = self._pieces()
            for number in range(self._workers):
                couriers.create_task(self._carry(client, pieces, number))

    async def _carry(self, client: Any, pieces: Iterator[list[Case]], courier: int) -> None:
        for cases in pieces:
            if len(self._state.stopped) == len(self._suite.configurations):
                return
            batch = self._batch(cases, self._grant(courier))
            try:
                returned = await client.submit(work_through, batch, pure=False)
            except Exception as error:
                said = self._state.job.keys.scrub(f"{type(error).__name__}: {error}")
                raise self._failure(f"could not do its part ({said})") from None
            self._granted_usd.pop(courier, None)
            self._take(returned)

    def _pieces(self) -> Iterator[list[Case]]:
        run = self._suite.settings.run
        trials = (run.concurrency or DEFAULT_CONCURRENCY) * _ROUNDS_PER_BATCH
        due = {key.case_id for key in self._positions}
        per_case = run.repeats * len(self._suite.configurations)
        size = min(trials // per_case, len(due) // self._workers)
        cases = (case for case in self._suite.cases if case.id in due)
        return iter(lambda: list(islice(cases, max(1, size))), [])

    def _grant(self, courier: int) -> float | None:
        """A share of the money that is neither spent nor in another batch's hands."""
        left = self._state.budget.left_usd(self._daily_usd)
        if left is None:
            return None
        idle = self._workers - len(self._granted_usd)
        self._granted_usd[courier] = max(0, left - sum(self._granted_usd.values())) / idle
        return self._granted_usd[courier]

    def _batch(self, cases: Sequence[Case], max_cost: float | None) -> WorkerBatch:
        settings, state = self._suite.settings, self._state
        going = [c for c in settings.configurations if c.id not in state.stopped]
        shares = {
            "configurations": [self._with_its_share(each) for each in going],
            "users": [self._with_its_share(each) for each in settings.users],
            "judges": [self._with_its_share(each) for each in settings.judges],
            "embedders": [self._with_its_share(each) for each in settings.embedders],
        }
        suite = Suite(
            settings.model_copy(update=shares), tuple(cases), self._suite.directory.resolve()
        )
        known = Batch()
        for position, key, *_ in Grid(suite).trials({each.id for each in going}):
            if answer := state.run.answer(key):
                known.answers.append((position, answer))
            if key in state.settled and (trial := state.run.trial(key)):
                known.trials.append((position, trial))
        return WorkerBatch(
            info=replace(state.info, spent_usd=0, counted_usd=0),
            suite=suite,
            options=RunOptions(fixtures=state.job.options.fixtures, max_cost=max_cost),
            known=known,
        )

    def _with_its_share(self, caller: Caller) -> Caller:
        limits = {
            name: max(1, limit // self._workers)
            for name in ("requests_per_minute", "tokens_per_minute")
            if (limit := getattr(caller.spec, name))
        }
        spec = caller.spec.model_copy(update={**limits, "daily_budget_usd": None})
        return caller.model_copy(update={"spec": spec})

    def _take(self, returned: BatchResult) -> None:
        state = self._state
        state.budget.charge(returned.info.spent_usd, returned.info.counted_usd)
        for note in returned.info.notes:
            state.note(note)
        stopped_before = set(state.stopped)
        for name, why in returned.info.stopped.items():
            if name in stopped_before:
                continue
            if name not in returned.info.capped:
                state.stop(name, why, capped=False)
            elif state.budget.left_usd(None) == state.budget.left_usd(self._daily_usd):
                state.stop(name, _CAP_REACHED, capped=True)
            else:
                state.stop(name, _DAILY_BUDGET_REACHED, capped=False)
        dropped: set[TrialKey] = {
            answer.key
            for answer in returned.answers
            if answer.key.configuration_id in stopped_before
            and answer.outcome.failure
            and answer.outcome.failure.fatal
        }
        due = self._positions.keys() - dropped if dropped else self._positions
        state.journal.save(
            Batch(
                answers=[(self._positions[a.key], a) for a in returned.answers if a.key in due],
                trials=[(self._positions[t.key], t) for t in returned.trials if t.key in due],
                judge_replies=returned.judge_replies,
            )
        )

    def _failure(self, what: str) -> LlmevalError:
        return LlmevalError(
            f"The Dask cluster at {self._address} {what}. Finished trials are kept: go on with "
            f"`llmeval resume {self._state.run.id}`, adding --no-dask to do the rest here."
        )
