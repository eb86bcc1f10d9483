"""A file's text, and the outline that says where each value stands in it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from llmeval_tui.core.model.errors import Diagnostic, SuiteError
from llmeval_tui.core.model.limits import MAX_NESTING
from llmeval_tui.core.model.text import plain

Keys: TypeAlias = tuple[str | int, ...]
"""The way to a value: field names and list indexes, from the top of the file."""


class Line(int):
    """As the last of some keys: a line of the text that they lead to, from 1."""


TOO_DEEP = f"values are nested deeper than the limit of {MAX_NESTING}"

_WIDEST_SHOWN = 200
_MAY_HOLD_A_KEY = re.compile(
    r"""
    (key|key_env|token|secret|password|auth|authorization|cookie|headers)["']?\s*[:=]
    | --[\w-]*(key|token|secret|password)
    | \bsk- | bearer\s | ://[^/\s]*@
    | (?=[\w-]*\d)[\w-]{28}
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(slots=True)
class Node:
    """A value between two offsets. A mapping's children are its keys and values in turn."""

    kind: str
    """`scalar`, `list`, `mapping` or `alias`, whose one child is what it stands for."""
    start: int
    end: int
    text: str = ""
    style: str = ""
    """A scalar's quote or block sign, or `flow` for a collection in brackets."""
    children: Sequence["Node"] = ()

    def entry(self, key: str | int) -> tuple["Node", "Node"] | None:
        """The key and value that are written here under `key`. A list item is its own key."""
        if self.kind == "list" and isinstance(key, int) and 0 <= key < len(self.children):
            return self.children[key], self.children[key]
        if self.kind == "mapping":
            for index in range(0, len(self.children), 2):
                if self.children[index].text == key:
                    return self.children[index], self.children[index + 1]
        return None


class Source:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text.removeprefix("\ufeff")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def start_of(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def diagnostic(self, offset: int, message: str, fix: str = "") -> Diagnostic:
        line = self.line_at(offset)
        start, *rest = self._line_starts[line - 1 : line + 1]
        end = rest[0] if rest else len(self.text)
        shown = self.text[start:end].rstrip() if end - start <= _WIDEST_SHOWN else ""
        shown = "" if _MAY_HOLD_A_KEY.search(shown) else plain(shown).replace("\t", " ")
        return Diagnostic(self.file, line, offset - start + 1, message, fix, shown)

    def error(self, offset: int, message: str, fix: str = "") -> SuiteError:
        return SuiteError([self.diagnostic(offset, message, fix)])
