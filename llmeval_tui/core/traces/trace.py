"""One recorded agent run, whatever format it came in."""

from dataclasses import dataclass, replace

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.limits import MAX_STEPS, MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.text import split_thinking, utf8
from llmeval_tui.core.model.tool import Tool


class Unreadable(Exception):
    """One record or message cannot be used, which need not stop the reading of others."""

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message)
        self.fix = fix


@dataclass(frozen=True, slots=True)
class Trace:
    id: str
    case_id: str
    """Traces that share it are repeats of one case."""
    prompt: Prompt
    """Its input is empty where the trace withholds it."""
    outcome: Outcome
    tools: tuple[Tool, ...]
    """The tools that the model was offered, where the trace lists them."""
    origin: str
    """`file:line` of the record in which it first appears."""
    when: float | None = None
    """What orders it among others: its time, or the number of its turn."""
    configuration: str | None = None
    """The version of the agent, where the user names a key for it."""
    conversation: str | None = None
    """Traces that share it are turns of one conversation."""


def no_room(error: Exception) -> InputError:
    return InputError(
        f"cannot keep the traces in a temporary file: {error}."
        " Free some space, or set TMPDIR to a folder that has it."
    )


def within_limits(trace: Trace) -> Trace:
    if len(trace.outcome.steps or ()) > MAX_STEPS:
        raise Unreadable(f"the trace has more than the limit of {MAX_STEPS:,} steps")
    if len(utf8(trace.outcome.text)) > MAX_TEXT_BYTES:
        raise Unreadable(f"the answer is larger than the limit of {MAX_TEXT_BYTES // MIB} MiB")
    return trace


def gradable(trace: Trace) -> Trace:
    """The trace with its reasoning apart from its answer, unless it is past a limit."""
    reasoning, text = split_thinking(within_limits(trace).outcome.text)
    return replace(trace, outcome=replace(trace.outcome, text=text, reasoning=reasoning))
