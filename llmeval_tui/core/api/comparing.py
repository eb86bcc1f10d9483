"""Any two stored configurations set against each other, as their runs' own reports would."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Literal, NamedTuple, TypeAlias

from llmeval_tui.core.analysis.comparison import DEFAULT_DIFFERENCE, Comparison, compare
from llmeval_tui.core.analysis.pairing import pair_configurations
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.api.judging import stored_pairwise
from llmeval_tui.core.api.last_change import most_moved
from llmeval_tui.core.api.runs import OpenRun, StoredRun, open_run
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.trial import TrialKey, TrialRow
from llmeval_tui.core.reports.judge_results import Pairwise
from llmeval_tui.core.reports.prompt_diff import PromptChange, prompt_changes
from llmeval_tui.core.reports.regressions import Regressions, explain
from llmeval_tui.core.store.store import Store

Change: TypeAlias = Literal[
    "regressed", "fixed", "fell", "rose", "changed", "errored", "pending", "only in A", "only in B"
]


class SideRef(NamedTuple):
    run_id: str
    configuration_id: str


Picks: TypeAlias = tuple[SideRef | None, SideRef | None]
"""The baseline and the candidate, as far as they are chosen."""


class ListedCase(NamedTuple):
    id: str
    change: Change
    critical: bool


@dataclass(frozen=True, eq=False)
class ComparedSide:
    side: ConfigurationResults
    run: StoredRun | None
    """Where its texts are. None for a baseline that survives only as a later run's copy."""
    rows: Mapping[str, Sequence[TrialRow]]
    """By case id."""

    @property
    def info(self) -> RunInfo:
        return self.side.table.info


@dataclass(frozen=True, eq=False)
class LoadedComparison:
    a: ComparedSide
    b: ComparedSide
    comparison: Comparison
    gates: bool
    """B's run was made with A as its baseline, so this comparison is part of its gate."""
    differing: Sequence[ListedCase]
    """Regressed before fixed, and critical first within each."""
    apart: Sequence[ListedCase]
    """Left out of the difference, critical first."""
    prompt_changes: Sequence[PromptChange] = ()
    pairwise: Pairwise | None = None
    """What a judge made of the two sides' answers, if one was asked."""

    @property
    def provisional(self) -> bool:
        return "running" in (self.a.info.status, self.b.info.status)

    def regressions(self) -> Regressions:
        """Read from the store each time, so ask in a thread."""
        return explain(self.comparison, self.a.run, self.b.run)

    def repeats(self, case: ListedCase) -> list[tuple[TrialKey | None, TrialKey | None]]:
        """The repeats that went differently, those that explain the case first; else the first."""
        a, b = self.a.rows.get(case.id, ()), self.b.rows.get(case.id, ())
        if not (a and b):
            return [(a[0].key if a else None, b[0].key if b else None)]
        pairs = list(islice(zip(cycle(a), cycle(b)), max(len(a), len(b))))
        unlike = [(x, y) for x, y in pairs if (x.status, x.scores) != (y.status, y.scores)]
        unlike = unlike or pairs[:1]
        telling = {"fixed": ("failed", "passed"), "regressed": ("passed", "failed")}
        unlike.sort(key=lambda pair: (pair[0].status, pair[1].status) != telling.get(case.change))
        return [(x.key, y.key) for x, y in unlike]


def compare_runs(
    a: tuple[StoredRun, str],
    b: tuple[StoredRun, str],
    difference: float,
    max_regressions: int | None,
) -> Comparison:
    """Each side is a run and a configuration's id. It is corrected as a run's report has it."""
    first, second = OpenRun.of(a[0]), OpenRun.of(b[0])
    picks = SideRef(first.info.id, a[1]), SideRef(second.info.id, b[1])
    runs = {run.info.id: run for run in (first, second)}
    return compare(
        ConfigurationResults(first.table, a[1]),
        ConfigurationResults(second.table, b[1]),
        difference=difference,
        max_regressions=max_regressions,
        comparisons=_made_together(runs, *picks),
    )


def stored_runs() -> list[RunInfo]:
    """Newest first."""
    return [run.info for run in Store.default().runs()]


class ComparisonLoader:
    """Reads each run once, unless it is still growing."""

    def __init__(self) -> None:
        self._read: dict[str, OpenRun] = {}

    def default(self, opened: OpenRun | None) -> Picks:
        """The first comparison of `opened` or the latest run, or else with the run before it."""
        if opened is None:
            if not (runs := Store.default().runs()):
                return None, None
            opened = self._open(runs[0].id)
        if opened.report.comparisons:
            first = opened.report.comparisons[0]
            return (
                SideRef(first.a.run_id, first.a.configuration_id),
                SideRef(first.b.run_id, first.b.configuration_id),
            )
        info = opened.info
        if len(info.configurations) > 1:
            a, b, *_ = info.configurations
            return SideRef(info.id, a.id), SideRef(info.id, b.id)
        earlier = (
            run
            for run in stored_runs()
            if run.suite_id == info.suite_id and run.created_at < info.created_at
        )
        return _across(next(earlier, None), info)

    def between(self, a_run_id: str, b_run_id: str) -> Picks:
        """The shared configuration in which most cases moved, or else the first of each run."""
        a, b = self._open(a_run_id), self._open(b_run_id)
        if moved := most_moved(a.table, b.table):
            first, second = moved[0].a, moved[0].b
            return SideRef(a.info.id, first.configuration_id), SideRef(
                b.info.id, second.configuration_id
            )
        return _across(a.info, b.info)

    def match(
        self, a: SideRef, b: SideRef, opened: OpenRun | None, difference: float = DEFAULT_DIFFERENCE
    ) -> LoadedComparison:
        """Within `opened`, it is used as it stands, so that every view shows the same moment.

        Against another run it is read again, as it may lack the digests by which cases pair.
        """
        wanted = {a.run_id, b.run_id} & {run.id for run in Store.default().runs()}
        runs = {opened.info.id: opened} if opened else {}
        for run_id in runs:
            self._read.pop(run_id, None)
        if opened and (a.run_id == b.run_id or opened.report.baseline):
            wanted -= runs.keys()
        self._read = {run_id: self._open(run_id) for run_id in wanted}
        runs |= self._read
        forward = _reporter(runs, a, b)
        reporter = forward or _reporter(runs, b, a)
        first, second = (
            ConfigurationResults(_table(pick.run_id, runs, reporter), pick.configuration_id)
            for pick in (a, b)
        )
        comparison = compare(
            first,
            second,
            difference=difference,
            max_regressions=forward.run.options.max_regressions if forward else None,
            comparisons=_made_together(runs, a, b),
        )
        critical = first.critical | second.critical
        return LoadedComparison(
            _contender(first, runs.get(a.run_id)),
            _contender(second, runs.get(b.run_id)),
            comparison,
            gates=bool(forward and forward.report.baseline),
            differing=_differing(comparison, critical),
            apart=_apart(comparison, critical),
            prompt_changes=prompt_changes(comparison, *(_run(runs, side) for side in (a, b))),
            pairwise=stored_pairwise(*a, *b),
        )

    def _open(self, run_id: str) -> OpenRun:
        known = self._read.get(run_id)
        if known is None or known.info.status == "running":
            known = self._read[run_id] = open_run(run_id)
        return known


def _across(a: RunInfo | None, b: RunInfo) -> Picks:
    before = [configuration.id for configuration in a.configurations] if a else []
    now = [configuration.id for configuration in b.configurations]
    if shared := pair_configurations(before, now):
        before, now = [shared[0][0]], [shared[0][1]]
    return SideRef(a.id, before[0]) if a and before else None, SideRef(
        b.id, now[0]
    ) if now else None


def _run(runs: Mapping[str, OpenRun], side: SideRef) -> StoredRun | None:
    return opened.run if (opened := runs.get(side.run_id)) else None


def _reporter(runs: Mapping[str, OpenRun], a: SideRef, b: SideRef) -> OpenRun | None:
    """B's run, if its report compares these two."""
    run = runs.get(b.run_id)
    for comparison in run.report.comparisons if run else ():
        sides = comparison.a, comparison.b
        if [(side.run_id, side.configuration_id) for side in sides] == [a, b]:
            return run
    return None


def _made_together(runs: Mapping[str, OpenRun], a: SideRef, b: SideRef) -> int:
    """Swapping sides keeps the report's correction, or a swap could turn doubt into a verdict."""
    reporter = _reporter(runs, a, b) or _reporter(runs, b, a)
    return reporter.report.made_together if reporter else 1


def _table(run_id: str, runs: Mapping[str, OpenRun], reporter: OpenRun | None) -> RunTable:
    """A report rests on its own copy of the baseline, which also outlives the original."""
    keepers = [reporter] if run_id in runs else [reporter, *runs.values()]
    for keeper in filter(None, keepers):
        baseline = keeper.report.baseline
        if baseline and baseline.id == run_id and (copy := keeper.run.baseline()):
            return copy
    return (runs.get(run_id) or open_run(run_id)).table


def _contender(side: ConfigurationResults, opened: OpenRun | None) -> ComparedSide:
    rows: defaultdict[str, list[TrialRow]] = defaultdict(list)
    for row in side.rows:
        rows[row.case_id].append(row)
    return ComparedSide(side, opened.run if opened else None, rows)


def _differing(comparison: Comparison, critical: frozenset[str]) -> list[ListedCase]:
    regressed = _listed(critical, {"regressed": comparison.regressed})
    return regressed + _listed(critical, {"fixed": comparison.fixed})


def _apart(comparison: Comparison, critical: frozenset[str]) -> list[ListedCase]:
    groups: dict[Change, Sequence[str]] = {
        "changed": comparison.changed,
        "errored": comparison.errored,
        "only in B": comparison.only_in_b,
        "only in A": comparison.only_in_a,
        "pending": comparison.pending,
    }
    return _listed(critical, groups)


def _listed(critical: frozenset[str], groups: Mapping[Change, Sequence[str]]) -> list[ListedCase]:
    cases: dict[str, ListedCase] = {}
    for change, case_ids in groups.items():
        for case_id in case_ids:
            cases.setdefault(case_id, ListedCase(case_id, change, case_id in critical))
    return sorted(cases.values(), key=lambda case: not case.critical)
