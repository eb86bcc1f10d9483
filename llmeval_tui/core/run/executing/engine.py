"""Doing a run's trials in this process, over a fixed set of workers for each endpoint."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

from llmeval_tui.core.model.outcome import Category, Failure
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.run.callers import Responders
from llmeval_tui.core.run.endpoints import Endpoint
from llmeval_tui.core.run.executing.answering import Answering
from llmeval_tui.core.run.executing.grading import Grader, Grading
from llmeval_tui.core.run.executing.state import Books
from llmeval_tui.core.run.judging import JudgeReplies
from llmeval_tui.core.run.planning.plan import Planned
from llmeval_tui.core.suite.prompts import build_prompt

_WORKERS_WITHOUT_CALLS = 64
"""Where nobody is called, more workers only make the groups that are committed larger."""
_GRADING_BACKLOG = 64


class Engine:
    """Does whatever a stored run still lacks. Starting and resuming are the same thing."""

    def __init__(self, books: Books) -> None:
        self._books = books
        self._job = job = books.job
        self._responders = Responders(job, books.budget)
        self._answering = Answering(books.store, books.run, job)
        replies = JudgeReplies(books.store, books.run, job.options)
        self._grader = Grader(job, self._responders, replies, books.journal)
        judges = sum(judge.endpoint.concurrency for judge in self._responders.judges.values())
        self._backlog = asyncio.Semaphore(_GRADING_BACKLOG + judges)
        self._generates = books.info.source == "suite"
        calls = self._generates and not job.options.offline
        responders = self._responders.configurations.items()
        self._called = [name for name, each in responders if calls and not each.prepared]
        for row in books.run.rows():
            self._responders.recall(row)

    async def run(self) -> None:
        """Cancel it to stop: what has landed is kept, and the run can be resumed."""
        async with self._responders:
            await self._books.keep(self._work_through, lambda: self._responders.retrying)

    async def _work_through(self) -> None:
        async with asyncio.TaskGroup() as workers:
            for trials, count in self._lanes():
                for _ in range(count):
                    workers.create_task(self._work(trials, workers))
        medians = filter(None, map(self._books.tally.median_ms, self._called))
        if note := self._books.pulse.bottleneck_note(min(medians, default=None)):
            self._books.note(note)

    def _lanes(self) -> Iterator[tuple[Iterator[Planned], int]]:
        """Trials to take in turn, and how many workers take them."""
        responders, job, plan = self._responders.configurations, self._job, self._books.plan
        by_endpoint: defaultdict[Endpoint, set[str]] = defaultdict(set)
        for name, responder in responders.items():
            by_endpoint[responder.endpoint].add(name)
        if job.options.stop_early or job.options.max_cost is not None or job.pace_s:
            # One lane, or a fast endpoint would run ahead into cases that never get their pair.
            yield plan.trials(responders), sum(endpoint.concurrency for endpoint in by_endpoint)
        elif self._called:
            for endpoint, names in by_endpoint.items():
                yield plan.trials(names), endpoint.concurrency
        else:
            yield plan.trials(responders), _WORKERS_WITHOUT_CALLS

    async def _work(self, trials: Iterator[Planned], workers: asyncio.TaskGroup) -> None:
        for planned in trials:
            grading = await self._answer(planned) if self._books.is_due(planned) else None
            if grading is None:
                continue
            self._grader.evaluate(grading)
            if grading.needs_calls:
                # Apart from the worker, so that a slow judge does not idle the candidate.
                await self._backlog.acquire()
                workers.create_task(self._call_out(grading))
            else:
                self._save(grading)

    async def _answer(self, planned: Planned) -> Grading | None:
        """The trial with its answer committed. None if it is left pending."""
        key, configuration, tally = planned.key, planned.configuration, self._books.tally
        answer = self._answering.stored(planned)
        if answer is None and not self._generates:
            return None
        prompt = (answer and answer.prompt) or build_prompt(
            self._job.suite.settings, configuration, planned.case
        )
        if answer is None:
            responder = self._responders.configurations[configuration.id]
            try:
                answer = await self._answering.obtain(key, prompt, responder, tally.take_off(key))
            finally:
                tally.land(key)
            if not self._is_recorded(answer.outcome.failure, key):
                return None
            await self._books.journal.save_answer(planned.position, answer)
        else:
            await asyncio.sleep(0)  # Or regrading would keep the loop from everything else.
        return Grading(planned, prompt, answer, self._answering.measure_reuse(planned, answer))

    async def _call_out(self, grading: Grading) -> None:
        try:
            await self._grader.call_out(grading)
        finally:
            self._backlog.release()
        if self._is_recorded(grading.fatal, grading.planned.key):
            self._save(grading)

    def _save(self, grading: Grading) -> None:
        self._books.journal.save_trial(grading.planned.position, self._grader.trial(grading))

    def _is_recorded(self, failure: Failure | None, key: TrialKey) -> bool:
        """The first fatal failure stops its configuration. Those that follow it are dropped."""
        if failure is None or not failure.fatal:
            return True
        if key.configuration_id in self._books.stopped:
            return False
        capped = failure.category is Category.BUDGET_EXCEEDED and self._books.budget.cap_reached
        self._books.stop(key.configuration_id, failure.message, capped=capped)
        return True
