"""Running a launch in the foreground, where a signal stops it cleanly."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import NoReturn, TypeVar

import typer

from llmeval_tui.cli.exits import INTERRUPTED, NO_VERDICT
from llmeval_tui.cli.output import Output
from llmeval_tui.cli.progress import OnEvent, ProgressLines
from llmeval_tui.cli.streams import say
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.last_change import last_change
from llmeval_tui.core.api.running import PreparedRun
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.memory import short_pauses

T = TypeVar("T")


def run_to_verdict(launch: PreparedRun, output: Output) -> NoReturn:
    """Run, deliver the results, even those of a stopped run, and exit with the verdict."""
    with after_calls():
        try:
            run = watch(launch)
        except KeyboardInterrupt:
            output.report(launch.run)
            raise typer.Exit(INTERRUPTED) from None
        report = output.report(run)
        if output.is_for_reading and not report.baseline:
            _say_last_change(run)
        raise typer.Exit(report.decision.exit_code)


def _say_last_change(run: StoredRun) -> None:
    if change := last_change(run):
        say(f"\nSince run {change.earlier.id}")
        for each in change.comparisons:
            say(f"  {figures.name(each.b.configuration_id)}  {change.sentence(each)}")
        say(f"  To see the cases: llmeval compare {change.earlier.id} {run.id}")


def watch(launch: PreparedRun) -> StoredRun:
    """Run with progress on standard error. If stopped, say how to resume and pass that on."""
    try:
        with short_pauses(), _display() as on_event:
            return until_stopped(launch.go(on_event))
    except KeyboardInterrupt:
        say(f"Stopped. Finished trials are kept. To go on: llmeval resume {launch.run.id}")
        raise


def until_stopped(work: Awaitable[T]) -> T:
    """Ctrl-C or SIGTERM cancels `work`, lets it tidy up, and raises KeyboardInterrupt."""

    async def stoppable() -> T:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        with suppress(NotImplementedError):  # On Windows, `asyncio.run` sees to Ctrl-C.
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


@contextmanager
def after_calls() -> Iterator[None]:
    """In this block an error means no verdict, since bad input promises that nothing was called."""
    try:
        yield
    except LlmevalError as error:
        say(str(error))
        raise typer.Exit(NO_VERDICT) from None


def _display() -> AbstractContextManager[OnEvent]:
    if sys.stderr.isatty():
        from llmeval_tui.cli.bars import live_bars

        return live_bars()
    return nullcontext(ProgressLines())
