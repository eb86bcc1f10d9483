"""Making outside text safe to show, and small pieces of wording."""

import hashlib
import re

from llmeval_tui.core.model.codec import to_sorted_json
from llmeval_tui.core.model.strict import Json

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Replace what a terminal would obey or could not encode. Tabs and line ends stay."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def excerpt(text: str, width: int = 80) -> str:
    """The start of `text` on one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: `1 case`, `1,200 cases`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def utf8(text: str) -> bytes:
    """UTF-8 that tolerates half an emoji, which models do produce."""
    return text.encode("utf-8", "surrogatepass")


def sha256_of(value: Json) -> str:
    """The digest of a JSON value's canonical form."""
    return hashlib.sha256(to_sorted_json(value).encode()).hexdigest()


def short_digest(value: Json) -> str:
    """Enough to tell apart the cases of any suite, where a whole digest would swell each row."""
    return sha256_of(value)[:16]
