"""Finding the traces of each conversation, which may lie anywhere in the input."""

import json
import math
import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.limits import MAX_STEPS
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.fields import TranscriptFields
from llmeval_tui.core.traces.joining import joined
from llmeval_tui.core.traces.trace import Trace, Unreadable, within_limits

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE items (conversation TEXT, configuration TEXT, item BLOB);
CREATE INDEX by_conversation ON items (conversation, configuration);
"""
_GROUPS = """
SELECT conversation, configuration, item, min(rowid) FROM items
GROUP BY coalesce(conversation, rowid), configuration ORDER BY 4
"""
_TURNS = (
    "SELECT item FROM items WHERE conversation = ? AND configuration = ? ORDER BY rowid LIMIT ?"
)
_VERSIONS = "SELECT DISTINCT configuration FROM items WHERE conversation = ?"


class Conversations:
    def __init__(self, fields: TranscriptFields) -> None:
        self._fields = fields
        self._damaged: set[str] = set()
        name = re.escape((fields.conversation or "").rpartition(".")[2].encode(errors="replace"))
        in_span = rb'(?:"value"\s*:\s*(?:\{\s*"\w+"\s*:\s*)?)?'
        self._mention = re.compile(name + rb'"\s*[:,]\s*' + in_span + rb'("(?:[^"\\]|\\.)*"|\d+)')

    def note_lost(self, remains: bytes) -> None:
        """The conversations that an unreadable record can still be seen to mention lack a turn."""
        for value in self._mention.findall(remains) if self._fields.conversation else ():
            with suppress(ValueError):
                self._damaged.add(str(json.loads(value)).strip())

    def join(self, items: Iterable[Trace | Diagnostic]) -> Iterator[Trace | Diagnostic]:
        """Each stands where its first trace stood. They wait on disk, to keep memory flat."""
        with closing(sqlite3.connect("", check_same_thread=False)) as db:
            db.executescript(_SCHEMA)
            db.executemany("INSERT INTO items VALUES (?, ?, ?)", map(_row, items))
            if not db.execute("SELECT 1 FROM items WHERE conversation NOT NULL").fetchone():
                raise InputError(
                    f"--conversation names {quoted(self._fields.conversation)}, but no trace has a"
                    " value for it. Name the field or attribute that a conversation's traces"
                    " share, such as session.id or gen_ai.conversation.id."
                )
            is_cut: dict[str, bool] = {}
            for conversation, configuration, first, _ in db.execute(_GROUPS):
                if conversation is None:
                    yield pickle.loads(first)
                    continue
                if (
                    conversation not in is_cut
                    and len(versions := db.execute(_VERSIONS, (conversation,)).fetchall()) > 1
                ):
                    parts = (_traces(db, conversation, version) for (version,) in versions)
                    is_cut[conversation] = not _open_alike(parts)
                traces = _traces(db, conversation, configuration)
                yield self._one(traces, cut=is_cut.get(conversation, False))

    def _one(self, traces: list[Trace], *, cut: bool) -> Trace | Diagnostic:
        name = traces[0].conversation or ""
        try:
            trace = self._joined(name, traces, cut)
        except Unreadable as error:
            file, _, line = traces[0].origin.rpartition(":")
            return Diagnostic(
                file, int(line), 1, f"conversation {quoted(name)}: {error}", error.fix
            )
        return replace(trace, id=name, case_id=trace.case_id if self._fields.case else name)

    def _joined(self, name: str, traces: Sequence[Trace], cut: bool) -> Trace:
        if len(traces) > MAX_STEPS:
            raise Unreadable(f"it has more than the limit of {MAX_STEPS:,} traces")
        traces = _in_order(traces)
        trace = joined(traces, lacks_turns=cut or name in self._damaged)
        if self._fields.outcome is not None and trace.outcome.recorded_pass is None:
            raise Unreadable(
                f"there is no value for {quoted(self._fields.outcome)}",
                "Name the right key with --outcome.",
            )
        return within_limits(trace)


def _row(item: Trace | Diagnostic) -> tuple[str | None, str, bytes]:
    """Names go in as JSON, since SQLite refuses half an emoji."""
    if isinstance(item, Diagnostic) or item.conversation is None:
        return None, "", pickle.dumps(item)
    return json.dumps(item.conversation), json.dumps(item.configuration), pickle.dumps(item)


def _traces(db: sqlite3.Connection, conversation: str, configuration: str) -> list[Trace]:
    rows = db.execute(_TURNS, (conversation, configuration, MAX_STEPS + 1))
    return [pickle.loads(item) for (item,) in rows]


def _open_alike(parts: Iterable[Sequence[Trace]]) -> bool:
    """Whether each version had the conversation from its start, as in a replay.

    Otherwise a release came in the middle of it, and no version has all its turns.
    """
    try:
        firsts = (_in_order(part)[0] for part in parts)
        openings = {
            (t.prompt.input, t.turn, sum(m.role == "user" for m in t.prompt.messages))
            for t in firsts
        }
    except Unreadable:
        return False
    return len(openings) == 1 and all(text for text, *_ in openings)


def _in_order(traces: Sequence[Trace]) -> Sequence[Trace]:
    """By turn, then by time, then as in the files, which alone decide only if nothing else does."""
    numbered = all(trace.turn is not None for trace in traces)
    timed = all(trace.when is not None and not math.isnan(trace.when) for trace in traces)
    if numbered or timed:
        return sorted(traces, key=lambda t: (numbered and t.turn, timed and t.when))
    if len(traces) > 1 and any((t.turn, t.when) != (None, None) for t in traces):
        raise Unreadable(
            "its traces cannot be put in order",
            'Give each a "turn" number, or a "timestamp" such as 2025-01-31T09:30:00Z.',
        )
    return traces
