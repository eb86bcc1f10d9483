"""A chat transcript as a trace."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.thinking import split_thinking
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.chat.endings import (
    Ending,
    ending_of,
    failure_of,
    reasons_in,
    worst_reason,
)
from llmeval_tui.core.traces.chat.messages import (
    ChatMessage,
    ids_and_names,
    prompt_of,
    read_messages,
    read_tools,
)
from llmeval_tui.core.traces.chat.results import has_failed
from llmeval_tui.core.traces.chat.unread import CALL, holds_call, lists_calls
from llmeval_tui.core.traces.fields import TranscriptFields, required
from llmeval_tui.core.traces.platforms.common import nanoseconds
from llmeval_tui.core.traces.trace import Trace, Unreadable
from llmeval_tui.core.traces.values import first, name_of, parsed, snake_case

_TIMES = ("timestamp", "started_at", "start_time", "created_at", "created", "ts", "time")
"""The surest first, since `time` may be a duration."""
_TURNS = ("turn", "turn_index", "turn_number")
_REPLY = re.compile(r"(final_|model_|assistant_)?(response|reply|output|completion|answer)|choices")
_STATUSES = ("status", "status_code", "http_status")


def transcript_trace(row: Json, fields: TranscriptFields, default_id: str, origin: str) -> Trace:
    """`row` is an object that holds the messages, or the list of messages itself."""
    if isinstance(row, list):
        row = {fields.messages: row}
    if not isinstance(row, dict):
        raise Unreadable("this is neither a transcript nor OTLP", "Each record is a JSON object.")
    items = required(row, fields.messages, "--messages")
    messages = read_messages(parsed(items) if isinstance(items, str) else items)
    if not messages:
        raise Unreadable(f"{quoted(fields.messages)} is empty")
    if system := first(row, "system", "instructions"):
        messages = read_messages([{"role": "system", "content": system}]) + messages
    trace_id = name_of(row.get("id")) or default_id
    case_id = fields.case_of(row) or trace_id
    # The steps are those of the whole conversation, so the input is what opened it.
    asked = next((index for index, message in enumerate(messages) if message.from_user), None)
    outcome = _outcome(messages, _without(_without(row, fields.messages), fields.outcome or ""))
    ordered = fields.conversation or fields.configuration
    named = {snake_case(key): value for key, value in row.items()} if ordered else {}
    return Trace(
        id=trace_id,
        case_id=case_id,
        prompt=prompt_of(messages, asked, case_id),
        outcome=replace(outcome, recorded_pass=fields.outcome_of(row)),
        tools=read_tools(first(row, "tools", "functions")),
        origin=origin,
        when=_when(parsed(first(named, *_TIMES))),
        turn=_number(parsed(first(named, *_TURNS))),
        configuration=fields.configuration_of(row),
        conversation=fields.conversation_of(row),
    )


def _without(row: Json, key: str) -> Json:
    """`key` may reach into an object."""
    if not isinstance(row, dict):
        return row
    outer, _, inner = key.partition(".")
    return {
        name: _without(value, inner) if name == outer else value
        for name, value in row.items()
        if name != key
    }


def _number(value: Json) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 2**63 else None


def _when(value: Json) -> float | None:
    if value in (None, "") or isinstance(value, int | float):
        return _number(value)
    try:
        return nanoseconds(value) / 10**9
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _conversation(messages: Sequence[ChatMessage]) -> tuple[Exchange, ...]:
    """Messages in a row are one turn, and those that got no reply are none."""
    exchanges: list[Exchange] = []
    said: list[ChatMessage] = []
    steps = 0
    for message in messages:
        if message.from_user:
            said.append(message)
        if message.role != "assistant":
            continue
        if said:
            text = "\n\n".join(each.text for each in said if each.text.strip())
            user = None if any(each.text_withheld for each in said) else text or None
            continues = steps > 0 and not exchanges
            exchanges.append(Exchange(user=user, first_step=steps, continues=continues))
            said = []
        if exchanges and (message.text or message.text_withheld or not message.calls):
            whole = ending_of(message.stop_reason) <= Ending.TOOLS and not message.text_withheld
            reply = split_thinking(message.text).answer if whole else None
            exchanges[-1] = replace(exchanges[-1], reply=reply)
        steps += sum(call.name is not None for call in message.calls) if message.calls else 1
    return tuple(exchanges) if len(exchanges) > 1 else ()


def _outcome(messages: Sequence[ChatMessage], rest: Json) -> Outcome:
    """`rest` is the row without its messages, where a logger may note a call or an error."""
    steps: list[Step] = []
    waiting: list[int] = []
    turns = 0
    read = ids_and_names(call for message in messages for call in message.calls)
    incomplete = holds_call(rest, read, CALL) or lists_calls(rest, read)
    for message in messages:
        incomplete |= _hides_calls(message)
        if message.role == "assistant":
            for call in message.calls:
                if call.name is None:
                    incomplete = True
                    continue
                waiting.append(len(steps))
                steps.append(Step(tool=call.name, args=call.args, turn=turns, call_id=call.id))
            if not message.calls:
                steps.append(Step(result=message.text or None, turn=turns))
            turns += 1
        for result in message.results:
            index = _answered(steps, waiting, result.call_id)
            incomplete |= index is None or result.in_doubt
            if index is None:
                continue
            waiting.remove(index)
            steps[index] = replace(steps[index], result=result.value, error=result.error)
    for index in waiting:
        steps[index] = replace(steps[index], result_unknown=True)
    own = [message for message in messages if message.role == "assistant"]
    spoken = (m for m in messages if m.from_user or m.role == "assistant")
    by_turn = [
        list(turn) for by_user, turn in groupby(spoken, attrgetter("from_user")) if not by_user
    ]
    last_turn = reversed(by_turn[-1] if by_turn else ())
    said = next((m for m in last_turn if m.text or m.text_withheld or not m.calls), None)
    stop_reason = worst_reason([*(turn[-1].stop_reason for turn in by_turn), *reasons_in(rest)])
    in_doubt = not own or ending_of(stop_reason) is Ending.UNKNOWN or _ends_outside(messages, rest)
    return Outcome(
        text=said.text if said else "",
        text_unknown=in_doubt or said is None or said.text_withheld,
        failure=failure_of(stop_reason),
        steps=tuple(steps),
        steps_incomplete=incomplete or in_doubt,
        calls=tuple(ModelCall(stop_reason=message.stop_reason) for message in own),
        conversation=_conversation(messages),
    )


def _ends_outside(messages: Sequence[ChatMessage], rest: dict[str, Json]) -> bool:
    """Whether the row logs a request whose reply, or whose failure, is not among the messages."""
    fields = {snake_case(key): value for key, value in rest.items() if value}
    if any(has_failed(fields[name]) for name in _STATUSES if name in fields):
        return True
    return messages[-1].role != "assistant" and any(map(_REPLY.fullmatch, fields))


def _hides_calls(message: ChatMessage) -> bool:
    if message.calls:
        return message.may_hide_calls or message.role != "assistant"
    return message.may_hide_calls or ending_of(message.stop_reason) is Ending.TOOLS


def _answered(steps: list[Step], waiting: list[int], call_id: str | None) -> int | None:
    """The step that a result belongs to. Models reuse ids, so the latest turn comes first."""
    candidates = (i for i in waiting if call_id is None or steps[i].call_id in (call_id, None))
    return max(candidates, key=lambda index: (steps[index].turn, -index), default=None)
