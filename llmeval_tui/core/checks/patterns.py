"""Users' regular expressions, which may take neither unbounded time nor unbounded memory."""

import re
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, TypeAlias

from pydantic import AfterValidator

from llmeval_tui.core.model.verdict import Verdict

if TYPE_CHECKING:
    import regex

TIMEOUT_S = 1.0
TIMED_OUT = Verdict.error("the pattern took too long: simplify its nested or adjacent repeats")

_MAX_SIZE = 100_000
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\[\]\\])*+\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)
_DISPUTED = re.compile(r"\[[\[:]|--|&&|~~|\|\||\{(?![\d,]+\})|\(\?(?![:=!<]|[ims]+\))")
"""Syntax that `re` and `regex` may read differently, or that `re` warns of."""


def found_in(pattern: str, texts: Iterable[str], *, ignore_case: bool = False) -> list[bool]:
    """Whether each text has a match. Raises TimeoutError if they take too long in all."""
    compiled = _compiled(pattern, ignore_case)
    deadline = time.monotonic() + TIMEOUT_S
    return [
        compiled.search(text, timeout=max(0, deadline - time.monotonic())) is not None
        for text in texts
    ]


def last_in(pattern: str, text: str) -> str:
    """The first group that took part in the last match, or all of it if there are no groups."""
    for match in deque(_compiled(pattern, False).finditer(text, timeout=TIMEOUT_S), maxlen=1):
        return next((part for part in match.groups() or [match[0]] if part is not None), "")
    return ""


@lru_cache(maxsize=16_384)
def _compiled(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None


def _unrolled_size(pattern: str) -> int:
    """Compiling writes out each `{n}`, so that `(a{9999}){9999}` would take gigabytes."""
    groups, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1]:
            groups[-1] += last * max(0, int(token[1]) - 1)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


@lru_cache(maxsize=16_384)
def _usable(pattern: str) -> str:
    if not pattern:
        raise ValueError("must not be empty")
    if _unrolled_size(pattern) > _MAX_SIZE:
        raise ValueError(f"the pattern is over {_MAX_SIZE:,} long with its repeats written out")
    if not _DISPUTED.search(pattern):
        # `re` compiles five times as fast, which counts where each row has a pattern of its own.
        with suppress(re.error, RecursionError, OverflowError):
            re.compile(pattern)
            return pattern
    _compiled(pattern, False)
    return pattern


Pattern: TypeAlias = Annotated[str, AfterValidator(_usable)]
