"""The traces of one conversation as one trace, whose steps are those of all its turns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.traces.trace import Trace


class _Turn(NamedTuple):
    exchange: Exchange
    steps: Sequence[Step]
    """Their `turn` counts from the first of `calls`."""
    calls: Sequence[ModelCall]


def joined(traces: Sequence[Trace], *, lacks_turns: bool) -> Trace:
    """`traces` are in order. The result has the first one's ids and prompt."""
    turns: list[_Turn] = []
    for trace in traces:
        lacks_turns |= not _extend(turns, list(_turns_of(trace)))
    steps: list[Step] = []
    calls: list[ModelCall] = []
    conversation = []
    for turn in turns:
        conversation.append(replace(turn.exchange, first_step=len(steps)))
        steps += _shifted(turn.steps, len(calls))
        calls += turn.calls
    outcomes = [trace.outcome for trace in traces]
    lacks_turns |= _quotes_unseen_turn(traces, conversation)
    known = any(outcome.steps is not None for outcome in outcomes)
    incomplete = lacks_turns or any(o.steps is None or o.steps_incomplete for o in outcomes)
    recorded = [outcome.recorded_pass for outcome in outcomes if outcome.recorded_pass is not None]
    outcome = Outcome(
        text=outcomes[-1].text,
        text_unknown=outcomes[-1].text_unknown or lacks_turns,
        reasoning=outcomes[-1].reasoning,
        failure=next((outcome.failure for outcome in outcomes if outcome.failure), None),
        steps=tuple(steps) if known else None,
        steps_incomplete=incomplete and known,
        calls=tuple(calls),
        usage=None if lacks_turns else total_of(outcome.usage for outcome in outcomes),
        cost_usd=None if lacks_turns else total_of(outcome.cost_usd for outcome in outcomes),
        started_at=outcomes[0].started_at,
        elapsed_ms=None if lacks_turns else total_of(outcome.elapsed_ms for outcome in outcomes),
        recorded_pass=all(recorded) if recorded else None,
        conversation=tuple(conversation) if len(conversation) > 1 else (),
    )
    tools = {tool.name: tool for trace in traces for tool in trace.tools}
    return replace(traces[0], outcome=outcome, tools=tuple(tools.values()))


def _turns_of(trace: Trace) -> Iterator[_Turn]:
    outcome, prompt = trace.outcome, trace.prompt
    steps = outcome.steps or ()
    exchanges = outcome.conversation or (
        Exchange(
            user=prompt.input or None,
            reply=None if outcome.text_unknown else outcome.text,
            continues=any(message.role == "assistant" for message in prompt.messages),
            elapsed_ms=outcome.elapsed_ms,
            usage=outcome.usage,
            cost_usd=outcome.cost_usd,
        ),
    )
    starts = [0, *(exchange.first_step for exchange in exchanges[1:]), len(steps)]
    first_call = 0
    for exchange, (start, end) in zip(exchanges, pairwise(starts), strict=True):
        later = (step.turn for step in steps[end:] if step.turn is not None)
        next_call = next(later, len(outcome.calls))
        calls = outcome.calls[first_call:next_call]
        yield _Turn(exchange, _shifted(steps[start:end], -first_call), calls)
        first_call = next_call


def _shifted(steps: Sequence[Step], calls: int) -> list[Step]:
    return [step if step.turn is None else replace(step, turn=step.turn + calls) for step in steps]


def _extend(turns: list[_Turn], more: Sequence[_Turn]) -> bool:
    """Add what is new, since a log of requests tells the history again in each row.

    False if the history holds a call that its own turn did not.
    """
    retold = 0
    for count in range(min(len(turns), len(more)), 0, -1):
        *earlier, last = zip(turns[-count:], more[:count], strict=True)
        if all(_is_retold(*pair) for pair in earlier):
            if _is_continued(*last):
                turns.pop()
                retold = count - 1
                break
            if count < len(more) and _is_retold(*last):
                retold = count
                break
    pairs = zip(turns[len(turns) - retold :], more[:retold], strict=True)
    agrees = all(_tools(again) <= _tools(turn) for turn, again in pairs)
    turns += more[retold:]
    return agrees


def _is_retold(turn: _Turn, again: _Turn) -> bool:
    one, other = turn.exchange, again.exchange
    return one.user is not None and (one.user, one.reply) == (other.user, other.reply)


def _is_continued(turn: _Turn, again: _Turn) -> bool:
    """Whether the same turn goes on, after the very calls at which it had stopped."""
    one, other = (
        [(s.tool, s.args, s.call_id, s.started_at) for s in t.steps] for t in (turn, again)
    )
    waits = bool(turn.steps and turn.steps[-1].tool and turn.steps[-1].result is None)
    return waits and turn.exchange.user == again.exchange.user and other[: len(one)] == one


def _tools(turn: _Turn) -> set[str]:
    return {step.tool for step in turn.steps if step.tool}


def _quotes_unseen_turn(traces: Sequence[Trace], conversation: Sequence[Exchange]) -> bool:
    """Whether a later request's history has a user's message whose trace we do not have."""
    opening, *later = (
        {message.content.strip() for message in trace.prompt.messages if message.role == "user"}
        for trace in traces
    )
    # An agent may wrap the newest message in a template, and keep it bare in the history.
    seen = "\n".join(exchange.user or "" for exchange in conversation)
    return any(text not in seen for text in set().union(*later) - opening)
