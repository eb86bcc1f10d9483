"""A comparison case by case."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.results import CaseCounts, ConfigurationResults
from llmeval_tui.core.files.json_text import known
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import Trial, TrialKey, TrialRow
from llmeval_tui.core.store.stored_run import StoredRun


@dataclass(frozen=True, slots=True)
class CaseChange:
    case_id: str
    change: str
    """The comparison's list that holds the case, such as `regressed`, or else `unchanged`."""
    critical: bool
    a: CaseCounts | None
    b: CaseCounts | None


class Changes:
    """The cases of both sides: B's in suite order, then those that only A has."""

    def __init__(self, comparison: Comparison, a: StoredRun, b: StoredRun) -> None:
        self.comparison = comparison
        self.runs = a, b
        before = a.table()
        self.a = ConfigurationResults(before, comparison.a.configuration_id)
        self.b = ConfigurationResults(
            before if b is a else b.table(), comparison.b.configuration_id
        )
        regressed, fixed = set(comparison.regressed), set(comparison.fixed)
        self._keys = telling_keys(self.a.rows, regressed), telling_keys(self.b.rows, fixed)

    def __iter__(self) -> Iterator[CaseChange]:
        c = self.comparison
        # Of two lists that hold a case, the later one names it.
        lists = {
            "pending": c.pending,
            "errored": c.errored,
            "only_in_a": c.only_in_a,
            "only_in_b": c.only_in_b,
            "changed": c.changed,
            "fixed": c.fixed,
            "regressed": c.regressed,
        }
        change = {case_id: name for name, ids in lists.items() for case_id in ids}
        for case_id in (*self.b.tallies, *c.only_in_a):
            a, b = self.a.tallies.get(case_id), self.b.tallies.get(case_id)
            skipped = any(tally and tally.pending for tally in (a, b))  # By an early stop.
            critical = case_id in self.a.critical or case_id in self.b.critical
            name = change.get(case_id, "pending" if skipped else "unchanged")
            yield CaseChange(case_id, name, critical, a, b)

    def trials(self, case_id: str) -> tuple[Trial | None, Trial | None]:
        """On each side, the repeat that shows best how the case went."""
        a, b = (
            run.trial(keys[case_id]) if case_id in keys else None
            for run, keys in zip(self.runs, self._keys, strict=True)
        )
        return a, b

    def record(self, case: CaseChange, with_outputs: bool) -> dict[str, Json]:
        """A case as JSON, JSON Lines and CSV give it."""
        trials = self.trials(case.case_id) if with_outputs else (None, None)
        prompts = (run.prompt(t.key) for run, t in zip(self.runs, trials, strict=True) if t)
        inputs = [prompt.input for prompt in prompts if prompt]
        return known(
            case_id=case.case_id,
            change=case.change,
            critical=case.critical,
            simulated=self.a.simulated or self.b.simulated,
            input=inputs[-1] if inputs else None,
            a=_side_record(case.a, trials[0], self._scores(0, case.case_id)),
            b=_side_record(case.b, trials[1], self._scores(1, case.case_id)),
        )

    def _scores(self, side: int, case_id: str) -> dict[str, float]:
        means = self._means[side].items()
        return {name: by_case[case_id] for name, by_case in means if case_id in by_case}

    @cached_property
    def _means(self) -> list[dict[str, dict[str, float]]]:
        names = self.comparison.scores
        return [{name: side.scores[name].means() for name in names} for side in (self.a, self.b)]


def telling_keys(rows: Iterable[TrialRow], did_well: Container[str] = ()) -> dict[str, TrialKey]:
    """By case, a repeat that failed, or that passed if the case `did_well`; or else its first."""
    keys: dict[str, TrialKey] = {}
    for row in rows:
        wanted = "passed" if row.case_id in did_well else "failed"
        if row.status == wanted or row.case_id not in keys:
            keys[row.case_id] = row.key
    return keys


def _side_record(
    tally: CaseCounts | None, trial: Trial | None, scores: dict[str, float]
) -> dict[str, Json] | None:
    if tally is None:
        return None
    return known(
        passed=tally.passed,
        failed=tally.failed,
        errors=tally.errors,
        pending=tally.pending,
        scores=scores or None,
        output=trial.outcome.text if trial and not trial.outcome.text_unknown else None,
    )
