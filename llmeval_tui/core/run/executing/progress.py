"""Running counts of committed trials, from which progress is drawn."""

import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Mapping
from itertools import chain, islice

from llmeval_tui.core.model.events import (
    CallInProgress,
    CheckTally,
    ConfigurationProgress,
    Progress,
    RecentFailure,
)
from llmeval_tui.core.model.failure import causes_of
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.score import BINS, ScoreInfo, bin_of
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.trial import Trial, TrialKey, TrialRow, nothing_graded
from llmeval_tui.core.providers.base import OnText
from llmeval_tui.core.run.spending.budget import Budget
from llmeval_tui.core.stats.differences import Mean
from llmeval_tui.core.stats.pass_rate import groups_of, pass_rate
from llmeval_tui.core.stats.percentiles import percentile

_CHECKS_SHOWN = 64
_FLIGHTS_SHOWN = 4
_FAILURES_SHOWN = 50
_TIMES_SHOWN = 40
_STREAMED_SHOWN, _STREAMED_SHOWN_ALONE = 400, 20_000
"""Characters of a call in progress. A case that is being tried has the screen to itself."""


class _ScoreTally:
    def __init__(self, check: ScoreInfo) -> None:
        self._check, self._total, self._bins = check, 0.0, [0] * BINS
        self._measures = not check.tentative

    def add(self, score: float, only_measures: bool) -> None:
        self._total += score
        self._bins[bin_of(score)] += 1
        self._measures |= only_measures

    def figures(self) -> tuple[float | None, tuple[int, ...]]:
        if not (self._measures and any(self._bins)):
            return None, ()
        return self._check.on_scale(self._total / sum(self._bins)), tuple(self._bins)


class _ConfigurationTally:
    def __init__(self, info: RunInfo, units: Mapping[str, Hashable]) -> None:
        self._units, self._repeats, scored = units, info.repeats, info.scored_checks
        self._scores = {check.id: _ScoreTally(check) for check in scored if not check.labels}
        self.statuses: Counter[str] = Counter()
        self.times_ms: deque[float] = deque(maxlen=1000)
        self._checks: dict[str, Counter[str]] = {}
        self._cases: dict[str, tuple[int, int]] = {}
        """The passes and trials of those that have more to come, or count as one with others."""
        self._other_cases: Counter[tuple[int, int]] = Counter()
        self._cost_usd: float | None = 0
        self._rate: Mean | None = None
        self._rated = 0
        self._only_measured = bool(scored)

    def add(self, row: TrialRow) -> None:
        self.statuses[row.status] += 1
        if self._only_measured and row.status != "error":
            self._only_measured = nothing_graded([row])
        passes, trials = self._cases.pop(row.case_id, (0, 0))
        tally = passes + (row.status == "passed"), trials + 1
        if trials + 1 == self._repeats and row.case_id not in self._units:
            self._other_cases[tally] += 1
        else:
            self._cases[row.case_id] = tally
        if row.elapsed_ms is not None:
            self.times_ms.append(row.elapsed_ms)
        if row.cost_usd is not None and self._cost_usd is not None:
            self._cost_usd += row.cost_usd
        elif row.status != "error":
            self._cost_usd = None
        for check in row.checks:
            if check.id in self._checks:
                self._checks[check.id][check.status] += 1
            elif len(self._checks) < _CHECKS_SHOWN:
                self._checks[check.id] = Counter([check.status])
        for (name, scoring), score in zip(row.scored, row.scores, strict=True):
            if score is not None and name in self._scores:
                self._scores[name].add(score, scoring.only_measures)

    def _check(self, name: str, n: Counter[str]) -> CheckTally:
        scores = self._scores[name].figures() if name in self._scores else (None, ())
        return CheckTally(name, n["passed"], n["failed"], n["error"] + n["not_evaluated"], *scores)

    def progress(
        self, configuration_id: str, total: int, stopped: str | None, *, last: bool
    ) -> ConfigurationProgress:
        done = self.statuses.total()
        # The rate takes a pass over every case, so it is refreshed only as the run grows.
        scored = done > self.statuses["error"]
        if scored and (done > self._rated * (1.02 if done < 1000 else 1.1) or last):
            cases = [*self._cases.values(), *self._other_cases.elements()]
            groups = groups_of(self._units, chain(self._cases, [""] * self._other_cases.total()))
            self._rate = pass_rate(cases, self.statuses["error"], groups)
            self._rated = done
        return ConfigurationProgress(
            id=configuration_id,
            total=total,
            passed=self.statuses["passed"],
            failed=self.statuses["failed"],
            errors=self.statuses["error"],
            pass_rate=self._rate.mean if self._rate else None,
            pass_interval=self._rate.interval() if self._rate else (0, 1),
            checks=tuple(self._check(name, n) for name, n in self._checks.items()),
            p50_ms=percentile(sorted(self.times_ms), 0.5),
            recent_ms=tuple(self.times_ms)[-_TIMES_SHOWN:],
            cost_usd=self._cost_usd if scored else None,
            stopped=stopped,
            only_measured=scored and self._only_measured,
        )


class ProgressCounter:
    def __init__(
        self,
        sizes: Mapping[str, int],
        scrub: Callable[[str], str],
        info: RunInfo,
        units: Mapping[str, Hashable],
    ) -> None:
        """`units` has the cases that count as one with others."""
        self._configurations = {name: _ConfigurationTally(info, units) for name in sizes}
        self._sizes = sizes
        self._scrub = scrub
        self.total = sum(sizes.values())
        self.done = 0
        self._landed = 0
        """Trials committed since this start; `done` also has those from before a resume."""
        self._start = time.monotonic()
        self._in_progress: dict[TrialKey, tuple[float, list[str]]] = {}
        self._recent_failures: deque[RecentFailure] = deque(maxlen=_FAILURES_SHOWN)

    def restore(self, row: TrialRow) -> None:
        self.done += 1
        self._configurations[row.configuration_id].add(row)

    def add(self, trial: Trial, row: TrialRow) -> None:
        self.restore(row)
        self._landed += 1
        if trial.status != "passed":
            self._recent_failures.appendleft(self._recent_failure(trial))

    def start_call(self, key: TrialKey) -> OnText:
        pieces: list[str] = []
        self._in_progress[key] = time.monotonic(), pieces
        return pieces.append

    def end_call(self, key: TrialKey) -> None:
        del self._in_progress[key]

    def median_ms(self, configuration_id: str) -> float | None:
        return percentile(sorted(self._configurations[configuration_id].times_ms), 0.5)

    def progress(
        self, budget: Budget, retrying: int, stopped: Mapping[str, str], *, last: bool = False
    ) -> Progress:
        now = time.monotonic()
        elapsed_s = now - self._start
        size = _STREAMED_SHOWN if self.total > 1 else _STREAMED_SHOWN_ALONE
        return Progress(
            total=self.total,
            done=self.done,
            elapsed_s=elapsed_s,
            per_second=self._landed / elapsed_s if elapsed_s else 0,
            retrying=retrying,
            spent_usd=budget.spent_usd,
            max_cost_usd=budget.max_cost_usd,
            configurations=tuple(
                counter.progress(name, self._sizes[name], stopped.get(name), last=last)
                for name, counter in self._configurations.items()
            ),
            in_flight=tuple(
                CallInProgress(
                    key, (now - start) * 1000, self._scrub("".join(pieces[-size:]))[-size:]
                )
                for key, (start, pieces) in islice(self._in_progress.items(), _FLIGHTS_SHOWN)
            ),
            recent_failures=tuple(self._recent_failures),
        )

    def _recent_failure(self, trial: Trial) -> RecentFailure:
        label, message = str(trial.error_category or "time limit"), trial.reason
        failed = next((check for check in trial.checks if check.verdict.status == "failed"), None)
        if failed:
            label, message = failed.id, causes_of([failed], None, "")[0].cause.text
        elif trial.outcome.failure:
            message = trial.outcome.failure.message
        return RecentFailure(trial.key, trial.status, label, excerpt(self._scrub(message), 200))
