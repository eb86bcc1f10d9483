"""Parts of stored records, for lists that cannot afford to read whole trials."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.failure import CheckCause, causes_of
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.trial import Trial, TrialKey, TrialStatus
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.store import records
from llmeval_tui.core.store.stored_run import StoredRun

_CHECKS: Codec[list[CheckResult]] = Codec(list[CheckResult])
_INPUT_WIDTH = 120
# With several paths json_extract gives JSON, in which half an emoji stays escaped.
_FAILURES = """
SELECT position, case_id, configuration_id, repeat, status, error_category,
    json_extract(body, '$.checks', '$.reason')
FROM trials WHERE run = ? AND position > ? AND status != 'passed' ORDER BY position LIMIT 1000
"""
_LAST = """
SELECT t.body, a.body FROM answers a CROSS JOIN trials t USING (run, position)
WHERE a.run = ? AND a.case_id = ? AND a.configuration_id = ? AND t.status = ?
ORDER BY a.repeat DESC LIMIT 1
"""
_INPUT = "SELECT json_extract(body, '$.input', '$.prompt.input') FROM {} WHERE run = ? AND {} = ?"


class FailedTrial(NamedTuple):
    key: TrialKey
    status: TrialStatus
    error_category: str | None
    causes: list[CheckCause]


def failed_trials(run: StoredRun) -> Iterator[FailedTrial]:
    """Those that did not pass, in report order."""
    causes, after = lru_cache(maxsize=1024)(_causes), -1
    while rows := run.database.query(_FAILURES, (run.number, after)):
        after = rows[-1][0]
        for _, case_id, name, repeat, status, category, text in rows:
            key = TrialKey(case_id, name, repeat)
            yield FailedTrial(key, status, category, causes(text, category))


def _causes(text: str, category: str | None) -> list[CheckCause]:
    checks, reason = json.loads(text)
    missed = [check for check in checks if check["verdict"]["status"] != "passed"]
    return causes_of(_CHECKS.from_data(missed), category, reason or "")


def input_start(run: StoredRun, case_id: str) -> str:
    """The start of a case's input on one line. Empty if the run does not hold it."""
    for table, column in (("cases", "id"), ("answers", "case_id")):
        sql = _INPUT.format(table, column) + " AND body IS NOT NULL LIMIT 1"
        for (found,) in run.database.query(sql, (run.number, case_id)):
            if text := next(filter(None, json.loads(found)), ""):
                return excerpt(text, _INPUT_WIDTH)
    return ""


def calls_tools(run: StoredRun) -> bool:
    """Whether any stored answer may have a step that calls a tool."""
    sql = """SELECT 1 FROM answers WHERE run = ? AND instr(body, '"tool":') LIMIT 1"""
    return bool(run.database.query(sql, (run.number,)))


def last_trial(
    run: StoredRun, case_id: str, configuration_id: str, status: TrialStatus
) -> Trial | None:
    """Of the case's last repeat that has this status."""
    found = run.database.query(_LAST, (run.number, case_id, configuration_id, status))
    return records.read_trial(*found[0]) if found else None


def run_beside(run: StoredRun, run_id: str) -> StoredRun | None:
    """The run of that id in the same store, such as a baseline that has not been deleted."""
    if run_id == run.id:
        return run
    found = run.database.query("SELECT number FROM runs WHERE id = ?", (run_id,))
    return StoredRun(run.database, found[0][0], run_id) if found else None
