"""A chat transcript as a trace."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.fields import TranscriptFields, required
from llmeval_tui.core.traces.messages import (
    ChatMessage,
    first,
    name_of,
    parsed,
    prompt_of,
    read_messages,
    read_tools,
)
from llmeval_tui.core.traces.trace import Trace, Unreadable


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
    return Trace(
        id=trace_id,
        case_id=case_id,
        prompt=prompt_of(messages, asked, case_id),
        outcome=replace(_outcome(messages), recorded_pass=fields.outcome_of(row)),
        tools=read_tools(first(row, "tools", "functions")),
        origin=origin,
        follow_ups=tuple(_follow_ups(messages, asked or 0)),
    )


def _follow_ups(messages: Sequence[ChatMessage], asked: int) -> Iterator[tuple[int, str]]:
    steps = 0
    for index, message in enumerate(messages):
        if message.role == "assistant":
            steps += sum(call.name is not None for call in message.calls) if message.calls else 1
        elif index > asked and message.from_user and message.text.strip():
            yield steps, message.text


def _outcome(messages: Sequence[ChatMessage]) -> Outcome:
    steps: list[Step] = []
    waiting: list[int] = []
    turns = 0
    incomplete = False
    for message in messages:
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
            if index is None:
                incomplete = True
                continue
            waiting.remove(index)
            steps[index] = replace(steps[index], result=result.value, error=result.error)
    said = [m for m in messages if m.role == "assistant" and (m.text or m.text_withheld)]
    return Outcome(
        text=said[-1].text if said else "",
        text_unknown=bool(said) and said[-1].text_withheld,
        steps=tuple(steps),
        steps_incomplete=incomplete,
        calls=(ModelCall(),) * turns,
    )


def _answered(steps: list[Step], waiting: list[int], call_id: str | None) -> int | None:
    """The step that a result belongs to. Models reuse ids, so the latest turn comes first."""
    candidates = (i for i in waiting if call_id is None or steps[i].call_id in (call_id, None))
    return max(candidates, key=lambda index: (steps[index].turn, -index), default=None)
