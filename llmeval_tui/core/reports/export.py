"""Writing a run or a comparison, to a stream or a file, in any of the formats."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TextIO

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.files.disk import write_atomically
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.store.stored_run import StoredRun

FORMATS = ("json", "jsonl", "csv", "junit", "markdown", "html", "otlp")
"""Each has a module `reports.as_FORMAT` with a `write_report` and a `write_comparison`."""

# An ending comes before any shorter one that it ends in.
_ENDINGS = {
    ".otlp.json": "otlp",
    ".otlp.jsonl": "otlp",
    ".otlp": "otlp",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".xml": "junit",
    ".junit": "junit",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}


def format_of(path: Path) -> str:
    """The format that a file's extension names."""
    for ending, format in _ENDINGS.items():
        if path.name.lower().endswith(ending):
            return format
    raise InputError(
        f"Cannot tell the format of {path} from its name. End it in .json, .jsonl, .csv, "
        ".xml (JUnit), .md, .html or .otlp.jsonl (spans)."
    )


def write_report(
    format: str, run: StoredRun, report: Report, stream: TextIO, *, with_outputs: bool = False
) -> None:
    _writer(format).write_report(run, report, stream, with_outputs)


def save_report(path: Path, run: StoredRun, report: Report, *, with_outputs: bool = False) -> None:
    """The file is replaced whole or not at all."""
    format = format_of(path)
    with write_atomically(path) as file:
        write_report(format, run, report, file, with_outputs=with_outputs)


def write_comparison(
    format: str,
    comparison: Comparison,
    a: StoredRun,
    b: StoredRun,
    stream: TextIO,
    *,
    with_outputs: bool = False,
) -> None:
    if format == "otlp":
        raise InputError("A comparison has no spans. Use `llmeval export` on each run for those.")
    _writer(format).write_comparison(comparison, a, b, stream, with_outputs)


def save_comparison(
    path: Path, comparison: Comparison, a: StoredRun, b: StoredRun, *, with_outputs: bool = False
) -> None:
    """The file is replaced whole or not at all."""
    format = format_of(path)
    with write_atomically(path) as file:
        write_comparison(format, comparison, a, b, file, with_outputs=with_outputs)


def _writer(format: str) -> ModuleType:
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". Choose from {", ".join(FORMATS)}.')
    return import_module(f"llmeval_tui.core.reports.as_{format}")
