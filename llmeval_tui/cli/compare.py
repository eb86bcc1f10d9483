"""`llmeval compare`."""

from itertools import chain
from typing import Annotated

import typer
from typer import Argument, Option

from llmeval_tui.cli import options
from llmeval_tui.cli.options import Format
from llmeval_tui.cli.streams import say
from llmeval_tui.core.model.errors import InputError


def compare(
    a: Annotated[
        str,
        Argument(
            metavar="A",
            help="The baseline: RUN or RUN:CONFIGURATION.",
            autocompletion=options.complete_run,
        ),
    ],
    b: Annotated[
        str,
        Argument(metavar="B", help="The candidate, likewise.", autocompletion=options.complete_run),
    ],
    difference: Annotated[
        float | None,
        Option(
            "--difference",
            metavar="SHARE",
            help="Say how many cases would reveal this gap in pass rate. Default: 0.1, 10 points.",
        ),
    ] = None,
    max_regressions: options.MaxRegressionsOption = None,
    format: options.FormatOption = Format.TABLE,
    files: options.FilesOption = None,
    with_outputs: options.WithOutputsOption = False,
) -> None:
    """Say whether B is really better or worse than A.

    It exits 1 if B is worse or a critical case regressed, and 3 if errors could change that.

    \b
    Examples:
      llmeval compare latest:v1 latest:v2
      llmeval compare baseline.json latest --max-regressions 0
      llmeval compare 3f2a:qwen3:8b 91bc --difference 0.05
    """
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.analysis.comparison import DEFAULT_DIFFERENCE
    from llmeval_tui.core.api.comparing import compare_runs
    from llmeval_tui.core.api.runs import files_behind, find_side

    (before, a_id), (after, b_id) = find_side(a), find_side(b)
    output = Output(format, files, with_outputs, inputs=chain(files_behind(a), files_behind(b)))
    a_ids, b_ids = ([c.id for c in run.info.configurations] for run in (before, after))
    a_id, b_id = a_id or _implied(a, a_ids, b_id, b_ids), b_id or _implied(b, b_ids, a_id, a_ids)
    if (before.id, a_id) == (after.id, b_id):
        say("A and B are the same configuration of the same run.")
    difference = DEFAULT_DIFFERENCE if difference is None else difference
    result = compare_runs((before, a_id), (after, b_id), difference, max_regressions)
    output.comparison(result, before, after)
    raise typer.Exit(result.decision.exit_code)


def _implied(reference: str, ids: list[str], other: str | None, other_ids: list[str]) -> str:
    """A run's only configuration, or the one that the other side is."""
    if len(ids) == 1:
        return ids[0]
    if other is None and len(other_ids) == 1:
        [other] = other_ids
    if other is not None and other in ids:
        return other
    raise InputError(
        f"{reference} has the configurations {', '.join(ids)}. "
        f"Name one, as in {reference.removesuffix(':')}:{ids[0]}"
    )
