"""The fields of a case that a row gives as JSON, and the columns that only look like one."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.chat_rows import chat_messages, has_files, read_chat
from llmeval_tui.core.suite.check_lists import validate_check
from llmeval_tui.core.suite.nested_values import parsed
from llmeval_tui.core.suite.problems import InvalidError, Problem
from llmeval_tui.core.suite.schema import CaseEntry
from llmeval_tui.core.suite.shapes import CHECK, CHECKS, Shape, resolve
from llmeval_tui.core.suite.validation import validate

PLAIN_FIELDS = ("id", "input", "instructions", "tags", "critical", "output")
"""Those that any cell can fill."""
_CASE = Shape(model=CaseEntry)
SHAPED_FIELDS = tuple(
    name for name in CaseEntry.model_fields if name not in (*PLAIN_FIELDS, "vars", "source")
)
"""Those that a column fills only if it is meant to, has their shape, and no template reads it."""
_LOOK_ALIKES = {
    **dict.fromkeys(["check", "assert", "asserts", "assertions"], "checks"),
    **dict.fromkeys(["history", "chat_history", "conversation"], "messages"),
    **dict.fromkeys(["instruction", "system", "system_prompt"], "instructions"),
    **dict.fromkeys(["attachment", "image", "images"], "attachments"),
    **dict.fromkeys(["contexts", "retrieval_context"], "context"),
    **dict.fromkeys(["expected", "expected_output", "ideal", "target"], ""),
}
"""Other tools' names for a field. What is expected has no field: a check reads it."""
WATCHED = frozenset({*SHAPED_FIELDS, *_LOOK_ALIKES})


class RowFields(NamedTuple):
    written: CaseEntry
    checks: list[Json]
    unused: list[Problem]
    unasked: list[Problem]
    """Of columns that would fill a field, had the suite asked for that."""


def shaped_fields(cells: Mapping[str, Json], asked: Collection[str], text: str | None) -> RowFields:
    """A table of data fills only the fields `asked` for, and a written case all that it has.

    `text` is the row's own input, or None if the suite makes that from other columns.
    Raises InvalidError for checks or files that cannot be used, which must not go unnoticed.
    """
    fields: dict[str, Json] = {}
    unused: list[Problem] = []
    refused: dict[str, InvalidError] = {}
    for name, cell in cells.items():
        if (value := parsed(cell)) in (None, "", []) or _is_plain_data(name, value):
            continue
        if name in _LOOK_ALIKES:
            if holds_checks(value):
                raise InvalidError(_not_a_field(name))
            unused.append(_not_a_field(name))
            continue
        try:
            fields |= {name: as_text(cell)} if name == "group" else _shaped(name, value)
        except InvalidError as error:
            unused.append(_wrong_shape(name))
            if _is_meant_for_a_case(name, value):
                refused[name] = error
    checks, instructions = fields.pop("checks", []), fields.pop("instructions", None)
    if checks or _is_conversation(fields, text):
        asked = SHAPED_FIELDS
    for name, problem in refused.items():
        if name in (*asked, "checks") or _is_part_of_the_row(name, parsed(cells[name]), text):
            raise problem
    taken = {name: value for name, value in fields.items() if name in asked}
    unasked = [_not_asked_for(name) for name in fields if name not in taken]
    if "messages" in taken:
        taken["instructions"] = instructions
    return RowFields(CaseEntry.model_construct(id="", **taken), checks, unused, unasked)


def _shaped(name: str, value: Json) -> dict[str, Json]:
    """The fields that a cell gives. Raises InvalidError."""
    if name == "checks":
        return {name: _checks(value)}
    if name == "messages" and (messages := chat_messages(value)):
        try:
            chat = read_chat(messages)
        except ValueError as error:
            raise InvalidError(Problem((), f'in the chat under "messages", {error}')) from None
        return {name: chat.turns, "instructions": chat.instructions or None}
    return {name: getattr(validate(CaseEntry, resolve({"id": "row", name: value}, _CASE)), name)}


def _is_conversation(fields: Mapping[str, Json], text: str | None) -> bool:
    """Messages that hold the input itself are a transcript, which would give the answer away."""
    turns, messages = fields.get("turns", ()), fields.get("messages", ())
    if text is None:
        return any(turn.checks for turn in turns)
    return bool(turns or (messages and not (text and text in (m.content for m in messages))))


def misplaced_fields(variables: Mapping[str, Json], read: Collection[str]) -> Iterator[Problem]:
    """Fields of a written case that one level of indentation has put under `vars`."""
    for name in variables:
        if name in (*SHAPED_FIELDS, "instructions", "tags", "critical") and name not in read:
            if _is_plain_data(name, variables[name]):
                continue
            message = f'{quoted(name)} is under "vars", where it is a variable that nothing reads'
            fix = 'Indent it like "vars" itself, or rename it.'
            yield Problem(("vars", name), message, fix, at_key=True)


def refuse_stray_checks(cells: Mapping[str, Json]) -> None:
    """Raises InvalidError for a list of sound checks in, or just inside, a column nothing reads."""
    for name, cell in cells.items():
        if isinstance(cell, str) and '"kind"' not in cell:
            continue
        value = parsed(cell)
        for items in value.values() if isinstance(value, dict) else [value]:
            if isinstance(items, list) and holds_checks(items) and all(map(_is_check, items)):
                message = f"the checks under {quoted(name)} would not be applied"
                raise InvalidError(Problem((), message, 'Put them in a column named "checks".'))


def _is_check(data: Json) -> bool:
    try:
        validate_check(resolve(data, CHECK))
    except InvalidError:
        return False
    return True


def holds_checks(value: Json) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and str(item.get("kind")) in KINDS for item in items)


def _is_plain_data(name: str, value: Json) -> bool:
    """A user's name, a state of the union or a count of turns is not meant for the case."""
    return name in ("turns", "user", "state") and not isinstance(value, dict | list)


def _is_meant_for_a_case(name: str, value: Json) -> bool:
    """Whether a value of the wrong shape is a mistake, and not other data."""
    if name == "checks":  # As text, since Python's own spelling of an object is no JSON.
        text = as_text(value)
        return "{" in text and not {"kind", "type", *KINDS}.isdisjoint(re.findall(r"\w+", text))
    if name == "turns":
        return _has_key(value, "input") or _has_key(value, "checks")
    return name == "attachments" or (name == "messages" and has_files(value))


def _is_part_of_the_row(name: str, value: Json, text: str | None) -> bool:
    """Whether the value, were it sound, would make the row a written case."""
    return _has_key(value, "checks") if name == "turns" else name == "messages" and text is not None


def _has_key(value: Json, key: str) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and key in item for item in items)


def _checks(value: Json) -> list[Json]:
    items = value if isinstance(value, list) else [value]
    is_objects = all(isinstance(item, dict) for item in items)
    if not (is_objects and _is_meant_for_a_case("checks", value)):
        example = json.dumps([{"kind": "contains", "text": "…"}], ensure_ascii=False)
        fix = f"Write it as JSON, such as {example}, or rename the column."
        raise InvalidError(Problem(("checks",), 'its "checks" are not a list of checks', fix))
    return list(resolve(items, CHECKS))


def _wrong_shape(name: str) -> Problem:
    message = f"the column {quoted(name)} is not used: it lacks the shape of a case's {name}"
    return Problem((name,), message, f"Give it that shape, or read it as {{{{ {name} }}}}.")


def _not_asked_for(name: str) -> Problem:
    fix = f"To make it each case's {name}, give the dataset columns: {{{name}: {name}}}."
    if name in ("attachments", "group", "workspace"):
        fix = f'{fix[:-1]}, or write {name}: "{{{{ {name} }}}}" under "defaults".'
    fix += f" If it is only data, say so with columns: {{my_{name}: {name}}}."
    return Problem((name,), f"the column {quoted(name)} is only a variable", fix)


def _not_a_field(name: str) -> Problem:
    field = _LOOK_ALIKES[name]
    fix = f"Read it in a check, as {{{{ {name} }}}}."
    if field:
        fix = f"Read it as {{{{ {name} }}}}, or give the dataset columns: {{{field}: {name}}}."
    return Problem((name,), f"the column {quoted(name)} is not used", fix)
