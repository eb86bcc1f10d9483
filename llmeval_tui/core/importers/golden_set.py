"""Golden sets: labelled answers, or labelled pairs of answers, to hold a judge against."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, TypeVar

from llmeval_tui.core.files.disk import write_atomically
from llmeval_tui.core.files.header import plain_name
from llmeval_tui.core.files.media import attach
from llmeval_tui.core.files.rows import Row, read_rows
from llmeval_tui.core.files.spreadsheet import original_cell, safe_cell
from llmeval_tui.core.judges.pairwise import Choice
from llmeval_tui.core.model.attachment import Attachment, AttachmentError, as_paths
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import listed, quoted, suggest
from llmeval_tui.core.model.workspace import FileChange

T = TypeVar("T")

# Each column, in the order written, and the names that stand in where its own is absent.
_COLUMNS = {
    "id": (),
    "instructions": ("instruction", "system"),
    "context": (),
    "messages": (),
    "input": ("question", "prompt"),
    "attachments": (),
    "reference": (),
    "steps": (),
    "file_changes": (),
    "output": ("answer", "response"),
    "output_a": ("output_1", "answer_a", "answer_1", "response_a", "response_1"),
    "output_b": ("output_2", "answer_b", "answer_2", "response_b", "response_2"),
    "label": ("verdict", "winner"),
}
_ANSWER_LABELS = {
    **dict.fromkeys(("pass", "passed", "yes", "y", "true", "1", "good", "correct"), True),
    **dict.fromkeys(("fail", "failed", "no", "n", "false", "0", "bad", "incorrect"), False),
}
_PAIR_LABELS: dict[str, Choice] = {
    "a": "a",
    "1": "a",
    "b": "b",
    "2": "b",
    "tie": "tie",
    "draw": "tie",
    "equal": "tie",
}
# What may surround a label: `Output (a)`, `model_b`, `1.0`, `Pass.`
_LABEL = re.compile(r"(?:(?:output|answer|response|model)[ _]?)?\(?(\w+)\)?(?:[.,]0*)?")
_UNFIT_FOR_CSV = re.compile("[\x00\ud800-\udfff]")
_MOST_PROBLEMS = 20
_ATTACHMENTS = "input_attachments"
"""The header that plainly means files to send. A table of emails has `attachments` too."""
_NOT_SENT = (
    'The column "attachments" was not read. '
    "To send its files to the judge, add --column attachments=attachments."
)


@dataclass(frozen=True, slots=True)
class _Turn:
    role: Literal["user", "assistant"]
    content: str
    attachments: tuple[str, ...] = ()


_TURNS: Codec[tuple[_Turn, ...]] = Codec(tuple[_Turn, ...])
_PATHS: Codec[tuple[str, ...]] = Codec(tuple[str, ...])
_STEPS: Codec[tuple[Step, ...]] = Codec(tuple[Step, ...])
_CHANGES: Codec[tuple[FileChange, ...]] = Codec(tuple[FileChange, ...])


@dataclass(frozen=True, slots=True, kw_only=True)
class _Task:
    id: str
    input: str
    instructions: str = ""
    context: str = ""
    messages: tuple[Message, ...] = ()
    attachments: tuple[Attachment, ...] = ()

    @property
    def prompt(self) -> Prompt:
        return Prompt(
            input=self.input,
            instructions=self.instructions,
            messages=self.messages,
            attachments=self.attachments,
            case_id=self.id,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class GoldenAnswer(_Task):
    output: str
    label: bool
    """Whether the answer should pass."""
    reference: str = ""
    steps: tuple[Step, ...] | None = None
    file_changes: tuple[FileChange, ...] | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(text=self.output, steps=self.steps, changes=self.file_changes)


@dataclass(frozen=True, slots=True, kw_only=True)
class GoldenPair(_Task):
    output_a: str
    output_b: str
    label: Choice


@dataclass(frozen=True, slots=True)
class GoldenSet:
    """It has answers or pairs, never both."""

    answers: tuple[GoldenAnswer, ...] = ()
    pairs: tuple[GoldenPair, ...] = ()
    unlabelled: int = 0
    """How many rows were passed over because their label is blank."""
    notes: tuple[str, ...] = ()


class _BadRow(Exception):
    """Carries a message and its fix."""


def read_golden_set(
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> GoldenSet:
    """The labelled rows of a dataset file. A row without an id is `row-1`, `row-2` and so on.

    `columns` gives the file's own header for a column, as in `{"label": "Approved?"}`.
    """
    columns = columns or {}
    for name in columns.keys() - _COLUMNS.keys():
        hint = suggest(name, _COLUMNS, "columns")
        raise InputError(f"a golden set has no column {quoted(name)}. {hint}")
    others = [other for names in _COLUMNS.values() for other in names]
    rows = read_rows(
        path,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        header_row=header_row,
        expected=[*_COLUMNS, _ATTACHMENTS, *others, *columns.values()],
    )
    found = list(rows)
    if not found:
        raise InputError(f"{path} has no rows. A golden set needs labelled answers or pairs.")
    present = list({key: None for row in found for key in row.values})
    if _ATTACHMENTS in present:
        columns = {"attachments": _ATTACHMENTS, **columns}
    headers = _headers(path, present, columns)
    return _golden_set(path, found, headers, sends_files="attachments" in columns)


def write_golden_set(path: Path, items: Sequence[GoldenAnswer] | Sequence[GoldenPair]) -> None:
    """CSV or JSON Lines, going by the extension. `read_golden_set` gives the same items back."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise InputError(f"cannot write {path}: a golden set is written as .csv or .jsonl.")
    if not items:
        raise InputError(f"cannot write {path}: there are no labels yet.")
    rows = [_values(item) for item in items]
    with write_atomically(path) as file:
        if suffix == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        else:
            file.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
            headers = [n for n in map(_written, _COLUMNS) if any(n in row for row in rows)]
            writer = csv.DictWriter(file, headers)
            writer.writeheader()
            writer.writerows(_cells(path, row) for row in rows)


def _written(name: str) -> str:
    return _ATTACHMENTS if name == "attachments" else name


def _headers(path: Path, present: list[str], given: Mapping[str, str]) -> dict[str, str]:
    """The header under which the file has each column."""
    headers = {}
    taken = set(map(plain_name, given.values()))
    free = [header for header in present if plain_name(header) not in taken]
    for name, others in _COLUMNS.items():
        if name in given:
            if given[name] not in present:
                hint = suggest(given[name], present, "columns")
                raise InputError(f"{path} has no column {quoted(given[name])}. {hint}")
            headers[name] = given[name]
        elif found := [name] if name in free else [other for other in others if other in free]:
            if len(found) > 1:
                raise InputError(
                    f"{path} has several columns that could be the {name}: {listed(found)}. "
                    f'Rename the right one to "{name}".'
                )
            headers[name] = found[0]
    outputs = ["output_a", "output_b"] if headers.keys() & {"output_a", "output_b"} else ["output"]
    for name in ("input", *outputs, "label"):
        if name not in headers:
            raise InputError(
                f'{path} has no column "{name}", only: {listed(present)}. A golden set needs '
                "input, output and label, or for pairs input, output_a, output_b and label."
            )
    return headers


def _golden_set(
    path: Path, rows: Iterable[Row], headers: Mapping[str, str], *, sends_files: bool
) -> GoldenSet:
    """Unless it `sends_files`, only a row with its own conversation has attachments."""
    items: dict[str, GoldenAnswer | GoldenPair] = {}
    problems: list[Diagnostic] = []
    unlabelled = 0
    notes: tuple[str, ...] = ()
    for number, row in enumerate(rows, start=1):
        cells = {name: _text(row.values.get(header)) for name, header in headers.items()}
        if path.suffix.lower() == ".csv":
            cells = {name: cell and original_cell(cell) for name, cell in cells.items()}
        if not (cells["label"] or "").strip():
            unlabelled += 1
            continue
        if (
            cells.get("attachments")
            and not sends_files
            and cells.get("messages") in (None, "", "[]")
        ):
            cells["attachments"], notes = None, (_NOT_SENT,)
        try:
            item = _item(cells, f"row-{number}", path.parent)
            if items.setdefault(item.id, item) is not item:
                raise _BadRow(f"the id {quoted(item.id)} is used twice", "Give each row its own.")
        except _BadRow as bad:
            problems.append(Diagnostic(str(path), row.line, 1, *bad.args))
    if problems:
        raise SuiteError(problems[:_MOST_PROBLEMS])
    if not items:
        raise InputError(f"{path} has no labels. Fill in the column {quoted(headers['label'])}.")
    answers = tuple(item for item in items.values() if isinstance(item, GoldenAnswer))
    pairs = tuple(item for item in items.values() if isinstance(item, GoldenPair))
    return GoldenSet(answers, pairs, unlabelled, notes)


def _item(
    cells: Mapping[str, str | None], default_id: str, folder: Path
) -> GoldenAnswer | GoldenPair:
    def required(name: str) -> str:
        if (text := cells[name]) is None:
            raise _BadRow(f"this row has no {name}", "Add it, or take the row's label away.")
        return text

    def files(paths: Iterable[str]) -> tuple[Attachment, ...]:
        try:
            return tuple(attach(path, [folder]) for path in paths)
        except AttachmentError as error:
            raise _BadRow(error.problem, error.fix) from None

    turns = _decoded(_TURNS, cells, "messages", "role and content") or ()
    cell = (cells.get("attachments") or "").strip()
    paths = _decoded(_PATHS, cells, "attachments", "paths") if cell.startswith("[") else [cell]
    task = _Task(
        id=cells.get("id") or default_id,
        input=required("input"),
        instructions=cells.get("instructions") or "",
        context=cells.get("context") or "",
        messages=tuple(Message(t.role, t.content, files(t.attachments)) for t in turns),
        attachments=files(filter(None, paths or ())),
    )
    shared = {field.name: getattr(task, field.name) for field in fields(task)}
    if "output_a" in cells:
        fix = "Write A, B or tie. 1 and 2 will do, but 0 could mean the first answer or a tie."
        return GoldenPair(
            **shared,
            output_a=required("output_a"),
            output_b=required("output_b"),
            label=_label(required("label"), _PAIR_LABELS, "names neither answer nor a tie", fix),
        )
    fix = "Write pass or fail. Yes or no, true or false, and 1 or 0 will do, but no other scale."
    return GoldenAnswer(
        **shared,
        output=required("output"),
        label=_label(required("label"), _ANSWER_LABELS, "is neither a pass nor a fail", fix),
        reference=cells.get("reference") or "",
        steps=_decoded(_STEPS, cells, "steps", "tool, args and result"),
        file_changes=_decoded(_CHANGES, cells, "file_changes", "path, action and diff"),
    )


def _label(text: str, labels: Mapping[str, T], fault: str, fix: str) -> T:
    match = _LABEL.fullmatch(text.strip().casefold())
    if not match or match[1] not in labels:
        raise _BadRow(f"the label {quoted(text)} {fault}", fix)
    return labels[match[1]]


def _decoded(codec: Codec[T], cells: Mapping[str, str | None], name: str, keys: str) -> T | None:
    text = (cells.get(name) or "").strip()
    try:
        return codec.loads(text) if text else None
    except (ValueError, RecursionError):
        fix = f"Write a JSON list of objects with {keys}, or rename the column."
        raise _BadRow(f"the {name} of this row cannot be read", fix) from None


def _text(value: Json) -> str | None:
    """A value from a JSON file as a cell would hold it."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def _values(item: GoldenAnswer | GoldenPair) -> dict[str, Json]:
    """Its columns, without the optional ones that are empty."""
    values: dict[str, Json] = {
        field.name: getattr(item, field.name)
        for field in fields(item)
        if getattr(item, field.name) != field.default
    }
    if item.messages:
        values["messages"] = [message.written() for message in item.messages]
    values |= as_paths(item.attachments)
    if isinstance(item, GoldenAnswer):
        values["label"] = "pass" if item.label else "fail"
        if item.steps is not None:
            values["steps"] = _STEPS.to_data(item.steps)
        if item.file_changes is not None:
            values["file_changes"] = _CHANGES.to_data(item.file_changes)
    return {_written(name): values[name] for name in _COLUMNS if name in values}


def _cells(path: Path, values: Mapping[str, Json]) -> dict[str, str]:
    cells = {name: safe_cell(_text(value) or "") for name, value in values.items()}
    if any(_UNFIT_FOR_CSV.search(cell) for cell in cells.values()):
        raise InputError(
            f"cannot write {path}: {quoted(values['id'])} has a character that CSV cannot hold. "
            "Save the set as .jsonl."
        )
    return cells
