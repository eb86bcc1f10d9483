"""Ids that a person can read and type."""

import re
import unicodedata

from llmeval_tui.core.providers.keys import VENDOR_KEY

_LONGEST = 40


class Ids:
    """Gives each id once."""

    def __init__(self) -> None:
        self._copies: dict[str, int] = {}

    def new(self, text: str, fallback: str) -> str:
        stem = name = slug(text) or fallback
        while name in self._copies:
            self._copies[stem] += 1
            name = f"{stem}-{self._copies[stem]}"
        self._copies[name] = 1
        return name


def slug(text: str) -> str:
    """Its first words, in lower case and joined by hyphens."""
    start = re.sub("['’]", "", VENDOR_KEY.sub("", text[: _LONGEST * 8])).lower()
    joined = "-".join(re.findall(r"\w+(?:\.\w+)*", unicodedata.normalize("NFC", start)))
    return joined if len(joined) <= _LONGEST else joined[: _LONGEST + 1].rsplit("-", 1)[0]
