"""Rows from CSV, TSV, XLSX, Parquet, JSON Lines and JSON, as people save them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path

from llmeval_tui.core.files.csv_reader import csv_records
from llmeval_tui.core.files.header import (
    SAMPLED_RECORDS,
    Record,
    by_plain_name,
    find_header,
    plain_name,
    spelling,
)
from llmeval_tui.core.files.json_rows import json_objects
from llmeval_tui.core.files.parquet_reader import parquet_objects
from llmeval_tui.core.files.xlsx_reader import xlsx_records
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.wording import quoted

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
PARQUET_SUFFIX = ".parquet"
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_MOST_BAD_ROWS = 20


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where it starts in the file, or its number in the sheet, from 1."""
    values: dict[str, Json]
    """By header. A table's cells are text, exactly as written."""


def read_rows(
    path: Path,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    expected: Collection[str] = (),
) -> Iterator[Row]:
    """The rows that are not blank, one at a time.

    `expected` has names that the header may hold. They tell it from a title, and a header that
    differs from one only in letter case, spaces or punctuation is given under that name.

    Raises InputError. Bad rows are raised together as a SuiteError, after the good ones.
    """
    suffix = path.suffix.lower()
    names = {plain_name(name): name for name in expected}
    if suffix in JSON_SUFFIXES:
        refuse_options(path, delimiter=delimiter, sheet=sheet, header_row=header_row)
        found = _object_rows(json_objects(path, encoding), names)
    elif suffix == PARQUET_SUFFIX:
        refuse_options(
            path, encoding=encoding, delimiter=delimiter, sheet=sheet, header_row=header_row
        )
        found = _object_rows(parquet_objects(path, names), names)
    elif suffix in _WORKBOOK_SUFFIXES:
        refuse_options(path, encoding=encoding, delimiter=delimiter)
        found = _table_rows(path, xlsx_records(path, sheet, names), header_row, names)
    elif suffix in _TEXT_SUFFIXES:
        refuse_options(path, sheet=sheet)
        records = csv_records(path, encoding, delimiter, header_row, names)
        found = _table_rows(path, records, header_row, names)
    else:
        raise InputError(
            f"cannot read {path}: save it as .csv, .tsv, .xlsx, .parquet, .jsonl or .json."
        )
    return _good_rows(found)


def refuse_options(path: Path, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{quoted(name)} does not apply to a {path.suffix} file. Remove it.")


def _good_rows(found: Iterable[Row | Diagnostic]) -> Iterator[Row]:
    problems: list[Diagnostic] = []
    try:
        for item in found:
            if isinstance(item, Row):
                yield item
                continue
            problems.append(item)
            if len(problems) == _MOST_BAD_ROWS:
                note = f"reading stopped here, after {_MOST_BAD_ROWS} bad rows"
                problems.append(Diagnostic(item.file, item.line, item.column, note))
                break
    except SuiteError as error:
        problems += error.diagnostics
    if problems:
        raise SuiteError(problems)


def _object_rows(
    objects: Iterable[tuple[int, dict[str, Json]] | Diagnostic], names: dict[str, str]
) -> Iterator[Row | Diagnostic]:
    for item in objects:
        if isinstance(item, Diagnostic):
            yield item
            continue
        line, values = item
        renamed = {names.get(plain_name(key), key): value for key, value in values.items()}
        yield Row(line, renamed if len(renamed) == len(values) else values)


def _table_rows(
    path: Path, records: Iterator[Record], header_row: int | None, names: dict[str, str]
) -> Iterator[Row | Diagnostic]:
    records = dropwhile(lambda record: record.line < (header_row or 0), records)
    sample = list(islice(records, SAMPLED_RECORDS))
    if header_row and (not sample or sample[0].line != header_row):
        message = f"there is no header in row {header_row}"
        raise SuiteError([Diagnostic(str(path), header_row, 1, message, 'Correct "header_row".')])
    if not sample:
        return
    start = 0 if header_row else find_header(sample, names)
    columns = _columns(path, sample[start], names)
    width = max(columns.values()) + 1
    for line, cells in chain(sample[start + 1 :], records):
        if len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip()):
            yield Row(line, {name: cells[index] for name, index in columns.items()})
        else:
            message = f"this row has {counted(len(cells), 'cell')}, but the header has {width}"
            fix = (
                "Put a cell that holds the separator in double quotes, and name every column. "
                f'If the header is not in row {sample[start].line}, set "header_row".'
            )
            yield Diagnostic(str(path), line, 1, message, fix)


def _columns(path: Path, header: Record, names: dict[str, str]) -> dict[str, int]:
    """Each named column's index. One without a name, such as a data frame's index, is passed by."""
    columns, seen = {}, set()
    owners = by_plain_name(header.cells)
    for index, cell in enumerate(header.cells):
        if not (name := plain_name(cell)):
            continue
        if spelling(cell) in seen or (name in names and name not in owners):
            message = f"two columns are named {quoted(cell)}"
            fix = 'Rename one. If this row is not the header, set "header_row".'
            raise SuiteError([Diagnostic(str(path), header.line, 1, message, fix)])
        seen.add(spelling(cell))
        columns[names[name] if name in names and owners[name] == cell else cell.strip()] = index
    return columns
