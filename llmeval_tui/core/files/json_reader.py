"""Strict JSON. The standard parser reads the values; positions are worked out only on demand."""

import json
import re
from typing import NoReturn

from llmeval_tui.core.files.json_stream import JsonSyntaxError
from llmeval_tui.core.files.source import TOO_DEEP, Node, Source
from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.model.limits import MAX_NESTING, too_deep
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]+')
_SYNTAX = {
    "Extra data": ("there is more after the end of the JSON value", "Remove it."),
    "Expecting property": (
        "a name in double quotes should come here",
        "JSON allows no comments, single quotes or comma after the last field.",
    ),
    "Expecting value": (
        "a value should come here",
        "Put text in double quotes. JSON allows no comments or comma after the last item.",
    ),
    "Illegal trailing": ("a comma follows the last item", "Remove it."),
    "Expecting ','": ("a comma or a closing bracket is missing before this", ""),
    "Expecting ':'": ("a colon is missing before this", ""),
    "Unterminated": ("this quote is never closed", ""),
    "Invalid control": ("text holds a line break or tab", "Close the quote, or write \\n or \\t."),
    "Invalid \\": ("unknown escape", "Write a backslash as \\\\."),
}


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("a name is given twice")
    return mapping


class RepeatedName(Exception):
    """JSON gives one name two values, so the one that we would not read may be a call or an error.

    It spoils the whole record, even from JSON text inside it.
    """

    fix = "Have its writer give each name once."


def unambiguous(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """For what programs write, where a name that is repeated with its value does no harm."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for name, value in pairs:
            if value != mapping[name]:
                raise RepeatedName(f"{quoted(name)} is given twice, with different values")
    return mapping


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


STRICT = json.JSONDecoder(
    object_pairs_hook=_unique, parse_float=ExactNumber, parse_constant=_refuse
)
ROWS = json.JSONDecoder(
    object_pairs_hook=_unique,
    parse_float=ExactNumber,
    parse_constant=lambda word: None if word == "NaN" else _refuse(word),
)
"""Python and data frames write NaN for a missing value."""


def read_json(source: Source) -> tuple[Json, list[Diagnostic]]:
    """The value, and the problems that did not stop the reading."""
    try:
        value = STRICT.decode(source.text)
        if not too_deep(value):
            return value, []
    except json.JSONDecodeError as error:
        raise source.error(error.pos, *syntax_problem(error)) from None
    except (ValueError, RecursionError):
        pass
    # Only a repeated name gets past the outline, which raises for the other faults.
    try:
        repeated = outline_json(source)[1]
        return json.loads(source.text, parse_float=ExactNumber), repeated
    except json.JSONDecodeError as error:
        raise source.error(error.pos, *syntax_problem(error)) from None


def syntax_problem(error: json.JSONDecodeError | JsonSyntaxError) -> tuple[str, str]:
    known = (words for start, words in _SYNTAX.items() if error.msg.startswith(start))
    message, fix = next(known, (error.msg, ""))
    return f"invalid JSON: {message}", fix


def outline_json(source: Source) -> tuple[Node, list[Diagnostic]]:
    """The outline of well-formed JSON, and a problem for each name that is given twice."""
    top: list[Node] = []
    open_nodes: list[tuple[Node, list[Node]]] = []
    repeated: list[Diagnostic] = []
    for match in _TOKEN.finditer(source.text):
        token, siblings = match[0], open_nodes[-1][1] if open_nodes else top
        if token in ("[", "{"):
            if len(open_nodes) == MAX_NESTING:
                raise source.error(match.start(), TOO_DEEP)
            children: list[Node] = []
            node = Node("list" if token == "[" else "mapping", *match.span(), "", "flow", children)
            siblings.append(node)
            open_nodes.append((node, children))
        elif token not in ("]", "}"):
            siblings.append(_scalar(source, match))
        elif open_nodes:
            node = open_nodes.pop()[0]
            node.end = match.end()
            repeated += _repeated_names(source, node)
    return top[0], repeated


def _scalar(source: Source, match: re.Match[str]) -> Node:
    token = match[0]
    if token[0] == '"' and "\\" not in token:
        return Node("scalar", *match.span(), token[1:-1], '"')
    try:
        value = STRICT.decode(token)
    except ValueError:
        message = f"invalid JSON: {quoted(token)} is not a value that JSON can hold"
        raise source.error(match.start(), message, "If it is text, put it in quotes.") from None
    if isinstance(value, str):
        return Node("scalar", *match.span(), value, '"')
    return Node("scalar", *match.span(), token)


def _repeated_names(source: Source, node: Node) -> list[Diagnostic]:
    first: dict[str, Node] = {}
    return [
        source.diagnostic(key.start, f"{quoted(key.text)} is given twice", "Remove one.")
        for key in (node.children[::2] if node.kind == "mapping" else ())
        if first.setdefault(key.text, key) is not key
    ]
