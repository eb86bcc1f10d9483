"""Doing a run's trials in this process, over a fixed set of workers for each endpoint."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.model.wording import listed, quoted
from llmeval_tui.core.run.callers import Callers
from llmeval_tui.core.run.endpoints import Endpoint
from llmeval_tui.core.run.executing.answering import Answering
from llmeval_tui.core.run.executing.grading import Grader, Grading
from llmeval_tui.core.run.executing.state import RunState
from llmeval_tui.core.run.grading_calls import GradingModels
from llmeval_tui.core.run.planning.plan import Planned
from llmeval_tui.core.suite.prompts import build_prompt
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.targets.reports import REPORT_KEYS

_WORKERS_WITHOUT_CALLS = 64
"""Where nobody is called, more workers only make the groups that are committed larger."""
_GRADING_BACKLOG = 64
_STARTED_TOGETHER, _START_GAP_S = 16, 0.01


class Engine:
    """Does whatever a stored run still lacks. Starting and resuming are the same thing."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._job = job = state.job
        self._callers = Callers(job, state.budget, lambda *asked: models.ask_user(*asked))
        self._answering = Answering(state.store, state.run, job)
        save = state.journal.save_judge_replies
        models: GradingModels = GradingModels(job, self._callers, state.store, save, state.run)
        self._grader = Grader(models, state.journal)
        judges = sum(judge.endpoint.concurrency for judge in self._callers.judges.values())
        self._backlog = asyncio.Semaphore(_GRADING_BACKLOG + judges)
        self._generates = state.info.source == "suite"
        calls = self._generates and not job.options.offline
        callers = self._callers.configurations.items()
        self._called = [name for name, each in callers if calls and not each.simulated]
        self._keys_named: set[str] = set()
        for row in state.run.rows():
            self._callers.recall(row)

    async def run(self) -> None:
        """Cancel it to stop: what has landed is kept, and the run can be resumed."""
        async with self._callers:
            await self._state.record_while(self._work_through, lambda: self._callers.retrying)

    async def _work_through(self) -> None:
        await self._pass_over_plan()
        if referee := self._state.referee:
            # The gate may still depend on trials that the race passed over.
            referee.test_gates()
            await self._pass_over_plan()
        medians = filter(None, map(self._state.counter.median_ms, self._called))
        if note := self._state.lag_monitor.bottleneck_note(min(medians, default=None)):
            self._state.note(note)

    async def _pass_over_plan(self) -> None:
        async with asyncio.TaskGroup() as workers:
            for trials, count in self._lanes():
                workers.create_task(self._start_lane(trials, count, workers))

    async def _start_lane(
        self, trials: Iterator[Planned], count: int, workers: asyncio.TaskGroup
    ) -> None:
        """A few at a time: hundreds that connect at once would wait for us, and be timed."""
        for started in range(1, count + 1):
            worker = workers.create_task(self._work(trials, workers))
            if self._called and started % _STARTED_TOGETHER == 0:
                await asyncio.sleep(_START_GAP_S)
                if worker.done():
                    return

    def _lanes(self) -> Iterator[tuple[Iterator[Planned], int]]:
        """Trials to take in turn, and how many workers take them."""
        callers, job, plan = self._callers.configurations, self._job, self._state.plan
        by_endpoint: defaultdict[Endpoint, set[str]] = defaultdict(set)
        for name, caller in callers.items():
            by_endpoint[caller.endpoint].add(name)
        if job.options.stop_early or job.options.max_cost is not None or job.pace_s:
            # One lane, or a fast endpoint would run ahead into cases that never get their pair.
            yield plan.trials(callers), sum(endpoint.concurrency for endpoint in by_endpoint)
        elif self._called:
            for endpoint, names in by_endpoint.items():
                yield plan.trials(names), endpoint.concurrency
        else:
            yield plan.trials(callers), _WORKERS_WITHOUT_CALLS

    async def _work(self, trials: Iterator[Planned], workers: asyncio.TaskGroup) -> None:
        referee = self._state.referee
        for planned in trials:
            if referee and not planned.case.critical:
                await referee.wait_for_look(planned.case.id)
            grading = await self._answer(planned) if self._state.is_due(planned) else None
            if grading is None:
                continue
            # The workers that one commit wakes then take each step together, which the processor's
            # caches reward. And regrading, which waits for nothing, cannot hold up the loop.
            await asyncio.sleep(0)
            self._grader.evaluate(grading)
            if grading.needs_calls:
                # Apart from the worker, so that a slow judge does not idle the candidate.
                await self._backlog.acquire()
                workers.create_task(self._call_out(grading))
            else:
                self._save(grading)

    async def _answer(self, planned: Planned) -> Grading | None:
        """The trial with its answer committed. None if it is left pending."""
        key, configuration, counter = planned.key, planned.configuration, self._state.counter
        answer = self._answering.stored(planned)
        if answer is None and not self._generates:
            return None
        prompt = (answer and answer.prompt) or build_prompt(
            self._job.suite.settings, configuration, planned.case
        )
        if answer is None:
            caller = self._callers.configurations[configuration.id]
            try:
                answer = await self._answering.obtain(key, prompt, caller, counter.start_call(key))
            finally:
                counter.end_call(key)
            if not self._is_recorded(answer.outcome.failure, key):
                return None
            await self._state.journal.save_answer(planned.position, answer)
            if caller.spec.kind.answers == "agent":
                self._note_report(configuration, answer.outcome)
        return Grading(planned, prompt, answer, self._answering.measure_reuse(planned, answer))

    def _note_report(self, configuration: Configuration, outcome: Outcome) -> None:
        name = quoted(configuration.id)
        if outcome.cost_usd is not None and not configuration.spec.prices:
            self._state.note(f"Costs of {name} are its own figures or use listed prices.")
        if outcome.unknown_keys and name not in self._keys_named:
            self._keys_named.add(name)
            keys = listed([quoted(key) for key in outcome.unknown_keys])
            self._state.note(
                f"The reports of {name} have keys that were not read: {keys}. "
                f"A report may have {', '.join(REPORT_KEYS)}."
            )

    async def _call_out(self, grading: Grading) -> None:
        try:
            await self._grader.call_out(grading)
        finally:
            self._backlog.release()
        if self._is_recorded(grading.fatal, grading.planned.key):
            self._save(grading)

    def _save(self, grading: Grading) -> None:
        self._state.save_trial(grading.planned.position, self._grader.trial(grading))

    def _is_recorded(self, failure: Failure | None, key: TrialKey) -> bool:
        """The first fatal failure stops its configuration. Those that follow it are dropped."""
        if failure is None or not failure.fatal:
            return True
        if key.configuration_id in self._state.stopped:
            return False
        capped = failure.category is Category.BUDGET_EXCEEDED and self._state.budget.cap_reached
        self._state.stop(key.configuration_id, failure.message, capped=capped)
        return True
