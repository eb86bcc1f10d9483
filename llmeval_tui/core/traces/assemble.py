"""The spans that share a trace id, as a trace."""

from collections import ChainMap
from collections.abc import Collection, Sequence
from dataclasses import replace

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.traces import llmeval_attributes
from llmeval_tui.core.traces.answers import find_answer
from llmeval_tui.core.traces.chat.endings import Ending, ending_of, failure_of
from llmeval_tui.core.traces.chat.messages import ChatMessage, prompt_of
from llmeval_tui.core.traces.content import (
    agent_input,
    agent_messages,
    input_messages,
    offered_tools,
)
from llmeval_tui.core.traces.costs import call_cost
from llmeval_tui.core.traces.fields import TranscriptFields
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.trace import Trace
from llmeval_tui.core.traces.trajectory import trace_trajectory
from llmeval_tui.core.traces.tree import Tree, build_tree
from llmeval_tui.core.traces.untyped_tools import with_untyped_tools


def span_trace(
    spans: Sequence[Span],
    fields: TranscriptFields,
    origin: str,
    *,
    damaged: bool,
    tools: Collection[str] = (),
) -> Trace:
    """`damaged` says that a broken record may have held more of these spans.

    `tools` are names that are known to be tools'.
    """
    tree = with_untyped_tools(build_tree(spans), tools)
    models = [node.span for node in tree.nodes if node.kind == "model" and not node.within]
    agent = _agent(tree)
    history = input_messages(models[0]) if models else []
    ours = tree.root if tree.root and llmeval_attributes.CASE_ID in tree.root.attributes else None
    if ours:
        outcome = llmeval_attributes.read_outcome(ours, spans)
    else:
        whole = tree.root is not None and not damaged and not _starts_midway(history)
        outcome = _outcome(tree, agent, whole)

    attributes = trace_attributes(spans, tree.root)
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
        when=min(filter(None, (span.started_at for span in spans)), default=None),
        configuration=fields.configuration_of(attributes),
        conversation=fields.conversation_of(attributes),
    )


def trace_attributes(spans: Sequence[Span], root: Span | None = None) -> ChainMap[str, Json]:
    """Where the user's keys are looked up: in the root first, and in spans before resources."""
    ordered = sorted(spans, key=lambda span: span is not root)
    return ChainMap(*(span.attributes for span in ordered), *(span.resource for span in ordered))


def _agent(tree: Tree) -> Span | None:
    """The span whose input and output are those of the whole run."""
    agents = [node.span for node in tree.nodes if node.kind == "agent" and not node.within]
    outer = min(agents, key=lambda span: (span.start_ns, -span.end_ns), default=None)
    if outer and all(span.end_ns <= outer.end_ns for span in agents):
        return outer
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
    trajectory = trace_trajectory(tree.nodes, agent_messages(agent) if agent else ())
    turns = trajectory.turns
    answer = find_answer(trajectory, agent if tree.root else None, whole=whole)
    last = answer.turn if whole else None
    stop_reason = last.call.stop_reason if last else None
    decisive = _decisive_spans(tree)
    if last and not answer.returned:
        decisive.append(last.node.span)
    in_doubt = ending_of(stop_reason) is Ending.UNKNOWN or any(span.in_doubt for span in decisive)
    text = None if in_doubt else answer.text
    steps = tuple(step for step in trajectory.steps if step.tool or step.turn not in answer.asides)
    incomplete = trajectory.incomplete or tree.may_hide_calls or in_doubt or not whole
    unknown = incomplete and not any(step.tool for step in steps)
    return Outcome(
        text=text or "",
        text_unknown=text is None,
        failure=_crash(decisive) or failure_of(stop_reason),
        steps=None if unknown else steps,
        steps_incomplete=incomplete and not unknown,
        calls=tuple(turn.call for turn in turns),
        usage=total_of(turn.call.usage for turn in turns) if whole else None,
        cost_usd=total_of(call_cost(t.node.span, t.call) for t in turns) if whole else None,
        started_at=tree.root.started_at if tree.root else None,
        elapsed_ms=tree.root.elapsed_ms if tree.root else None,
    )


def _decisive_spans(tree: Tree) -> list[Span]:
    """Those whose failure is the run's: its root, any agent, and all that encloses its last call.

    A call that failed earlier may have been tried again, but nothing made up for these.
    """
    spans = [tree.root] if tree.root else []
    spans += (node.span for node in tree.nodes if node.kind == "agent")
    own = [node for node in tree.nodes if node.kind in ("model", "tool") and not node.within]
    return [*spans, *tree.above(own[-1].span)] if own else spans


def _crash(spans: Sequence[Span]) -> Failure | None:
    error = next((span.error for span in spans if span.error), None)
    return Failure(Category.RUN_FAILED, f"the traced run failed: {error}") if error else None
