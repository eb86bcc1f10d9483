"""`llmeval runs`, `export` and `prune`: the runs in the store."""

import json
import sys
import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from llmeval_tui.cli import options
from llmeval_tui.cli.options import Format, ListFormat
from llmeval_tui.cli.streams import say, show
from llmeval_tui.core.model.errors import InputError

if TYPE_CHECKING:
    from llmeval_tui.core.api.runs import RunListing

_DAY_S = 86_400


def runs(
    limit: Annotated[
        int | None, Option("--limit", metavar="N", min=1, help="Only the newest N.")
    ] = None,
    suite: Annotated[
        str | None,
        Option("--suite", metavar="SUITE", help="Only this suite's: its id or its file."),
    ] = None,
    format: options.ListFormatOption = ListFormat.TABLE,
) -> None:
    """List the stored runs, newest first.

    \b
    Examples:
      llmeval runs --limit 10
      llmeval runs --suite tickets
      llmeval runs --format json
    """
    from llmeval_tui.core.api.history import runs_of
    from llmeval_tui.core.api.runs import list_runs

    listed = list_runs(limit) if suite is None else runs_of(suite, limit)
    if format is ListFormat.JSON:
        show(json.dumps([_record(run) for run in listed], indent=2))
    elif listed:
        from llmeval_tui.cli.tables.history import print_history

        print_history(listed)
    elif suite is not None:
        say(f'No stored run is of the suite "{suite}". `llmeval runs` lists them all.')
    else:
        say("There are no stored runs yet. Make one with `llmeval run`.")


def export(
    run: options.RunArgument = "latest",
    format: Annotated[Format | None, options.FORMAT] = None,
    files: options.FilesOption = None,
    with_outputs: options.WithOutputsOption = False,
    collector: options.CollectorOption = None,
) -> None:
    """Show a run again, or write it in any format.

    It exits 0 whatever the run's verdict. With -o or --collector, nothing is printed unless
    --format asks for it.

    \b
    Examples:
      llmeval export
      llmeval export 3f2a -o report.html -o results.csv
      llmeval export --format json --with-outputs
      llmeval export --collector http://localhost:4318
    """
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.api.runs import files_behind, find_run

    if format is None and not files and collector is None:
        format = Format.TABLE
    output = Output(format, files, with_outputs, collector, inputs=files_behind(run))
    output.report(find_run(run))


def prune(
    named: Annotated[
        list[str] | None,
        Argument(metavar="RUN", help="Runs to delete.", autocompletion=options.complete_run),
    ] = None,
    older_than: Annotated[
        float | None,
        Option("--older-than", metavar="DAYS", min=0, help="Delete the runs older than this."),
    ] = None,
    keep: Annotated[
        int | None, Option("--keep", metavar="N", min=0, help="Delete all but the newest N.")
    ] = None,
    yes: options.YesOption = False,
) -> None:
    """Delete stored runs, and free their disk space.

    Their answers can then no longer be reused. With both --older-than and --keep, a run stays if
    either keeps it.

    \b
    Examples:
      llmeval prune --older-than 30 --keep 10
      llmeval prune 3f2a 91bc --yes
    """
    from llmeval_tui.cli.tables.history import print_history
    from llmeval_tui.core.api.runs import prune_runs
    from llmeval_tui.core.model.text import counted

    chosen = _choose(named, older_than, keep)
    if not chosen:
        say("There is nothing to delete.")
        return
    print_history(chosen)
    count = counted(len(chosen), "run")
    if not yes and not sys.stdin.isatty():
        raise InputError(f"Nothing was deleted. Add --yes to delete the {count} listed.")
    if yes or typer.confirm(f"Delete {count}?", err=True):
        freed = prune_runs(run.info.id for run in chosen)
        say(f"Deleted {count}, and freed {freed / 1e6:,.1f} MB.")
    else:
        say("Nothing was deleted.")


def _choose(
    named: list[str] | None, older_than: float | None, keep: int | None
) -> list["RunListing"]:
    from llmeval_tui.core.api.runs import find_stored_run, list_runs

    if bool(named) == (older_than is not None or keep is not None):
        raise InputError("Either name the runs to delete, or choose with --older-than or --keep.")
    if named:
        ids = {find_stored_run(reference).id for reference in named}
        chosen = [run for run in list_runs() if run.info.id in ids]
    else:
        chosen = list_runs()[keep:]
    if older_than is not None:
        chosen = [run for run in chosen if run.info.created_at < time.time() - older_than * _DAY_S]
    for run in chosen:
        if run.info.status == "running":
            say(f"Run {run.info.id} is still going, so it is kept.")
    return [run for run in chosen if run.info.status != "running"]


def _record(run: "RunListing") -> dict[str, object]:
    info = run.info
    return {
        "run_id": info.id,
        "created_at": datetime.fromtimestamp(info.created_at, UTC).isoformat(timespec="seconds"),
        "suite_id": info.suite_id,
        "revision": info.revision,
        "note": info.note,
        "git_commit": info.git_commit,
        "git_clean": info.git_clean,
        "subset": asdict(info.subset) if info.subset else None,
        "status": info.status,
        "simulated": info.simulated,
        "cases": run.cases,
        "trials_done": run.done,
        "trials_planned": run.planned,
        "spent_usd": info.spent_usd,
        "configurations": [
            {"configuration_id": name, **asdict(counts)} for name, counts in run.counts.items()
        ],
    }
