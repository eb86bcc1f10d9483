"""Standard output for results and standard error for messages, whatever is at their far end."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from llmeval_tui.core.model.errors import InputError

_IN_ASCII = str.maketrans("–—−…×·“”‘’✓✗→━─│\ufffd", "---~x-\"\"''+x>=-|?")
"""One character for one, so that columns stay aligned."""


def prepare_streams() -> None:
    """Let text through that the locale cannot encode, and drop what is for a closed stream."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    codecs.register_error("llmeval", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="llmeval")


def say(message: str) -> None:
    """Tell the user something that is no result. Escape codes in it are made harmless."""
    from llmeval_tui.core.model.text import plain

    with writing(sys.stderr) as stream:
        print(plain(message), file=stream)


def show(result: str) -> None:
    """Print a result that is safe as it is."""
    with writing(sys.stdout) as stream:
        print(result, file=stream)


@contextmanager
def exporting() -> Iterator[TextIO]:
    """Standard output for a program to read: the same bytes as a file would get."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    with writing(sys.stdout) as stream:
        yield stream


@contextmanager
def writing(stream: TextIO) -> Iterator[TextIO]:
    """A reader that has left, as `head` does, changes neither the work nor the exit status.

    Nor does a message that cannot be written. Results that cannot be, as on a full disk, do.
    """
    try:
        yield stream
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write to standard output: {error.strerror}.") from None


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end
