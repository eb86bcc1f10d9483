"""The suite file that cases are added to, with its comments and layout left as they are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from llmeval_tui.core.files.disk import read_text, write_atomically
from llmeval_tui.core.files.document import Document
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.check_lists import unused_name
from llmeval_tui.core.suite.editing import append_items, set_value
from llmeval_tui.core.suite.load import parse_suite, suite_from_data
from llmeval_tui.core.suite.schema import Defaults, SuiteFile
from llmeval_tui.core.suite.shapes import Shape, resolve
from llmeval_tui.core.suite.suite import Suite
from llmeval_tui.core.suite.template_errors import TemplateError
from llmeval_tui.core.suite.templates import template
from llmeval_tui.core.suite.validation import validate

Identity: TypeAlias = tuple[str, ...]
"""Cases that have the same one are duplicates."""

_PLACEHOLDER = {"id": "(new)", "input": "", "checks": [{"kind": "json_valid"}]}
"""Lets a suite that has no case yet be loaded. It is never written."""
_DATE = re.compile(r"\d{4}-\d\d-\d\d$")


@dataclass(frozen=True, slots=True)
class Merged:
    added: tuple[str, ...]
    """The ids of the new cases. With none, the file was not written."""
    revision: str
    tools: tuple[str, ...] = ()
    """The names of the new tools."""


def identity(case: Mapping[str, Json]) -> Identity:
    """All that its user says, normalised. A bare "yes" means another thing in each conversation."""
    earlier = (turn["content"] for turn in case.get("messages") or () if turn["role"] == "user")
    later = (turn["input"] for turn in case.get("turns") or ())
    return tuple(" ".join(text.casefold().split()) for text in (*earlier, case["input"], *later))


class Destination:
    """The file as it was when this was made. It must be a valid suite, but needs no case yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_json = path.suffix.lower() == ".json"
        self._text = read_text(path)
        document = Document(str(path), self._text, json_format=self._is_json)
        self._data = resolve(document.data, Shape(model=SuiteFile))
        is_empty = isinstance(self._data, dict) and not any(
            map(self._data.get, ("cases", "datasets"))
        )
        self.suite: Suite = parse_suite(self._appended([_PLACEHOLDER] if is_empty else []), path)
        self.defaults = validate(Defaults, self._data.get("defaults", {}))
        self.default_checks = self.suite.cases[0].checks[: len(self.defaults.checks)]

    def has(self, case: Mapping[str, Json]) -> bool:
        """Whether a case, or a row of a dataset, already asks the same."""
        return identity(case) in self._identities

    def unwrapped(self, text: str) -> str:
        """Without the text that `defaults.input` would put around it again."""
        try:
            wrapping = template(self.defaults.input or "").render(
                {**self.defaults.vars, "input": "\0"}
            )
        except TemplateError:
            return text
        before, _, after = wrapping.partition("\0")
        if "\0" in wrapping and text.startswith(before) and text.endswith(after):
            return text.removeprefix(before).removesuffix(after)
        return text

    def verify(self, cases: Sequence[Json], tools: Sequence[Json]) -> None:
        """Raises InputError unless the suite could take these cases and tools."""
        data = {**self._data, "cases": cases, "datasets": []}
        if new := self._new_tools(tools):
            data["tools"] = [*(data.get("tools") or ()), *new]
        try:
            suite_from_data(data, self.suite.directory)
        except SuiteError as error:
            raise self._refusal(error) from None

    def merge(self, cases: Sequence[Json], tools: Sequence[Json] = ()) -> Merged:
        """Add the cases whose inputs are new, as the next revision."""
        ids, known, new = {case.id for case in self.suite.cases}, set(self._identities), []
        for case in cases:
            if identity(case) not in known:
                new.append({**case, "id": unused_name(case["id"], ids)})
                ids.add(new[-1]["id"])
                known.add(identity(case))
        if not new:
            return Merged((), self.suite.settings.revision)
        revision = next_revision(self.suite.settings.revision)
        tools = self._new_tools(tools)
        text = append_items(self._appended(new), ("tools",), tools, is_json=self._is_json)
        text = set_value(text, ("revision",), revision, is_json=self._is_json)
        try:
            parse_suite(text, self.path)
        except SuiteError as error:
            raise self._refusal(error) from None
        if read_text(self.path) != self._text:
            raise InputError(f"{self.path} changed while cases were being added. Try again.")
        with write_atomically(self.path) as file:
            file.write(text)
        return Merged(tuple(case["id"] for case in new), revision, tuple(t["name"] for t in tools))

    def _new_tools(self, tools: Sequence[Json]) -> list[Json]:
        """Each once, by its fullest definition."""
        own = {tool.name for tool in self.suite.settings.tools}
        new: dict[str, Json] = {}
        for tool in (tool for tool in tools if tool["name"] not in own):
            new[tool["name"]] = max(new.get(tool["name"], tool), tool, key=lambda t: len(str(t)))
        if new and own and not self._data.get("tools"):
            raise InputError(
                f"{self.path} takes its tools from another file, which lacks {', '.join(new)}."
                " Add them there first, or no model could repeat what the traces show."
            )
        return list(new.values())

    @cached_property
    def _identities(self) -> set[Identity]:
        """Of the cases as they are written, and as they are sent."""
        cases = list(self._data.get("cases") or ())
        for case in self.suite.cases:
            sent = {"input": case.input, "messages": [turn.written() for turn in case.messages]}
            turns = {"turns": [{"input": turn.content} for turn in case.turns]}
            cases += sent | turns, {"input": case.variables.get("input")} | turns
        return {identity(case) for case in cases if isinstance(case.get("input"), str)}

    def _appended(self, cases: Sequence[Json]) -> str:
        return append_items(self._text, ("cases",), cases, is_json=self._is_json)

    def _refusal(self, error: SuiteError) -> InputError:
        lines = dict.fromkeys(f"  {d.message}. {d.fix}".rstrip() for d in error.diagnostics)
        return InputError("\n".join([f"{self.path} cannot take the new cases:", *lines]))


def next_revision(revision: str) -> str:
    """`3` gives `4`, and `v1.09` gives `v1.10`. A name or a date gets a number."""
    number = re.search(r"[0-9]{1,9}$", revision)
    if number and not _DATE.search(revision):
        return f"{revision[: number.start()]}{int(number[0]) + 1:0{len(number[0])}}"
    return f"{revision}-2" if revision else "2"
