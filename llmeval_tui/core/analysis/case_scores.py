"""One configuration's scores on one check, case by case. All are from 0 to 1."""

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from llmeval_tui.core.model.score import ScoreInfo
from llmeval_tui.core.model.trial import TrialRow


class CaseScore(NamedTuple):
    """The repeats of one case."""

    total: float
    known: int
    missing: int
    skipped: int
    """Of the missing, those that were never to be given, as the trial had failed already."""

    @property
    def mean(self) -> float | None:
        return self.total / self.known if self.known else None

    @property
    def worst(self) -> float:
        return self.total / (self.known + self.missing)

    @property
    def best(self) -> float:
        return (self.total + self.missing) / (self.known + self.missing)


class CaseScores:
    """Kept in arrays beside the run's cases, so that 100,000 of them take 2 MB."""

    def __init__(
        self,
        check: ScoreInfo,
        case_ids: Sequence[str],
        places: Mapping[str, int],
        rows: Sequence[TrialRow],
        pending: Mapping[str, int],
    ) -> None:
        """By case id, `places` has the index in `case_ids`, and `pending` the trials not run."""
        self.check, self._ids, cases = check, case_ids, len(case_ids)
        self._totals = array("d", [0]) * cases
        self._known, self._missing, self._skipped = (array("I", [0]) * cases for _ in range(3))
        seen = bytearray(cases)
        for row in rows:
            place = places[row.case_id]
            seen[place] = True
            if (found := row.score(check.id)) is None:
                continue
            if (score := found[0]) is None:
                self._missing[place] += 1
                self._skipped[place] += _was_skipped(row, check.id)
            else:
                self._totals[place] += score
                self._known[place] += 1
        for case_id, count in pending.items():
            # A case with no trial yet may have the check, so it is taken to.
            place = places[case_id]
            if not seen[place] or self._known[place] or self._missing[place]:
                self._missing[place] += count

    def __iter__(self) -> Iterator[tuple[str, CaseScore]]:
        """The cases that have the check, with their ids, in suite order."""
        columns = zip(self._totals, self._known, self._missing, self._skipped, strict=True)
        for case_id, values in zip(self._ids, columns, strict=True):
            if values[1] or values[2]:
                yield case_id, CaseScore(*values)

    def beside(self, later: "CaseScores") -> Iterator[tuple[str, CaseScore, CaseScore]]:
        """The cases that have the check on both sides, in the order of `later`."""
        places = {case_id: place for place, case_id in enumerate(self._ids)}
        for case_id, after in later:
            at = places.get(case_id)
            if at is not None and (self._known[at] or self._missing[at]):
                counts = self._known[at], self._missing[at], self._skipped[at]
                yield case_id, CaseScore(self._totals[at], *counts), after

    @property
    def missing(self) -> int:
        """Trials that errored, did not run or were not scored."""
        return sum(self._missing)

    @property
    def skipped(self) -> int:
        return sum(self._skipped)

    def means(self) -> dict[str, float]:
        """By id, of the cases that have a score."""
        columns = zip(self._ids, self._totals, self._known, strict=True)
        return {case_id: total / known for case_id, total, known in columns if known}

    def mean_bounds(self) -> tuple[float, float]:
        worst, best = (math.fsum(each.values()) / max(1, len(each)) for each in self.bounds())
        return worst, best

    def bounds(self) -> tuple[dict[str, float], dict[str, float]]:
        """Each case's mean should its missing scores all be 0, and should they all be 1."""
        if not self.missing:
            means = self.means()
            return means, means
        return {name: case.worst for name, case in self}, {name: case.best for name, case in self}


def _was_skipped(row: TrialRow, check_id: str) -> bool:
    unasked = any(mark.id == check_id and mark.status == "not_evaluated" for mark in row.checks)
    return row.status == "failed" and unasked
