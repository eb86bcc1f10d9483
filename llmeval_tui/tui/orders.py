"""Questions to settle before an order goes to the engine. Await these in a worker."""

import asyncio
from contextlib import suppress
from pathlib import Path

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.history import suite_has_changed
from llmeval_tui.core.api.running import Estimate, estimate_run
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.errors import InputError, LlmevalError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.reports.estimate import estimated_calls
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.core.suite.suite import Suite
from llmeval_tui.tui.paths import is_sample
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.dialogs import Ask, Choose
from llmeval_tui.tui.wording import in_the_apps_words
from llmeval_tui.tui.workspace import Workspace
from llmeval_tui.worker import Resume, Start

_COST_LEEWAY = 1.25
"""A longer prompt costs a little more, which is no reason to ask again."""


async def edits_are_settled(workspace: Workspace) -> bool:
    """The engine reads the file, so unsaved edits would silently be left out."""
    return await workspace.edits_are_settled("Run", "Run the saved file")


async def start_as_approved(workspace: Workspace, order: Start, approved: Suite) -> bool:
    """Start, unless the file as it is now would call or cost more than the suite `approved`."""
    try:
        suite = await asyncio.to_thread(load_suite, Path(order.suite_path))
        estimate = await asyncio.to_thread(estimate_run, suite, order.options)
    except LlmevalError as error:
        tell(workspace, in_the_apps_words(error), "error")
        return False
    workspace.suite = suite
    with suppress(LlmevalError):  # It could not be estimated, so nothing was approved.
        if _within(estimate, await asyncio.to_thread(estimate_run, approved, order.options)):
            workspace.start(order)
            return True
    grown = f"The suite has changed, and now makes {estimated_calls(estimate)}."
    tell(workspace, f"{grown} Look at the new estimate, then start it.", "warning")
    return False


def _within(estimate: Estimate, approved: Estimate) -> bool:
    usd, allowed = estimate.cost_usd, approved.cost_usd
    costs = allowed is None or (usd is not None and usd <= allowed * _COST_LEEWAY)
    return (
        costs and estimate.calls <= approved.calls and estimate.judge_calls <= approved.judge_calls
    )


def suite_file(workspace: Workspace, run: StoredRun) -> Path | None:
    """The run's own, or the open copy of it, since a sample cannot be edited where it lies."""
    path, suite = run.suite_path, workspace.suite
    if path and suite and is_sample(path) and suite.id == run.info.suite_id:
        return workspace.suite_path
    return path


async def resume(workspace: Workspace, run: StoredRun) -> None:
    """A run goes on with its own copy of the suite, so a changed file is offered a new run."""
    path = suite_file(workspace, run)
    changed = path is not None and await asyncio.to_thread(suite_has_changed, run.info, path)
    if path and changed:
        question = (
            f"{path.name} has changed since run {run.id} began. "
            "Resuming it would go on with the suite as it was, without your changes."
        )
        choices = {"new": "Set up a new run", "resume": "Resume it anyway", "stay": "Cancel"}
        answer = await workspace.app.push_screen_wait(Choose("Resume", question, choices))
        if answer == "new":
            workspace.set_up_run(path)
        if answer != "resume":
            return
    await _resume_within_cap(workspace, run)


async def _resume_within_cap(workspace: Workspace, run: StoredRun) -> None:
    """Where its cap stopped the run, it would do so again, so a higher one is asked for."""
    info, cap_usd = run.info, run.options.max_cost
    if cap_usd is None or not info.capped:
        workspace.start(Resume(info.id))
        return
    question = (
        f"The spend cap of {figures.dollars(cap_usd)} stopped this run. "
        "How many dollars may it spend in all?"
    )
    answer = await workspace.app.push_screen_wait(Ask("Resume", question, f"{cap_usd * 2 or 1:g}"))
    try:
        higher = RunOptions(max_cost=dollars_in(answer or "")).max_cost
    except InputError as error:
        tell(workspace, in_the_apps_words(error), "error")
        return
    if higher is not None and higher <= cap_usd:
        tell(workspace, f"Give a cap above {figures.dollars(cap_usd)} to go on.", "warning")
    elif higher is not None:
        workspace.start(Resume(info.id, higher))


def dollars_in(text: str) -> float | None:
    try:
        return float(text.replace("$", "")) if text.strip() else None
    except ValueError:
        raise InputError(f'The spend cap is in dollars, such as 2.50, not "{text}".') from None
