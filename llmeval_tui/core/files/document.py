"""The values of a suite file, in either format, and the way back from a value to its place."""

from collections.abc import Mapping
from functools import cached_property
from math import isfinite
from pathlib import Path

from pydantic import BaseModel

from llmeval_tui.core.files.disk import TOO_LARGE, TOO_LARGE_FIX, read_text
from llmeval_tui.core.files.json_reader import outline_json, read_json
from llmeval_tui.core.files.source import TOO_DEEP, Keys, Node, Source
from llmeval_tui.core.files.yaml_reader import read_yaml
from llmeval_tui.core.model.errors import Diagnostic, SuiteError
from llmeval_tui.core.model.limits import MAX_NESTING, MAX_SUITE_BYTES
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.text import plain


class Document:
    """Raises SuiteError if the text cannot be read at all."""

    data: Json
    problems: list[Diagnostic]
    """Those that did not stop the reading."""

    def __init__(self, file: str, text: str, *, json_format: bool) -> None:
        self.source = Source(file, text)
        if len(text) > MAX_SUITE_BYTES:
            raise SuiteError([Diagnostic(file, 1, 1, TOO_LARGE, TOO_LARGE_FIX)])
        if json_format and self.source.text.strip():
            self.data, self.problems = read_json(self.source)
        else:
            self.data, self.root, self.problems = read_yaml(self.source)

    @cached_property
    def root(self) -> Node:
        return outline_json(self.source)[0]

    def find(self, keys: Keys) -> tuple[Node, Node, bool]:
        """The key and the value at `keys` or the nearest above, and whether they are the ones."""
        key = value = self.root
        for step in keys:
            entry = _entry(value, step)
            if entry is None:
                return key, value, False
            key, value = entry
        return key, value, True

    def diagnostic(self, keys: Keys, message: str, fix: str, *, at_key: bool) -> Diagnostic:
        key, value, found = self.find(keys)
        on_value = found and not at_key and value.kind == "scalar" and value.end > value.start
        return self.source.diagnostic((value if on_value else key).start, message, fix)


class DataDocument(Document):
    """Values that come from Python, where the way to a value stands for its place."""

    def __init__(self, name: str, data: object) -> None:
        super().__init__(name, "", json_format=False)
        self.data = self._as_json(data, ())

    def diagnostic(self, keys: Keys, message: str, fix: str, *, at_key: bool = False) -> Diagnostic:
        way = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
        return Diagnostic(self.source.file + plain(way), 0, 0, message, fix)

    def _as_json(self, value: object, keys: Keys) -> Json:
        if isinstance(value, BaseModel):
            value = value.model_dump(exclude_defaults=True)
        if isinstance(value, Mapping | list | tuple) and len(keys) >= MAX_NESTING:
            raise SuiteError([self.diagnostic(keys, TOO_DEEP, "")])
        if isinstance(value, Mapping):
            return {str(key): self._as_json(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._as_json(item, (*keys, index)) for index, item in enumerate(value)]
        if isinstance(value, str | int | ExactNumber | None):
            return value
        if isinstance(value, float) and isfinite(value):
            return value
        what = value if isinstance(value, float) else f"a {type(value).__name__}"
        raise SuiteError([self.diagnostic(keys, f"this is {what}, which JSON cannot hold", "")])


def read_document(path: Path, text: str | None = None) -> Document:
    """With `text`, as if that were saved at `path`."""
    text = read_text(path) if text is None else text
    return Document(str(path), text, json_format=path.suffix.lower() == ".json")


def _entry(node: Node, key: str | int) -> tuple[Node, Node] | None:
    """Like `Node.entry`, but it also looks through aliases and merge keys."""
    node = node.children[0] if node.kind == "alias" else node
    if (entry := node.entry(key)) or not (merge := node.entry("<<")):
        return entry
    parts = merge[1].children if merge[1].kind == "list" else [merge[1]]
    return next(filter(None, (_entry(part, key) for part in parts)), None)
