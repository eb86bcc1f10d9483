"""Changing one value in a user's text, and leaving every other character where it is.

An edit is read back before it is returned. It raises InputError if the text cannot be read, or
if the edit would change anything else, as it would through a YAML anchor.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.checks.json_values import equal
from llmeval_tui.core.files.document import Document
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.files.splicing import Splicer, child, with_value
from llmeval_tui.core.files.writers import to_yaml
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.shapes import ANY, resolve

__all__ = ["append_item", "append_items", "set_value", "to_yaml"]


def append_item(text: str, path: Keys, item: Json, *, is_json: bool) -> str:
    """With `item` at the end of the list at `path`, which is made if it is missing or empty."""
    editor = _Editor(text, is_json)
    items = reduce(child, path, editor.data)
    if items is not None and not isinstance(items, list):
        raise InputError(f"cannot add to {_dotted(path)}: it is not a list.")
    return editor.edited((*path, len(items or ())), item)


def append_items(text: str, path: Keys, items: Sequence[Json], *, is_json: bool) -> str:
    """Like `append_item` for each, without reading the text again for each."""
    if items:
        text = append_item(text, path, items[0], is_json=is_json)
    return _Editor(text, is_json).extended(path, items[1:]) if items[1:] else text


def set_value(text: str, path: Keys, value: Json, *, is_json: bool) -> str:
    """With `value` at `path`. Mappings on the way to it are made if they are missing."""
    return _Editor(text, is_json).edited(path, value)


class _Editor:
    def __init__(self, text: str, is_json: bool) -> None:
        self._is_json = is_json
        self._byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._document, self.data = self._read(text)

    def edited(self, path: Keys, value: Json) -> str:
        try:
            wanted = with_value(self.data, path, value)
        except LookupError:
            raise InputError(f"cannot set {_dotted(path)}: there is no such place.") from None
        attempts = Splicer(self._document, self._is_json).attempts(path, value)
        return self._first_faithful(attempts, path, wanted)

    def extended(self, path: Keys, items: Sequence[Json]) -> str:
        """The list at `path` is written there, and is not empty."""
        wanted = with_value(self.data, path, [*reduce(child, path, self.data), *items])
        node = self._document.find(path)[1]
        attempts = Splicer(self._document, self._is_json).additions(node, list(items))
        return self._first_faithful(attempts, path, wanted)

    def _first_faithful(self, attempts: Iterable[str], path: Keys, wanted: Json) -> str:
        for text in attempts:
            with suppress(SuiteError):
                if equal(self._read(text)[1], wanted):
                    return self._byte_order_mark + text
        if problem := exact_json.parse(exact_json.write(wanted)).problem:
            raise InputError(f"cannot change {_dotted(path)}: {problem}.")
        raise InputError(
            f"cannot change {_dotted(path)} without changing something else, as happens where "
            "YAML anchors share a value. Make this change in the text."
        )

    def _read(self, text: str) -> tuple[Document, Json]:
        document = Document("<text>", text, json_format=self._is_json)
        if document.problems:
            raise SuiteError(document.problems)
        return document, resolve(document.data, ANY)


def _dotted(path: Keys) -> str:
    return ".".join(map(str, path)) or "the file"
