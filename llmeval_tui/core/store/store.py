"""The store as a whole: its runs, and what is shared between them."""

import os
import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from llmeval_tui.core.model.errors import InputError, StoreError
from llmeval_tui.core.model.home import home
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.store import attachments, counts, pruning, records
from llmeval_tui.core.store.counts import Counts
from llmeval_tui.core.store.database import Database
from llmeval_tui.core.store.recorder import Recorder, Scrub, today
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.suite import SETTINGS, Suite


def new_run_id() -> str:
    return secrets.token_hex(4)


@dataclass(frozen=True, slots=True)
class RunListing:
    """A line of history."""

    info: RunInfo
    cases: int
    counts: Mapping[str, Counts]
    """Trials by configuration id."""

    @property
    def done(self) -> int:
        return sum(each.done for each in self.counts.values())

    @property
    def planned(self) -> int:
        repeats = self.info.repeats
        return self.cases * len(self.counts) * repeats if repeats else self.done

    @property
    def errors(self) -> int:
        return sum(each.errors for each in self.counts.values())


class Store:
    def __init__(self, path: Path | None) -> None:
        """With no path, a store that vanishes with its last user."""
        self.database = Database(path)

    @classmethod
    def default(cls) -> Self:
        return cls(home() / "runs.db")

    def create(
        self,
        info: RunInfo,
        *,
        suite: Suite | None = None,
        places: Sequence[int] | None = None,
        options: RunOptions | None = None,
        baseline: RunTable | None = None,
        scrub: Scrub = str,
    ) -> Recorder:
        """Begin a run, with its own copy of the suite. A shard gives its cases' `places`."""
        cases = suite.cases if suite else ()
        values = (
            info.id,
            scrub(records.INFOS.dumps(info)),
            scrub(records.OPTIONS.dumps(options or RunOptions())),
            suite and scrub(SETTINGS.dumps(suite.settings)),
            suite and os.fsencode(suite.directory.resolve()),
            suite and suite.path and os.fsencode(suite.path.resolve()),
            baseline and records.TABLES.dumps(baseline),
        )
        self.database.keep_spare_room()
        recorder = Recorder(self.database, info.id, scrub)
        try:
            with self.database.transaction() as connection:
                cursor = connection.execute("INSERT INTO runs VALUES (NULL,?,?,?,?,?,?,?)", values)
                recorder.run = StoredRun(self.database, cursor.lastrowid or 0, info.id)
                # In the same transaction, so that no crash leaves a run with half of its cases.
                recorder.add_cases(zip(places or range(len(cases)), cases, strict=True))
            files = (each for case in cases for part in case.parts for each in part.attachments)
            attachments.keep(self.database, recorder.run.number, files)
        except BaseException:
            recorder.close()
            raise
        return recorder

    def reopen(self, run: StoredRun, scrub: Scrub) -> Recorder:
        recorder = Recorder(run.database, run.id, scrub)
        recorder.run = run
        return recorder

    def runs(self) -> list[StoredRun]:
        """Newest first."""
        return self._runs("ORDER BY number DESC")

    def _runs(self, which: str, *parameters: str) -> list[StoredRun]:
        found = self.database.query(f"SELECT number, id FROM runs {which}", parameters)
        return [StoredRun(self.database, number, run_id) for number, run_id in found]

    def find(self, reference: str) -> StoredRun:
        """The run with this id or unique prefix, or `latest`."""
        newest = self._runs("ORDER BY number DESC LIMIT 1")
        if not newest:
            raise InputError("There are no stored runs yet. Make one with `llmeval run`.")
        if reference == "latest":
            return newest[0]
        start = plain(reference)
        found = start and self._runs("WHERE id BETWEEN ? AND ? LIMIT 5", start, start + "\uffff")
        if not found:
            raise InputError(f'No run or report is named "{reference}". See `llmeval runs`.')
        if len(found) > 1:
            ids = ", ".join(run.id for run in found)
            raise InputError(f'"{reference}" begins several run ids: {ids}. Give more of it.')
        return found[0]

    def listing(self, run: StoredRun) -> RunListing:
        info = run.info
        [(cases,)] = self.database.query("SELECT count(*) FROM cases WHERE run = ?", (run.number,))
        nothing = {configuration.id: Counts() for configuration in info.configurations}
        return RunListing(info, cases, nothing | counts.read(run))

    def delete(self, run: StoredRun) -> None:
        """Refuses a run that is still being written."""
        pruning.delete(self.database, [run])

    def prune(self, runs: Iterable[StoredRun]) -> int:
        """Delete runs and give their space back. Returns the bytes freed."""
        before = self._size()
        pruning.delete(self.database, runs)
        freed = attachments.sweep(self.database)
        pruning.shrink(self.database)
        return freed + max(0, before - self._size())

    def index_answers(self) -> None:
        """Makes `earlier_answer` quick. It waits for a run that needs it, since each answer then
        costs a commit one more page, which doubles its time.
        """
        sql = "CREATE INDEX IF NOT EXISTS reusable_answers ON answers (fingerprint) WHERE reusable"
        with suppress(StoreError):  # Without room for it, answers are still found.
            self.database.query(sql)

    def earlier_answer(
        self, run: StoredRun, key: TrialKey, fingerprint: str, max_age_s: float | None
    ) -> Answer | None:
        """The newest answer to this request in another run, the same trial's own first."""
        found = self.database.query(
            "SELECT body FROM answers"
            " WHERE fingerprint = ? AND reusable AND run != ? AND generated_at > ?"
            " ORDER BY case_id = ? AND configuration_id = ? DESC, generated_at DESC LIMIT 1",
            (fingerprint, run.number, _since(max_age_s), key.case_id, key.configuration_id),
        )
        return records.ANSWERS.loads(found[0][0]) if found else None

    def earlier_judge_reply(self, fingerprint: str, max_age_s: float | None) -> Outcome | None:
        found = self.database.query(
            "SELECT body FROM judge_replies WHERE fingerprint = ? AND generated_at > ?"
            " ORDER BY generated_at DESC LIMIT 1",
            (fingerprint, _since(max_age_s)),
        )
        return records.OUTCOMES.loads(found[0][0]) if found else None

    def spent_today_usd(self) -> float:
        """Over every run, deleted ones too, since midnight UTC."""
        [(usd,)] = self.database.query("SELECT total(usd) FROM spend WHERE day = ?", (today(),))
        return float(usd)

    def calibration(self, identity: str) -> str | None:
        sql = "SELECT sentence FROM calibrations WHERE identity = ?"
        found = self.database.query(sql, (identity,))
        return found[0][0] if found else None

    def _size(self) -> int:
        path = self.database.path
        return sum(f.stat().st_size for f in path.parent.glob(f"{path.name}*")) if path else 0


def _since(max_age_s: float | None) -> float:
    return 0 if max_age_s is None else time.time() - max_age_s
