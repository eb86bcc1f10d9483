"""Attachments in the terminal, two pixels to a cell, and in the system's own viewer."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from rich.segment import Segment
from textual.content import Content, Span
from textual.dom import DOMNode
from textual.style import Style

from llmeval_tui.core.files.media import picture
from llmeval_tui.core.model.attachment import Attachment, AttachmentError
from llmeval_tui.core.reports.excerpts import Section
from llmeval_tui.tui.text import MUTED, tell
from llmeval_tui.tui.widgets.reader import section, wrapped

_FOLDED_ROWS, _UNFOLDED_ROWS = 16, 100
_MOST_SHOWN = 8


def picture_section(files: Section, width: int, *, unfolded: bool = False) -> Iterator[Content]:
    yield from section(files.title, (), width, files.note)
    for number, attachment in enumerate(files.attachments):
        yield from wrapped(attachment.description, width)
        try:
            if number < _MOST_SHOWN:
                yield from _drawn(attachment, width, _UNFOLDED_ROWS if unfolded else _FOLDED_ROWS)
        except AttachmentError:
            yield from wrapped("The file is not on this machine, or has changed.", width, MUTED)


@lru_cache(maxsize=8)
def _drawn(attachment: Attachment, width: int, rows: int) -> list[Content]:
    from rich_pixels import HalfcellRenderer

    cells = HalfcellRenderer().render(picture(attachment, width, 2 * rows), None)
    return [
        Content("".join(cell.text for cell in line), _spans(line))
        for line in Segment.split_lines(cells)
    ]


def _spans(line: Sequence[Segment]) -> list[Span]:
    styled = ((at, cell.style) for at, cell in enumerate(line) if cell.style)
    return [Span(at, at + 1, Style.from_rich_style(style)) for at, style in styled]


async def open_outside(node: DOMNode, attachments: Sequence[Attachment]) -> None:
    try:
        for attachment in attachments[:_MOST_SHOWN]:
            path, opened = await asyncio.to_thread(_open, attachment)
            if opened:
                tell(node, f"Opened {attachment.name}.")
            else:
                tell(node, f"No viewer could be started. The file is {path}", "warning")
    except (AttachmentError, OSError) as error:
        tell(node, str(error), "error")


def _open(attachment: Attachment) -> tuple[Path, bool]:
    """A file's own name may end in anything, and its ending chooses the program. So this opens a
    copy that is named for what it is, and which a viewer may change.
    """
    path = Path(tempfile.mkdtemp(prefix="llmeval-"), attachment.file_name)
    path.write_bytes(attachment.read())
    if sys.platform == "win32":
        os.startfile(path)
        return path, True
    program = shutil.which("open" if sys.platform == "darwin" else "xdg-open")
    if program is None:
        return path, False
    quiet = subprocess.DEVNULL
    viewer = subprocess.Popen(
        [program, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        return path, viewer.wait(1) == 0
    except subprocess.TimeoutExpired:  # Some wait until the window is closed.
        return path, True
