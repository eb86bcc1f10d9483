"""A JavaScript regular expression as a pattern that matches the same here."""

import re

from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)"
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:[:=!]|<[=!]|<\w+>|)|\*)?"
    r"|(?:[*+?]|\{\d+(?:,\d*)?\})\+?|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"(-?)(\\[dDwWsS])(-?)|{_ESCAPE}|.", re.DOTALL)
_NO_JAVASCRIPT = re.compile(r"\(\?|\(\*|(?:[*+?]|\{.*\})\+|\[\]")
_LETTER_ONLY = re.compile(r"\\(?![bBsSfnrtv])[A-Za-z]")
"""JavaScript reads `\\A` or `\\p` as the bare letter, which is seldom what was meant."""

_OUTSIDE_A_SET = {
    "$": r"\Z",
    ".": r"[^\r\n]",
    "{": r"\{",
    "[^]": r"[\s\S]",
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[A-Za-z0-9_]",
    r"\W": "[^A-Za-z0-9_]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
}
_INSIDE_A_SET = {
    "[": r"\[",
    r"\d": "0-9",
    r"\D": r"\D\P{ASCII}",
    r"\w": "A-Za-z0-9_",
    r"\W": r"\W\P{ASCII}",
}


def to_pattern(source: str) -> str:
    """Raises UnsupportedError."""
    return _TOKEN.sub(_token, source)


def _token(match: re.Match[str]) -> str:
    token = match[0]
    if token in _OUTSIDE_A_SET:
        return _OUTSIDE_A_SET[token]
    if _NO_JAVASCRIPT.fullmatch(token):
        raise _foreign(token)
    if token.startswith("[") and len(token) > 1:
        return f"[{_MEMBER.sub(_member, token[1:-1])}]"
    return _kept(token)


def _member(match: re.Match[str]) -> str:
    before, shorthand, after = match.groups()
    if shorthand:  # A hyphen beside one makes no range.
        return (before and r"\-") + _INSIDE_A_SET.get(shorthand, shorthand) + (after and r"\-")
    return _INSIDE_A_SET.get(match[0]) or _kept(match[0])


def _kept(token: str) -> str:
    if _LETTER_ONLY.fullmatch(token):
        raise _foreign(token)
    return token


def _foreign(token: str) -> UnsupportedError:
    return UnsupportedError(f'"{token}" in a pattern does not mean the same in JavaScript')
