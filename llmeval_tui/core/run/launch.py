"""The ways into the engine: a new run, a resumed one, and one over answers that already exist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.executing.engine import Engine
from llmeval_tui.core.run.executing.state import OnEvent, RunState
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.run.planning.dependencies import Dependencies
from llmeval_tui.core.run.planning.describe import describe
from llmeval_tui.core.run.planning.plan import narrow, overridden, take_shard
from llmeval_tui.core.run.planning.preflight import preflight
from llmeval_tui.core.store.recorder import Recorder
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.packed_cases import PackedCases


@dataclass
class PreparedRun:
    """A run that is stored and locked, and waits for `go`, which can be called once."""

    store: Store
    recorder: Recorder
    job: Job

    @property
    def run(self) -> StoredRun:
        return self.recorder.run

    async def go(self, on_event: OnEvent | None = None) -> StoredRun:
        with self.recorder:
            state = RunState(self.store, self.recorder, self.job, on_event)
            del self.job  # The suite is large, and its room is needed for the report.
            if address := state.job.options.dask:
                from llmeval_tui.core.run.executing.cluster import Cluster

                await Cluster(state, address).run()
            else:
                await Engine(state).run()
        return self.run


def new_run(store: Store, whole: Job, baseline: RunTable | None = None) -> PreparedRun:
    """`whole` has the suite as it was loaded, before the options' filters."""
    job, places = planned_job(whole)
    preflight(job)
    info = describe(store, job, whole.suite.sha256, whole.suite)
    return stored(store, job, info, places, baseline)


def planned_job(whole: Job) -> tuple[Job, list[int] | None]:
    """The job with just the cases and configurations that it runs, and a shard's places."""
    suite, places = take_shard(narrow(whole.suite, whole.options), whole.options.shard)
    if chosen := whole.chosen:
        # Places stay those in the whole suite, by which a rescored shard can still be merged.
        placed = zip(places or range(len(suite.cases)), suite.cases, strict=True)
        kept = {place: case for place, case in placed if case.id in chosen.case_ids}
        suite, places = replace(suite, cases=tuple(kept.values())), list(kept)
    cases = PackedCases(map(Dependencies(whole).pin, suite.cases))
    return replace(whole, suite=replace(suite, cases=cases)), places


def resumed_run(
    store: Store, run: StoredRun, options: RunOptions, overrides: Overrides
) -> PreparedRun:
    """`options` are the run's own, with whatever the user has changed."""
    info = run.info
    if missing := sorted(set(info.own_ids) - overrides.ids):
        raise InputError(
            f'"{missing[0]}" was answered by a Python program\'s own provider or target, so only '
            "that program can resume it."
        )
    if extra := sorted(overrides.ids - set(info.own_ids)):
        raise InputError(
            f'Run {run.id} began with no provider or target for "{extra[0]}", so it cannot go on '
            "with one. Start a new run."
        )
    suite = run.suite(with_cases=info.repeats is not None)
    suite = replace(suite, settings=overridden(suite.settings, options))
    job = Job(suite=suite, options=options, keys=Keys(suite.directory), overrides=overrides)
    preflight(job, generates=info.source == "suite")
    recorder = store.reopen(run, job.keys.scrub)
    recorder.set_options(options)
    return PreparedRun(store, recorder, job)


def stored(
    store: Store,
    job: Job,
    info: RunInfo,
    places: Sequence[int] | None = None,
    baseline: RunTable | None = None,
) -> PreparedRun:
    if info.source == "suite":
        info = replace(info, timeout_s=job.suite.settings.run.timeout)
    recorder = store.create(
        replace(info, judged_alone=baseline is not None),
        suite=job.suite,
        places=places,
        options=job.options,
        baseline=baseline,
        scrub=job.keys.scrub,
    )
    return PreparedRun(store, recorder, job)
