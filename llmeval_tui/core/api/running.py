"""Starting, resuming and rescoring runs. Each gives a `PreparedRun`, whose `go()` runs it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from llmeval_tui.core.analysis.pairing import pair_configurations
from llmeval_tui.core.api.history import runs_of
from llmeval_tui.core.api.runs import find_run, find_side, latest_run_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunTable
from llmeval_tui.core.providers.addresses import required_key
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.launch import PreparedRun as PreparedRun
from llmeval_tui.core.run.launch import new_run, planned_job, resumed_run
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.run.planning.estimate import Estimate as Estimate
from llmeval_tui.core.run.planning.estimate import estimate
from llmeval_tui.core.run.planning.plan import narrow
from llmeval_tui.core.run.planning.preflight import preflight
from llmeval_tui.core.run.planning.subset import Chosen, choose
from llmeval_tui.core.run.regrade import finish_copying, imported_run, rescored_run
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.core.suite.rules import load_rules
from llmeval_tui.core.suite.select import select_configurations
from llmeval_tui.core.suite.suite import Suite


def prepare_run(
    suite: Suite, options: RunOptions, *, overrides: Overrides | None = None, pace_s: float = 0
) -> PreparedRun:
    job = replace(_job(suite, options), overrides=overrides or Overrides(), pace_s=pace_s)
    return new_run(Store.default(), job, _baseline(job))


def prepare_resume(
    reference: str, *, overrides: Overrides | None = None, **changes: Any
) -> PreparedRun:
    """`changes` are options that replace the run's own, where they are not None."""
    store = Store.default()
    run = store.find(reference)
    prepared = resumed_run(store, run, _changed(run.options, changes), overrides or Overrides())
    finish_copying(prepared)
    return prepared


def prepare_rescore(reference: str, path: Path | None = None, **changes: Any) -> PreparedRun:
    """`path` is a suite, or a list of checks for traces. By default, the run's own file."""
    source = find_run(reference)
    from_traces = source.info.repeats is None
    if from_traces and source.settings is None:
        raise InputError(
            f"{reference} is a report of graded traces, which cannot be rescored. Rescore the "
            "stored run, or give the trace files to `llmeval traces check` again."
        )
    path = path or source.suite_path
    if path is None:
        raise InputError(f"Run {source.id} has no suite file. Name the suite to rescore it with.")
    options = _changed(_rescoring_options(source), changes)
    suite = replace(source.suite(with_cases=False), path=path) if from_traces else load_suite(path)
    answered = {configuration.id for configuration in source.info.configurations}
    shared = tuple(c.id for c in suite.configurations if c.id in answered)
    job = _job(suite, replace(options, configurations=shared))
    if subset := source.info.subset:
        job = replace(job, chosen=Chosen({case.id for case in source.case_rows()}, subset))
    baseline = _baseline(job) if changes.get("baseline") else source.baseline()
    if from_traces:
        checks, answers = load_rules(path, suite), source.answers()
        return imported_run(Store.default(), job, checks, answers, source=source, baseline=baseline)
    return rescored_run(Store.default(), source, job, baseline)


def estimate_run(suite: Suite, options: RunOptions) -> Estimate:
    """Raises what the run itself would raise before its first call."""
    job, _ = planned_job(_job(suite, options))
    preflight(job)
    _baseline(job)
    return estimate(job.suite, free=options.fixtures or options.offline, reuses=options.reuse)


def starts_from_fixtures(suite: Suite) -> bool:
    """Whether a first run is best made from fixtures: they suffice, and a live one needs a key."""
    if not any(required_key(configuration.spec) for configuration in suite.configurations):
        return False
    try:
        preflight(_job(suite, RunOptions(fixtures=True)))
    except InputError:
        return False
    return True


def _job(suite: Suite, options: RunOptions) -> Job:
    chosen = _chosen(suite, options)
    return Job(suite=suite, options=options, keys=Keys(suite.directory), chosen=chosen)


def _chosen(suite: Suite, options: RunOptions) -> Chosen | None:
    earlier, name = None, None
    if options.failed_in is not None:
        reference, colon, rest = options.failed_in.partition(":")
        if reference == "latest":
            if not (latest := runs_of(suite.id, limit=1)):
                raise InputError(f'The suite "{suite.id}" has no run yet to take failures from.')
            reference = latest[0].info.id
        earlier, name = find_side(reference + colon + rest)
    elif options.sample is None:
        return None
    return choose(narrow(suite, options), options.sample, earlier, name)


def _baseline(job: Job) -> RunTable | None:
    if job.options.baseline is None:
        return None
    reference = job.options.baseline
    table = (latest_run_of(job.suite.id) if reference == "latest" else find_run(reference)).table()
    before = [configuration.id for configuration in table.info.configurations]
    now = [c.id for c in select_configurations(job.suite, job.options.configurations)]
    if not pair_configurations(before, now):
        raise InputError(
            f"The baseline has {', '.join(before)}, and this run has {', '.join(now)}: no id is "
            "on both sides. Use `llmeval compare` to pair them yourself."
        )
    return table


def _rescoring_options(source: StoredRun) -> RunOptions:
    """The same trials as the source's, without what applied to generating them."""
    info = source.info
    return replace(
        source.options,
        fixtures=info.mode == "fixture",
        repeats=info.repeats,
        shard=info.shard,
        reuse=False,
        offline=False,
        stop_early=False,
        update_golden=False,
        dask=None,
        sample=None,
        failed_in=None,
        note=info.note,
    )


def _changed(options: RunOptions, changes: dict[str, Any]) -> RunOptions:
    return replace(options, **{name: value for name, value in changes.items() if value is not None})
