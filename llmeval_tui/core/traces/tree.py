"""One trace's spans as a tree: which are calls, each counted once, and whether any is missing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from llmeval_tui.core.traces.conventions import Kind, agent_name, kind_of, may_be_call, tool_step
from llmeval_tui.core.traces.otlp import Span


@dataclass(eq=False, slots=True)
class Node:
    """A model call, a tool call, an agent or a guardrail."""

    span: Span
    kind: Kind
    within: "Node | None"
    """The tool call or guardrail that it is part of. None for what the agent does itself."""
    agent: str | None = None
    """The name of the nearest agent that it is, or is part of."""


@dataclass(frozen=True, slots=True)
class Tree:
    root: Span | None
    """None unless every call descends from it, and no span has lost its parent."""
    nodes: Sequence[Node]
    """By start time."""
    spans: Mapping[str, Span]
    may_hide_calls: bool
    """A span that we cannot read, or that is missing, may be a tool call."""

    def above(self, span: Span) -> Iterator[Span]:
        """The spans that enclose one which is among the nodes, the nearest first."""
        while span.parent_id is not None and span.parent_id in self.spans:
            span = self.spans[span.parent_id]
            yield span


def build_tree(spans: Sequence[Span]) -> Tree:
    by_id = {span.id: span for span in spans}
    children: dict[str | None, list[Span]] = defaultdict(list)
    for span in spans:
        children[span.parent_id if span.parent_id in by_id else None].append(span)

    nodes: dict[str, Node] = {}
    reached = 0
    unread: set[str] = set()
    with_calls: dict[str, Span] = {}
    with_agents: dict[str, Span] = {}
    tops = children[None]
    pending: list[tuple[Span, Node | None, Span]] = [(top, None, top) for top in tops]
    while pending:
        span, above, top = pending.pop()
        reached += 1
        kind = kind_of(span)
        node = above
        # A guardrail around the whole run is no aside from it.
        if kind != "other" and not (kind == "guardrail" and span is top):
            node = _place(span, kind, above, nodes)
            (with_agents if kind == "agent" else with_calls)[top.id] = top
        elif not _is_in_tool(above) and may_be_call(span):
            unread.add(span.id)
        pending += ((child, node, top) for child in children[span.id])

    # Other services add spans of their own to a trace, which do no harm if they hold no call.
    roots = list((with_calls or with_agents).values()) or tops
    whole = reached == len(spans) and len(roots) == 1 and all(map(_is_root, tops))
    in_file_order = (nodes[span.id] for span in spans if span.id in nodes)
    # Where times are whole milliseconds, a quick tool starts together with the call after it.
    by_start = sorted(in_file_order, key=lambda node: (node.span.start_ns, node.span.end_ns))
    tree = Tree(roots[0] if whole else None, _without_twins(by_start), by_id, False)
    for node in tree.nodes if unread else ():
        if node.kind == "tool":
            unread.difference_update(span.id for span in tree.above(node.span))
    missing = any(child not in by_id for span in spans for child in span.child_ids)
    return replace(tree, may_hide_calls=bool(unread) or missing)


def _is_in_tool(above: Node | None) -> bool:
    return above is not None and above.kind == "tool"


def _is_root(top: Span) -> bool:
    """A caller that sends `traceparent` gives the root a parent that is never exported."""
    if top.parent_id is None:
        return True
    if top.parent_is_remote is None:
        return kind_of(top) == "agent"
    return top.parent_is_remote and kind_of(top) in ("agent", "other")


def _place(span: Span, kind: Kind, above: Node | None, nodes: dict[str, Node]) -> Node:
    """Add `span` to `nodes` if it counts, and return the node that its children lie under."""
    agent = agent_name(span) if kind == "agent" else above.agent if above else None
    if above is None:
        return nodes.setdefault(span.id, Node(span, kind, None, agent))
    if kind == above.kind == "tool" and _same_call(above.span, span):
        above.span = _joined(above.span, span)
        return above
    if kind == above.kind == "model":
        # A framework's span around its client's: only the inner one is a call. The outer one
        # may hold the content that the inner one withholds, and may repeat or sum its usage.
        nodes.pop(above.span.id, None)
        outer = {key: value for key, value in above.span.attributes.items() if not _is_sum(key)}
        span = replace(span, attributes=outer | span.attributes)
    within = above if above.kind in ("tool", "guardrail") else above.within
    return nodes.setdefault(span.id, Node(span, kind, within, agent))


def _is_sum(key: str) -> bool:
    return key.startswith(("gen_ai.usage.", "llm.token_count.", "llm.cost.", "operation.cost"))


def _same_call(outer_span: Span, inner_span: Span) -> bool:
    """Whether the inner span is the same call again, as an MCP server reports it."""
    outer, inner = tool_step(outer_span), tool_step(inner_span)
    if "mcp.method.name" in inner_span.attributes:
        return bool(outer.tool and inner.tool and outer.tool.endswith(inner.tool))
    if outer.tool != inner.tool:
        return False
    if outer.call_id and inner.call_id:
        return outer.call_id == inner.call_id
    return outer.args is None or inner.args is None or outer.args == inner.args


def _joined(kept: Span, repeat: Span) -> Span:
    attributes = repeat.attributes | kept.attributes
    error = kept.error or tool_step(repeat).error
    return replace(kept, attributes=attributes, error=error)


def _without_twins(nodes: Sequence[Node]) -> list[Node]:
    """Two libraries may report one tool call side by side, with one id and at one time."""
    kept = []
    latest: dict[str, Node] = {}
    for node in nodes:
        call_id = node.span.attributes.get("gen_ai.tool.call.id") if node.kind == "tool" else None
        if not call_id:
            kept.append(node)
            continue
        twin = latest.get(str(call_id))
        if twin and node.span.start_ns < twin.span.end_ns and _are_twins(twin.span, node.span):
            twin.span = _joined(twin.span, node.span)
        else:
            kept.append(node)
            latest[str(call_id)] = node
    return kept


def _are_twins(one_span: Span, other_span: Span) -> bool:
    one, other = tool_step(one_span), tool_step(other_span)
    return one.tool == other.tool and (None in (one.args, other.args) or one.args == other.args)
