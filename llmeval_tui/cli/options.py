"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    JUNIT = "junit"
    MARKDOWN = "markdown"
    HTML = "html"
    OTLP = "otlp"


class ListFormat(StrEnum):
    """For results that are not a run or a comparison."""

    TABLE = "table"
    JSON = "json"


def complete_run(incomplete: str) -> list[tuple[str, str]]:
    """Ids for the shell to offer, each with its suite."""
    from llmeval_tui.core.analysis import figures
    from llmeval_tui.core.api.runs import list_runs

    runs = [(run.info.id, figures.name(run.info.suite_id)) for run in list_runs(limit=50)]
    return [run for run in [("latest", "the newest run"), *runs] if run[0].startswith(incomplete)]


_RUN_HELP = "A run's id, a unique prefix, latest, or a JSON report."
RunArgument = Annotated[str, Argument(metavar="RUN", help=_RUN_HELP, autocompletion=complete_run)]
StoredRunArgument = Annotated[
    str,
    Argument(
        metavar="RUN", help="A run's id, a unique prefix, or latest.", autocompletion=complete_run
    ),
]
BaselineOption = Annotated[
    str | None,
    Option(
        "--baseline",
        metavar="RUN",
        help=f"Fail if worse than this. {_RUN_HELP}",
        autocompletion=complete_run,
    ),
]

FORMAT = Option(
    "--format",
    metavar="FORMAT",
    case_sensitive=False,
    help=f"For standard output: {', '.join(Format)}.",
)
FormatOption = Annotated[Format, FORMAT]
ListFormatOption = Annotated[
    ListFormat, Option("--format", metavar="FORMAT", case_sensitive=False, help="table or json.")
]
FilesOption = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Also write this file, in the format of its extension. Repeatable.",
    ),
]
WithOutputsOption = Annotated[
    bool, Option("--with-outputs", help="Include prompts, answers and trajectories.")
]
CollectorOption = Annotated[
    str | None, Option("--collector", metavar="URL", help="Send spans to this OTLP/HTTP collector.")
]

ConcurrencyOption = Annotated[
    int | None, Option("--concurrency", metavar="N", help="Calls at once per endpoint.")
]
RetriesOption = Annotated[
    int | None,
    Option("--retries", metavar="N", help="How often to resend a refused or lost request."),
]
TimeoutOption = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", help="The time allowed for one call.")
]
MaxCostOption = Annotated[
    float | None,
    Option("--max-cost", metavar="USD", help="Stop before the run's spend could pass this."),
]
MaxRegressionsOption = Annotated[
    int | None,
    Option("--max-regressions", metavar="N", help="Also fail if more than N cases regressed."),
]
YesOption = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]
