"""Choosing the cases of `--failed-in` and `--sample`."""

import hashlib
import heapq
from collections.abc import Collection
from typing import NamedTuple

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.subset import Subset
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.suite import Suite


class Chosen(NamedTuple):
    case_ids: Collection[str]
    subset: Subset


def choose(
    suite: Suite, sample: int | None, earlier: StoredRun | None, configuration_id: str | None
) -> Chosen | None:
    """None if that leaves every case. `suite` has what the run's other filters left."""
    ids = {case.id for case in suite.cases}
    if earlier:
        ids &= _failures(earlier, suite, configuration_id)
        if not ids:
            raise InputError(
                f"None of these cases failed in run {earlier.id}, so --failed-in leaves nothing "
                "to run."
            )
    sampled = sample is not None and sample < len(ids)
    if sample and sampled:
        ids = set(heapq.nsmallest(sample, ids, key=_lot))
    if len(ids) == len(suite.cases):
        return None
    subset = Subset(
        cases=len(ids),
        of=len(suite.cases),
        critical_left_out=sum(case.critical and case.id not in ids for case in suite.cases),
        sampled=sampled,
        failed_in=earlier.id if earlier else None,
    )
    return Chosen(ids, subset)


def _failures(earlier: StoredRun, suite: Suite, configuration_id: str | None) -> set[str]:
    """Of the configuration named, or else of those that run again, or else of any. Errors too."""
    before = {each.id for each in earlier.info.configurations}
    again = before & {each.id for each in suite.configurations}
    names = {configuration_id} if configuration_id else again or before
    rows = (row for row in earlier.rows() if row.configuration_id in names)
    return {row.case_id for row in rows if row.status != "passed"}


def _lot(case_id: str) -> bytes:
    """By the id alone, so that a sample outlasts edits, and a larger one holds a smaller."""
    return hashlib.sha256(b"sample " + utf8(case_id)).digest()
