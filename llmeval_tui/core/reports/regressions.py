"""Why did B fail where A passed? Regressions, by where the steps part and by what failed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.trajectories import FirstDifference, align
from llmeval_tui.core.files.json_text import known
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports.failure_groups import FailureGroup, failure_groups
from llmeval_tui.core.store.lookups import calls_tools, last_trial, run_beside
from llmeval_tui.core.store.stored_run import StoredRun


@dataclass(frozen=True, slots=True)
class DifferenceGroup:
    difference: FirstDifference
    case_ids: Sequence[str]

    @property
    def sentence(self) -> str:
        return self.difference.sentence(len(self.case_ids))

    def record(self) -> dict[str, Json]:
        parts = self.difference._asdict() if self.difference.step else {}
        return known(**parts, sentence=self.sentence, case_ids=list(self.case_ids))


@dataclass(frozen=True, slots=True)
class Regressions:
    """Each list has its largest group first."""

    by_difference: Sequence[DifferenceGroup] = ()
    by_failure: Sequence[FailureGroup] = ()

    def lines(self, most: int | None = None) -> list[tuple[str, Sequence[str]]]:
        """The `most` largest groups of each list, each in a sentence and with its cases."""
        return [
            *((group.sentence, group.case_ids) for group in self.by_difference[:most]),
            *((_sentence(group), group.case_ids) for group in self.by_failure[:most]),
        ]

    def sentences(self, most: int) -> list[str]:
        kept = [sentence for sentence, _ in self.lines(most)]
        more = len(self.by_difference) + len(self.by_failure) - len(kept)
        return [*kept, f"and {counted(more, 'smaller group')}"] if more else kept


def explain(
    comparison: Comparison,
    a: StoredRun | None,
    b: StoredRun | None,
    failures: Sequence[FailureGroup] | None = None,
) -> Regressions:
    """A side is None if its texts are gone. Give B's `failures` where they are known already."""
    if not comparison.regressed or b is None:
        return Regressions()
    name, regressed = comparison.b.configuration_id, set(comparison.regressed)
    narrowed = (
        _on_cases(group, regressed)
        for group in (failure_groups(b) if failures is None else failures)
        if group.configuration_id == name and group.status == "failed"
    )
    by_failure = sorted((g for g in narrowed if g.case_ids), key=lambda g: -len(g.case_ids))
    return Regressions(_by_difference(comparison, a, b) if a else (), by_failure)


def explain_within(
    comparison: Comparison, run: StoredRun, failures: Sequence[FailureGroup]
) -> Regressions:
    """For a comparison of the run's own report, whose baseline may no longer be stored."""
    return explain(comparison, run_beside(run, comparison.a.run_id), run, failures)


def _on_cases(group: FailureGroup, cases: set[str]) -> FailureGroup:
    return replace(
        group,
        trials=[key for key in group.trials if key.case_id in cases],
        case_ids=[case_id for case_id in group.case_ids if case_id in cases],
    )


def _by_difference(comparison: Comparison, a: StoredRun, b: StoredRun) -> list[DifferenceGroup]:
    if not (calls_tools(a) or (b is not a and calls_tools(b))):
        return []
    cases: defaultdict[FirstDifference, list[str]] = defaultdict(list)
    for case_id in comparison.regressed:
        good = last_trial(a, case_id, comparison.a.configuration_id, "passed")
        bad = last_trial(b, case_id, comparison.b.configuration_id, "failed")
        if good and bad and (aligned := align(good.outcome, bad.outcome)) and aligned.difference:
            cases[aligned.difference].append(case_id)
    groups = [DifferenceGroup(*each) for each in cases.items()]
    return sorted(groups, key=lambda group: -len(group.case_ids))


def _sentence(group: FailureGroup) -> str:
    count = len(group.case_ids)
    return f"{count:,} fail{'s' * (count == 1)} on {group.source}: {group.cause.text}"
