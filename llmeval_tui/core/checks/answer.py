"""Ways to read an answer. Each is cached, because a trial's checks read one text in turn."""

import re
from functools import lru_cache
from unicodedata import normalize

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, MIB

WHITE_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
"""Unicode's White_Space property. Python's own idea of white space adds U+001C to U+001F."""

_WORD = re.compile(f"[^{WHITE_SPACE}]+")
_FENCE_MARK = re.compile(
    r"^[ \t]*+(?:`{3,}|~{3,})\w*|(?<![`~])(?:`{3,}+|~{3,}+)\w*+[ \t\r]*+$", re.MULTILINE
)

once_per_answer = lru_cache(maxsize=4)
parsed = once_per_answer(exact_json.parse)


def trimmed(text: str) -> str:
    return text.strip(WHITE_SPACE)


def composed(text: str) -> str:
    """In the one spelling of texts that look the same, where `é` is not `e` and an accent."""
    return text if text.isascii() else normalize("NFC", text)


@once_per_answer
def folded(text: str) -> str:
    return composed(text.casefold())


@once_per_answer
def words(text: str) -> int:
    return len(_WORD.findall(text))


@once_per_answer
def paragraphs(text: str) -> int:
    count, after_blank = 0, True
    for line in text.split("\n"):
        blank = not trimmed(line)
        count += after_blank and not blank
        after_blank = blank
    return count


@once_per_answer
def why_uncountable(text: str) -> str | None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        return "the answer holds a lone surrogate, such as half an emoji"
    return f"the answer is over {MAX_TEXT_BYTES // MIB} MiB" if size > MAX_TEXT_BYTES else None


@once_per_answer
def fenced(text: str) -> str | None:
    """What is inside the answer's Markdown code fence, if it has exactly one.

    A fence's marks start or end a line, so none is ever found within a JSON string.
    """
    parts = _FENCE_MARK.split(text, maxsplit=3)
    return parts[1] if len(parts) == 3 else None
