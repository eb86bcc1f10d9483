"""The loosely typed values in a trace, where JSON may come as text and a key in any spelling."""

import json
import re
from functools import lru_cache

from llmeval_tui.core.files.json_reader import unambiguous
from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.limits import too_deep
from llmeval_tui.core.model.strict import ExactNumber, Json

REDACTED = "__REDACTED__"

_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def _number(text: str) -> float:
    """The version 1.10 is not 1.1."""
    return ExactNumber(text) if text.endswith("0") and not text.endswith(".0") else float(text)


RECORDS = json.JSONDecoder(object_pairs_hook=unambiguous, parse_float=_number)
_TEXTS = json.JSONDecoder(object_pairs_hook=unambiguous, parse_float=_number, parse_constant=str)


def parsed(value: Json) -> Json:
    """The value that JSON text spells. Other text stays text, and withheld content is None."""
    if value == REDACTED:
        return None
    if not isinstance(value, str):
        return to_json(value) if too_deep(value) else value
    try:
        result = _TEXTS.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if too_deep(result) else result


def arguments(value: Json) -> Json:
    """A tool call's arguments. Some models write none at all for a tool that takes none."""
    return {} if value == "" else parsed(value)


def first(mapping: dict[str, Json], *keys: str) -> Json:
    """The value of the first of `keys` that has one."""
    for key in keys:
        if (value := mapping.get(key)) is not None:
            return value
    return None


def name_of(value: Json) -> str | None:
    """A name or an id as text, unless it is blank or withheld."""
    if not isinstance(value, str | int) or value == REDACTED:
        return None
    return str(value).strip() or None


def as_object(value: Json) -> dict[str, Json]:
    """Empty unless the value is an object, or JSON text that spells one."""
    value = None if value is None else parsed(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else to_json(value)


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    """`isError`, `is-error` and `IS_ERROR` all give `is_error`."""
    return _BETWEEN_WORDS.sub("_", name).strip("_").lower()
