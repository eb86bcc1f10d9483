"""Errors meant for users: each message says what is wrong and how to fix it, in plain text."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One problem in a file. Lines and columns count from 1.

    Data from Python has neither, so they are 0 and `file` is the way to the value, as in
    `suite.cases[2].input`.
    """

    file: str
    line: int
    column: int
    message: str
    fix: str = ""
    source: str = ""
    """The text of the line, where showing it helps and it holds no secret."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.message}"]
        if self.source:
            gutter = " " * len(str(self.line))
            lines.append(f"  {self.line} | {self.source}")
            lines.append(f"  {gutter} | {' ' * (self.column - 1)}^")
        if self.fix:
            lines.append(f"  {self.fix}")
        return "\n".join(lines)


class LlmevalError(Exception):
    """The base of every error that llmeval raises on purpose."""


class InputError(LlmevalError):
    """Bad usage or input. Nothing was called."""


class SuiteError(InputError):
    """A suite, a list of checks or a dataset has problems."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class StoreError(LlmevalError):
    """The run store cannot be read or written."""
