"""What is known of a run before its first trial."""

import time
from collections.abc import Iterable, Iterator

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.scored import scored_checks
from llmeval_tui.core.judges.identity import judge_identity, same_family
from llmeval_tui.core.judges.rubric import Criterion
from llmeval_tui.core.model.run import ConfigurationInfo, JudgeInfo, RunInfo
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.providers.attachments import ALLOWANCE
from llmeval_tui.core.providers.prices import pricer_for
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.overrides import OWN_PROVIDER
from llmeval_tui.core.run.planning.estimate import has_attachments
from llmeval_tui.core.run.planning.git import git_state
from llmeval_tui.core.run.planning.settings import settings_of
from llmeval_tui.core.store.store import Store, new_run_id
from llmeval_tui.core.suite.schema import Configuration, SuiteSettings
from llmeval_tui.core.suite.suite import Suite

_RUBRICS_LISTED = 20
"""A rubric made from a template differs in every case."""


def describe(store: Store, job: Job, suite_sha256: str, whole: Suite) -> RunInfo:
    """`whole` has the cases from before any filter or shard."""
    settings = job.suite.settings
    judges = tuple(_judges(store, settings, _checks(job.suite))) if settings.judges else ()
    commit, clean = git_state(whole)
    return RunInfo(
        id=new_run_id(),
        created_at=time.time(),
        suite_id=settings.id,
        revision=settings.revision,
        suite_sha256=suite_sha256,
        note=plain(job.options.note).strip(),
        git_commit=commit,
        git_clean=clean,
        mode=job.mode,
        objective=settings.objective,
        configurations=tuple(_configuration(c, job) for c in settings.configurations),
        judges=judges,
        scored_checks=scored_checks(_checks(whole)),
        gate=settings.gate,
        repeats=settings.run.repeats,
        shard=job.options.shard,
        subset=job.chosen.subset if job.chosen else None,
        spent_usd=0,
        own_ids=tuple(sorted(job.overrides.ids)),
        notes=(
            *(f"In the suite, {each.message}." for each in job.suite.warnings),
            *_kinship_notes(settings, {judge.id for judge in judges}),
            *_cap_notes(job),
        ),
    )


def _cap_notes(job: Job) -> Iterator[str]:
    specs = (caller.spec for caller in job.suite.settings.callers)
    capped = any(spec.daily_budget_usd or spec.max_cost_usd for spec in specs)
    if (capped or job.options.max_cost is not None) and has_attachments(job.suite):
        yield f"Spend caps guess at attachments until a reply has counted them. {ALLOWANCE}"


def _checks(suite: Suite) -> Iterator[Check]:
    return (check for case in suite.cases for check in case.checks)


def _configuration(configuration: Configuration, job: Job) -> ConfigurationInfo:
    spec = configuration.spec
    overrides = configuration.id in job.overrides.ids
    pricer = pricer_for(spec)
    return ConfigurationInfo(
        id=configuration.id,
        provider=OWN_PROVIDER if overrides else spec.provider,
        model=spec.model,
        listed_prices=pricer is not None and pricer.listed,
        simulated=job.options.fixtures or (spec.kind.answers == "script" and not overrides),
        settings=None if overrides else settings_of(configuration, job.suite.settings),
    )


def _judges(store: Store, settings: SuiteSettings, checks: Iterable[Check]) -> Iterator[JudgeInfo]:
    specs = {judge.id: judge.spec for judge in settings.judges}
    distinct: dict[tuple[str, tuple[Criterion, ...]], None] = {}
    for needs in (check.needs() for check in checks):
        if needs.rubric and len(distinct) < _RUBRICS_LISTED:
            distinct[needs.models["judge"], needs.rubric] = None
    for name, rubric in distinct:
        spec = specs[name]
        identity = judge_identity(spec, rubric)
        yield JudgeInfo(
            id=name,
            model=spec.model,
            identity=identity,
            simulated=spec.kind.answers == "script",
            calibration=store.calibration(identity),
        )


def _kinship_notes(settings: SuiteSettings, used: set[str]) -> Iterator[str]:
    for judge in (judge for judge in settings.judges if judge.id in used):
        kin = [c.id for c in settings.configurations if same_family(judge.spec, c.spec)]
        if kin:
            yield (
                f'Judge "{judge.id}" is of the same model family as {", ".join(kin)}, and judges '
                "tend to favour their own family's answers."
            )
