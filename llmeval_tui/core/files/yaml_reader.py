"""YAML 1.2 from libyaml's events.

PyYAML's own tree builder recurses in C, so deep nesting would crash it, and its values follow
YAML 1.1, where `no` is false and `12:30` is 750.
"""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from llmeval_tui.core.files.source import TOO_DEEP, Node, Source
from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.model.limits import MAX_NESTING, MAX_SUITE_BYTES, MIB
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted, suggest

_NUMBER = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?([eE][-+]?[0-9]+)?")
_RADIX_NUMBER = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_LONGEST_NUMBER = 256
_NODE_BYTES = 16
"""What a value weighs besides its text, so that an alias for many empty lists is not free."""
_CORE_TAGS = {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")
}
_UNPRINTABLE = re.compile("[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_QUOTE_IT = "If this is text, put it in quotes."
_SYNTAX_FIXES = {
    "mapping values": 'Put text that holds ": " in quotes, or mend the indentation.',
    "expected key": "Line this up with the fields beside it, and close any quotes around it.",
    "expected '-' indicator": "Line this up with the other items of its list.",
    "expected ':'": 'Write a field as "name: value", and indent text that runs over several lines.',
    "expected ','": "Close the bracket, or put text that holds brackets or commas in quotes.",
    "escape": "Use single quotes, in which a backslash is an ordinary character.",
    "end of stream": "Close the quote.",
}


@dataclass(frozen=True, slots=True)
class Unquoted:
    """A scalar such as `007` or `true`. Only the field that it fills can tell if it is text."""

    text: str
    value: Json


def read_yaml(source: Source) -> tuple[Json, Node, list[Diagnostic]]:
    """The value, its outline, and the problems that did not stop the reading."""
    if found := _UNPRINTABLE.search(source.text):
        code = f"{ord(found[0]):04X}"
        fix = f"Remove it, or write \\u{code} inside double quotes."
        raise source.error(found.start(), f"YAML does not allow the character U+{code}", fix)
    try:
        root = _Outliner(source).outline()
    except yaml.MarkedYAMLError as error:
        raise source.error(*_syntax_problem(source, error)) from None
    values = _Values(source)
    return values.of(root), root, list(dict.fromkeys(values.problems))


def _syntax_problem(source: Source, error: yaml.MarkedYAMLError) -> tuple[int, str, str]:
    problem = error.problem or "it cannot be read"
    unfinished = "end of stream" in problem or "expected ':'" in problem
    mark = (error.context_mark if unfinished else None) or error.problem_mark
    offset = min(mark.index if mark else 0, len(source.text))
    if "nesting depth" in problem:
        return offset, TOO_DEEP, ""
    if source.text[offset : offset + 1] == "\t" or "tab character" in problem:
        return offset, "invalid YAML: a tab is used to indent", "Indent with spaces."
    if source.text.startswith("```", offset):
        return offset, "invalid YAML: this is a Markdown fence", "Remove the lines of ```."
    if (space := source.text.rfind(":\xa0", 0, offset + 1)) >= 0 and "mapping values" in problem:
        return space + 1, "invalid YAML: this is a no-break space", "Type a plain space."
    fix = next((fix for sign, fix in _SYNTAX_FIXES.items() if sign in problem), _QUOTE_IT)
    if re.search(r"\}\}\s*$", source.text[max(0, offset - 20) : offset]):
        fix = "Put a template in quotes."
    return offset, f"invalid YAML: {problem}", fix


class _Outliner:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._next: Any = yaml.CBaseLoader(source.text).get_event
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        """Each anchor's node, with its weight and height once aliases are expanded."""
        self._expanded = len(source.text)

    def outline(self) -> Node:
        root = Node("scalar", 0, 0)
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)[0]
                if root.end and node.end > node.start:
                    message = "a second YAML document starts here"
                    raise self._source.error(node.start, message, 'Remove the "---" above it.')
                root = root if root.end else node
        return root

    def _node(self, event: Any, depth: int) -> tuple[Node, int, int]:
        start, kind = event.start_mark.index, type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.tag is not None and event.tag not in _CORE_TAGS:
            raise self._source.error(start, f"unknown YAML tag {quoted(event.tag)}", _QUOTE_IT)
        if kind is yaml.ScalarEvent:
            style = event.style or ("!" if event.tag == "tag:yaml.org,2002:str" else "")
            node = Node("scalar", start, event.end_mark.index, event.value, style)
            built = node, _NODE_BYTES + len(event.value), 0
        else:
            built = self._collection(event, depth + 1)
        if event.anchor is not None:
            self._anchors[event.anchor] = built
        return built

    def _collection(self, opening: Any, depth: int) -> tuple[Node, int, int]:
        start = opening.start_mark.index
        if depth > MAX_NESTING:
            raise self._source.error(start, TOO_DEEP)
        is_list = type(opening) is yaml.SequenceStartEvent
        closing: Any = yaml.SequenceEndEvent if is_list else yaml.MappingEndEvent
        children, weight, height = [], _NODE_BYTES, 0
        while type(event := self._next()) is not closing:
            child, child_weight, child_height = self._node(event, depth)
            children.append(child)
            weight += child_weight
            if child_height > height:
                height = child_height
        # A block's closing event comes after any comments, which belong to what follows.
        style = "flow" if opening.flow_style else ""
        end = event.end_mark.index if style else children[-1].end
        node = Node("list" if is_list else "mapping", start, end, "", style, children)
        return node, weight, height + 1

    def _alias(self, event: Any, depth: int) -> tuple[Node, int, int]:
        start = event.start_mark.index
        if event.anchor not in self._anchors:
            fix = f"{suggest(event.anchor, self._anchors, 'anchors above it')} {_QUOTE_IT}"
            raise self._source.error(start, f"unknown alias {quoted('*' + event.anchor)}", fix)
        node, weight, height = self._anchors[event.anchor]
        self._expanded += weight
        if self._expanded > MAX_SUITE_BYTES:
            message = f"aliases expand the file past the limit of {MAX_SUITE_BYTES // MIB} MiB"
            raise self._source.error(start, message, 'Put what cases share under "defaults".')
        if depth + height > MAX_NESTING:
            raise self._source.error(start, TOO_DEEP)
        return Node("alias", start, event.end_mark.index, node.text, "", [node]), weight, height


class _Values:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.problems: list[Diagnostic] = []

    def of(self, node: Node) -> Json:
        if node.kind == "scalar":
            return node.text if node.style else plain_scalar(node.text)
        if node.kind == "mapping":
            return self._mapping(node)
        values = [self.of(child) for child in node.children]
        return values if node.kind == "list" else values[0]

    def _mapping(self, node: Node) -> dict[str, Json]:
        own: dict[str, Json] = {}
        merged: dict[str, Json] = {}
        children = iter(node.children)
        for key, value in zip(children, children, strict=True):
            if key.kind != "scalar" and not key.text:
                fix = 'Put a template in quotes: "{{ name }}".'
                raise self._source.error(node.start, "a field's name must be text", fix)
            if key.text == "<<" and not key.style:
                merged = self._merged(value) | merged
            elif key.text in own:
                message = f"{quoted(key.text)} is given twice"
                fix = 'Remove one. If it starts a new list item, put "- " before it.'
                self.problems.append(self._source.diagnostic(key.start, message, fix))
            else:
                own[key.text] = self.of(value)
        return merged | own if merged else own

    def _merged(self, node: Node) -> dict[str, Json]:
        value = self.of(node)
        merged: dict[str, Json] = {}
        for part in value if isinstance(value, list) else [value]:
            if not isinstance(part, dict):
                raise self._source.error(node.start, '"<<" can merge only mappings')
            merged = part | merged
        return merged


def plain_scalar(text: str) -> str | Unquoted:
    """What YAML 1.2 makes of `text` written without quotes."""
    if text in _WORDS:
        return Unquoted(text, _WORDS[text])
    if text[0] not in _NUMBER_STARTS or len(text) > _LONGEST_NUMBER:
        return text
    if _RADIX_NUMBER.fullmatch(text):
        return Unquoted(text, int(text, 0))
    if not (match := _NUMBER.fullmatch(text)):
        return text
    sign, whole, fraction, exponent = match.groups()
    if fraction is None and exponent is None:
        return Unquoted(text, int(text))
    point = "" if fraction is None else f".{fraction or 0}"
    return Unquoted(text, ExactNumber(f"{sign.strip('+')}{int(whole or 0)}{point}{exponent or ''}"))
