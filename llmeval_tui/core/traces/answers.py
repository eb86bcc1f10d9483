"""Which text in a trace's spans is what the agent told the user.

A guardrail, a judge or a writer of titles may call a model after the agent has answered, so the
last call is not always the one.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from llmeval_tui.core.traces.content import agent_output, offered_tools
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.trajectory import Trajectory, Turn


class FoundAnswer(NamedTuple):
    text: str | None
    """None where it is withheld, or where it could be one of several."""
    turn: Turn | None
    """The model call that gave it, or else the last."""
    returned: bool = False
    """The agent's own span says so."""
    asides: Collection[int] = ()
    """The numbers of later turns, whose replies the user never saw."""


def find_answer(trajectory: Trajectory, agent: Span | None, *, whole: bool) -> FoundAnswer:
    turns = trajectory.own_turns
    last = turns[-1] if turns else None
    if agent and (text := agent_output(agent)) is not None:
        same = (t for t in reversed(turns) if t.is_reply and (t.text or "").strip() == text.strip())
        turn = next(same, last)
        asides = {other.number for other in turns if turn and other.number > turn.number}
        return FoundAnswer(text, turn, returned=True, asides=asides)
    if whole and last and last.is_reply and not _may_be_aside(last, turns[:-1]):
        return FoundAnswer(last.text, last)
    return FoundAnswer(None, last)


def _may_be_aside(last: Turn, earlier: Sequence[Turn]) -> bool:
    """Whether it starts a chat of its own after a reply, to speak of that or without its tools."""
    reply = next((turn for turn in reversed(earlier) if turn.is_reply and turn.text), None)
    if reply is None or not reply.text or not last.history:
        return False
    if last.history[: len(reply.history)] == reply.history:
        return False
    text = reply.text.strip()
    return (_was_sent(last, text) and not _was_sent(reply, text)) or (
        _has_tools(reply) and not _has_tools(last)
    )


def _was_sent(turn: Turn, text: str) -> bool:
    return any(text in message.text for message in turn.history)


def _has_tools(turn: Turn) -> bool:
    return bool(offered_tools(turn.node.span)) or any(message.calls for message in turn.history)
