"""The commands, and how each way of ending becomes an exit status.

A command's module imports the core inside its functions, so that `--help` does not wait for it.
"""

import os
import signal
import sys
from typing import Annotated, cast

import typer
from typer.core import TyperGroup

from llmeval_tui.cli import (
    compare,
    history,
    importing,
    judge,
    launch,
    merge,
    rerun,
    run,
    suites,
    traces,
)
from llmeval_tui.cli.exits import BAD_INPUT, NO_VERDICT
from llmeval_tui.cli.streams import prepare_streams, say, show
from llmeval_tui.core.model.errors import InputError, LlmevalError, StoreError
from llmeval_tui.core.model.memory import collect_less_often

app = typer.Typer(
    name="llmeval",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    subcommand_metavar="[SUITE | DIR | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(launch.COMMAND, hidden=True)(launch.open_app)
app.command()(suites.init)
app.command()(suites.validate)
app.command()(run.run)
app.command()(rerun.resume)
app.command()(rerun.rescore)
app.command()(compare.compare)
app.command()(history.runs)
app.command()(history.export)
app.command()(history.prune)
app.command()(merge.merge)
app.command()(suites.schema)
app.add_typer(traces.app)
app.add_typer(importing.app)
app.add_typer(judge.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"llmeval {version('llmeval-tui')}")
        raise typer.Exit


@app.callback()
def _llmeval(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find out which model, prompt or agent version to ship, and how sure you can be.

    \b
    Examples:
      llmeval               open the app, with samples to try
      llmeval suite.yaml    open a suite in the app
      llmeval run           run the built-in sample, which needs no key
      llmeval init          start a suite of your own
    """


def main() -> None:
    prepare_streams()
    collect_less_often()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        group = cast(TyperGroup, typer.main.get_command(app))
        group(launch.with_command(sys.argv[1:], group.commands), prog_name="llmeval")
    except LlmevalError as error:
        say(str(error))
        # Once calls have been made, `watch.after_calls` ends the command instead.
        sys.exit(BAD_INPUT if isinstance(error, InputError | StoreError) else NO_VERDICT)
    except Exception as error:
        # Python's own status for a crash is 1, which would read as a verdict.
        say(_crash_report(error))
        sys.exit(NO_VERDICT)


def _crash_report(error: Exception) -> str:
    if os.environ.get("LLMEVAL_DEBUG"):
        import traceback

        return "".join(traceback.format_exception(error))
    return (
        f"llmeval failed unexpectedly: {type(error).__name__}: {error}\n"
        "Finished trials are kept. Set LLMEVAL_DEBUG=1 to see the details for a bug report."
    )
