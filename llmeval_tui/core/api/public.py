"""What Python programs call. `llmeval_tui` exports these names, and promises to keep them."""

import asyncio
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from pydantic import ValidationError

from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.running import prepare_resume, prepare_run
from llmeval_tui.core.api.runs import StoredRun, files_behind, find_run, report_of
from llmeval_tui.core.api.samples import default_suite_path
from llmeval_tui.core.api.trying import apply_checks, call_checks
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.providers.base import Provider
from llmeval_tui.core.reports import notebook
from llmeval_tui.core.reports.export import save_report
from llmeval_tui.core.run.overrides import Overrides, TargetFunction
from llmeval_tui.core.store.records import OPTIONS
from llmeval_tui.core.suite import load
from llmeval_tui.core.suite.suite import Suite

StrPath: TypeAlias = str | os.PathLike[str]
SuiteSource: TypeAlias = Suite | StrPath | Mapping[str, Json]
Checks: TypeAlias = Sequence[Mapping[str, Json]]


class Run:
    """A stored run. Get one from `evaluate`, `resume` or `open_run`."""

    def __init__(self, stored: StoredRun) -> None:
        self._stored = stored

    @property
    def id(self) -> str:
        return self._stored.id

    @cached_property
    def report(self) -> Report:
        """Candidates, the selection, comparisons and the gate's decision."""
        return report_of(self._stored)

    def trials(self) -> Iterator[Trial]:
        """By configuration, then case, then repeat."""
        return self._stored.trials()

    def rows(self) -> list[dict[str, Json]]:
        """A flat dictionary for each trial, as `pandas.DataFrame` takes them."""
        return list(notebook.flat_rows(self._stored))

    def assert_holds(self) -> None:
        """Raises AssertionError unless `llmeval run` would exit with status 0."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if (decision := self.report.decision).status != "holds":
            raise AssertionError(f"{plain(decision.sentence)} See: llmeval export {self.id}")

    def __repr__(self) -> str:
        return f"<Run {self.id}: {plain(self.report.decision.sentence)}>"

    def _repr_html_(self) -> str:
        return notebook.summary_html(self.report)

    def export(self, path: StrPath, *, with_outputs: bool = False) -> None:
        """Write the report in the format that the file's extension names."""
        file = Path(path)
        if file.exists() and self._stored.suite_path:
            sources = files_behind(self.id, self._stored.suite_path)
            if any(source.exists() and file.samefile(source) for source in sources):
                raise InputError(f"The results come from {file}. Export them under another name.")
        save_report(file, self._stored, self.report, with_outputs=with_outputs)


def load_suite(source: SuiteSource) -> Suite:
    """From a file, or from its data, whose paths are then relative to the working directory."""
    if isinstance(source, Suite):
        return source
    if isinstance(source, Mapping):
        return load.suite_from_data(dict(source), Path.cwd())
    return load.load_suite(Path(source))


def default_suite() -> Suite:
    """The built-in six cases, which have fixtures."""
    return load.load_suite(default_suite_path())


def validate_suite(source: SuiteSource) -> list[Diagnostic]:
    """Every problem in a suite. Nothing is called or imported."""
    try:
        load_suite(source)
    except SuiteError as error:
        return list(error.diagnostics)
    return []


def validate_checks(checks: Checks) -> list[Diagnostic]:
    """Every problem in a list of checks, written as in a suite."""
    try:
        load.checks_from_data(list(checks), Path.cwd())
    except SuiteError as error:
        return list(error.diagnostics)
    return []


def check_kinds() -> list[str]:
    return list(KINDS)


def check_output(
    output: str | Outcome,
    checks: Checks,
    *,
    input: str = "",
    judges: Sequence[Mapping[str, Json]] = (),
    embedders: Sequence[Mapping[str, Json]] = (),
) -> list[CheckResult]:
    """Grade one answer to `input`. `judges` and `embedders` are written as in a suite.

    A check that needs one of those is not evaluated if there is none.
    """
    outcome = Outcome(text=output) if isinstance(output, str) else output
    built = load.checks_from_data(list(checks), Path.cwd())
    results = {result.id: result for result in apply_checks(built, outcome)}
    models = {"judges": list(judges), "embedders": list(embedders)}
    calling = [
        {**data, "id": check.id}
        for data, check in zip(checks, built, strict=True)
        if check.stage != "pure" and all(models[f"{role}s"] for role in check.needs().models)
    ]
    if calling:
        case = {"id": "answer", "input": input, "output": "", "checks": calling}
        given = [{"id": "given", "spec": {"provider": "recorded"}}]
        suite = load_suite({"id": "checks", "configurations": given, "cases": [case], **models})
        with ThreadPoolExecutor(1) as thread:  # The caller's thread may have a running loop.
            called = thread.submit(asyncio.run, call_checks(suite, outcome)).result()
        results |= {result.id: result for result in called}
    return [results[check.id] for check in built]


def evaluate(
    suite: SuiteSource,
    options: RunOptions | None = None,
    *,
    providers: Mapping[str, Provider] | None = None,
    targets: Mapping[str, TargetFunction] | None = None,
) -> Run:
    """Run a suite and store the run.

    `providers` and `targets` answer in place of the configurations or judges whose ids they have.
    """
    _refuse_running_loop()
    return asyncio.run(evaluate_async(suite, options, providers=providers, targets=targets))


async def evaluate_async(
    suite: SuiteSource,
    options: RunOptions | None = None,
    *,
    providers: Mapping[str, Provider] | None = None,
    targets: Mapping[str, TargetFunction] | None = None,
) -> Run:
    """`evaluate` for a running event loop. Cancelling it leaves the run resumable."""
    overrides = Overrides(providers or {}, targets or {})
    checked = _checked(options or RunOptions())
    return Run(await prepare_run(load_suite(suite), checked, overrides=overrides).go())


def run_fixtures(suite: SuiteSource | None = None) -> Run:
    """Run a suite, by default the built-in one, on its simulated answers."""
    return evaluate(default_suite() if suite is None else suite, RunOptions(fixtures=True))


def resume(
    run: str = "latest",
    *,
    max_cost: float | None = None,
    providers: Mapping[str, Provider] | None = None,
    targets: Mapping[str, TargetFunction] | None = None,
) -> Run:
    """Finish what a stored run lacks. Pass the same providers and targets again."""
    _refuse_running_loop()
    overrides = Overrides(providers or {}, targets or {})
    return Run(asyncio.run(prepare_resume(run, overrides=overrides, max_cost=max_cost).go()))


def open_run(run: StrPath = "latest") -> Run:
    """By id, unique prefix, `latest`, or the path of a JSON report."""
    return Run(find_run(os.fspath(run)))


def _checked(options: RunOptions) -> RunOptions:
    """As they will be read back from the store: a list serves for a tuple, and a path for text."""
    try:
        return OPTIONS.loads(json.dumps(asdict(options), default=str))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"RunOptions.{problem['loc'][0]}: {problem['msg']}.") from None


def _refuse_running_loop() -> None:
    with suppress(RuntimeError):  # There is none.
        asyncio.get_running_loop()
        raise InputError(
            "An event loop is running, as in a notebook. Use `await evaluate_async(...)`, or make "
            "this call through `asyncio.to_thread`."
        )
