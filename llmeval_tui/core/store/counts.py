"""How each configuration of a run did. It is kept once the run ends, so that history is quick."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.trial import TrialRow, nothing_graded
from llmeval_tui.core.stats.pass_rate import pass_rate
from llmeval_tui.core.store.database import Database
from llmeval_tui.core.store.records import read_marks

_BY_CASE = (
    "SELECT configuration_id, sum(status = 'passed'), sum(status = 'failed'),"
    " sum(status = 'error') FROM trials WHERE run = ? GROUP BY configuration_id, case_id"
)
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


_COUNTS: Codec[dict[str, Counts]] = Codec(dict[str, Counts])


def read(database: Database, run: int) -> dict[str, Counts]:
    """By configuration id, for those that have a trial."""
    if kept := database.query("SELECT body FROM counts WHERE run = ?", (run,)):
        return _COUNTS.loads(kept[0][0])
    cases = defaultdict(list)
    for row in database.query(_BY_CASE, (run,)):
        cases[row[0]].append(row[1:])
    found = {name: _counted(each) for name, each in cases.items()}
    if any(each.failed for each in found.values()) or not _only_measured(database, run):
        return found
    return {
        name: Counts(c.passed, errors=c.errors, only_measured=True) for name, c in found.items()
    }


def keep(database: Database, run: int) -> None:
    body = _COUNTS.dumps(read(database, run))
    database.query("REPLACE INTO counts VALUES (?, ?)", (run, body))


def forget(database: Database, run: int) -> None:
    database.query("DELETE FROM counts WHERE run = ?", (run,))


def _only_measured(database: Database, run: int) -> bool:
    marks = (read_marks(*each) for each in database.query(_MARKS_OF_PASSES, (run,)))
    return nothing_graded(TrialRow("", "", 0, "passed", checks=c, scored=s) for c, s in marks)


def _counted(cases: Sequence[tuple[int, int, int]]) -> Counts:
    passed, failed, errors = map(sum, zip(*cases, strict=True))
    if rate := pass_rate([(case[0], sum(case)) for case in cases], errors):
        return Counts(passed, failed, errors, rate.mean, rate.interval())
    return Counts(errors=errors)
