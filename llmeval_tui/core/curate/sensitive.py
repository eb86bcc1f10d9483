"""Finding e-mail addresses, phone and card numbers and keys in text."""

import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

from llmeval_tui.core.providers.keys import VENDOR_KEY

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
