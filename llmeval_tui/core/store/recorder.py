"""Writing one run. Everything written passes through `scrub`, so no key reaches the store."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Self, TypeAlias

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import CaseRow, Trial, TrialRow
from llmeval_tui.core.store import counts, locks, pages, records
from llmeval_tui.core.store.database import Database
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.identity import case_row
from llmeval_tui.core.suite.suite import CASES, Case

Scrub: TypeAlias = Callable[[str], str]

_CASE_COLUMNS = ("run", "position", *records.CASE_COLUMNS, "body")
_ADD_CASE = (
    f"INSERT INTO cases ({', '.join(_CASE_COLUMNS)}) VALUES ({', '.join('?' * len(_CASE_COLUMNS))})"
)
_TRIAL_COLUMNS = ("run", "position", *TrialRow._fields, "body")
_SAVE_TRIAL = (
    f"REPLACE INTO trials ({', '.join(_TRIAL_COLUMNS)})"
    f" VALUES ({', '.join('?' * len(_TRIAL_COLUMNS))})"
)


@dataclass(slots=True)
class Batch:
    """What one transaction commits. A position is a trial's place in the report."""

    answers: list[tuple[int, Answer]] = field(default_factory=list)
    trials: list[tuple[int, Trial]] = field(default_factory=list)
    judge_replies: list[tuple[str, Outcome]] = field(default_factory=list)
    paid_usd: float = 0
    """Added to the store's spend for today."""
    info: RunInfo | None = None


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def add_spend(database: Database, usd: float) -> None:
    with database.transaction() as connection:
        connection.execute(
            "INSERT INTO spend VALUES (?, ?)"
            " ON CONFLICT (day) DO UPDATE SET usd = usd + excluded.usd",
            (today(), usd),
        )


class Recorder:
    """Holds the run's lock from `Store.create` or `Store.reopen` until it is closed."""

    run: StoredRun

    def __init__(self, database: Database, run_id: str, scrub: Scrub) -> None:
        self._database = database
        self.scrub = scrub
        self._lock = locks.acquire(database, run_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._lock:
            self._lock.release()

    def add_cases(self, cases: Iterable[tuple[int, Case | CaseRow]]) -> None:
        """Add planned cases, each with its place. A report knows only their rows."""
        with self._database.transaction() as connection:
            values = starmap(self._case_values, cases)
            connection.executemany(_ADD_CASE, values)
            pages.forget(self._database, self.run.number)

    def commit(self, batch: Batch) -> list[TrialRow]:
        """Returns the rows of the batch's trials."""
        run, scrub = self.run.number, self.scrub
        answers = [self._answer_values(*entry) for entry in batch.answers]
        rows = [trial.row() for _, trial in batch.trials]
        trials = list(map(self._trial_values, batch.trials, rows))
        replies = [
            (fingerprint, run, time.time(), scrub(records.OUTCOMES.dumps(reply)))
            for fingerprint, reply in batch.judge_replies
        ]
        with self._database.transaction() as connection:
            # A new answer outdates the errored trial that it replaces.
            connection.executemany(
                "DELETE FROM trials WHERE run = ? AND position = ?", [a[:2] for a in answers]
            )
            connection.executemany("REPLACE INTO answers VALUES (?,?,?,?,?,?,?,?,?)", answers)
            connection.executemany(_SAVE_TRIAL, trials)
            connection.executemany("REPLACE INTO judge_replies VALUES (?, ?, ?, ?)", replies)
            counts.forget(self._database, run)
            pages.forget(self._database, run)
            if batch.paid_usd:
                add_spend(self._database, batch.paid_usd)
            if batch.info:
                info = scrub(records.INFOS.dumps(batch.info))
                connection.execute("UPDATE runs SET info = ? WHERE number = ?", (info, run))
                if batch.info.status != "running":
                    counts.keep(self.run)
        if batch.info and batch.info.status != "running":
            self.run.keep_pages()  # After the commit, which must neither wait nor fail for it.
        return rows

    def revise_case(self, case: Case) -> None:
        """Replace the planned case of the same id, whose checks have changed."""
        values = self._case_values(0, case)[2:]
        changes = ", ".join(f"{column} = ?" for column in _CASE_COLUMNS[2:])
        with self._database.transaction() as connection:
            connection.execute(
                f"UPDATE cases SET {changes} WHERE run = ? AND id = ?",
                (*values, self.run.number, case.id),
            )
            pages.forget(self._database, self.run.number)

    def set_options(self, options: RunOptions) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE runs SET options = ? WHERE number = ?",
                (self.scrub(records.OPTIONS.dumps(options)), self.run.number),
            )

    def inherit_judge_replies(self, source: StoredRun) -> None:
        self.commit(Batch(judge_replies=source.judge_replies()))

    def _case_values(self, place: int, case: Case | CaseRow) -> tuple[object, ...]:
        if isinstance(case, Case):
            data = CASES.to_data(case)
            row, body = case_row(case, data), self.scrub(to_json(data))
        else:
            row, body = case, None
        return self.run.number, place, *records.write_case_row(row, self.scrub), body

    def _answer_values(self, position: int, answer: Answer) -> tuple[object, ...]:
        outcome = answer.outcome
        graded = (outcome.all_replies, *(each.content for each in outcome.changes or ()))
        if any(self.scrub(text) != text for text in graded):
            answer = replace(answer, redacted=True, reusable=False)
        body = self.scrub(records.ANSWERS.dumps(answer))
        identity = (*answer.key, answer.fingerprint, answer.reusable)
        return self.run.number, position, *identity, answer.generated_at, body

    def _trial_values(self, entry: tuple[int, Trial], row: TrialRow) -> tuple[object, ...]:
        position, trial = entry
        body = self.scrub(records.trial_body(trial))
        return self.run.number, position, *records.write_row(row, self.scrub), body
