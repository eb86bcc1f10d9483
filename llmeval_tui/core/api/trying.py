"""Trying one case while its suite is being edited."""

from collections.abc import Iterable

from llmeval_tui.core.api.running import prepare_run
from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.suite.suite import Suite


async def try_case(suite: Suite, case_id: str, configuration_id: str, *, fixtures: bool) -> Trial:
    """One trial by the engine's usual path. It counts toward daily budgets, but leaves no run."""
    options = RunOptions(
        fixtures=fixtures, cases=(case_id,), configurations=(configuration_id,), repeats=1
    )
    launch = prepare_run(suite, options)
    try:
        run = await launch.go()
        [trial] = run.trials()
    finally:
        launch.store.delete(launch.run)
    return trial


def apply_checks(checks: Iterable[Check], outcome: Outcome) -> tuple[CheckResult, ...]:
    """Checks on an answer at hand. Those that would call out are not evaluated."""
    return tuple(CheckResult(check.id, check.kind, check.evaluate(outcome)) for check in checks)
