from typing import Literal

from llmeval_tui.core.checks.base import Check, Kind


class Contains(Check):
    kind: Kind[Literal["contains"]]
    text: str
    ignore_case: bool = False


class NotContains(Check):
    kind: Kind[Literal["not_contains"]]
    text: str
    ignore_case: bool = False


class Equals(Check):
    kind: Kind[Literal["equals"]]
    text: str
    ignore_case: bool = False
    trim: bool = True


class StartsWith(Check):
    kind: Kind[Literal["starts_with"]]
    text: str
    ignore_case: bool = False
    trim: bool = True


class EndsWith(Check):
    kind: Kind[Literal["ends_with"]]
    text: str
    ignore_case: bool = False
    trim: bool = True


class ContainsAny(Check):
    kind: Kind[Literal["contains_any"]]
    texts: list[str] | str
    split: str | None = None
    ignore_case: bool = False


class ContainsAll(Check):
    kind: Kind[Literal["contains_all"]]
    texts: list[str] | str
    split: str | None = None
    ignore_case: bool = False


class Regex(Check):
    kind: Kind[Literal["regex"]]
    pattern: str
    ignore_case: bool = False
