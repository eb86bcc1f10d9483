"""`llmeval traces`: grading recorded agent runs, making cases of them, and receiving them."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from llmeval_tui.cli.exits import NO_VERDICT
from llmeval_tui.cli.options import FilesOption, Format, FormatOption, WithOutputsOption
from llmeval_tui.cli.streams import say
from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.model.limits import MIB

if TYPE_CHECKING:
    from llmeval_tui.core.traces.receiver import Received

app = typer.Typer(
    name="traces",
    help="Grade recorded agent runs, make cases of them, or receive them.",
    no_args_is_help=True,
)

_PROBLEMS_SHOWN = 100

TracesArgument = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="Spans, a platform's export or transcripts, or folders."),
]
RulesOption = Annotated[
    Path, Option("--checks", metavar="FILE", help="A list of checks that every trace should pass.")
]
MessagesOption = Annotated[
    str, Option("--messages", metavar="KEY", help="The field with a transcript's messages.")
]
CaseOption = Annotated[
    str | None,
    Option("--case", metavar="KEY", help="Traces with one value here are repeats of a case."),
]
OutcomeOption = Annotated[
    str | None, Option("--outcome", metavar="KEY", help="The field with a recorded pass or fail.")
]
ConversationOption = Annotated[
    str | None,
    Option("--conversation", metavar="KEY", help="Join the traces with one value here as turns."),
]
ConfigurationOption = Annotated[
    str | None,
    Option("--configuration", metavar="KEY", help="Split the traces by the version named here."),
]


@app.command()
def check(
    traces: TracesArgument,
    rules: RulesOption,
    messages: MessagesOption = "messages",
    case: CaseOption = None,
    outcome: OutcomeOption = None,
    conversation: ConversationOption = None,
    configuration: ConfigurationOption = None,
    suite: Annotated[
        Path | None,
        Option("--suite", metavar="SUITE", help="Take the judges for judge checks from here."),
    ] = None,
    min_pass_rate: Annotated[
        float | None,
        Option("--min-pass-rate", metavar="RATE", help="The gate, from 0 to 1. Default: 1."),
    ] = None,
    format: FormatOption = Format.TABLE,
    files: FilesOption = None,
    with_outputs: WithOutputsOption = False,
) -> None:
    """Grade recorded agent runs against rules, and store them as a run.

    \b
    Examples:
      llmeval traces check traces/ --checks rules.yaml
      llmeval traces check chats.jsonl --checks rules.yaml --case task --outcome reward
      llmeval traces check traces/ --checks rules.yaml --conversation session.id
    """
    from llmeval_tui.cli.foreground import run_to_verdict
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.api.traces import TranscriptFields, prepare_check
    from llmeval_tui.core.suite.load import load_suite

    inputs = [*traces, rules, *([suite] if suite else [])]
    inputs += (file for folder in traces for file in folder.glob("*"))
    output = Output(format, files, with_outputs, inputs=inputs)
    launch = prepare_check(
        traces,
        rules,
        TranscriptFields(messages, case, outcome, configuration, conversation),
        judged_by=load_suite(suite) if suite else None,
        min_pass_rate=min_pass_rate,
        on_problem=_BrokenRecords(),
    )
    run_to_verdict(launch, output)


@app.command()
def curate(
    traces: TracesArgument,
    rules: RulesOption,
    into: Annotated[Path, Option("--into", metavar="SUITE", help="The suite to add cases to.")],
    messages: MessagesOption = "messages",
    case: CaseOption = None,
    outcome: OutcomeOption = None,
    conversation: ConversationOption = None,
    configuration: ConfigurationOption = None,
    limit: Annotated[
        int, Option("--limit", metavar="N", min=1, max=200, help="How many traces to sample.")
    ] = 20,
    mask: Annotated[
        bool,
        Option("--mask/--no-mask", help="Replace e-mail addresses, phone and card numbers, keys."),
    ] = True,
    judge: Annotated[
        str | None,
        Option("--judge", metavar="ID", help="Let this judge of the suite propose expectations."),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Add every proposal, unreviewed.")] = False,
) -> None:
    """Propose cases from the interesting traces, and add those you accept to a suite.

    On a terminal you review each one. Without one, and without --yes, they are only listed.

    \b
    Example:
      llmeval traces curate traces/ --checks rules.yaml --into suite.yaml
    """
    from llmeval_tui.cli import proposals
    from llmeval_tui.cli.foreground import until_stopped
    from llmeval_tui.core.api.curating import Destination, Labeller, propose_cases
    from llmeval_tui.core.api.traces import TranscriptFields, prepare_check

    destination = Destination(into)
    labeller = None if judge is None else Labeller(destination, judge)
    fields = TranscriptFields(messages, case, outcome, configuration, conversation)
    launch = prepare_check(
        traces, rules, fields, judged_by=destination.suite, on_problem=_BrokenRecords()
    )
    curation = until_stopped(propose_cases(launch, destination, limit=limit, mask=mask))
    say(proposals.account_of(curation, into, limit))
    found = curation.proposals
    if labeller and found:
        found = until_stopped(labeller.label(found))
        say(proposals.account_of_labelling(labeller))
    if found:
        proposals.settle(found, into, yes=yes)
    if curation.ungraded or (labeller and labeller.failed):
        raise typer.Exit(NO_VERDICT)


@app.command()
def serve(
    destination: Annotated[
        Path,
        Argument(metavar="[DIR | FILE]", help="A folder for a new file, or a .jsonl to add to."),
    ] = Path("traces"),
    host: Annotated[
        str, Option("--host", metavar="HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option("--port", metavar="PORT", min=0, max=65535, help="0 takes any free port.")
    ] = 4318,
    max_body_mib: Annotated[
        int, Option("--max-body-mib", metavar="N", min=1, help="Refuse a larger request.")
    ] = 64,
) -> None:
    """Receive OpenTelemetry spans over OTLP/HTTP, and write them for check and curate.

    It prints the URL to send spans to, and runs until Ctrl-C.

    \b
    Example:
      llmeval traces serve traces/ --port 4318
    """
    import asyncio

    from llmeval_tui.cli.foreground import until_stopped
    from llmeval_tui.cli.streams import show
    from llmeval_tui.core.traces.receiver import receiving

    log = _ReceiverLog()

    async def receive() -> None:
        async with receiving(
            destination, host=host, port=port, max_body_bytes=max_body_mib * MIB, on_received=log
        ) as url:
            show(url)
            say(f"Set OTEL_EXPORTER_OTLP_TRACES_ENDPOINT to that URL. Writing to {destination}.")
            say("Press Ctrl-C to stop.")
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):  # It is how a server is meant to end.
        until_stopped(receive())
    say(log.summary())


class _BrokenRecords:
    """Reports each record that cannot be read, but for the later ones of a flood."""

    def __init__(self) -> None:
        self._count = 0

    def __call__(self, problem: Diagnostic) -> None:
        self._count += 1
        if self._count <= _PROBLEMS_SHOWN:
            say(str(problem))
        elif self._count == _PROBLEMS_SHOWN + 1:
            say("Further broken records are counted, but not listed.")


class _ReceiverLog:
    def __init__(self) -> None:
        self._spans = 0
        self._path: Path | None = None

    def __call__(self, received: "Received") -> None:
        from llmeval_tui.core.model.text import counted

        self._spans += received.spans
        self._path = received.path
        traces = counted(len(received.trace_ids), "trace")
        say(f"Received {counted(received.spans, 'span')} of {traces}.")

    def summary(self) -> str:
        from llmeval_tui.core.model.text import counted

        if self._path is None:
            return "Stopped. No spans came."
        return f"Stopped. Wrote {counted(self._spans, 'span')} to {self._path}."
