"""The records of a CSV or TSV file."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from llmeval_tui.core.files.header import (
    SAMPLED_RECORDS,
    Record,
    agreement,
    find_header,
    matches,
)
from llmeval_tui.core.files.text_stream import ROW_TOO_LARGE, read_lines
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES
from llmeval_tui.core.model.text import utf8

_SAMPLED_LINES = 100
_EXCEL_SEPARATOR = re.compile(r"sep=([^\s\"]|\t)\s*", re.IGNORECASE)
_QUOTE_FIX = 'Put the whole cell in double quotes, and write a quote inside it twice: "".'


def csv_records(
    path: Path,
    encoding: str | None,
    delimiter: str | None,
    header_row: int | None,
    expected: Collection[str],
) -> Iterator[Record]:
    """Those that are not blank."""
    if delimiter in ("\\t", "tab"):
        delimiter = "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError('"delimiter" must be one character, such as ";", or the word tab.')
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_BYTES))
    lines = read_lines(path, encoding, newline="")
    head = list(islice(lines, _SAMPLED_LINES + (header_row or 0)))
    if head and (declared := _EXCEL_SEPARATOR.fullmatch(head[0])):
        delimiter, head[0] = delimiter or declared[1], "\n"
    if header_row:
        head[: header_row - 1] = ["\n"] * min(header_row - 1, len(head))
    choices = delimiter or (",;\t|" if path.suffix.lower() == ".csv" else "\t,;|")
    headers = {choice: _trial(path, head, choice, expected) for choice in choices}
    delimiter = max(choices, key=lambda choice: headers[choice][0])
    # Typed by hand as `a, b, c`, the space belongs to the separator.
    later = headers[delimiter][1][1:]
    spaced = bool(later) and all(cell.startswith(" ") for cell in later)
    yield from _records(path, chain(head, lines), delimiter, spaced=spaced)


def _trial(
    path: Path, head: list[str], delimiter: str, expected: Collection[str]
) -> tuple[tuple[float, ...], list[str]]:
    """How much the start of the file looks like a table with `delimiter`, and its header then."""
    sample: list[Record] = []
    with suppress(SuiteError):
        sample.extend(islice(_records(path, head, delimiter, strict=False), SAMPLED_RECORDS))
    if not sample:
        return (), []
    index = find_header(sample, expected)
    header = sample[index]
    width = len(header.cells)
    score = matches(header, expected), width > 1, agreement(sample, index), -index, width
    return score, header.cells


def _records(
    path: Path, lines: Iterable[str], delimiter: str, *, spaced: bool = False, strict: bool = True
) -> Iterator[Record]:
    start, size = 1, 0

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line) if line.isascii() else len(utf8(line))
            if size > MAX_TEXT_BYTES:
                fix = "Shorten it, or close a quote that was left open."
                raise SuiteError([Diagnostic(str(path), start, 1, ROW_TOO_LARGE, fix)])
            yield line

    reader = csv.reader(measured(), delimiter=delimiter, skipinitialspace=spaced, strict=strict)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(start, cells)
            start, size = reader.line_num + 1, 0
    except csv.Error as error:
        unclosed = "end of data" in str(error)
        fault = "is never closed" if unclosed else "is closed before the end of its cell"
        problem = Diagnostic(str(path), start, 1, f"a quote in this row {fault}", _QUOTE_FIX)
        raise SuiteError([problem]) from None
