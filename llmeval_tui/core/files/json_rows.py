"""The objects of a JSON Lines file, or of a JSON file that is one list, without holding it all."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from llmeval_tui.core.files.json_reader import ROWS, syntax_problem
from llmeval_tui.core.files.json_stream import JsonStream, JsonSyntaxError, ValueTooLongError
from llmeval_tui.core.files.source import TOO_DEEP
from llmeval_tui.core.files.text_stream import ROW_TOO_LARGE, read_lines, too_large
from llmeval_tui.core.model.errors import Diagnostic, SuiteError
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, too_deep
from llmeval_tui.core.model.strict import Json

Found: TypeAlias = tuple[int, dict[str, Json]] | Diagnostic
"""An object with the line on which it starts, or what is wrong with a row."""

_OBJECT_FIX = 'Write each row as {"name": value, …}: one a line, or all in one list.'


def json_objects(path: Path, encoding: str | None) -> Iterator[Found]:
    lines = read_lines(path, encoding, newline="")
    for number, first in enumerate(lines, start=1):
        if first.lstrip().startswith("["):
            yield from _list_objects(str(path), chain(["\n" * (number - 1) + first], lines))
        elif first.lstrip().startswith("{") and first.strip() != "{":
            yield from _line_objects(str(path), chain([first], lines), number)
        elif first.strip():
            message = "this is not the start of a list of rows"
            raise SuiteError([Diagnostic(str(path), number, 1, message, _OBJECT_FIX)])


def _line_objects(file: str, lines: Iterator[str], first: int) -> Iterator[Found]:
    for number, line in enumerate(lines, start=first):
        if too_large(line):
            raise SuiteError([Diagnostic(file, number, 1, ROW_TOO_LARGE)])
        if not line.strip():
            continue
        try:
            yield _row(file, number, ROWS.decode(line.rstrip()))
        except json.JSONDecodeError as error:
            yield Diagnostic(file, number, error.pos + 1, *syntax_problem(error))
        except (ValueError, RecursionError) as error:
            yield Diagnostic(file, number, 1, _refusal(error))


def _row(file: str, line: int, value: Json) -> Found:
    if not isinstance(value, dict):
        return Diagnostic(file, line, 1, "this row is not a JSON object", _OBJECT_FIX)
    return Diagnostic(file, line, 1, TOO_DEEP) if too_deep(value) else (line, value)


def _refusal(error: Exception) -> str:
    return TOO_DEEP if isinstance(error, RecursionError) else f"invalid JSON: {error}"


def _list_objects(file: str, pieces: Iterator[str]) -> Iterator[Found]:
    def read(size: int) -> str:
        parts = []
        while size > 0 and (piece := next(pieces, "")):
            parts.append(piece)
            size -= len(piece)
        return "".join(parts)

    stream = JsonStream(read, ROWS, MAX_TEXT_BYTES)
    line = 1
    try:
        for _ in stream.members("[", "]"):
            line = stream.line
            value = stream.value()
            if too_large(stream.last_text):
                raise ValueTooLongError
            yield _row(file, line, value)
        stream.end()
    except JsonSyntaxError as error:
        problem = Diagnostic(file, error.line, error.column, *syntax_problem(error))
        raise SuiteError([problem]) from None
    except (ValueError, RecursionError) as error:
        message = ROW_TOO_LARGE if isinstance(error, ValueTooLongError) else _refusal(error)
        raise SuiteError([Diagnostic(file, line, 1, message)]) from None
