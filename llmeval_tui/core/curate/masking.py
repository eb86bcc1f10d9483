"""Replacing what is sensitive with stand-ins of the same shape, so that a case still replays."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from llmeval_tui.core.checks.json_values import equal
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.keys import VENDOR_KEY

_PHONE_DIGITS = 9
"""The end of a number is the same with a country code as without one."""
Kind: TypeAlias = Literal["key", "e-mail address", "card number", "phone number"]

FLAGS = re.ASCII | re.IGNORECASE
"""ASCII, so that a word boundary also falls beside scripts that are written without spaces."""
START = r"(?:(?<![\w\\])|(?<=\\[nrt]))"
"""The start of a word, which in JSON text may follow an escape."""
EMAIL = rf"{START}[\wÀ-ɏ][\wÀ-ɏ.+'-]{{0,63}}(?:@|%40)(?:[\wÀ-ɏ-]{{1,63}}\.){{1,8}}[a-z]{{2,24}}"

_PLAIN_GAPS = str.maketrans("\u00a0\u202f\u2011\u2013", "  --")
GAP = "[ \u00a0\u202f\u2011\u2013().-]"
"""What may stand between the digits of a number, typed or pasted."""

_SECRET = r"(?:api[ _-]?key|(?:secret|private|access)[ _-]?key|token|secret|passw(?:or)?d)"
_PHONE = r"(?:(?:phone|mobile|\btel|\bcell|whatsapp)(?:[ _-]?(?:number|no))?|me (?:at|on))"
_CARD = r"card(?:[ _-]?(?:number|no))?"
_PEM = r"[A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
_NO_WORD = r"(?=\S{0,64}\d|[a-z]{16})"
_IS = r"(?: is)?\W{1,6}?"


def _number(pattern: str) -> str:
    """Not where it is part of an id, a decimal or a longer number."""
    return rf"{START}(?<!\d[.-])(?P<value>{pattern})(?:(?=x\d{{1,5}}\b)|(?!\w|[.-]\d))"


_BARE_CARD = re.compile(_number(r"[2-6]\d{12,18}"), FLAGS)
_PATTERNS: list[tuple[Kind, str]] = [
    ("key", rf"-----BEGIN {_PEM}(?:[^-]|-(?!-))*(?:-----END {_PEM})?"),
    ("key", rf"(?-i:{VENDOR_KEY.pattern})"),
    ("key", r"\b(?:[sr]k_(?:live|test)_|github_pat_|gh[usr]_|glpat-|xox[abprs]-)[\w-]{10,}"),
    ("key", r"(?-i:\bA[KS]IA[A-Z0-9]{16}\b|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    ("key", r"\b(?:bearer |authorization\W{1,6}basic )(?P<value>[\w.~+/=-]{15,}[\w=])"),
    ("key", r"://[^\s/:@]{1,64}:(?P<value>[^\s/@]{4,128})@"),
    ("key", rf"""{_SECRET}["']?\s?[:=]\s?(["'])(?P<value>(?:(?!\1).){{4,512}})\1"""),
    ("key", rf"""{_SECRET}=(?P<value>[^\s"',;&]{{5,}}[\w=!])"""),
    ("key", rf"""{_SECRET}(?: is |\s?[:=]\s?)(?P<value>{_NO_WORD}[^\s"',;]{{5,}}[\w=!])"""),
    ("e-mail address", EMAIL),
    ("card number", _number(r"\d{4}(?:[ .-]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5}")),
    ("card number", _CARD + _IS + _number(r"\d{13,19}")),
    ("phone number", _number(r"\+\d(?:[ ().-]{0,2}\d){7,14}")),
    ("phone number", _number(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}")),
    ("phone number", _number(r"\(?0[1-9]\d{0,3}\)?[ -]\d{3,4}[ -]?\d{3,4}|0\d(?:[ .]\d\d){4}")),
    ("phone number", _PHONE + _IS + _number(r"\(?\d(?:[ ().-]{0,2}\d){6,14}")),
]
_FINDERS = [(kind, re.compile(pattern, FLAGS)) for kind, pattern in _PATTERNS]


def sensitive_in(text: str) -> Iterator[tuple[Kind, str]]:
    """Each piece of text is found once, as the first kind that fits it."""
    for kind, finder in _FINDERS:
        if kind.endswith("number"):
            text = text.translate(_PLAIN_GAPS)
        for match in finder.finditer(text):
            yield kind, match.groupdict().get("value") or match[0]
        text = finder.sub("\n", text)
    for match in _BARE_CARD.finditer(text):
        if match[0][-1] == check_digit(match[0][:-1]):
            yield "card number", match[0]


def check_digit(digits: str) -> str:
    """The Luhn digit that completes a card number."""
    doubled = (int(digit) * (2 - place % 2) for place, digit in enumerate(reversed(digits)))
    return str(-sum(value // 10 + value % 10 for value in doubled) % 10)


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
