"""The record of a conversation: what the user said in each turn, and what came of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.state import StateChange
from llmeval_tui.core.model.usage import Usage


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """One turn: a user's message and the candidate's reply. The first is the case's input."""

    user: str | None = None
    """None if a trace or a report withholds it."""
    reply: str | None = None
    """None if it is withheld, or if none came."""
    first_step: int = 0
    """How many of the outcome's steps came before the user's message, which is no step itself."""
    continues: bool = False
    """Set on the first exchange if it answers earlier messages. Every later one answers a reply."""
    elapsed_ms: float | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    state_changes: tuple[StateChange, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Simulation:
    """What the simulated user did and cost. None of it counts towards the candidate's figures."""

    calls: int = 0
    elapsed_ms: float | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    last_words: str | None = None
    """The stop word as it was written, which the candidate never saw. None if it never came."""


def messages_of(
    conversation: Sequence[Exchange],
) -> Iterator[tuple[Literal["user", "assistant"], str | None]]:
    for exchange in conversation:
        yield "user", exchange.user
        yield "assistant", exchange.reply


def transcript(conversation: Sequence[Exchange]) -> str:
    """A line of JSON for each message, so that a reply cannot pass for the user's turn."""
    lines = ({role: text} for role, text in messages_of(conversation))
    return "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)


def last_prompt(first: Prompt, conversation: Sequence[Exchange]) -> Prompt:
    """What the last reply answered: the user's last message, after all that went before."""
    if len(conversation) < 2:
        return replace(first, dialogue=None) if first.dialogue else first
    files = (turn.attachments for turn in (first.dialogue.turns if first.dialogue else ()))
    *between, last = [
        Message(role, text or "", next(files, ()) if role == "user" else ())
        for role, text in list(messages_of(conversation))[1:-1]
    ]
    return replace(
        first,
        messages=(*first.conversation, *between),
        input=last.content,
        attachments=last.attachments,
        dialogue=None,
    )


def turn_of(step_number: int, conversation: Sequence[Exchange]) -> int:
    """The turn in which a step was taken. Both are counted from 1."""
    return sum(exchange.first_step < step_number for exchange in conversation)
