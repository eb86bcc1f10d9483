"""A run's bookkeeping, wherever its trials are done: its state, its writer and its events."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from llmeval_tui.core.model.events import Event, Finished, Notice, Started
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import Trial, TrialKey, TrialRow
from llmeval_tui.core.run.executing.journal import Journal
from llmeval_tui.core.run.executing.progress import ProgressCounter
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.planning.plan import Grid, Imported, Plan, Planned
from llmeval_tui.core.run.spending.budget import Budget
from llmeval_tui.core.store.recorder import Recorder
from llmeval_tui.core.store.store import Store

if TYPE_CHECKING:
    from llmeval_tui.core.run.executing.race import Referee

OnEvent: TypeAlias = Callable[[Event], None]
_TICK_S = 1 / 15
_TIMER_SLACK_MS = 2
"""An idle event loop wakes about this late too."""
_FEWEST_TICKS = 5
_TOLERATED_SHARE = 0.1


class LagMonitor:
    def __init__(self) -> None:
        self._ticks = 0
        self._late_s = 0.0

    async def tick(self, on_tick: Callable[[], None]) -> None:
        """Until cancelled."""
        while True:
            due = time.monotonic() + _TICK_S
            await asyncio.sleep(_TICK_S)
            self._late_s += time.monotonic() - due
            self._ticks += 1
            on_tick()

    def bottleneck_note(self, median_latency_ms: float | None) -> str | None:
        if self._ticks < _FEWEST_TICKS or median_latency_ms is None:
            return None
        late_ms = self._late_s / self._ticks * 1000
        if late_ms - _TIMER_SLACK_MS <= _TOLERATED_SHARE * median_latency_ms:
            return None
        return (
            f"llmeval itself was the bottleneck: replies waited about {late_ms:.0f} ms for it, so "
            "latencies are overstated. Lower --concurrency to measure them."
        )


class RunState:
    def __init__(
        self, store: Store, recorder: Recorder, job: Job, on_event: OnEvent | None
    ) -> None:
        self.store = store
        self.run = recorder.run
        self.job = job
        self.info = replace(
            self.run.info, status="running", interrupted=False, early_stop=None, capped=()
        )
        self.journal = Journal(store, recorder, self._current_info, self._on_committed)
        self.budget = Budget(
            self.journal, job.options.max_cost, self.info.spent_usd, self.info.counted_usd
        )
        self.stopped: dict[str, str] = {}
        self.plan, self.referee = self._make_plan()
        self._names = [configuration.id for configuration in job.suite.configurations]
        self.counter = ProgressCounter(
            self.plan.sizes,
            job.keys.scrub,
            self.info,
            self.run.shared_units(),
        )
        self.lag_monitor = LagMonitor()
        self.settled: set[TrialKey] = set()
        """Trials from before a resume that need no second try."""
        self._errored: dict[TrialKey, str] = {}
        """Those that do, and have not had it yet, each with its error's category."""
        self._announced = set(self.info.dropouts)
        self._calls_saved = 0
        self._on_event = on_event
        self._restore()

    def is_due(self, planned: Planned) -> bool:
        return planned.key.configuration_id not in self.stopped and self._is_needed(planned)

    def _is_needed(self, planned: Planned) -> bool:
        key = planned.key
        if self.referee:
            return self.referee.wants(key, regardless=planned.case.critical or key in self._errored)
        return key not in self.settled

    def save_trial(self, position: int, trial: Trial) -> None:
        self.journal.save_trial(position, trial)
        if self.referee:
            self.referee.add(trial.row())
            self._announce_dropouts(self.referee)

    def stop(self, configuration_id: str, why: str, *, capped: bool) -> None:
        """Leave the rest of a configuration's trials for a resume."""
        if capped:
            self.info = replace(self.info, capped=(*self.info.capped, configuration_id))
        message = self.stopped[configuration_id] = self.job.keys.scrub(why)
        self._emit(Notice(f"{configuration_id} stopped. {message}"))
        if self.referee:
            self.referee.take_looks()
            self._announce_dropouts(self.referee)

    def note(self, limitation: str) -> None:
        if limitation not in self.info.notes:
            self.info = replace(self.info, notes=(*self.info.notes, limitation))

    async def record_while(
        self, work: Callable[[], Awaitable[None]], retrying: Callable[[], int] = int
    ) -> None:
        """Commit and report while `work` lasts. However it ends, what has landed is kept."""
        await self.journal.commit_when_free()
        self._emit(Started(self._current_info(), self.counter.total))
        ended = False
        try:
            async with asyncio.TaskGroup() as services:
                writer = services.create_task(self.journal.keep())
                lag_monitor = services.create_task(
                    self.lag_monitor.tick(lambda: self._report(retrying()))
                )
                await work()
                await self.journal.commit_when_free()
                writer.cancel()
                lag_monitor.cancel()
            ended = True
        except ExceptionGroup as group:
            raise _first_of(group) from None
        finally:
            self._conclude(interrupted=not ended)

    def _make_plan(self) -> tuple[Plan, "Referee | None"]:
        suite = self.job.suite
        if self.info.repeats is None:
            return Imported(self.run, suite), None
        if not self.job.options.stop_early:
            return Grid(suite), None
        from llmeval_tui.core.run.executing.race import Referee

        referee = Referee(self.info, self.run.case_rows(), self.stopped)
        return Grid(suite, referee.schedule.order), referee

    def _restore(self) -> None:
        for row in self.run.rows():
            if row.status == "error":
                self._errored[row.key] = str(row.error_category or "error")
            else:
                self.settled.add(row.key)
                self.counter.restore(row)
                if self.referee:
                    self.referee.add(row)
        if self.referee:
            self.referee.test_gates()

    def _on_committed(self, trial: Trial, row: TrialRow) -> None:
        self.counter.add(trial, row)
        if cause := self._errored.pop(trial.key, None):
            name, retried = trial.key.configuration_id, self.info.retried
            causes = Counter(retried.get(name)) + Counter([cause])
            self.info = replace(self.info, retried={**retried, name: dict(causes)})

    def _announce_dropouts(self, referee: "Referee") -> None:
        for name in [name for name in referee.dropouts if name not in self._announced]:
            self._announced.add(name)
            self._emit(Notice(f"{name} {referee.dropouts[name].account}."))

    def _report(self, retrying: int, *, last: bool = False) -> None:
        self.journal.commit_soon()
        if self._on_event:
            progress = self.counter.progress(self.budget, retrying, self.stopped, last=last)
            self._on_event(self.referee.shown_in(progress) if self.referee else progress)

    def _conclude(self, *, interrupted: bool) -> None:
        self.journal.commit()
        pending = self.counter.total - self.counter.done
        finished = not pending
        if referee := self.referee:
            referee.test_gates()
            finished = not any(map(self._is_needed, self.plan.trials(self._names)))
            self._calls_saved = pending if finished else 0
            self.info = replace(self.info, early_stop=referee.early_stop(self._calls_saved))
        self._report(0, last=True)
        self.info = replace(
            self.info,
            status="finished" if finished else "partial",
            interrupted=interrupted and not finished,
        )
        self.journal.commit()
        self._emit(Finished(self._current_info()))

    def _current_info(self) -> RunInfo:
        return replace(
            self.info,
            stopped=dict(self.stopped),
            race=self.referee.race(self._calls_saved) if self.referee else None,
            spent_usd=self.budget.spent_usd,
            counted_usd=self.budget.counted_usd,
        )

    def _emit(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)


def _first_of(group: ExceptionGroup[Exception]) -> Exception:
    first = group.exceptions[0]
    return _first_of(first) if isinstance(first, ExceptionGroup) else first
