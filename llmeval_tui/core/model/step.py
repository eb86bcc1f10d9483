"""What an agent did on its way to an answer."""

from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.usage import Usage

UNNAMED_AGENT = "(unnamed)"
"""A framework's agent that has no name. It may be the one that a rule means."""


@record
class Step:
    """One tool call or, where `tool` is None, one model reply that calls no tool."""

    tool: str | None = None
    args: Json = None
    """Parsed arguments; their raw text if they do not parse; None if they were not recorded."""
    result: Json = None
    error: str | None = None
    started_at: float | None = None
    """Seconds since the Unix epoch."""
    elapsed_ms: float | None = None
    turn: int | None = None
    """The model call that asked for this step, from 0. Steps of one turn have no order."""
    call_id: str | None = None
    agent: str | None = None
    """The name of the agent or sub-agent that took the step."""
    not_run: bool = False
    """The call was asked for and never ran: it was held or blocked, or the agent stopped first."""
    result_unknown: bool = False
    """A trace shows that the call was asked for, but not that it ran or how it ended."""


@record
class ModelCall:
    """One call to a model within a trial. Its index among the trial's calls is its turn."""

    model: str | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    error: str | None = None
