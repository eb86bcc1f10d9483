"""One recorded agent run, whatever format it came in."""

from dataclasses import dataclass, replace

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.limits import MAX_STEPS, MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.model.thinking import split_thinking
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.traces.chat.endings import failure_of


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
    """Its time. NaN if it has one that cannot be read."""
    turn: float | None = None
    """Its place in its conversation, where it gives that."""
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
    reasoning, text, unclosed = split_thinking(within_limits(trace).outcome.text)
    failure = trace.outcome.failure or (failure_of("incomplete") if unclosed else None)
    outcome = replace(trace.outcome, text=text, reasoning=reasoning, failure=failure)
    return replace(trace, outcome=outcome)
