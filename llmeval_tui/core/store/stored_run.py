"""Reading one run: its narrow table at once, its texts on demand."""

import json
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from llmeval_tui.core.model.columns import Columns, Page
from llmeval_tui.core.model.errors import InputError, StoreError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.trial import CaseRow, Trial, TrialKey, TrialRow, shared_units
from llmeval_tui.core.store import locks, pages, records
from llmeval_tui.core.store.database import Database
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.suite.packed_cases import PackedCases
from llmeval_tui.core.suite.prompts import build_prompt
from llmeval_tui.core.suite.schema import SuiteSettings
from llmeval_tui.core.suite.suite import CASES, SETTINGS, Case, Suite

_PAGE = 500
_ROWS = 2000
"""A page of narrow rows."""
_CASE_FIELDS = ("place", *(name.removesuffix("_name") for name in records.CASE_COLUMNS))
_REPORT_FIELDS = ("place", "id", "complexity", "tags", "critical", "group", "content")
"""Those of a case that its own run's report needs."""
_BY_KEY = "a.run = ? AND a.case_id = ? AND a.configuration_id = ? AND a.repeat = ?"
_WITH_ANSWERS = "trials t JOIN answers a USING (run, position)"


class StoredRun:
    """A run in a store. It may still be growing, so `info` and `table` read it anew each time."""

    def __init__(self, database: Database, number: int, run_id: str) -> None:
        self.database = database
        self.number = number
        self.id = run_id

    @property
    def info(self) -> RunInfo:
        info = records.INFOS.loads(self._column("info"))
        if info.status == "running" and not locks.is_held(self.database, self.id):
            info = records.INFOS.loads(self._column("info"))  # It may have ended just now.
            if info.status == "running":
                return replace(info, status="partial", interrupted=True)
        return info

    @property
    def options(self) -> RunOptions:
        return records.OPTIONS.loads(self._column("options"))

    @cached_property
    def settings(self) -> SuiteSettings | None:
        """None for a run that was read from a report, which carries no suite."""
        text = self._column("settings")
        return SETTINGS.loads(text) if text else None

    @property
    def directory(self) -> Path:
        return Path(os.fsdecode(self._column("directory") or "."))

    @property
    def suite_path(self) -> Path | None:
        path = self._column("suite_path")
        return Path(os.fsdecode(path)) if path else None

    def suite(self, *, with_cases: bool = True) -> Suite:
        """The run's own copy of its suite, with the configurations and cases that it planned."""
        if self.settings is None:
            raise InputError(f"Run {self.id} comes from a report, which does not hold its suite.")
        bodies = self._paged("body", "cases") if with_cases else ()
        cases = PackedCases(CASES.loads(body) for _, body in bodies)
        return Suite(self.settings, cases, self.directory, self.suite_path)

    def baseline(self) -> RunTable | None:
        """The baseline as it was when the run began, so that deleting it changes no verdict."""
        text = self._column("baseline")
        return records.TABLES.loads(text) if text else None

    def table(self) -> RunTable:
        info, rows = self.info, self._trial_columns()
        return RunTable(info, self.case_rows(), rows)

    def report_table(self) -> RunTable:
        """All that its own report needs, which is smaller and quicker to read than `table`.

        Unless the run has a baseline, its cases lack their digests, and so pair with no others.
        """
        if self._column("baseline IS NOT NULL"):
            return self.table()
        info, rows = self.info, self._trial_columns()
        unread: dict[str, Any] = {"sha256": [f"unread in run {self.id}"], "identities": [()]}
        found = self._kept_or(_REPORT_FIELDS, self._report_pages())
        cases = Columns(CaseRow, (Page(size, {**columns, **unread}) for size, columns in found))
        return RunTable(info, cases, rows)

    def keep_pages(self) -> None:
        """Makes its tables quick to read until the next write. Only its `Recorder` may call it."""
        tables = {TrialRow._fields: self._trial_pages(), _REPORT_FIELDS: self._report_pages()}
        pages.keep(self.database, self.number, tables)

    def rows(self) -> Iterator[TrialRow]:
        for page in self._trial_pages():
            yield from Columns(TrialRow, [pages.unpack(page, TrialRow._fields)])

    def case_rows(self) -> Sequence[CaseRow]:
        return Columns(CaseRow, self._case_pages())

    def each_case_row(self) -> Iterator[CaseRow]:
        for page in self._case_pages():
            yield from Columns(CaseRow, [page])

    def _trial_columns(self) -> Sequence[TrialRow]:
        return Columns(TrialRow, self._kept_or(TrialRow._fields, self._trial_pages()))

    def _kept_or(self, fields: Sequence[str], fresh: Iterator[pages.Packed]) -> Iterator[Page]:
        found = pages.kept(self.database, self.number, fields) or fresh
        return (pages.unpack(page, fields) for page in found)

    def _trial_pages(self) -> Iterator[pages.Packed]:
        for rows in self._pages(", ".join(TrialRow._fields), "trials", _ROWS):
            _, *columns = zip(*rows, strict=True)
            yield pages.pack(columns)

    def _report_pages(self) -> Iterator[pages.Packed]:
        copied = {case.place: case.content for case in self._related_cases()}
        for rows in self._pages("id, complexity, tags, critical, group_name", "cases", _ROWS):
            yield pages.pack([*zip(*rows, strict=True), [copied.get(row[0], "") for row in rows]])

    def _case_pages(self) -> Iterator[Page]:
        return map(_case_page, self._pages(", ".join(records.CASE_COLUMNS), "cases", _ROWS))

    def shared_units(self) -> dict[str, Hashable]:
        """The cases that count as one with others. The rest are not read."""
        return shared_units(list(self._related_cases()))

    def _related_cases(self) -> Iterable[CaseRow]:
        return self._cases_where(
            "(group_name != '' OR content IN (SELECT content FROM cases WHERE run = ?"
            " AND content != '' GROUP BY content HAVING count(*) > 1))",
            self.number,
        )

    def _cases_where(self, condition: str, *values: object) -> Iterable[CaseRow]:
        columns = ", ".join(records.CASE_COLUMNS)
        sql = f"SELECT position, {columns} FROM cases WHERE run = ? AND {condition}"
        found = self.database.query(sql, (self.number, *values))
        return Columns(CaseRow, [_case_page(found)]) if found else ()

    def case(self, case_id: str) -> Case | None:
        sql = "SELECT body FROM cases WHERE run = ? AND id = ? AND body IS NOT NULL"
        found = self.database.query(sql, (self.number, case_id))
        return CASES.loads(found[0][0]) if found else None

    def trial(self, key: TrialKey) -> Trial | None:
        sql = f"SELECT t.body, a.body FROM {_WITH_ANSWERS} WHERE {_BY_KEY}"
        found = self.database.query(sql, (self.number, *key))
        return records.read_trial(*found[0]) if found else None

    def trials(self) -> Iterator[Trial]:
        """Every trial in report order, a page at a time."""
        for _, *bodies in self._paged("t.body, a.body", _WITH_ANSWERS):
            yield records.read_trial(*bodies)

    def trials_with_cases(self) -> Iterator[tuple[Trial, CaseRow]]:
        """As `trials`, for an export, which then need not hold every case at once."""
        for page in self._pages("t.case_id, t.body, a.body", _WITH_ANSWERS, _PAGE):
            ids = {row[1] for row in page}
            found = self._cases_where(f"id IN ({', '.join('?' * len(ids))})", *ids)
            cases = {case.id: case for case in found}
            for _, case_id, *bodies in page:
                yield records.read_trial(*bodies), cases[case_id]

    def answer(self, key: TrialKey) -> Answer | None:
        found = self.database.query(
            f"SELECT body FROM answers a WHERE {_BY_KEY}", (self.number, *key)
        )
        return records.ANSWERS.loads(found[0][0]) if found else None

    def answer_keys(self) -> Iterator[tuple[int, TrialKey]]:
        """The position and key of every stored answer, graded or not."""
        for position, *key in self._paged("case_id, configuration_id, repeat", "answers"):
            yield position, TrialKey(*key)

    def answers(self) -> Iterator[Answer]:
        """Every stored answer in report order, a page at a time."""
        for _, body in self._paged("body", "answers"):
            yield records.ANSWERS.loads(body)

    def judge_reply(self, fingerprint: str) -> Outcome | None:
        sql = "SELECT body FROM judge_replies WHERE fingerprint = ? AND run = ?"
        found = self.database.query(sql, (fingerprint, self.number))
        return records.OUTCOMES.loads(found[0][0]) if found else None

    def judge_replies(self) -> list[tuple[str, Outcome]]:
        """Each with its fingerprint."""
        sql = "SELECT fingerprint, body FROM judge_replies WHERE run = ?"
        found = self.database.query(sql, (self.number,))
        return [(fingerprint, records.OUTCOMES.loads(body)) for fingerprint, body in found]

    def prompt(self, key: TrialKey) -> Prompt | None:
        """What the trial was asked, if the run knows."""
        answer = self.answer(key)
        if answer and answer.prompt:
            return answer.prompt
        case = self.case(key.case_id)
        if self.settings is None or case is None:
            return None
        [configuration] = [c for c in self.settings.configurations if c.id == key.configuration_id]
        return build_prompt(self.settings, configuration, case)

    def cases_containing(self, text: str) -> set[str]:
        """The ids of cases whose id, input or answers hold `text`, in any letter case."""
        wanted = text.casefold()
        found = set()
        for _, case_id, body in self._paged("id, body", "cases"):
            if wanted in case_id.casefold() or (
                body and wanted in json.loads(body)["input"].casefold()
            ):
                found.add(case_id)
        for _, case_id, body in self._paged("case_id, body", "answers"):
            if wanted in json.loads(body)["outcome"].get("text", "").casefold():
                found.add(case_id)
        return found

    def _column(self, name: str) -> Any:
        found = self.database.query(f"SELECT {name} FROM runs WHERE number = ?", (self.number,))
        if not found:
            raise StoreError(f"Run {self.id} has been deleted.")
        return found[0][0]

    def _paged(self, columns: str, tables: str) -> Iterator[Any]:
        return chain.from_iterable(self._pages(columns, tables, _PAGE))

    def _pages(self, columns: str, tables: str, page: int) -> Iterator[list[Any]]:
        """Rows, each led by its position. No cursor stays open, so writers are never held up."""
        sql = (
            f"SELECT position, {columns} FROM {tables}"
            f" WHERE run = ? AND position > ? ORDER BY position LIMIT {page}"
        )
        read = self.database.page if "body" in columns else self.database.query
        after = -1
        while rows := read(sql, (self.number, after)):
            after = rows[-1][0]
            yield rows
        self._column("number")  # Raises if the rows ended because the run was deleted.


def _case_page(rows: Sequence[Sequence[Any]]) -> Page:
    """From each row's position and then its `CASE_COLUMNS`."""
    return pages.unpack(pages.pack(list(zip(*rows, strict=True))), _CASE_FIELDS)
