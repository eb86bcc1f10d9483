"""How each configuration of a run did. It is kept once the run ends, so that history is quick."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.trial import TrialRow, nothing_graded
from llmeval_tui.core.stats.pass_rate import groups_of, pass_rate
from llmeval_tui.core.store.database import Database
from llmeval_tui.core.store.records import read_marks
from llmeval_tui.core.store.stored_run import StoredRun

_BY_CASE = (
    "SELECT configuration_id, CASE WHEN ? THEN case_id END, sum(status = 'passed'),"
    " sum(status = 'failed'), sum(status = 'error') FROM trials WHERE run = ?"
    " GROUP BY configuration_id, case_id"
)
_ALIKE = f"SELECT *, count(*) FROM ({_BY_CASE}) GROUP BY 1, 2, 3, 4, 5"
"""Cases that went alike are one row, unless their ids are asked for."""
_MARKS_OF_PASSES = "SELECT DISTINCT checks, scored FROM trials WHERE run = ? AND status = 'passed'"


@dataclass(frozen=True, slots=True)
class Counts:
    passed: int = 0
    failed: int = 0
    errors: int = 0
    pass_rate: float | None = None
    """As in the report: every case weighs the same. None if no trial was scored."""
    pass_interval: tuple[float, float] = (0, 1)
    only_measured: bool = False
    """Nothing in the run was passed or failed, so it has no pass rate."""

    @property
    def done(self) -> int:
        return self.passed + self.failed + self.errors


class _Case(NamedTuple):
    id: str
    passed: int
    failed: int
    errors: int


_COUNTS: Codec[dict[str, Counts]] = Codec(dict[str, Counts])


def read(run: StoredRun) -> dict[str, Counts]:
    """By configuration id, for those that have a trial."""
    database = run.database
    if kept := database.query("SELECT body FROM counts WHERE run = ?", (run.number,)):
        return _COUNTS.loads(kept[0][0])
    units = run.shared_units()
    cases: defaultdict[str, list[_Case]] = defaultdict(list)
    for name, case_id, *statuses, count in database.query(_ALIKE, (bool(units), run.number)):
        cases[name] += [_Case(case_id, *statuses)] * count
    found = {name: _counted(each, units) for name, each in cases.items()}
    if any(each.failed for each in found.values()) or not _only_measured(database, run.number):
        return found
    return {
        name: Counts(c.passed, errors=c.errors, only_measured=True) for name, c in found.items()
    }


def keep(run: StoredRun) -> None:
    run.database.query("REPLACE INTO counts VALUES (?, ?)", (run.number, _COUNTS.dumps(read(run))))


def forget(database: Database, run: int) -> None:
    database.query("DELETE FROM counts WHERE run = ?", (run,))


def _only_measured(database: Database, run: int) -> bool:
    marks = (read_marks(*each) for each in database.query(_MARKS_OF_PASSES, (run,)))
    return nothing_graded(TrialRow("", "", 0, "passed", checks=c, scored=s) for c, s in marks)


def _counted(cases: Sequence[_Case], units: Mapping[str, Hashable]) -> Counts:
    passed, failed, errors = (sum(map(attrgetter(name), cases)) for name in _Case._fields[1:])
    shares = {case: (case.passed, case.passed + case.failed + case.errors) for case in set(cases)}
    groups = groups_of(units, (case.id for case in cases))
    if rate := pass_rate([shares[case] for case in cases], errors, groups):
        return Counts(passed, failed, errors, rate.mean, rate.interval())
    return Counts(errors=errors)
