"""The fields of a case that a row gives as JSON, and the columns that only look like one."""

import json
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
"""Those that a column fills only if it has their shape, and no template reads it."""
_LOOK_ALIKES = {
    **dict.fromkeys(["check", "assert", "asserts", "assertions"], "checks"),
    **dict.fromkeys(["history", "chat_history", "conversation"], "messages"),
    **dict.fromkeys(["instruction", "system", "system_prompt"], "instructions"),
    **dict.fromkeys(["contexts", "retrieval_context"], "context"),
    **dict.fromkeys(["expected", "expected_output", "ideal", "target"], ""),
}
"""Other tools' names for a field. What is expected has no field: a check reads it."""
WATCHED = frozenset({*SHAPED_FIELDS, *_LOOK_ALIKES})


class RowFields(NamedTuple):
    written: CaseEntry
    checks: list[Json]
    unused: list[Problem]


def shaped_fields(cells: Mapping[str, Json]) -> RowFields:
    """Raises InvalidError for checks or files that cannot be used, which must not go unnoticed."""
    fields: dict[str, Json] = {}
    checks: list[Json] = []
    unused: list[Problem] = []
    for name, cell in cells.items():
        if (value := parsed(cell)) in (None, "", []) or _is_plain_data(name, value):
            continue
        try:
            if name in _LOOK_ALIKES:
                if holds_checks(value):
                    raise InvalidError(_not_a_field(name))
                unused.append(_not_a_field(name))
            elif name == "group":
                fields[name] = as_text(cell)
            elif name == "checks":
                checks = _checks(value)
            elif name == "messages" and (messages := chat_messages(value)):
                chat = read_chat(messages)
                fields |= {"messages": chat.turns, "instructions": chat.instructions or None}
            else:
                case = validate(CaseEntry, resolve({"id": "row", name: value}, _CASE))
                fields[name] = getattr(case, name)
        except (InvalidError, ValueError) as error:
            if name == "messages" and has_files(value):
                problem = Problem((), f'in the chat under "messages", {error}')
                raise InvalidError(problem) from None
            if _LOOK_ALIKES.get(name, name) == "checks" and _is_meant_as_checks(value):
                raise
            if name == "turns" and _is_meant_as_turns(value):
                raise
            unused.append(_wrong_shape(name))
    return RowFields(CaseEntry.model_construct(id="", **fields), checks, unused)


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


def _is_meant_as_checks(value: Json) -> bool:
    """Objects, or text that starts like them: Python's own spelling is no JSON."""
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict) or str(value).lstrip("[ \n").startswith("{")


def _is_meant_as_turns(value: Json) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and item.keys() & {"input", "checks"} for item in items)


def _checks(value: Json) -> list[Json]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in items):
        example = json.dumps([{"kind": "contains", "text": "…"}], ensure_ascii=False)
        fix = f"Write it as JSON, such as {example}, or rename the column."
        raise InvalidError(Problem(("checks",), 'its "checks" are not a list of checks', fix))
    return list(resolve(items, CHECKS))


def _wrong_shape(name: str) -> Problem:
    message = f"the column {quoted(name)} is not used: it lacks the shape of a case's {name}"
    return Problem((name,), message, f"Give it that shape, or read it as {{{{ {name} }}}}.")


def _not_a_field(name: str) -> Problem:
    field = _LOOK_ALIKES[name]
    fix = f"Read it in a check, as {{{{ {name} }}}}."
    if field:
        fix = f"Read it as {{{{ {name} }}}}, or give the dataset columns: {{{field}: {name}}}."
    return Problem((name,), f"the column {quoted(name)} is not used", fix)
