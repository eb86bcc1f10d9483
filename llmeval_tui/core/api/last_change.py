"""What a run fixed and broke since its suite's last one."""

from dataclasses import dataclass

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison, ConfigurationResults, compare
from llmeval_tui.core.analysis.pairing import pair_configurations
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.store.store import Store

_WHOLE = (), (), None, None, None


@dataclass(frozen=True, slots=True)
class LastChange:
    earlier: RunInfo
    comparisons: tuple[Comparison, ...]
    """One for each configuration of both runs. That in which most cases moved is first."""
    on_failures: bool
    """A side has only cases that were chosen for failing, so points would mislead."""

    def sentence(self, comparison: Comparison) -> str:
        """Such as `+13 points: 64 fixed, 12 regressed`, with how far to trust it."""
        counts = f"{len(comparison.fixed):,} fixed, {len(comparison.regressed):,} regressed"
        if self.on_failures:
            return f"{counts} among chosen failures" + " (could be chance)" * bool(comparison.fixed)
        scores = (
            f"{figures.name(name)} {figures.score_change(gap * (s.scale[1] - s.scale[0]))}"
            for name, s in comparison.scores.items()
            if (gap := s.difference) is not None
        )
        if comparison.only_measured:
            return "mean " + ", ".join(scores)
        line = f"{figures.points(comparison.difference or 0)}: {counts}"
        if apart := len(comparison.changed) + len(comparison.errored):
            line += f", {apart:,} not comparable"
        moved = comparison.fixed or comparison.regressed
        unsure = comparison.verdict == "inconclusive" or not comparison.settled
        return f"{line} (could be chance)" if moved and unsure else line


def last_change(run: StoredRun) -> LastChange | None:
    """None for an unfinished run, or where no earlier one shares a scored case with it."""
    if run.info.status != "finished" or not (earlier := _last_run_before(run)):
        return None
    before, now = earlier.table(), run.table()
    paired = most_moved(before, now)
    on_failures = any(info.subset and info.subset.failed_in for info in (before.info, now.info))
    return LastChange(before.info, tuple(paired), on_failures) if paired else None


def most_moved(before: RunTable, now: RunTable) -> list[Comparison]:
    """Each configuration against itself, by how many cases were fixed or regressed."""
    pairs = _pairs(before.info, now.info)
    every = (
        compare(ConfigurationResults(before, a), ConfigurationResults(now, b)) for a, b in pairs
    )
    paired = [each for each in every if each.method == "paired" and each.cases]
    paired.sort(key=lambda each: -len(each.fixed) - len(each.regressed))
    return paired


def _last_run_before(run: StoredRun) -> StoredRun | None:
    """A run of other cases is passed by, such as a quick try between two whole runs."""
    info, parts = run.info, (_part(run), _WHOLE)
    source = info.subset.failed_in if info.subset else None
    for earlier in Store.default().runs():
        if earlier.number >= run.number:
            continue
        other = earlier.info
        alike = (other.suite_id, other.simulated) == (info.suite_id, info.simulated)
        if not (alike and other.status == "finished" and _pairs(other, info)):
            continue
        if other.id == source or (earlier.directory == run.directory and _part(earlier) in parts):
            return earlier
    return None


def _part(run: StoredRun) -> tuple[object, ...]:
    """What chose its cases."""
    options, info = run.options, run.info
    return options.cases, options.tags, options.limit, info.shard, info.subset


def _pairs(before: RunInfo, now: RunInfo) -> list[tuple[str, str]]:
    a, b = ([each.id for each in info.configurations] for info in (before, now))
    return pair_configurations(a, b)
