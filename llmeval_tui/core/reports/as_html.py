"""One HTML page that needs no network and runs no script."""

from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.reports import excerpts, view
from llmeval_tui.core.reports.plot import plots
from llmeval_tui.core.store.stored_run import StoredRun

_FINDINGS = 200
_NAMES = 200
_TEXT_SIZE = 4000


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    _write(view.of_report(run, run.table(), report, _FINDINGS), stream)


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    _write(view.of_comparison(comparison, a, b, _FINDINGS), stream)


def _write(page: view.ReportView, stream: TextIO) -> None:
    environment = Environment(
        loader=PackageLoader(__package__, "html"),
        autoescape=True,
        finalize=_displayable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"figures": figures, "view": view, "excerpts": excerpts}
    environment.globals |= {"NAMES": _NAMES, "TEXT_SIZE": _TEXT_SIZE}
    candidates = [line.candidate for line in page.candidates]
    drawn = list(plots(candidates).values())
    # One scale for all comparisons, so that their bars can be read against each other.
    ends = [abs(end) for comparison in page.comparisons for end in comparison.interval]
    reach = 2.3 * max([0.01, *ends])
    template = environment.get_template("page.html")
    stream.writelines(template.generate(page=page, plots=drawn, reach=reach))


def _displayable(value: object) -> object:
    """Leaves alone the markup that macros give, which is a subclass of `str`."""
    return plain(value) if type(value) is str else value
