"""Trying one case while its suite is being edited."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from llmeval_tui.core.api.running import PreparedRun, prepare_run
from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.model.events import Event, Progress
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.run.executing.status import trial_result
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.suite.prompts import build_prompt
from llmeval_tui.core.suite.schema import Configuration, Fixture
from llmeval_tui.core.suite.suite import Case, Suite


@dataclass(frozen=True, slots=True)
class Pair:
    """One case of a suite, as one of its configurations is asked it."""

    suite: Suite
    case: Case
    configuration: Configuration

    @property
    def prompt(self) -> Prompt:
        return build_prompt(self.suite.settings, self.configuration, self.case)

    @property
    def fixture(self) -> Fixture | None:
        return (self.case.fixtures or {}).get(self.configuration.id)

    def asks_as(self, other: "Pair") -> bool:
        """Whether an answer to one is an answer to the other."""
        first, second = (
            (
                pair.prompt,
                pair.fixture,
                pair.configuration.spec,
                pair.suite.settings.tools_of(pair.configuration),
                pair.case.user and pair.suite.settings.users,
            )
            for pair in (self, other)
        )
        return first == second


async def try_case(
    suite: Suite,
    case_id: str,
    configuration_id: str,
    *,
    fixtures: bool,
    on_text: Callable[[str], None] | None = None,
) -> Trial:
    """One trial by the engine's usual path. It counts toward daily budgets, but leaves no run.

    `on_text` is given all that has arrived so far, from time to time.
    """

    def report(event: Event) -> None:
        if on_text and isinstance(event, Progress) and event.in_flight:
            on_text(event.in_flight[0].text)

    options = RunOptions(
        fixtures=fixtures, cases=(case_id,), configurations=(configuration_id,), repeats=1
    )
    return await _only_trial(prepare_run(suite, options), report)


async def _only_trial(
    launch: PreparedRun, on_event: Callable[[Event], None] | None = None
) -> Trial:
    try:
        run = await launch.go(on_event)
        [trial] = run.trials()
    finally:
        launch.store.delete(launch.run)
    return trial


def apply_checks(checks: Iterable[Check], outcome: Outcome) -> tuple[CheckResult, ...]:
    """Checks on an answer at hand. Those that would call out are not evaluated."""
    return tuple(check.result(check.evaluate(outcome), outcome) for check in checks)


async def call_checks(suite: Suite, outcome: Outcome) -> tuple[CheckResult, ...]:
    """The checks of a suite's one case, on an answer at hand. It leaves no run."""
    overrides = Overrides(targets={suite.configurations[0].id: lambda _: outcome})
    return (await _only_trial(prepare_run(suite, RunOptions(), overrides=overrides))).checks


def recheck(trial: Trial, tried: Pair, edited: Pair) -> Trial:
    """The trial's answer under the edited checks, with no call.

    A check that has not changed keeps its verdict, which a judge or a function may have given.
    """
    before = list(zip(tried.case.checks, trial.checks, strict=False))
    outcome = trial.outcome.with_turns(tried.case.input, tried.case.messages)
    checks = tuple(
        next((result for old, result in before if old == check), None)
        or apply_checks([check], outcome if check.reads_user else trial.outcome)[0]
        for check in edited.case.checks
    )
    status, category, reason = trial_result(
        trial.outcome, checks, edited.configuration.max_first_run_ms
    )
    return replace(trial, checks=checks, status=status, error_category=category, reason=reason)
