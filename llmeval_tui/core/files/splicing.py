"""Writing a value into a document's text, in the layout of what stands around it."""

import re
from collections.abc import Iterator

from llmeval_tui.core.files.document import Document
from llmeval_tui.core.files.source import Keys, Node
from llmeval_tui.core.files.writers import to_flow_yaml, to_json, to_yaml
from llmeval_tui.core.model.strict import Json

_DASH = re.compile(r"(?:[&!]\S*|#.*|\s)*-")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_INDENT = re.compile(r"[ \t]*")


class Splicer:
    def __init__(self, document: Document, is_json: bool) -> None:
        self._root = document.root
        self._text = document.source.text
        self._is_json = is_json
        self._newline = "\r\n" if "\r\n" in self._text else "\n"

    def attempts(self, path: Keys, value: Json) -> Iterator[str]:
        """The edited text, in the nicest layout first."""
        parent, node = None, self._root
        key = node
        while path and (entry := node.entry(path[0])):
            parent, (key, node), path = node, entry, path[1:]
        if path and node.children and node.kind != "alias":
            inner = with_value(None, path[1:], value)
            yield from self.additions(node, [inner] if node.kind == "list" else {path[0]: inner})
        elif node.kind != "alias" or not path:
            yield from self._replacements(parent, key, node, with_value(None, path, value))

    def additions(self, node: Node, addition: Json) -> Iterator[str]:
        """`addition` is a list, or a mapping of one entry, to go at the end of `node`."""
        if node.style == "flow":
            yield self._added_in_brackets(node, addition)
            return
        margin = " " * self._block_column(node)
        end = self._after_block(node, margin)
        head = self._keeping_last_text(node, end)
        block = to_yaml(addition).removesuffix("\n")
        if node.kind == "list":
            line = "\n".join(f"- {to_flow_yaml(item)}" for item in addition)
        else:
            line = to_flow_yaml(addition)[1:-1]
        like_neighbour = node.kind == "list" and node.children[-1].style == "flow"
        for new in [line] if like_neighbour else [block, line]:
            yield head + self._indented("\n" + new, margin) + (self._text[end:] or self._newline)

    def _added_in_brackets(self, node: Node, addition: Json) -> str:
        last = node.children[-1 if node.kind == "list" else -2]
        end = node.children[-1].end
        margin = self._margin(last.start)
        if len(margin) < self._column(last.start):
            return self._spliced(end, end, ", " + self._inline(addition)[1:-1])
        new = self._inline(addition)[1:-1]
        if self._is_json and "\n" in self._text[last.start : end]:
            unit = self._indent_unit()
            new = to_json(addition, unit)[1:-1].replace("\n" + unit, "\n").strip()
        new = self._indented("\n" + new, margin)
        line_end = self._line_end(end)
        rest = self._text[end:line_end]
        if node.end <= line_end:
            return self._spliced(end, end, "," + new)
        return self._spliced(end, line_end, ("" if rest.lstrip()[:1] == "," else ",") + rest + new)

    def _replacements(
        self, parent: Node | None, key: Node, node: Node, value: Json
    ) -> Iterator[str]:
        start, end = node.start, self._end(node)
        if self._is_json:
            spread = parent is None or "\n" in self._text[parent.start : parent.end]
            new = to_json(value, self._indent_unit() if spread else None)
            yield self._spliced(start, end, self._indented(new, self._margin(start)))
            return
        if parent is None:
            yield self._whole(node, value)
            return
        if parent.style != "flow" and parent.kind == "mapping":
            start = self._text.index(":", key.end) + 1
            if not (node.style == "flow" and node.children):
                yield self._block_value(key, start, end, value)
            start = node.start if node.style == "flow" else start
        elif parent.style != "flow" and node.kind == "mapping" and node.style != "flow":
            block = to_yaml(value).removesuffix("\n")
            yield self._spliced(start, end, self._indented(block, " " * self._column(start)))
        space = "" if self._text[start - 1] in " [\n" else " "
        yield self._spliced(start, end, space + to_flow_yaml(value))

    def _whole(self, root: Node, value: Json) -> str:
        new = self._indented(to_yaml(value), "")
        if root.end > root.start:
            return self._spliced(root.start, self._end(root), new.removesuffix(self._newline))
        return self._text + (self._newline if self._text[-1:] not in "\n" else "") + new

    def _block_value(self, key: Node, start: int, end: int, value: Json) -> str:
        """A comment that ends the value's line stays on the key's line."""
        first, _, below = to_yaml({"_": value})[2:].removesuffix("\n").partition("\n")
        line_end = self._line_end(end)
        new = first + self._text[end:line_end]
        if below:
            new += self._indented("\n" + below, " " * self._column(key.start))
        return self._spliced(start, line_end, new)

    def _after_block(self, node: Node, margin: str) -> int:
        """The end of its last line, or of the comments that are indented under that line."""
        end = self._line_end(self._end(node))
        comments = re.compile(rf"(?:\r?\n{margin} +#[^\r\n]*)*").match(self._text, end)
        return comments.end() if comments else end

    def _keeping_last_text(self, node: Node, end: int) -> str:
        """The text up to `end`. A `|` block that ends the file must not gain a line break."""
        leaf = _last_leaf(node)
        head = self._text[:end]
        if leaf.style in ("|", ">") and end == len(self._text):
            return head[: leaf.start] + re.sub(r"([|>])[-+]?", r"\1-", head[leaf.start :], count=1)
        return head

    def _end(self, node: Node) -> int:
        """Without the line breaks that end a `|` block, unless they are part of its text."""
        leaf = _last_leaf(node)
        if leaf.style not in ("|", ">"):
            return node.end
        written = self._text[leaf.start : leaf.end]
        kept = leaf.text.endswith("\n\n")
        trimmed = written.removesuffix(self._newline) if kept else written.rstrip()
        return leaf.start + len(trimmed)

    def _block_column(self, node: Node) -> int:
        dash = _DASH.match(self._text, node.start) if node.kind == "list" else None
        return self._column(dash.end() - 1 if dash else node.children[0].start)

    def _inline(self, value: Json) -> str:
        return to_json(value) if self._is_json else to_flow_yaml(value)

    def _indent_unit(self) -> str:
        found = re.search(r"\n([ \t]+)\S", self._text)
        return found[1] if found else "  "

    def _indented(self, text: str, margin: str) -> str:
        return re.sub(r"\n(?!\n)", "\n" + margin, text).replace("\n", self._newline)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]

    def _column(self, offset: int) -> int:
        return offset - self._text.rfind("\n", 0, offset) - 1

    def _margin(self, offset: int) -> str:
        return self._matched(_INDENT, offset - self._column(offset))

    def _line_end(self, offset: int) -> int:
        return offset + len(self._matched(_REST_OF_LINE, offset))

    def _matched(self, pattern: re.Pattern[str], offset: int) -> str:
        match = pattern.match(self._text, offset)
        return match[0] if match else ""


def _last_leaf(node: Node) -> Node:
    while node.kind in ("list", "mapping") and node.style != "flow":
        node = node.children[-1]
    return node


def child(data: Json, step: str | int) -> Json:
    if isinstance(data, list) and isinstance(step, int):
        return data[step] if 0 <= step < len(data) else None
    return data.get(step) if isinstance(data, dict) else None


def with_value(data: Json, path: Keys, value: Json) -> Json:
    """A copy of `data` with `value` at `path`. Raises LookupError if it can have no such place."""
    if not path:
        return value
    step = path[0]
    inner = with_value(child(data, step), path[1:], value)
    if isinstance(step, str) and isinstance(data, dict | None):
        return {**(data or {}), step: inner}
    if isinstance(step, int) and isinstance(data, list | None) and 0 <= step <= len(data or ()):
        return [*(data or [])[:step], inner, *(data or [])[step + 1 :]]
    raise LookupError(step)
