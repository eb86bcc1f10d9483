"""A dataset's text, a bounded piece at a time."""

import re
from collections.abc import Iterator
from pathlib import Path

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.model.wording import quoted

ROW_TOO_LARGE = f"this row is larger than the limit of {MAX_TEXT_BYTES // MIB} MiB"

_UNDECODED = re.compile("[\udc80-\udcff]")
_ENCODING_FIX = (
    'Save it as UTF-8 (in Excel, "CSV UTF-8"), or set the dataset\'s "encoding": '
    'cp1252 for Excel\'s plain CSV, utf-16 for its "Unicode Text".'
)


def read_lines(path: Path, encoding: str | None, *, newline: str) -> Iterator[str]:
    """Lines with their ends. One that is past the limit for a row comes in pieces that are too."""
    line = 1
    try:
        with path.open(
            encoding=encoding or "utf-8", errors="surrogateescape", newline=newline
        ) as f:
            piece = f.readline(MAX_TEXT_BYTES + 2).removeprefix("\ufeff")
            while piece:
                if _UNDECODED.search(piece):
                    raise UnicodeError
                if "\0" in piece:
                    fix = 'Remove it. If the file is UTF-16, set the dataset\'s "encoding".'
                    raise SuiteError([Diagnostic(str(path), line, 1, "this line holds a NUL", fix)])
                yield piece
                line += piece.endswith(("\n", "\r"))
                piece = f.readline(MAX_TEXT_BYTES + 2)
    except UnicodeError:
        message = f"the file is not {encoding or 'UTF-8'} text"
        raise SuiteError([Diagnostic(str(path), line, 1, message, _ENCODING_FIX)]) from None
    except LookupError:
        raise InputError(f"unknown encoding {quoted(encoding)}. Try cp1252 or utf-16.") from None
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def too_large(text: str) -> bool:
    return len(text) * 4 > MAX_TEXT_BYTES and len(utf8(text)) > MAX_TEXT_BYTES
