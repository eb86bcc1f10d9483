"""The steps in a trace's spans.

One tool call can show in a model's output, in a tool span and in every later input. A tool span
is a step. A call that a model asked for is a step only if no span answers it. Inputs only lend
their results.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.chat.endings import Ending, ending_of
from llmeval_tui.core.traces.chat.messages import ChatMessage, ToolCall
from llmeval_tui.core.traces.chat.results import ToolResult
from llmeval_tui.core.traces.content import answer_tools, input_messages, model_output
from llmeval_tui.core.traces.conventions import model_call, tool_result, tool_step
from llmeval_tui.core.traces.tree import Node
from llmeval_tui.core.traces.values import as_text

_NO_RESULT = ToolResult(None, None, None)


@dataclass
class Turn:
    """One model call, and what became of the tool calls that it asked for."""

    number: int
    position: int
    node: Node
    call: ModelCall
    output: ChatMessage | None
    answers_by: str | None = None
    """The tool through which it gave a structured answer, which is then its output's text."""
    unanswered: list[ToolCall] = field(default_factory=list)
    ran_tools: bool = False
    following: "Turn | None" = None

    @cached_property
    def history(self) -> list[ChatMessage]:
        return input_messages(self.node.span)

    @property
    def text(self) -> str | None:
        return None if self.output is None or self.output.text_withheld else self.output.text

    @property
    def stopped_for_tools(self) -> bool:
        return ending_of(self.call.stop_reason) is Ending.TOOLS and not self.answers_by

    @property
    def is_reply(self) -> bool:
        asked = self.ran_tools or self.stopped_for_tools or (self.output and self.output.calls)
        return not asked and self.call.error is None


@dataclass(frozen=True, slots=True)
class Trajectory:
    steps: tuple[Step, ...]
    turns: Sequence[Turn]
    incomplete: bool

    @property
    def own_turns(self) -> list[Turn]:
        """Without those of tools and guardrails."""
        return [turn for turn in self.turns if turn.node.within is None]


def trace_trajectory(nodes: Sequence[Node], returned: Sequence[ChatMessage]) -> Trajectory:
    """`returned` are the messages that the agent's own span says it ended with."""
    turns: list[Turn] = []
    latest: dict[Node | None, Turn] = {}
    asking: list[Turn] = []
    placed: list[tuple[int, Step]] = []
    in_doubt = False
    for position, node in enumerate(nodes):
        if node.kind == "model":
            turn = _turn(len(turns), position, node)
            if turn.unanswered:
                asking.append(turn)
            if before := latest.get(node.within):
                before.following = turn
            latest[node.within] = turn
            turns.append(turn)
        elif node.kind == "tool":
            step = _attributed(tool_step(node.span), asking, latest.get(node.within))
            placed.append((position, replace(step, agent=node.agent)))
            in_doubt |= node.span.in_doubt or tool_result(node.span).in_doubt

    has_tool_spans = bool(placed)
    placed += ((turn.position, step) for turn in asking for step in _requested_steps(turn))
    named = [(position, step) for position, step in placed if step.tool is not None]
    retold = [*_since_request(latest[None].history if None in latest else ())]
    retold += _since_request(returned)
    known = {step.tool for _, step in named} | {turn.answers_by for turn in turns}
    incomplete = (
        in_doubt
        or len(named) < len(placed)
        or not (turns or has_tool_spans)
        or any(_hides_calls(turn, has_tool_spans) for turn in turns)
        or any(node.span.dropped_attributes for node in nodes)
        or any(call.name not in known for m in retold for call in m.calls if call.name)
        or any(result.in_doubt for message in retold for result in message.results)
    )
    named = _with_retold_errors(named, retold)
    named += (
        (turn.position, _reply_step(turn))
        for turn in turns
        if turn.is_reply and turn.node.within is None
    )
    named.sort(key=lambda entry: entry[0])
    return Trajectory(tuple(step for _, step in named), turns, incomplete)


def _turn(number: int, position: int, node: Node) -> Turn:
    output, stop_reason = model_output(node.span)
    turn = Turn(number, position, node, model_call(node.span, stop_reason), output)
    if output and output.calls:
        answering: list[Json] = answer_tools(node.span)
        if answer := next((call for call in output.calls if call.name in answering), None):
            turn.answers_by = answer.name
            output.text, output.text_withheld = as_text(answer.args), answer.args is None
            output.calls = [call for call in output.calls if call.name not in answering]
        turn.unanswered = list(output.calls)
    return turn


def _since_request(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """What came after the user last spoke, and so happened in this trace."""
    return list(takewhile(lambda message: not message.from_user, reversed(messages)))


def _with_retold_errors(
    placed: list[tuple[int, Step]], retold: Sequence[ChatMessage]
) -> list[tuple[int, Step]]:
    """A tool's span may look fine, though the model was told that the call failed."""
    errors = {r.call_id: r.error for m in retold for r in m.results if r.error and r.call_id}
    uses = Counter(step.call_id for _, step in placed)
    return [
        (position, replace(step, error=step.error or errors[step.call_id]))
        if step.call_id in errors and uses[step.call_id] == 1
        else (position, step)
        for position, step in placed
    ]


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
    told = [*history, turn.output] if turn.output else history
    results = {result.call_id: result for message in told for result in message.results}
    # Gemini's calls have no ids, and their results come in the order of the calls.
    since = takewhile(lambda message: message.results, reversed(history))
    in_order = [result for message in reversed(list(since)) for result in message.results]
    calls = turn.output.calls if turn.output else []
    steps = []
    for call in turn.unanswered:
        result = results.get(call.id, _NO_RESULT) if call.id else _NO_RESULT
        if not call.id and len(in_order) == len(calls):
            result = next(r for c, r in zip(calls, in_order, strict=True) if c is call)
        step = Step(tool=call.name, args=call.args, turn=turn.number, call_id=call.id)
        step = replace(step, result_unknown=result is _NO_RESULT)
        steps.append(replace(step, result=result.value, error=result.error, agent=turn.node.agent))
    return steps


def _hides_calls(turn: Turn, has_tool_spans: bool) -> bool:
    """Whether the model may have asked for a tool that the trace does not show."""
    if turn.output is not None and turn.output.may_hide_calls:
        return True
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
        agent=turn.node.agent,
    )
