"""The spans that share a trace id, as a trace."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.usage import total_of, total_usage
from llmeval_tui.core.traces import llmeval_attributes
from llmeval_tui.core.traces.conventions import (
    agent_input,
    agent_output,
    cost_of,
    input_messages,
    offered_tools,
)
from llmeval_tui.core.traces.fields import TranscriptFields
from llmeval_tui.core.traces.messages import ChatMessage, prompt_of
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.trace import Trace
from llmeval_tui.core.traces.trajectory import Turn, trace_trajectory
from llmeval_tui.core.traces.tree import Tree, build_tree

_CUT_OFF = Failure(Category.INCOMPLETE, "the answer was cut off at the token limit")
_REFUSED = Failure(Category.REFUSED, "the model refused, or a filter withheld its answer")
_BAD_ENDINGS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), _CUT_OFF),
    **dict.fromkeys(("content_filter", "refusal", "safety"), _REFUSED),
}


def span_trace(
    spans: Sequence[Span], fields: TranscriptFields, origin: str, *, damaged: bool
) -> Trace:
    """`damaged` says that a broken record may have held more of these spans."""
    tree = build_tree(spans)
    models = [node.span for node in tree.nodes if node.kind == "model" and not node.within_tool]
    agent = _agent(tree)
    history = input_messages(models[0]) if models else []
    ours = tree.root if tree.root and llmeval_attributes.CASE_ID in tree.root.attributes else None
    if ours:
        outcome = llmeval_attributes.read_outcome(ours, spans)
    else:
        whole = tree.root is not None and not damaged and not _starts_midway(history)
        outcome = _outcome(tree, agent, whole)

    attributes = ChainMap(*(s.attributes for s in sorted(spans, key=lambda s: s is not tree.root)))
    trace_id = spans[0].trace_id
    case_id = (
        fields.case_of(attributes) or (ours and llmeval_attributes.read_case_id(ours)) or trace_id
    )
    if fields.outcome is not None:
        outcome = replace(outcome, recorded_pass=fields.outcome_of(attributes))
    return Trace(
        id=trace_id,
        case_id=case_id,
        prompt=_prompt(history, agent, case_id),
        outcome=outcome,
        tools=next(filter(None, map(offered_tools, models)), ()),
        origin=origin,
    )


def _agent(tree: Tree) -> Span | None:
    """The span whose input, output and status are those of the whole run."""
    agents = [node.span for node in tree.nodes if node.kind == "agent" and not node.within_tool]
    if agents and all(span.end_ns <= agents[0].end_ns for span in agents):
        return agents[0]
    is_call = any(node.span.id == tree.root.id for node in tree.nodes) if tree.root else False
    return None if is_call else tree.root


def _starts_midway(history: Sequence[ChatMessage]) -> bool:
    """A first model call that answers a tool's result continues a run that began elsewhere."""
    return bool(history and history[-1].results)


def _prompt(history: list[ChatMessage], agent: Span | None, case_id: str) -> Prompt:
    if agent and not any(message.from_user and message.text for message in history):
        history = input_messages(agent) or history
    asked = max((index for index, m in enumerate(history) if m.from_user), default=None)
    prompt = prompt_of(history, asked, case_id)
    return replace(prompt, input=agent_input(agent)) if agent and not prompt.input else prompt


def _outcome(tree: Tree, agent: Span | None, whole: bool) -> Outcome:
    trajectory = trace_trajectory(tree.nodes)
    turns = trajectory.turns
    last = next((turn for turn in reversed(turns) if turn.node.within_tool is None), None)
    text = agent_output(agent) if agent and tree.root else None
    if text is None and whole and last and last.is_reply and last.output:
        text = None if last.output.text_withheld else last.output.text
    incomplete = trajectory.incomplete or not whole
    unknown = incomplete and not any(step.tool for step in trajectory.steps)
    return Outcome(
        text=text or "",
        text_unknown=text is None,
        failure=_failure(tree.root, agent, last if whole else None),
        steps=None if unknown else trajectory.steps,
        steps_incomplete=incomplete and not unknown,
        calls=tuple(turn.call for turn in turns),
        usage=total_usage(turn.call.usage for turn in turns) if whole else None,
        cost_usd=total_of(cost_of(turn.node.span) for turn in turns) if whole else None,
        started_at=tree.root.started_at if tree.root else None,
        elapsed_ms=tree.root.elapsed_ms if tree.root else None,
    )


def _failure(root: Span | None, agent: Span | None, last: Turn | None) -> Failure | None:
    if root and (error := root.error or (agent and agent.error)):
        return Failure(Category.RUN_FAILED, f"the traced run failed: {error}")
    return _BAD_ENDINGS.get((last.call.stop_reason or "").lower()) if last else None
