"""JSON Lines: the `results` of the JSON form, one a line."""

from typing import TextIO

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.files.json_text import json_line
from llmeval_tui.core.reports.changes import Changes
from llmeval_tui.core.reports.json_results import results
from llmeval_tui.core.store.stored_run import StoredRun


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    for result in results(run, report.info, with_outputs):
        stream.write(f"{json_line(result)}\n")


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    changes = Changes(comparison, a, b)
    for case in changes:
        stream.write(f"{json_line(changes.record(case, with_outputs))}\n")
