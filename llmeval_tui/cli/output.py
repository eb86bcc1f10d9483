"""Where results go: standard output, files and a collector."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR
from urllib.parse import unquote

from llmeval_tui.cli.options import Format
from llmeval_tui.cli.streams import exporting, say
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.runs import StoredRun, report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports import export


class Output:
    """Making one refuses whatever could not be delivered, so make it before anything is called.

    Without a `format`, nothing is printed. `inputs` are the user's files behind the results, which
    must not be written over.
    """

    def __init__(
        self,
        format: Format | None,
        files: Sequence[Path] | None,
        with_outputs: bool,
        collector: str | None = None,
        *,
        inputs: Iterable[Path] = (),
    ) -> None:
        self._format = format
        self._files = files or ()
        self._with_outputs = with_outputs
        self._collector = collector
        read = tuple(inputs) if any(map(os.path.exists, self._files)) else ()
        for path in self._files:
            export.format_of(path)
            check_writable(path, read)
        if collector is not None:
            from llmeval_tui.core.traces.collector import send_spans

            send_spans(collector, (), _collector_headers())  # Checks both, and sends nothing.

    @property
    def is_for_reading(self) -> bool:
        return self._format is Format.TABLE

    def report(self, run: StoredRun) -> Report:
        """Deliver a run's results, and give back its report."""
        table = run.report_table()
        report = report_of(run, table)
        if self._format is Format.TABLE:
            from llmeval_tui.cli.tables.report import print_report

            print_report(run, table, report, self._with_outputs)
        del table  # A writer reads what it needs, and a large run should not be in memory twice.
        if self._format and self._format is not Format.TABLE:
            with exporting() as stream:
                export.write_report(
                    self._format, run, report, stream, with_outputs=self._with_outputs
                )
        for path in self._files:
            export.save_report(path, run, report, with_outputs=self._with_outputs)
            say(f"Wrote {path}")
        if self._collector is not None:
            self._send_spans(self._collector, run, report)
        return report

    def comparison(self, comparison: Comparison, a: StoredRun, b: StoredRun) -> None:
        if self._format is Format.TABLE:
            from llmeval_tui.cli.tables.comparison import print_comparison

            print_comparison(comparison, a, b, self._with_outputs)
        elif self._format:
            with exporting() as stream:
                export.write_comparison(
                    self._format, comparison, a, b, stream, with_outputs=self._with_outputs
                )
        for path in self._files:
            export.save_comparison(path, comparison, a, b, with_outputs=self._with_outputs)
            say(f"Wrote {path}")

    def _send_spans(self, url: str, run: StoredRun, report: Report) -> None:
        from llmeval_tui.core.traces.collector import send_spans
        from llmeval_tui.core.traces.spans import trial_spans

        content = self._with_outputs
        requests = (
            trial_spans(report.info, t, run.prompt(t.key) if content else None, content=content)
            for t in run.trials()
        )
        say(f"Sent {counted(send_spans(url, requests, _collector_headers()), 'span')}.")


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    try:
        problem = _why_unwritable(path, inputs)
    except OSError as error:
        problem = str(error.strerror).lower()
    if problem:
        raise InputError(f"cannot write {path}: {problem}.")


def _why_unwritable(path: Path, inputs: Iterable[Path]) -> str | None:
    if not path.parent.is_dir():
        return f"the folder {path.parent} does not exist"
    # Not `is_dir`, which from Python 3.14 hides errors such as a name that is too long.
    with suppress(FileNotFoundError):
        if S_ISDIR(path.stat().st_mode):
            return "it is a folder"
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        return "permission denied"
    if path.exists() and any(read.exists() and path.samefile(read) for read in inputs):
        return "the results come from it. Choose another name"
    return None


def _collector_headers() -> dict[str, str]:
    """`name=value,name=value`, as in OpenTelemetry's own variable, which is for another host."""
    entries = os.environ.get("LLMEVAL_COLLECTOR_HEADERS", "").split(",")
    pairs = (entry.partition("=") for entry in entries if entry.strip())
    return {name.strip(): unquote(value.strip()) for name, _, value in pairs}
