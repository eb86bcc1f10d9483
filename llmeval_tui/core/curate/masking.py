"""Replacing what is sensitive with stand-ins of the same shape, so that a case still replays."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from llmeval_tui.core.checks.json_values import equal
from llmeval_tui.core.curate.sensitive import (
    EMAIL,
    FLAGS,
    GAP,
    START,
    Kind,
    check_digit,
    sensitive_in,
)
from llmeval_tui.core.model.strict import Json

_PHONE_DIGITS = 9
"""The end of a number is the same with a country code as without one."""


class Masked(NamedTuple):
    kind: Kind
    hint: str
    """Enough of the original to recognise it by, and too little to use."""
    stand_in: str

    def __str__(self) -> str:
        return f"{self.kind} {self.hint} → {self.stand_in}"


class Masker:
    """Learns what is sensitive in `material`, and replaces it however it is spelt elsewhere."""

    def __init__(self, material: Json) -> None:
        self.masked: list[Masked] = []
        self._counts: Counter[Kind] = Counter()
        self._keys: dict[str, str] = {}
        self._addresses: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        for text in _texts(material):
            for kind, value in sensitive_in(text):
                self._learn(kind, value)

    def apply(self, value: Json) -> Json:
        if not self.masked:
            return value
        if isinstance(value, dict):
            return {self.apply(name): self.apply(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.apply(item) for item in value]
        if type(value) is int:
            text = self.apply(str(value))
            return int(text) if text.lstrip("-").isdigit() else text
        return self._known.sub(self._stand_in, value) if isinstance(value, str) else value

    def changes(self, value: Json) -> bool:
        return not equal(self.apply(value), value)

    def _learn(self, kind: Kind, value: str) -> None:
        number = self._counts[kind] + 1
        digits = _digits(value)
        match kind:
            case "key":
                table, known, stand_in = self._keys, value, f"masked-key-{number}"
                hint = f"of {len(value):,} characters"
            case "e-mail address":
                table, known = self._addresses, _address(value)
                hint, stand_in = f"{known[0]}…@{known.split('@')[1]}", f"person{number}@example.com"
            case "card number":
                table, known, hint = self._numbers, digits, f"…{digits[-4:]}"
                stand_in = f"{digits[0]}{number:0{len(digits) - 2}}"
                stand_in += check_digit(stand_in)
            case "phone number":
                table, known, hint = self._numbers, digits[-_PHONE_DIGITS:], f"…{digits[-2:]}"
                stand_in = f"55555{100 + number:04}"[-len(known) :]
        if known not in table:
            table[known] = stand_in
            self._counts[kind] = number
            shown = _with_digits(value, stand_in) if table is self._numbers else stand_in
            self.masked.append(Masked(kind, hint, shown))

    @cached_property
    def _known(self) -> re.Pattern[str]:
        """One pattern, so that no stand-in is itself replaced."""
        keys = "|".join(map(re.escape, sorted(self._keys, key=len, reverse=True))) or "(?!)"
        spellings = (f"{GAP}{{0,3}}".join(n) for n in sorted(self._numbers, key=len, reverse=True))
        numbers = "|".join(spellings) or "(?!)"
        return re.compile(
            rf"{START}(?P<key>(?-i:{keys}))(?!\w)|(?P<address>{EMAIL})|(?:{numbers})(?!\d)", FLAGS
        )

    def _stand_in(self, match: re.Match[str]) -> str:
        if match["key"]:
            return self._keys[match[0]]
        if match["address"]:
            stand_in = self._addresses.get(_address(match[0]), match[0])
            return stand_in if "@" in match[0] else stand_in.replace("@", "%40")
        return _with_digits(match[0], self._numbers[_digits(match[0])])


def _texts(value: Json, name: str = "") -> Iterator[str]:
    """Each text and number, and again after its field's name, which may say what it is."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _texts(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, name)
    elif isinstance(value, str) or type(value) is int:
        yield str(value)
        if name:
            yield f'{name}: "{value}"'


def _address(text: str) -> str:
    return text.lower().replace("%40", "@")


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _with_digits(text: str, digits: str) -> str:
    """`text` with its last digits replaced, and its spaces and signs where they were."""
    new = iter(_digits(text)[: -len(digits)] + digits)
    return re.sub("[0-9]", lambda _: next(new), text)
