"""Spans as an OpenTelemetry collector's file exporter writes them: a request a line."""

from typing import TextIO

from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.files.json_text import json_line
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.traces.spans import trial_spans

_REQUEST_SIZE = MIB
"""A request ends with the trial that takes it past this, well within what receivers accept."""


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    batch: list[str] = []
    size = 0
    for trial in run.trials():
        if size > _REQUEST_SIZE:
            stream.write(_request(batch))
            batch, size = [], 0
        prompt = run.prompt(trial.key) if with_outputs else None
        request = trial_spans(report.info, trial, prompt, content=with_outputs)
        for spans in map(json_line, request["resourceSpans"]):
            batch.append(spans)
            size += len(spans)
    stream.write(_request(batch))


def _request(resource_spans: list[str]) -> str:
    return f'{{"resourceSpans":[{",".join(resource_spans)}]}}\n'
