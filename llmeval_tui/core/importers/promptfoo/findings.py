"""What became of each item of a configuration."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["converted", "approximated", "unsupported"]


@dataclass(frozen=True, slots=True)
class Finding:
    """It names things, but quotes no value, since any may be a key."""

    status: Status
    item: str
    place: str
    note: str = ""


class UnsupportedError(Exception):
    """An item has no equivalent. The message says why."""


class Findings:
    """In the order met. An item that is met again, as a default is for each test, counts once."""

    def __init__(self) -> None:
        self._found: dict[Finding, None] = {}

    def converted(self, item: str, place: str, note: str = "") -> None:
        self._found[Finding("converted", item, place, note)] = None

    def approximated(self, item: str, place: str, note: str) -> None:
        self._found[Finding("approximated", item, place, note)] = None

    def unsupported(self, item: str, place: str, note: str) -> None:
        self._found[Finding("unsupported", item, place, note)] = None

    def all(self) -> tuple[Finding, ...]:
        """An item is called converted only if it was so wherever it was met."""
        flawed = {(each.item, each.place) for each in self._found if each.status != "converted"}
        return tuple(
            each
            for each in self._found
            if each.status != "converted" or (each.item, each.place) not in flawed
        )
