"""Cutting a file into JSON records: a line at a time, or the items of a whole document."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.files.json_reader import RepeatedName, syntax_problem
from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.values import RECORDS

MAX_RECORD_BYTES = 256 * MIB
"""One line, or a document that is not JSON Lines."""

_HEAD_LINES = 10
_BETWEEN_VALUES = re.compile(r"[\s,]*")


class Record(NamedTuple):
    line: int
    value: Json


class Broken(NamedTuple):
    problem: Diagnostic
    remains: bytes


def read_records(path: Path) -> Iterator[Record | Broken]:
    try:
        with path.open("rb") as file:
            lines = iter(partial(file.readline, MAX_RECORD_BYTES + 1), b"")
            head = [line.removeprefix(BOM_UTF8) for line in islice(lines, _HEAD_LINES)]
            if _is_json_lines(head):
                yield from _lines(path, chain(head, lines))
            else:
                yield from _document(path, b"".join([*head, file.read(MAX_RECORD_BYTES + 1)]))
    except OSError as error:
        raise unreadable(path, error) from None


def _is_json_lines(head: list[bytes]) -> bool:
    """Whether an early line is an object of its own, as opposed to the last item of a list."""
    lines = [line.rstrip() for line in head if not line.isspace()]
    if len(head) < _HEAD_LINES:
        lines.append(b"")
    return any(
        line.startswith(b"{")
        and line.endswith(b"}")
        and b"}\r{" not in line
        and after.lstrip()[:1] not in (b"]", b",")
        for line, after in pairwise(lines)
    )


def _lines(path: Path, lines: Iterator[bytes]) -> Iterator[Record | Broken]:
    for number, line in enumerate(lines, start=1):
        _check_size(path, line)
        if not line.strip():
            continue
        try:
            yield Record(number, RECORDS.decode(line.decode("utf-8-sig").rstrip()))
        except (ValueError, RecursionError, RepeatedName) as error:
            yield Broken(_problem(path, number, error), line)


def _document(path: Path, content: bytes) -> Iterator[Record | Broken]:
    """Values one after another, where a list of records stands for its items."""
    _check_size(path, content)
    line = 1
    try:
        text = content.decode()
        counted = 0
        for offset, end, value in _values(text):
            line += text.count("\n", counted, offset)
            counted = offset
            if isinstance(value, RepeatedName):
                yield Broken(_problem(path, line, value), text[offset:end].encode())
            else:
                yield Record(line, value)
    except UnicodeDecodeError as error:
        yield Broken(_problem(path, content.count(b"\n", 0, error.start) + 1, error), b"")
    except json.JSONDecodeError as error:
        problem = _problem(path, error.lineno, error, "Nothing after this could be read.")
        yield Broken(problem, text[counted:].encode())
    except (ValueError, RecursionError) as error:
        yield Broken(_problem(path, line, error, "Nothing after this could be read."), b"")


def _values(text: str) -> Iterator[tuple[int, int, Json]]:
    offset = _skip(text, 0)
    while offset < len(text):
        if _opens_records(text, offset):
            offset = _skip(text, offset + 1)
            while not text.startswith("]", offset):
                value, end = _value_at(text, offset)
                yield offset, end, value
                offset = _skip(text, end)
            end = offset + 1
        else:
            value, end = _value_at(text, offset)
            yield offset, end, value
        offset = _skip(text, end)


def _value_at(text: str, offset: int) -> tuple[Json | RepeatedName, int]:
    """With its end. A repeated name spoils one record, and the next can still be read."""
    try:
        return RECORDS.raw_decode(text, offset)
    except RepeatedName as error:
        return error, json.JSONDecoder().raw_decode(text, offset)[1]


def _opens_records(text: str, offset: int) -> bool:
    """Whether a list starts here, other than a list of messages, which is one record."""
    if text[offset] != "[":
        return False
    start = _skip(text, offset + 1)
    if text.startswith("]", start):
        return True
    first, _ = json.JSONDecoder().raw_decode(text, start)
    return not (isinstance(first, dict) and "role" in first and "content" in first)


def _skip(text: str, offset: int) -> int:
    match = _BETWEEN_VALUES.match(text, offset)
    assert match is not None
    return match.end()


def _check_size(path: Path, content: bytes) -> None:
    if len(content) > MAX_RECORD_BYTES:
        raise InputError(
            f"{path}: a line or document is larger than the limit of {MAX_RECORD_BYTES // MIB} MiB."
            " Save it as JSON Lines, with one transcript or batch of spans on each line."
        )


def _problem(path: Path, line: int, error: Exception, consequence: str = "") -> Diagnostic:
    column, message, fix = 1, "a value is nested too deeply or a number is too long", ""
    if isinstance(error, UnicodeDecodeError):
        message, fix = "the text is not UTF-8", "Save it as uncompressed JSON in UTF-8."
    elif isinstance(error, RepeatedName):
        message, fix = str(error), error.fix
    elif isinstance(error, json.JSONDecodeError):
        column = error.colno
        message, fix = syntax_problem(error)
    return Diagnostic(str(path), line, column, message, f"{fix} {consequence}".strip())
