"""Reaching into a variable, as `{{ order.items[0] }}` does, whatever file it came from."""

from collections.abc import Mapping
from functools import lru_cache

from llmeval_tui.core.files.json_reader import ROWS
from llmeval_tui.core.model.limits import too_deep
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.templates import PLAIN_VARIABLE, is_template

WHOLE_CHAT = "@input"
"""The messages of a row whose `input` is their last turn. No template can spell this name."""
_LIST_FILTERS = frozenset({"first", "last", "join", "map", "selectattr", "rejectattr", "items"})


def parsed(cell: Json) -> Json:
    """A cell that holds a JSON list or object as that value, and any other as it is."""
    if isinstance(cell, str) and cell.lstrip()[:1] in ("[", "{"):
        try:
            value = ROWS.decode(cell)
        except (ValueError, RecursionError):
            return cell
        return cell if too_deep(value) else value
    return cell


def opened_for(text: str, variables: Mapping[str, Json]) -> Mapping[str, Json]:
    """The variables, where those that the template reaches into are data and no longer text."""
    if not (names := reached_into(text)):
        return variables
    opened = {name: parsed(variables[name]) for name in names if name in variables}
    if "input" in names and WHOLE_CHAT in variables:
        opened["input"] = variables[WHOLE_CHAT]
    return {**variables, **opened}


@lru_cache(maxsize=1024)
def reached_into(text: str) -> frozenset[str]:
    """The variables of which a valid template takes a field or an item."""
    if not is_template(PLAIN_VARIABLE.sub("", text)):
        return frozenset()
    from jinja2 import Environment, nodes

    tree = Environment().parse(text)
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}
    taken_from = [
        *(each.node for each in tree.find_all(nodes.Getattr) if id(each) not in methods),
        *(each.node for each in tree.find_all(nodes.Getitem) if type(each.arg) is not nodes.Slice),
        *(each.node for each in tree.find_all(nodes.Filter) if each.name in _LIST_FILTERS),
        *(each.iter for each in tree.find_all(nodes.For)),
    ]
    return frozenset(node.name for node in taken_from if isinstance(node, nodes.Name))
