"""A suite's text while it is being written: what is wrong with it, and where things stand in it."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from llmeval_tui.core.files.document import read_document
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.files.splicing import child
from llmeval_tui.core.model.errors import Diagnostic, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.assembly import assemble
from llmeval_tui.core.suite.dataset_files import RememberingReader, files_of
from llmeval_tui.core.suite.linked_files import Linked
from llmeval_tui.core.suite.suite import Case, Suite
from llmeval_tui.core.suite.templates import texts_in

_NAME_A_FILE = {("path",), ("schema",), ("entry",)}


class Draft:
    """Making one takes as long as loading the suite. Its methods are quick."""

    def __init__(self, text: str, path: Path, before: "Draft | None" = None) -> None:
        """Datasets that have not changed since the draft `before` are not read again."""
        self.text = text
        self.path = path
        self.is_json = path.suffix.lower() == ".json"
        self.suite: Suite | None = None
        self.problems: tuple[Diagnostic, ...] = ()
        self._reader: RememberingReader = before._reader if before else RememberingReader()
        self._linked = Linked(read_document(path, ""), path.parent)  # For unreadable text.
        try:
            self._linked = Linked(read_document(path, text), path.parent)
            self.suite = assemble(self._linked, path, self._reader)
        except SuiteError as error:
            self.problems = error.diagnostics
        self._document = self._linked.document
        self.linked_files = list(dict.fromkeys(self._linked.files))
        """The prompts, rubrics and included files."""
        self._cases = self._list_at("cases")
        self.case_indexes = {
            str(case["id"]): index
            for index, case in enumerate(self._cases)
            if isinstance(case, dict) and "id" in case
        }
        """By id, the cases that are written in the file, and so are not rows of a dataset."""
        self.default_checks = len(self._list_at("defaults", "checks"))
        self.files = sorted(set(self._named_files()))
        """Those, and datasets, schemas, golden files and Python files, from the suite's folder."""
        self._cases_node = self._document.find(("cases",))[1]

    def line_of(self, keys: Keys) -> int:
        """From 1, of the value at `keys`, or of the nearest above it that is written."""
        file, line = self.place_of(keys)
        return line if file == self.path else self.place_of(("include",))[1]

    def place_of(self, keys: Keys) -> tuple[Path, int]:
        """The file in which the value at `keys` is written, and its line there."""
        document, there = self._linked.place(keys)
        return Path(document.source.file), document.source.line_at(document.find(there)[0].start)

    def name_of(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.path.parent)).as_posix()

    def keys_of(self, case: Case, check_index: int | None = None) -> Keys:
        """Where a case is written, or one of its checks."""
        if check_index is not None and check_index < self.default_checks:
            return "defaults", "checks", check_index
        if case.id not in self.case_indexes:
            # A row cannot be edited here, and the prompt that it is asked with can.
            defaults = child(self._linked.data, "defaults")
            return (
                ("defaults", "instructions") if child(defaults, "instructions") else ("datasets",)
            )
        keys = "cases", self.case_indexes[case.id]
        if check_index is None:
            return keys
        in_turns = [
            ("turns", number, "checks", place)
            for number, turn in enumerate(self._cases[keys[1]].get("turns") or ())
            for place in range(len(turn.get("checks") or ()))
        ]
        if (from_end := len(case.checks) - check_index) <= len(in_turns):  # They come last.
            return (*keys, *in_turns[-from_end])
        return (*keys, "checks", check_index - self.default_checks)

    def case_at(self, line: int) -> str | None:
        """The id of the case that is written on a line."""
        line_at = self._document.source.line_at
        written = list(self.case_indexes.items())
        count = bisect_right(written, line, key=lambda case: self.line_of(("cases", case[1])))
        return written[count - 1][0] if count and line <= line_at(self._cases_node.end) else None

    def _list_at(self, *keys: str) -> list[Json]:
        value = self._linked.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, list) else []

    def _named_files(self) -> Iterator[Path]:
        yield from (Path(self.name_of(each)) for each in self.linked_files)
        for keys, text in texts_in(self._linked.data):
            if keys[:1] == ("datasets",) and keys[2:] == ("path",):
                yield from (Path(self.name_of(each)) for each in files_of(text, self.path.parent))
            elif keys[-1:] in _NAME_A_FILE or keys[-2:] == ("state", "file"):
                yield Path(text.rpartition(":")[0] if keys[-1] == "entry" else text)
