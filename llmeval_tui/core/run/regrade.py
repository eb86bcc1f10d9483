"""Runs that grade answers which already exist: an earlier run's, or those of traces."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import itemgetter

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.run import RunTable
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.providers.prices import pricer_for
from llmeval_tui.core.run.fingerprint import Fingerprinter, same_in_suite
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.launch import PreparedRun, planned_job, stored
from llmeval_tui.core.run.overrides import OWN_PROVIDER
from llmeval_tui.core.run.planning.dependencies import Dependencies
from llmeval_tui.core.run.planning.describe import describe
from llmeval_tui.core.run.planning.plan import Grid
from llmeval_tui.core.run.planning.preflight import preflight
from llmeval_tui.core.run.spending.meter import priced
from llmeval_tui.core.store.batching import in_batches
from llmeval_tui.core.store.recorder import Batch
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.prompts import build_prompt
from llmeval_tui.core.suite.suite import CASES, Case

_NOT_IN_SOURCE = Outcome(
    failure=Failure(
        Category.NOT_RECORDED,
        "The rescored run has no answer to this request: the case is new, or its prompt or "
        "configuration has changed. Use `llmeval run --reuse` to ask only what is missing.",
    ),
    attempts=0,
)


def rescored_run(
    store: Store, source: StoredRun, whole: Job, baseline: RunTable | None = None
) -> PreparedRun:
    """A new run with the checks of `whole.suite`, and those answers of `source` that still fit."""
    job, places = planned_job(whole)
    preflight(job, generates=False)
    info = describe(store, job, whole.suite.sha256, whole.suite)
    owned = {c.id for c in source.info.configurations if c.provider == OWN_PROVIDER}
    configurations = tuple(
        replace(c, provider=OWN_PROVIDER, simulated=False) if c.id in owned else c
        for c in info.configurations
    )
    info = replace(
        info,
        source="rescore",
        configurations=configurations,
        retried=source.info.retried,
        copying_from=source.id,
    )
    launch = stored(store, job, info, places, baseline)
    with _discarded_on_failure(launch):
        _copy_answers(launch, source)
    return launch


def finish_copying(launch: PreparedRun) -> None:
    """Of a rescore that was killed before it had all of its answers."""
    if source_id := launch.run.info.copying_from:
        try:
            if not (found := [run for run in launch.store.runs() if run.id == source_id]):
                raise InputError(
                    f"Run {launch.run.id} was stopped while it copied the answers of "
                    f"{source_id}, which is not in the store. Rescore it again."
                )
            _copy_answers(launch, found[0])
        except BaseException:
            launch.recorder.close()
            raise


def _copy_answers(launch: PreparedRun, source: StoredRun) -> None:
    info, suite = launch.run.info, launch.job.suite
    owned = {c.id for c in info.configurations if c.provider == OWN_PROVIDER}
    found = inherited = 0
    for answers in in_batches(_inherited_answers(source, launch.job, owned), itemgetter(1)):
        launch.recorder.commit(Batch(answers=answers))
        inherited += len(answers)
        found += sum(answer.outcome is not _NOT_IN_SOURCE for _, answer in answers)
    if not found:
        raise InputError(
            f"Run {source.id} has no answer to anything that this suite asks: its prompts, "
            "cases or configurations are different. Use `llmeval run` instead."
        )
    if inherited < len(suite.cases) * len(suite.configurations) * suite.settings.run.repeats:
        note = (
            f"Run {source.id} did not ask every trial, and a rescore asks none. "
            "`llmeval run --reuse` asks only what is missing."
        )
        info = replace(info, notes=(*info.notes, note))
    launch.recorder.inherit_judge_replies(source)
    launch.recorder.commit(Batch(info=replace(info, copying_from=None)))


def imported_run(
    store: Store,
    job: Job,
    checks: tuple[Check, ...],
    answers: Iterable[Answer | Diagnostic],
    *,
    source: StoredRun | None = None,
    baseline: RunTable | None = None,
) -> PreparedRun:
    """A run that applies `checks` to each answer, which carries its own prompt.

    The suite has no cases. One configuration's answers to a case are numbered as its repeats, and
    a diagnostic stands for one that could not be read. `source` is where they were stored.
    """
    pinned = Dependencies(job).pin(Case(id="", input="", checks=checks))
    pattern = replace(pinned, variable_digests=None)  # Traces have no prompt edits and no copies.
    sample = replace(job, suite=replace(job.suite, cases=(pattern,)))
    preflight(sample, generates=False)
    info = describe(store, sample, sha256_of(CASES.to_data(pattern)), sample.suite)
    unread = source.info.unread if source else 0
    # Until the last answer is in, the run counts as incomplete, in case it is killed.
    info = replace(info, source="traces", repeats=None, unread=unread + 1)
    launch = stored(store, job, info, baseline=baseline)
    with _discarded_on_failure(launch):
        importer = _Importer(launch, pattern)
        for batch in in_batches(answers, lambda entry: entry):
            importer.add([entry for entry in batch if isinstance(entry, Answer)])
            unread += sum(isinstance(entry, Diagnostic) for entry in batch)
        if not importer.count:
            raise InputError("There is nothing to grade: no trace could be read.")
        launch.recorder.commit(Batch(info=replace(info, unread=unread)))
        if source:
            launch.recorder.inherit_judge_replies(source)
    return launch


class _Importer:
    def __init__(self, launch: PreparedRun, pattern: Case) -> None:
        self._recorder = launch.recorder
        self._pattern = pattern
        self._case_ids: set[str] = set()
        self._repeats: Counter[tuple[str, str]] = Counter()
        self.count = 0

    def add(self, answers: list[Answer]) -> None:
        cases, batch = [], Batch()
        for answer in answers:
            case_id, name, _ = answer.key
            if case_id not in self._case_ids:
                text = answer.prompt.input if answer.prompt else ""
                cases.append((len(self._case_ids), replace(self._pattern, id=case_id, input=text)))
                self._case_ids.add(case_id)
            key = answer.key._replace(repeat=self._repeats[case_id, name])
            batch.answers.append((self.count, replace(answer, key=key)))
            self._repeats[case_id, name] += 1
            self.count += 1
        self._recorder.add_cases(cases)
        self._recorder.commit(batch)


def _inherited_answers(
    source: StoredRun, job: Job, owned: set[str]
) -> Iterator[tuple[int, Answer]]:
    """A trial that is pending in `source` stays so. One that it never planned is an error."""
    suite = job.suite
    planned = {case.id for case in source.case_rows()}
    for configuration in suite.configurations:
        spec = configuration.spec
        mode = OWN_PROVIDER if configuration.id in owned else job.mode
        fingerprint = Fingerprinter(spec, suite.settings.tools_of(configuration), mode, job)
        pricer = pricer_for(spec)
        for position, key, case, _ in Grid(suite).trials({configuration.id}):
            answer = source.answer(key)
            prompt = build_prompt(suite.settings, configuration, case)
            request = fingerprint(prompt, key.repeat)
            if answer and same_in_suite(answer.fingerprint, request):
                trial = source.trial(key)
                outcome = priced(answer.outcome, pricer)
                reuse = trial.reuse if trial else None
                # A report's copy of the prompt lacks the workspace, the state and later turns.
                yield position, replace(answer, outcome=outcome, reuse=reuse, prompt=None)
            elif answer or case.id not in planned:
                yield (
                    position,
                    Answer(key=key, fingerprint=request, outcome=_NOT_IN_SOURCE, generated_at=0),
                )


@contextmanager
def _discarded_on_failure(launch: PreparedRun) -> Iterator[None]:
    try:
        yield
    except BaseException:
        launch.recorder.close()
        launch.store.delete(launch.run)
        raise
