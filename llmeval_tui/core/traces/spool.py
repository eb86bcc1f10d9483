"""A temporary file in which records wait until every input has been read.

Nothing marks a trace as finished: one more of its spans may be on the last line of the last file.
Keeping them on disk until then is what lets memory stay flat without grading half a trace.
"""

import pickle
import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.trace import Trace

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (trace_id TEXT UNIQUE, item BLOB);
CREATE TABLE spans (trace_id TEXT, record INTEGER, batch BLOB);
CREATE INDEX spans_by_trace ON spans (trace_id);
"""


class SpanGroup(NamedTuple):
    """Every span of one trace, and where the first was."""

    file: str
    line: int
    spans: Sequence[Span]
    damaged: bool
    """A broken record may have held more of them."""


@dataclass(slots=True)
class _Gap:
    """A broken record, which follows the batch of spans numbered `after`."""

    after: int
    resumed_ns: int = 0
    """When the earliest span of the next batch ended. The lost spans had ended by then."""


class Spool:
    def __init__(self) -> None:
        # SQLite keeps a database with no name in a private file, which it deletes on closing.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._records = 0
        self._traces_are_split = False
        self._gaps: list[_Gap] = []
        self._named_in_gaps: set[str] = set()

    def close(self) -> None:
        self._db.close()

    def add(self, item: Trace | Diagnostic) -> None:
        self._db.execute("INSERT INTO entries VALUES (NULL, ?)", (pickle.dumps(item),))

    def add_spans(self, spans: Sequence[Span], file: str, line: int) -> None:
        if self._gaps and self._gaps[-1].after == self._records:
            self._gaps[-1].resumed_ns = min(span.end_ns for span in spans)
        self._records += 1
        batches = defaultdict(list)
        for span in spans:
            batches[span.trace_id].append(span)
        place = pickle.dumps((file, line))
        for trace_id, batch in batches.items():
            new = self._db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (trace_id, place))
            self._traces_are_split |= not new.rowcount
            row = (trace_id, self._records, pickle.dumps(batch))
            self._db.execute("INSERT INTO spans VALUES (?, ?, ?)", row)

    def add_gap(self, trace_ids: Iterable[str]) -> None:
        """Note a record that may have held spans, of these traces among others."""
        self._named_in_gaps.update(trace_ids)
        if not self._gaps or self._gaps[-1].after != self._records:
            self._gaps.append(_Gap(self._records))

    def __iter__(self) -> Iterator[Trace | Diagnostic | SpanGroup]:
        """Everything in the order in which it first appeared."""
        for trace_id, blob in self._db.execute("SELECT * FROM entries ORDER BY rowid"):
            item = pickle.loads(blob)
            yield item if trace_id is None else self._group(trace_id, *item)

    def _group(self, trace_id: str, file: str, line: int) -> SpanGroup:
        query = "SELECT record, batch FROM spans WHERE trace_id = ? ORDER BY rowid"
        rows = self._db.execute(query, (trace_id,)).fetchall()
        # An exporter that gets no answer sends its batch again.
        sent: list[Span] = [span for _, batch in rows for span in pickle.loads(batch)]
        spans = list({span.id: span for span in sent}.values())
        damaged = (
            len({(span.id, span.start_ns) for span in sent}) > len(spans)  # Two spans share an id.
            or trace_id in self._named_in_gaps
            or self._meets_gap(spans, rows[0][0], rows[-1][0])
        )
        return SpanGroup(file, line, spans, damaged)

    def _meets_gap(self, spans: Sequence[Span], first: int, last: int) -> bool:
        """Whether the trace was under way when a broken record was written.

        One whose last spans were in that record needs no finding here: it has lost its root.
        """
        before = bisect_left(self._gaps, last, key=lambda gap: gap.after)
        if not before:
            return False
        gap = self._gaps[before - 1]
        had_started = min(span.start_ns for span in spans) < gap.resumed_ns
        return first <= gap.after or (self._traces_are_split and had_started)
