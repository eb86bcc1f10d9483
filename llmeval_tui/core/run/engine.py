"""Scheduling one run's trials over a fixed set of workers, until none is left."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

from llmeval_tui.core.model.events import Event, Finished, Notice, Started
from llmeval_tui.core.model.outcome import Failure
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import Trial, TrialKey
from llmeval_tui.core.run.answering import Answering
from llmeval_tui.core.run.budget import Budget
from llmeval_tui.core.run.early_stop import EarlyStopper
from llmeval_tui.core.run.endpoints import Endpoint
from llmeval_tui.core.run.grading import Grader, Grading
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.journal import Journal
from llmeval_tui.core.run.judging import JudgeReplies
from llmeval_tui.core.run.plan import Grid, Imported, Plan, Planned
from llmeval_tui.core.run.pulse import Pulse
from llmeval_tui.core.run.responders import Responders
from llmeval_tui.core.run.tally import Tally
from llmeval_tui.core.store.recorder import Recorder
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.prompts import build_prompt

OnEvent: TypeAlias = Callable[[Event], None]

_WORKERS_WITHOUT_CALLS = 64
"""Where nobody is called, more workers only make the groups that are committed larger."""
_GRADING_BACKLOG = 64


class Engine:
    """Does whatever a stored run still lacks. Starting and resuming are the same thing."""

    def __init__(
        self, store: Store, recorder: Recorder, job: Job, on_event: OnEvent | None
    ) -> None:
        self._run = recorder.run
        self._job = job
        self._on_event = on_event
        self._stopped: dict[str, str] = {}
        self._info = replace(
            self._run.info, status="running", interrupted=False, stopped={}, early_stop=None
        )
        self._journal = Journal(store, recorder, self._current_info, self._on_committed)
        self._budget = Budget(self._journal, job.options.max_cost, self._info.spent_usd)
        self._responders = Responders(job, self._budget)
        self._answering = Answering(store, self._run, job)
        replies = JudgeReplies(store, self._run, job.options)
        self._grader = Grader(job, self._responders, replies, self._journal)
        self._plan, self._stopper = self._make_plan()
        self._tally = Tally(self._responders.configurations, self._plan.size, job.keys.scrub)
        self._settled = self._restore()
        judges = sum(judge.endpoint.concurrency for judge in self._responders.judges.values())
        self._backlog = asyncio.Semaphore(_GRADING_BACKLOG + judges)
        self._pulse = Pulse()

    async def run(self) -> None:
        """Cancel it to stop: what has landed is kept, and the run can be resumed."""
        self._journal.commit(with_info=True)
        self._emit(Started(self._info, self._tally.total))
        ended = False
        try:
            async with self._responders:
                await self._supervise()
            ended = True
        finally:
            self._conclude(interrupted=not ended)

    def _make_plan(self) -> tuple[Plan, EarlyStopper | None]:
        suite = self._job.suite
        if self._info.repeats is None:
            return Imported(self._run, suite.configurations[0]), None
        grid = Grid(suite, shuffled=self._job.options.stop_early)
        if not self._job.options.stop_early:
            return grid, None
        return grid, EarlyStopper(grid.case_ids, suite.configurations[1].id, self._info.repeats)

    def _restore(self) -> set[TrialKey]:
        """Count in the trials that need no second try."""
        settled = set()
        for row in self._run.rows():
            if row.status != "error":
                settled.add(row.key)
                self._tally.restore(row)
                self._responders.recall(row)
                if self._stopper:
                    self._stopper.add(row.key, row.status)
        return settled

    async def _supervise(self) -> None:
        try:
            async with asyncio.TaskGroup() as services:
                keeper = services.create_task(self._journal.keep())
                pulse = services.create_task(self._pulse.beat(self._on_beat))
                async with asyncio.TaskGroup() as workers:
                    for trials, count in self._lanes():
                        for _ in range(count):
                            workers.create_task(self._work(trials, workers))
                keeper.cancel()
                pulse.cancel()
        except ExceptionGroup as group:
            raise _first_of(group) from None

    def _lanes(self) -> Iterator[tuple[Iterator[Planned], int]]:
        """Trials to take in turn, and how many workers take them."""
        responders, options = self._responders.configurations, self._job.options
        by_endpoint: defaultdict[Endpoint, set[str]] = defaultdict(set)
        for name, responder in responders.items():
            by_endpoint[responder.endpoint].add(name)
        calls = not all(responder.prepared for responder in responders.values())
        if options.stop_early or options.max_cost is not None or self._job.pace_s:
            # One lane, or a fast endpoint would run ahead into cases that never get their pair.
            yield self._plan.trials(responders), sum(e.concurrency for e in by_endpoint)
        elif calls and self._info.source == "suite" and not options.offline:
            for endpoint, names in by_endpoint.items():
                yield self._plan.trials(names), endpoint.concurrency
        else:
            yield self._plan.trials(responders), _WORKERS_WITHOUT_CALLS

    async def _work(self, trials: Iterator[Planned], workers: asyncio.TaskGroup) -> None:
        for planned in trials:
            if self._stopper and self._stopper.fired:
                return
            if planned.key in self._settled or planned.key.configuration_id in self._stopped:
                continue
            grading = await self._answer(planned)
            if grading is None:
                continue
            self._grader.evaluate(grading)
            if grading.needs_calls:
                # Apart from the worker, so that a slow judge does not idle the candidate.
                await self._backlog.acquire()
                workers.create_task(self._call_out(grading))
            else:
                self._journal.save_trial(planned.position, self._grader.trial(grading))

    async def _answer(self, planned: Planned) -> Grading | None:
        """The trial with its answer committed. None if it is left for a resume."""
        key, configuration = planned.key, planned.configuration
        answer = self._answering.stored(planned)
        prompt = (answer and answer.prompt) or build_prompt(
            self._job.suite.settings, configuration, planned.case
        )
        if answer is None:
            responder = self._responders.configurations[configuration.id]
            try:
                answer = await self._answering.obtain(
                    key, prompt, responder, self._tally.take_off(key)
                )
            finally:
                self._tally.land(key)
            if self._already_stopped_by(answer.outcome.failure, key):
                return None
            await self._journal.save_answer(planned.position, answer)
        else:
            await asyncio.sleep(0)  # Or regrading would keep the loop from everything else.
        return Grading(planned, prompt, answer, self._answering.measure_reuse(planned, answer))

    async def _call_out(self, grading: Grading) -> None:
        try:
            await self._grader.call_out(grading)
        finally:
            self._backlog.release()
        if not self._already_stopped_by(grading.fatal, grading.planned.key):
            self._journal.save_trial(grading.planned.position, self._grader.trial(grading))

    def _already_stopped_by(self, failure: Failure | None, key: TrialKey) -> bool:
        """The first fatal failure is recorded and stops its configuration. Others are dropped."""
        if failure is None or not failure.fatal:
            return False
        if key.configuration_id in self._stopped:
            return True
        message = self._stopped[key.configuration_id] = self._job.keys.scrub(failure.message)
        self._emit(Notice(f"{key.configuration_id} stopped. {message}"))
        return False

    def _on_committed(self, trial: Trial) -> None:
        self._tally.add(trial)
        if self._stopper:
            self._stopper.add(trial.key, trial.status)

    def _on_beat(self) -> None:
        self._journal.commit()
        self._report_progress()

    def _report_progress(self, *, last: bool = False) -> None:
        if self._on_event:
            retrying = self._responders.retrying
            self._on_event(self._tally.progress(self._budget, retrying, self._stopped, last=last))

    def _conclude(self, *, interrupted: bool) -> None:
        self._journal.commit()
        pending = self._tally.total - self._tally.done
        early_stop = self._stopper.result(calls_saved=pending) if self._stopper else None
        finished = not pending or early_stop is not None
        self._info = replace(
            self._info,
            status="finished" if finished else "partial",
            interrupted=interrupted and not finished,
            early_stop=early_stop,
            notes=(*self._info.notes, *self._bottleneck_note()),
        )
        self._journal.commit(with_info=True)
        self._report_progress(last=True)
        self._emit(Finished(self._current_info()))

    def _bottleneck_note(self) -> list[str]:
        if self._info.source != "suite" or self._job.options.offline:
            return []
        responders = self._responders.configurations
        medians = [self._tally.median_ms(name) for name, r in responders.items() if not r.prepared]
        note = self._pulse.bottleneck_note(min(filter(None, medians), default=None))
        return [note] if note else []

    def _current_info(self) -> RunInfo:
        return replace(self._info, stopped=dict(self._stopped), spent_usd=self._budget.spent_usd)

    def _emit(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)


def _first_of(group: ExceptionGroup[Exception]) -> Exception:
    first = group.exceptions[0]
    return _first_of(first) if isinstance(first, ExceptionGroup) else first
