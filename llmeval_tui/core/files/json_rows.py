"""The objects of a JSON Lines file, or of a JSON file that is one list, without holding it all."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from llmeval_tui.core.files.json_reader import STRICT, syntax_problem
from llmeval_tui.core.files.source import TOO_DEEP
from llmeval_tui.core.files.text_stream import ROW_TOO_LARGE, read_lines, too_large
from llmeval_tui.core.model.errors import Diagnostic, SuiteError
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, too_deep
from llmeval_tui.core.model.strict import Json

Found: TypeAlias = tuple[int, dict[str, Json]] | Diagnostic
"""An object with the line on which it starts, or what is wrong with a row."""

_SPACE = re.compile(r"[ \t\r\n]*")
_OBJECT_FIX = 'Write each row as {"name": value, …}: one a line, or all in one list.'


def json_objects(path: Path, encoding: str | None) -> Iterator[Found]:
    lines = read_lines(path, encoding, newline="\n")
    for number, first in enumerate(lines, start=1):
        if first.lstrip().startswith("["):
            yield from _ListReader(str(path), chain([first], lines), number).objects()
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
            yield _row(file, number, STRICT.decode(line.rstrip()))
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


class _ListReader:
    """Decodes item by item from a window that always reaches past the largest row allowed."""

    def __init__(self, file: str, pieces: Iterator[str], line: int) -> None:
        self._file = file
        self._pieces = pieces
        self._line = line
        self._column = 1
        self._window = ""
        self._at = 0
        self._more = True

    def objects(self) -> Iterator[Found]:
        self._take("[")
        closed = self._take("]")
        while not closed:
            yield self._item()
            closed = self._take("]")
            if not closed and not self._take(","):
                raise self._error("invalid JSON: a comma or a closing bracket is missing here")
        self._skip_space()
        if self._at < len(self._window):
            raise self._error("invalid JSON: there is more after the end of the list", _OBJECT_FIX)

    def _item(self) -> Found:
        self._skip_space()
        try:
            value, end = STRICT.raw_decode(self._window, self._at)
        except json.JSONDecodeError as error:
            cut_off = self._more and error.msg.startswith("Unterminated")
            if cut_off or error.pos - self._at > MAX_TEXT_BYTES:
                raise self._error(ROW_TOO_LARGE) from None
            self._move_to(error.pos)
            raise self._error(*syntax_problem(error)) from None
        except (ValueError, RecursionError) as error:
            raise self._error(_refusal(error)) from None
        if too_large(self._window[self._at : end]):
            raise self._error(ROW_TOO_LARGE)
        row = _row(self._file, self._line, value)
        self._move_to(end)
        return row

    def _take(self, sign: str) -> bool:
        self._skip_space()
        found = self._window.startswith(sign, self._at)
        self._move_to(self._at + found)
        return found

    def _skip_space(self) -> None:
        while True:
            self._fill()
            space = _SPACE.match(self._window, self._at)
            if not space or not space[0]:
                return
            self._move_to(space.end())

    def _fill(self) -> None:
        size = len(self._window) - self._at
        if not self._more or size > MAX_TEXT_BYTES + 16:
            return
        parts = [self._window[self._at :]]
        while self._more and size < 2 * MAX_TEXT_BYTES:
            parts.append(next(self._pieces, ""))
            size += len(parts[-1])
            self._more = bool(parts[-1])
        self._window, self._at = "".join(parts), 0

    def _move_to(self, end: int) -> None:
        if breaks := self._window.count("\n", self._at, end):
            self._line += breaks
            self._column = end - self._window.rindex("\n", self._at, end)
        else:
            self._column += end - self._at
        self._at = end

    def _error(self, message: str, fix: str = "") -> SuiteError:
        return SuiteError([Diagnostic(self._file, self._line, self._column, message, fix)])
