"""One HTML page that needs no network, and that reads without its script."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from typing import TextIO
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.model.text import plain, utf8
from llmeval_tui.core.reports import excerpts, view
from llmeval_tui.core.reports.case_list import CaseList, mark
from llmeval_tui.core.reports.chat import chat
from llmeval_tui.core.reports.plot import plots
from llmeval_tui.core.reports.score_tables import confusion_grid
from llmeval_tui.core.reports.steps import brief, trajectory
from llmeval_tui.core.reports.thumbnails import Thumbnails
from llmeval_tui.core.store.stored_run import StoredRun

_FINDINGS = 200
_NAMES = 200
_CHAT_LINES = 100
_TEXT_SIZE = 4000
_TEXT_ROOM, _LIST_ROOM = 5_000_000, 20_000_000
"""Bytes for trials in full, and for the list of cases with those trials in it."""
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "quiet", " ": "", "\\": "quiet", "": ""}


@dataclass
class _Room:
    left: int
    taken: int = 0

    @property
    def full(self) -> bool:
        return self.left < 0


def _within(markup: Markup, room: _Room) -> Markup:
    """Nothing, if it does not fit."""
    room.left -= len(utf8(markup))
    room.taken += not room.full
    return Markup() if room.full else markup


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    page = view.of_report(run, run.report_table(), report, _FINDINGS, with_passes=with_outputs)
    _write(page, stream, with_outputs)


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    _write(view.of_comparison(comparison, a, b, _FINDINGS), stream, with_outputs)


def _write(page: view.ReportView, stream: TextIO, with_outputs: bool) -> None:
    environment = Environment(
        loader=PackageLoader(__package__, "html"),
        autoescape=True,
        finalize=_displayable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    style, script = _own_file("page.css"), _own_file("page.js")
    # One scale for all comparisons, so that their bars can be read against each other.
    ends = [abs(end) for comparison in page.comparisons for end in comparison.interval]
    environment.globals |= {
        "figures": figures,
        "view": view,
        "excerpts": excerpts,
        "page": page,
        "cases": CaseList(page, with_outputs),
        "plots": list(plots([line.candidate for line in page.candidates]).values()),
        "reach": 2.3 * max([0.01, *ends]),
        "with_outputs": with_outputs,
        "mark": mark,
        "anchor": _anchor,
        "confusion_grid": confusion_grid,
        "diff_lines": _diff_lines,
        "thumbnail": Thumbnails(),
        "trajectory": trajectory,
        "text_room": _Room(_TEXT_ROOM),
        "list_room": _Room(_LIST_ROOM),
        "chat": chat,
        "brief": brief,
        "CHAT_LINES": _CHAT_LINES,
        "NAMES": _NAMES,
        "TEXT_SIZE": _TEXT_SIZE,
    }
    environment.filters["within"] = _within
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    template = environment.get_template("page.html")
    stream.writelines(template.generate(style=style, script=script, policy=Markup(policy)))


def _own_file(name: str) -> Markup:
    return Markup((files(__package__) / "html" / name).read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _displayable(value: object) -> object:
    """Leaves alone the markup that macros give, which is a subclass of `str`."""
    return plain(value) if type(value) is str else value


def _anchor(case_id: str) -> str:
    """The same in every report of the suite, so that a link can be kept."""
    return f"case-{quote(utf8(case_id), safe='')}"


def _diff_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its class. What is no line of a diff names a file."""
    return ((_DIFF_CLASSES.get(line[:1], "file"), line) for line in text.split("\n"))
