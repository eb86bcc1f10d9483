"""Options that a suite cannot honour, found before anything is stored or called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from llmeval_tui.core.checks.base import Needs
from llmeval_tui.core.checks.scored import ScoredCheck
from llmeval_tui.core.files.media import is_inline
from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.extras import missing_extra, require_extra
from llmeval_tui.core.model.run import objective_check
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.providers.cloud_logins import login_for
from llmeval_tui.core.providers.prices import pricer_for
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.suite.schema import Configuration, EmbedderSpec, JudgeSpec, UserSpec
from llmeval_tui.core.suite.suite import Suite

_Caller = Configuration | JudgeSpec | EmbedderSpec | UserSpec


def preflight(job: Job, *, generates: bool = True, judges: Sequence[JudgeSpec] = ()) -> None:
    """`judges` are asked besides those that the checks name."""
    wanted = {(needs.extra, tuple(needs.models.values())) for needs in _needs(job.suite)}
    for extra, module in {extra for extra, _ in wanted if extra}:
        require_extra(extra, "A check of this suite", module)
    named = {name for _, names in wanted for name in names}
    graders = [*judges, *(each for each in job.suite.settings.graders if each.id in named)]
    asked = _asked(job, graders, generates)
    problems = [*_unknown_ids(job), *_unpriced(job, asked)]
    options = job.options
    _require_logins(job, asked)
    if options.fixtures and generates:
        problems += _fixture_problems(job.suite, graders)
    if options.objective is not None:
        problems += _objective_problems(job.suite, options.objective)
    if generates and not options.fixtures:
        problems += _server_problems(job)
    if options.update_golden:
        problems += _golden_problems(job.suite)
    if options.dask:
        problems += _cluster_problems(job)
    if options.stop_early and len(job.suite.configurations) < 2:
        problems.append("--stop-early races two or more configurations, and this run has 1.")
    checks = (check for case in job.suite.cases for check in case.checks)
    if options.stop_early and all(isinstance(c, ScoredCheck) and c.only_measures for c in checks):
        problems.append(
            "--stop-early races on the pass rate, and no check passes or fails. "
            "Leave it out, or give a check a threshold."
        )
    elif options.stop_early and objective_check(job.suite.settings.objective):
        problems.append(
            "--stop-early races on the pass rate, and could drop the one with the best score. "
            "Leave it out, or give --objective pass_rate."
        )
    if problems:
        raise InputError("\n".join(problems))


def _named(grader: JudgeSpec | EmbedderSpec) -> str:
    return f'{"judge" if isinstance(grader, JudgeSpec) else "embedder"} "{grader.id}"'


def _needs(suite: Suite) -> Iterator[Needs]:
    return (check.needs() for case in suite.cases for check in case.checks)


def _unknown_ids(job: Job) -> Iterator[str]:
    known = {caller.id for caller in job.suite.settings.callers}
    for name in sorted(job.overrides.ids - known):
        yield f'"{name}" has a provider or target, but is nothing that this run asks.'
    if job.overrides.ids and job.options.fixtures:
        yield "Fixtures answer in place of every provider and target, so pass none with them."


def _asked(
    job: Job, graders: Sequence[JudgeSpec | EmbedderSpec], generates: bool
) -> dict[str, _Caller]:
    """All that the run may call, by the words that name each in a message."""
    callers: dict[str, _Caller] = {_named(grader): grader for grader in graders}
    if generates:
        cases = job.suite.cases if job.suite.settings.users else ()
        played = {case.user.model for case in cases if case.user}
        callers |= {f'user "{u.id}"': u for u in job.suite.settings.users if u.id in played}
        callers |= {f'configuration "{c.id}"': c for c in job.suite.configurations}
    return callers


def _require_logins(job: Job, callers: dict[str, _Caller]) -> None:
    """Refuses one whose extra is missing, if it is this process that would log in."""
    if job.options.offline or job.options.fixtures or job.options.dask:
        return
    for caller in callers.values():
        if caller.id not in job.overrides.ids:
            login_for(caller.spec, job.keys)


def _unpriced(job: Job, callers: dict[str, _Caller]) -> Iterator[str]:
    for name, caller in callers.items():
        spec = caller.spec
        limits = {
            "--max-cost": job.options.max_cost is not None,
            "max_cost_usd": bool(spec.max_cost_usd),
            "daily_budget_usd": bool(spec.daily_budget_usd),
        }
        limit = next((limit for limit, is_set in limits.items() if is_set), None)
        if limit and not spec.kind.calls_no_one and pricer_for(spec) is None:
            yield (
                f"{limit} cannot be kept, because the prices of {name} are unknown. "
                "Give its spec `prices`, with zeros if it is free."
            )


def _objective_problems(suite: Suite, objective: str) -> Iterator[str]:
    if objective not in (known := suite.objectives):
        yield f'--objective takes one of {", ".join(known)}, not "{objective}".'
    unpriced = [c.id for c in suite.configurations if pricer_for(c.spec) is None]
    if objective == "priced_cost" and unpriced:
        yield f'--objective priced_cost needs `prices` in the spec of "{unpriced[0]}".'


def _fixture_problems(suite: Suite, graders: Sequence[JudgeSpec | EmbedderSpec]) -> Iterator[str]:
    if talk := next((case.id for case in suite.cases if case.turns or case.user), None):
        yield (
            f'A fixture is one answer, and "{talk}" is a conversation. '
            "Use the provider `scripted`, or run without --fixtures."
        )
        return
    for configuration in suite.configurations:
        missing = [c.id for c in suite.cases if configuration.id not in (c.fixtures or ())]
        if missing:
            yield (
                f'--fixtures needs a fixture for every pair, and "{configuration.id}" has none for '
                f'{counted(len(missing), "case")}, such as "{missing[0]}". Add them under '
                "fixture_by_configuration, or run without --fixtures."
            )
    for grader in graders:
        if grader.spec.kind.answers != "script":
            fix = "Make it `scripted`, or run" if isinstance(grader, JudgeSpec) else "Run"
            yield (
                f"--fixtures calls no one, but the checks need {_named(grader)}. "
                f"{fix} without --fixtures."
            )


def _server_problems(job: Job) -> Iterator[str]:
    for each in job.suite.configurations:
        servers = [tool.mcp for tool in job.suite.settings.tools_of(each) if tool.mcp]
        if not servers or (job.options.offline and not each.spec.kind.calls_no_one):
            continue
        require_extra("mcp", "An MCP server", "mcp")
        if job.options.offline and any(server.url for server in servers):
            yield f'--offline calls no one, but "{each.id}" would call an MCP server at its url.'


def _cluster_problems(job: Job) -> Iterator[str]:
    if find_spec("distributed") is None:
        yield missing_extra("dask", "--dask")
    if job.overrides.ids:
        yield "A program's own providers and targets cannot be sent to a Dask cluster."
    for case in job.suite.cases:
        if any(map(is_inline, attached(case.parts))):
            yield (
                f'"{case.id}" has an attachment in base64, which cannot be sent to a Dask cluster. '
                "Save it as a file that the workers have too."
            )
            break


def _golden_problems(suite: Suite) -> Iterator[str]:
    paths = Counter(needs.approved_file for needs in _needs(suite) if needs.approved_file)
    if not paths:
        yield "--update-golden has nothing to update: these cases have no golden check."
    elif len(suite.configurations) > 1 or suite.settings.run.repeats > 1:
        yield (
            "--update-golden needs one answer for each case. "
            "Name one --configuration, and give --repeats 1."
        )
    elif shared := [path for path, count in paths.items() if count > 1]:
        yield f'--update-golden would write several answers to "{shared[0]}". Give each its own.'
