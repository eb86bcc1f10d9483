"""Grading recorded agent runs, and receiving them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import Gate
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.launch import PreparedRun
from llmeval_tui.core.run.regrade import imported_run
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.rules import load_rules
from llmeval_tui.core.suite.schema import Configuration, RunSettings, SuiteSettings
from llmeval_tui.core.suite.suite import Suite
from llmeval_tui.core.traces.configurations import configurations_of
from llmeval_tui.core.traces.read import Trace, read_traces
from llmeval_tui.core.traces.read import TranscriptFields as TranscriptFields

_CONFIGURATION = "traces"


def prepare_check(
    files: Sequence[Path],
    rules: Path,
    fields: TranscriptFields,
    *,
    judged_by: Suite | None = None,
    min_pass_rate: float | None = None,
    on_problem: Callable[[Diagnostic], None],
) -> PreparedRun:
    """Store the traces as a run that waits to be graded. `judged_by` lends its graders."""
    if min_pass_rate is not None and not 0 <= min_pass_rate <= 1:
        raise InputError(f"--min-pass-rate must be from 0 to 1, not {min_pass_rate:g}.")
    settings = SuiteSettings(
        id=rules.stem.strip() or _CONFIGURATION,
        configurations=_recorded([_CONFIGURATION]),
        gate=None if min_pass_rate is None else Gate(min_pass_rate=min_pass_rate),
        judges=judged_by.settings.judges if judged_by else [],
        embedders=judged_by.settings.embedders if judged_by else [],
        run=judged_by.settings.run if judged_by else RunSettings(),
    )
    suite = Suite(settings, (), judged_by.directory if judged_by else rules.parent, rules)
    checks = load_rules(rules, suite)
    if fields.outcome is not None and any(check.id == "outcome" for check in checks):
        raise InputError(f'--outcome adds a check "outcome". Give the one in {rules} another id.')
    job = Job(suite=suite, options=RunOptions(), keys=Keys(suite.directory))
    traces = read_traces(files, fields, {tool for check in checks for tool in check.needs().tools})
    if fields.configuration is None:
        return imported_run(Store.default(), job, checks, _answers(traces, on_problem))
    with configurations_of(traces) as (names, traces):
        # These releases all served users, so one that is good does not excuse another.
        gate = (settings.gate or Gate()).model_copy(update={"require": "all"})
        configurations = _recorded(names or [_CONFIGURATION])
        split = settings.model_copy(update={"configurations": configurations, "gate": gate})
        job = replace(job, suite=replace(suite, settings=split))
        return imported_run(Store.default(), job, checks, _answers(traces, on_problem))


def _recorded(names: Iterable[str]) -> list[Configuration]:
    return [Configuration(id=name, spec=Spec(provider="recorded")) for name in names]


def _answers(
    traces: Iterable[Trace | Diagnostic], on_problem: Callable[[Diagnostic], None]
) -> Iterator[Answer | Diagnostic]:
    for trace in traces:
        if isinstance(trace, Diagnostic):
            on_problem(trace)
            yield trace
            continue
        kind = "trace" if trace.conversation is None else "conversation"
        yield Answer(
            key=TrialKey(trace.case_id, trace.configuration or _CONFIGURATION),
            fingerprint=sha256_of(trace.id),
            outcome=trace.outcome,
            generated_at=time.time(),
            prompt=trace.prompt,
            source=f"{kind} {trace.id} at {Path(trace.origin).name}",
            tools=tuple(
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in trace.tools
            ),
        )
