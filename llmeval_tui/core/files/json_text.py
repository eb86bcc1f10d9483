"""Writing and reading a JSON object whose lists are too long to hold at once."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TextIO

import pydantic_core

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.strict import Json

_CHUNK = 1 << 20
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


def known(**fields: Json) -> dict[str, Json]:
    """The fields without those that are None: what is unknown is absent."""
    return {name: value for name, value in fields.items() if value is not None}


def json_line(value: Json) -> str:
    """ASCII, so that it is safe in a terminal. A tool's NaN, which JSON lacks, becomes text."""
    try:
        return pydantic_core.to_json(value, ensure_ascii=True, inf_nan_mode="strings").decode()
    except ValueError:  # It is the faster encoder, but refuses half an emoji and deep nesting.
        return to_json(json.loads(to_json(value), parse_constant=str))


def write_object(fields: Mapping[str, Json], stream: TextIO, margin: str = "") -> None:
    """A field a line. An iterator is written as a list with an item a line, which diffs well."""
    inner = f"{margin}  "
    for index, (name, value) in enumerate(fields.items()):
        stream.write(f"{',' if index else '{'}\n{inner}{to_json(name)}: ")
        if isinstance(value, Iterator):
            _write_list(value, stream, inner)
        elif isinstance(value, dict) and value:
            write_object(value, stream, inner)
        else:
            stream.write(json_line(value))
    stream.write(f"\n{margin}}}" if margin else "\n}\n")


def _write_list(items: Iterator[Json], stream: TextIO, margin: str) -> None:
    stream.write("[")
    separator = ""
    for item in items:
        stream.write(f"{separator}\n{margin}  {json_line(item)}")
        separator = ","
    stream.write(f"\n{margin}]" if separator else "]")


class ObjectReader:
    """Walks one JSON object, however it is laid out. Bad syntax raises ValueError."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._window = ""
        self._at = 0
        self._lines_behind = 0

    def names(self) -> Iterator[Json]:
        """The object's field names. After each, take its `value` or all of its `items`."""
        for _ in self._members("{", "}"):
            name = self.value()
            self._expect(":")
            yield name
        if self.next_sign():
            raise self._error("there is more after the end", self._at)

    def items(self) -> Iterator[Json]:
        for _ in self._members("[", "]"):
            yield self.value()

    def value(self) -> Json:
        self.next_sign()
        while True:
            try:
                value, end = _decode(self._window, self._at)
            except json.JSONDecodeError as error:
                if not self._read_more():
                    raise self._error("the JSON is invalid or cut off", error.pos) from None
            else:
                # A number near the window's edge may go on past it, as in `1.5e-` and `7`.
                if end + 2 < len(self._window) or not self._read_more():
                    self._at = end
                    return value

    def next_sign(self) -> str:
        """The next character that is no white space; empty at the end."""
        while True:
            if space := _SPACE.match(self._window, self._at):
                self._at = space.end()
            if self._at < len(self._window) or not self._read_more():
                return self._window[self._at : self._at + 1]

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.next_sign() != closing:
            yield
            while self.next_sign() == ",":
                self._at += 1
                yield
        self._expect(closing)

    def _expect(self, sign: str) -> None:
        if self.next_sign() != sign:
            raise self._error("the JSON is invalid or cut off", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        """Doubles what is left of the window, so that a long value costs linear time."""
        more = self._stream.read(max(_CHUNK, len(self._window) - self._at))
        if more:
            self._lines_behind += self._window.count("\n", 0, self._at)
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _error(self, problem: str, at: int) -> ValueError:
        line = self._lines_behind + self._window.count("\n", 0, at) + 1
        return ValueError(f"{problem} at line {line:,}")
