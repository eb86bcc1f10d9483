"""Tool calls that were recorded as plain spans, as a decorator such as `@observe` records them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from llmeval_tui.core.traces.content import model_output, offered_tools
from llmeval_tui.core.traces.conventions import kind_of, tool_step
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.tree import Tree, build_tree


def with_untyped_tools(tree: Tree, known: Collection[str]) -> Tree:
    """A plain span is a call if it has the name of a `known` tool, or of one that a model knew."""
    plain = [span for span in tree.spans.values() if span.name and kind_of(span) == "other"]
    if not (plain := [span for span in plain if span is not tree.root]):
        return tree
    offered = {node: _tools_known_to(node.span) for node in tree.nodes if node.kind == "model"}
    typed = {tool_step(node.span).tool for node in tree.nodes if node.kind == "tool"}
    names = set(known).union(*offered.values()) - typed
    if not (calls := {span.id: span for span in plain if span.name in names}):
        return tree
    # What encloses every model call, or one that knows the tool, is the agent or a part of it.
    inside: Counter[str] = Counter()
    for node, tools in offered.items():
        for span in tree.above(node.span):
            inside[span.id] += 1
            if span.name in tools or inside[span.id] == len(offered):
                calls.pop(span.id, None)
    return build_tree([_as_tool(s) if s.id in calls else s for s in tree.spans.values()])


def _tools_known_to(model: Span) -> set[str]:
    output = model_output(model).message
    asked = {call.name for call in output.calls if call.name} if output else set()
    return asked | {tool.name for tool in offered_tools(model)}


def _as_tool(span: Span) -> Span:
    return replace(span, attributes={**span.attributes, "tool.name": span.name})
