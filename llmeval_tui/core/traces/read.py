"""Reading files of spans and transcripts as traces."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.files.json_reader import RepeatedName
from llmeval_tui.core.files.rows import JSON_SUFFIXES
from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.assemble import span_trace, trace_attributes
from llmeval_tui.core.traces.conventions import is_gen_ai
from llmeval_tui.core.traces.conversations import Conversations
from llmeval_tui.core.traces.fields import TranscriptFields
from llmeval_tui.core.traces.other_formats import COMPRESSED, file_advice, refuse_other_format
from llmeval_tui.core.traces.otlp import Span, trace_ids_in
from llmeval_tui.core.traces.platforms.shapes import spans_in
from llmeval_tui.core.traces.records import Broken, Record, read_records
from llmeval_tui.core.traces.spool import SpanGroup, Spool
from llmeval_tui.core.traces.trace import Trace, Unreadable, gradable, no_room
from llmeval_tui.core.traces.transcripts import transcript_trace

__all__ = ["Trace", "TranscriptFields", "read_traces"]

_DEFAULT_FIELDS = TranscriptFields()


def read_traces(
    paths: Iterable[Path | str],
    fields: TranscriptFields = _DEFAULT_FIELDS,
    tools: Collection[str] = (),
) -> Iterator[Trace | Diagnostic]:
    """The traces in files or folders, in order, and a diagnostic for each unusable record.

    Every file is read before the first item is given, so an `InputError` comes before any trace.
    Traces with no GenAI span, such as a server's health checks, are no agent runs and are left out.
    A plain span with the name of one of the `tools` is a call of it.
    """
    files = _files(paths)
    stems = Counter(path.stem for path in files)
    conversations = Conversations(fields)
    try:
        with closing(Spool()) as spool:
            transcripts = 0
            for path in files:
                label = path.stem if stems[path.stem] == 1 else str(path)
                transcripts += _spool_file(path, label, fields, spool, conversations)
            if not transcripts and fields.messages != _DEFAULT_FIELDS.messages:
                raise InputError(
                    f"--messages names {quoted(fields.messages)}, but the input holds only spans."
                    " Leave it out."
                )
            _require_a_trace(_items(spool, fields, tools, conversations))
            items = _items(spool, fields, tools, conversations)
            yield from items if fields.conversation is None else conversations.join(items)
    except sqlite3.OperationalError as error:
        raise no_room(error) from None


def _files(paths: Iterable[Path | str]) -> list[Path]:
    """Each file once, where a folder stands for its JSON files in the order of their names."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        try:
            found = _files_in(path) if path.is_dir() else [path]
            for file in found:
                files.setdefault(file.resolve(), file)
        except (OSError, ValueError, RuntimeError) as error:
            raise unreadable(path, error) from None
    return list(files.values())


def _files_in(folder: Path) -> list[Path]:
    named = (path for path in sorted(folder.iterdir()) if _is_named_as_json(path))
    files = [path for path in named if path.is_file() and path.stat().st_size]
    if not files:
        raise InputError(f"{folder} holds no .json or .jsonl file with anything in it.")
    return files


def _is_named_as_json(path: Path) -> bool:
    """A compressed one counts, so that it is refused instead of being passed over."""
    inner = Path(path.stem) if path.suffix.lower() in COMPRESSED else path
    return inner.suffix.lower() in JSON_SUFFIXES


def _spool_file(
    path: Path, label: str, fields: TranscriptFields, spool: Spool, conversations: Conversations
) -> int:
    """Returns how many transcripts the file has."""
    transcripts = batches = 0
    first_problem = None
    for number, record in enumerate(read_records(path), start=1):
        if isinstance(record, Record):
            line, value = record
            try:
                spans = spans_in(value)
                if spans is None:
                    refuse_other_format(value, fields.messages)
                    trace = transcript_trace(value, fields, f"{label}-{number}", f"{path}:{line}")
                    spool.add(gradable(trace))
                    transcripts += 1
                elif spans:
                    spool.add_spans(spans, str(path), line)
                    batches += 1
                continue
            except (Unreadable, RepeatedName) as error:
                record = Broken(_diagnostic(str(path), line, error), to_json(value).encode())
            except RecursionError:
                record = Broken(Diagnostic(str(path), line, 1, "a value is nested too deeply"), b"")
        spool.add(record.problem)
        spool.add_gap(trace_ids_in(record.remains))
        conversations.note_lost(record.remains)
        first_problem = first_problem or record.problem
    if not transcripts and not batches:
        cause = f":\n{first_problem}" if first_problem else ": it holds no spans or transcripts."
        raise InputError(file_advice(path) or f"nothing in {path} can be read as a trace{cause}")
    return transcripts


def _items(
    spool: Spool, fields: TranscriptFields, tools: Collection[str], conversations: Conversations
) -> Iterator[Trace | Diagnostic]:
    @cache
    def agent_entries() -> set[str]:
        groups = (item.spans for item in spool if isinstance(item, SpanGroup))
        return {name for spans in groups if any(map(is_gen_ai, spans)) for name in _entries(spans)}

    def crashed_early(spans: Sequence[Span]) -> bool:
        failed = any(span.error or span.in_doubt for span in spans)
        return failed and not agent_entries().isdisjoint(_entries(spans))

    for item in spool:
        if not isinstance(item, SpanGroup):
            yield item
        elif item.damaged or any(map(is_gen_ai, item.spans)) or crashed_early(item.spans):
            origin = f"{item.file}:{item.line}"
            try:
                trace = span_trace(item.spans, fields, origin, damaged=item.damaged, tools=tools)
                yield gradable(trace)
            except (Unreadable, RepeatedName) as error:
                conversations.note_lost(to_json(dict(trace_attributes(item.spans))).encode())
                yield _diagnostic(item.file, item.line, error, f"trace {item.spans[0].trace_id}: ")


def _entries(spans: Sequence[Span]) -> set[str]:
    """The names of the spans in which a trace begins, such as `POST /chat`."""
    ids = {span.id for span in spans}
    return {span.name for span in spans if span.name and span.parent_id not in ids}


def _require_a_trace(items: Iterator[Trace | Diagnostic]) -> None:
    problem = None
    for item in items:
        if isinstance(item, Trace):
            return
        problem = problem or item
    if problem:
        raise InputError(f"no trace can be graded:\n{problem}")
    raise InputError(
        "no span has GenAI, OpenInference or OpenLLMetry attributes, so there is no agent run to"
        " grade. Instrument the agent's model and tool calls with one of those."
    )


def _diagnostic(
    file: str, line: int, error: Unreadable | RepeatedName, subject: str = ""
) -> Diagnostic:
    return Diagnostic(file, line, 1, f"{subject}{error}", error.fix)
