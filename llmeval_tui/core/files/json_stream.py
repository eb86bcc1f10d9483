"""Walking JSON that is too long to hold at once, a value at a time."""

import json
import math
import re
from collections.abc import Callable, Iterator

from llmeval_tui.core.model.strict import Json

_CHUNK = 1 << 20
_SPACE = re.compile(r"[ \t\r\n]*")
_PLAIN = json.JSONDecoder()
_EXTRA = "Extra data"


class JsonSyntaxError(ValueError):
    def __init__(self, msg: str, line: int, column: int) -> None:
        problem = (
            "there is more after the end" if msg == _EXTRA else "the JSON is invalid or cut off"
        )
        super().__init__(f"{problem} at line {line:,}")
        self.msg, self.line, self.column = msg, line, column


class ValueTooLongError(ValueError):
    """One value has more characters than the reader allows."""


class JsonStream:
    """`read` gives about as many characters as it is asked for, and none at the end."""

    def __init__(
        self,
        read: Callable[[int], str],
        decoder: json.JSONDecoder = _PLAIN,
        longest: float = math.inf,
    ) -> None:
        self._read = read
        self._decode = decoder.raw_decode
        self._longest = longest
        self._window = ""
        self._at = 0
        self.line, self.column = 1, 1
        """Where the reader stands."""
        self.last_text = ""
        """The last value, as it was written."""

    def names(self) -> Iterator[Json]:
        """An object's field names. After each, take its `value` or all of its `items`."""
        for _ in self.members("{", "}"):
            name = self.value()
            self._expect(":", "Expecting ':'")
            yield name
        self.end()

    def items(self) -> Iterator[Json]:
        return (self.value() for _ in self.members("[", "]"))

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at the start of each member of a list or an object."""
        self._expect(opening, "Expecting value")
        more = self.next_sign() != closing
        while more:
            self.next_sign()
            yield
            more = self.next_sign() == ","
            self._move_to(self._at + more)
        self._expect(closing, "Expecting ','")

    def value(self) -> Json:
        self.next_sign()
        while True:
            try:
                value, end = self._decode(self._window, self._at)
            except json.JSONDecodeError as error:
                open_ended = error.msg.startswith("Unterminated")
                if (len(self._window) if open_ended else error.pos) - self._at > self._longest:
                    raise ValueTooLongError from None
                if len(self._window) - self._at > 2 * self._longest or not self._read_more():
                    self._move_to(error.pos)
                    raise JsonSyntaxError(error.msg, self.line, self.column) from None
            else:
                # A number near the window's edge may go on past it, as in `1.5e-` and `7`.
                if end + 2 < len(self._window) or not self._read_more():
                    self.last_text = self._window[self._at : end]
                    self._move_to(end)
                    return value

    def next_sign(self) -> str:
        """The next character that is no white space; empty at the end."""
        while True:
            if space := _SPACE.match(self._window, self._at):
                self._move_to(space.end())
            if self._at < len(self._window) or not self._read_more():
                return self._window[self._at : self._at + 1]

    def end(self) -> None:
        self._expect("", _EXTRA)

    def _expect(self, sign: str, otherwise: str) -> None:
        if self.next_sign() != sign:
            raise JsonSyntaxError(otherwise, self.line, self.column)
        self._move_to(self._at + len(sign))

    def _read_more(self) -> bool:
        """Doubles what is left of the window, so that a long value costs linear time."""
        if more := self._read(max(_CHUNK, len(self._window) - self._at)):
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _move_to(self, end: int) -> None:
        if breaks := self._window.count("\n", self._at, end):
            self.line += breaks
            self.column = end - self._window.rindex("\n", self._at, end)
        else:
            self.column += end - self._at
        self._at = end
