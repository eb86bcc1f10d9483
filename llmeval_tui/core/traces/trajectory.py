"""The steps in a trace's spans.

One tool call can show in a model's output, in a tool span and in every later input. A tool span
is a step. A call that a model asked for is a step only if no span answers it. Inputs only lend
their results.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.traces.conventions import (
    input_messages,
    model_call,
    output_message,
    tool_step,
)
from llmeval_tui.core.traces.messages import ChatMessage, ToolCall, ToolResult
from llmeval_tui.core.traces.tree import Node

_STOPPED_FOR_TOOLS = ("tool_call", "tool_calls", "tool_use", "function_call")


@dataclass(slots=True)
class Turn:
    """One model call, and what became of the tool calls that it asked for."""

    number: int
    position: int
    node: Node
    call: ModelCall
    output: ChatMessage | None
    unanswered: list[ToolCall] = field(default_factory=list)
    ran_tools: bool = False
    following: "Turn | None" = None

    @property
    def stopped_for_tools(self) -> bool:
        return (self.call.stop_reason or "").lower() in _STOPPED_FOR_TOOLS

    @property
    def is_reply(self) -> bool:
        asked = self.ran_tools or self.stopped_for_tools or (self.output and self.output.calls)
        return not asked and self.call.error is None


@dataclass(frozen=True, slots=True)
class Trajectory:
    steps: tuple[Step, ...]
    turns: Sequence[Turn]
    incomplete: bool


def trace_trajectory(nodes: Sequence[Node]) -> Trajectory:
    turns: list[Turn] = []
    latest: dict[Node | None, Turn] = {}
    asking: list[Turn] = []
    placed: list[tuple[int, Step]] = []
    for position, node in enumerate(nodes):
        if node.kind == "model":
            output = output_message(node.span)
            turn = Turn(len(turns), position, node, model_call(node.span), output)
            if output and output.calls:
                turn.unanswered = list(output.calls)
                asking.append(turn)
            if before := latest.get(node.within_tool):
                before.following = turn
            latest[node.within_tool] = turn
            turns.append(turn)
        elif node.kind == "tool":
            step = _attributed(tool_step(node.span), asking, latest.get(node.within_tool))
            placed.append((position, step))

    has_tool_spans = bool(placed)
    placed += ((turn.position, step) for turn in asking for step in _requested_steps(turn))
    named = [(position, step) for position, step in placed if step.tool is not None]
    incomplete = (
        len(named) < len(placed)
        or not (turns or has_tool_spans)
        or any(_hides_calls(turn, has_tool_spans) for turn in turns)
        or any(node.span.dropped_attributes for node in nodes)
    )
    named += (
        (turn.position, _reply_step(turn))
        for turn in turns
        if turn.is_reply and turn.node.within_tool is None
    )
    named.sort(key=lambda entry: entry[0])
    return Trajectory(tuple(step for _, step in named), turns, incomplete)


def _attributed(step: Step, asking: list[Turn], latest: Turn | None) -> Step:
    """The step of a tool span, with the turn that asked for it."""
    for turn in reversed(asking):
        if call := _request_for(step, turn.unanswered):
            turn.unanswered.remove(call)
            if not turn.unanswered:
                asking[:] = [other for other in asking if other is not turn]
            return replace(
                step,
                tool=step.tool or call.name,
                args=step.args if isinstance(step.args, dict) or call.args is None else call.args,
                call_id=step.call_id or call.id,
                turn=turn.number,
            )
    if latest and latest.output is None and latest.call.error is None:
        latest.ran_tools = True
        if latest.stopped_for_tools or latest.call.stop_reason is None:
            return replace(step, turn=latest.number)
    # The agent's own code may have made this call, so only time orders it.
    return step


def _request_for(step: Step, calls: Sequence[ToolCall]) -> ToolCall | None:
    def answers(call: ToolCall) -> bool:
        same_tool = step.tool == call.name or None in (step.tool, call.name)
        return same_tool and (step.call_id == call.id or None in (step.call_id, call.id))

    return min(filter(answers, calls), key=lambda call: call.args != step.args, default=None)


def _requested_steps(turn: Turn) -> list[Step]:
    """Calls with no span of their own. The next model call's input may hold their results."""
    history = input_messages(turn.following.node.span) if turn.following else []
    results = {result.call_id: result for message in history for result in message.results}
    steps = []
    for call in turn.unanswered:
        _, value, error = (call.id and results.get(call.id)) or ToolResult(None, None, None)
        step = Step(tool=call.name, args=call.args, turn=turn.number, call_id=call.id)
        steps.append(replace(step, result=value, error=error))
    return steps


def _hides_calls(turn: Turn, has_tool_spans: bool) -> bool:
    """Whether the model may have asked for a tool that the trace does not show."""
    if turn.ran_tools or turn.call.error is not None:
        return False
    if turn.output is not None and (turn.output.calls or not turn.output.text_withheld):
        return turn.stopped_for_tools and not turn.output.calls
    if turn.stopped_for_tools:
        return True
    # Some providers give a plain "stop" for a tool call, so silence proves little by itself.
    return turn.output is None and (not has_tool_spans or turn.following is not None)


def _reply_step(turn: Turn) -> Step:
    return Step(
        result=turn.output.text or None if turn.output else None,
        started_at=turn.call.started_at,
        elapsed_ms=turn.call.elapsed_ms,
        turn=turn.number,
    )
