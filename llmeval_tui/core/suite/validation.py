"""Validating values against the models, with pydantic's errors put in the user's terms."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt, plain
from llmeval_tui.core.model.wording import closest, listed, quoted, suggest
from llmeval_tui.core.suite.problems import InvalidError, Problem
from llmeval_tui.core.suite.shapes import Shape

M = TypeVar("M", bound=BaseModel)

_RULES = {
    "greater_than": "must be more than {gt:,}",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than": "must be less than {lt:,}",
    "less_than_equal": "must be at most {le:,}",
    "too_short": "needs {min_length:,} or more items",
    "too_long": "has more items than the limit of {max_length:,}",
    "string_too_short": "must not be empty",
    "string_pattern_mismatch": "must not be blank",
    "string_unicode": "holds half of a surrogate pair",
    "finite_number": "is too large",
}
_KEY_FIX = 'Keep keys out of the suite: set "api_key_env" to the name of an environment variable.'


def validate(model: type[M], data: Json) -> M:
    """Raises InvalidError."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        details = error.errors(include_url=False)
        raise InvalidError(*dict.fromkeys(_problems(details, model, data))) from None


def wrong_type(keys: Keys, shape: Shape, value: Json) -> Problem:
    subject = _subject(keys)
    if value is None:
        fix = f"Give it {_wanted(shape)}, or remove it. Text that starts with # needs quotes."
        return Problem(keys, f"{subject} has no value", fix)
    fix = ""
    if str in shape.scalars:
        fix = "If it is text, put it in quotes."
    elif shape.items and not isinstance(value, list):
        fix = 'Put it in [brackets], or start each item with "- ".'
    elif bool in shape.scalars:
        fix = "Write true or false, without quotes."
    elif shape.scalars & {int, float} and value and isinstance(value, str):
        fix = "Write it in digits, with no quotes, unit or separators."
    return Problem(keys, f"{subject} must be {_wanted(shape)}, not {_found(value)}", fix)


def _problems(details: list[ErrorDetails], model: type[BaseModel], data: Json) -> Iterator[Problem]:
    located = [(detail, *_follow(detail["loc"], Shape(model=model), data)) for detail in details]
    for detail, keys, trail in located:
        shape, value = trail[-1]
        if detail["type"] == "extra_forbidden":
            yield _unknown_field(keys, *trail[-2])
        elif detail["type"] == "missing":
            yield from _missing_field(keys, str(detail["loc"][-1]), shape, value)
        elif not detail["type"].endswith("_type"):
            yield _broken_rule(keys, detail, shape, value)
        elif not _has_shape(value, shape):  # Otherwise it is a union's other branch that objects.
            yield wrong_type(keys, shape, value)
        elif all(other["type"].endswith("_type") and at == keys for other, at, _ in located):
            yield _broken_rule(keys, detail, shape, value)


def _follow(loc: Keys, shape: Shape, value: Json) -> tuple[Keys, list[tuple[Shape, Json]]]:
    """The steps of `loc` that are in the data, which a union's labels are not, and their values."""
    keys: Keys = ()
    trail = [(shape, value)]
    for step in loc:
        in_list = isinstance(value, list) and isinstance(step, int)
        if in_list or (isinstance(value, dict) and step in value):
            keys, shape, value = (*keys, step), shape.child(value, step), value[step]
            trail.append((shape, value))
    return keys, trail


def _unknown_field(keys: Keys, shape: Shape, mapping: Json) -> Problem:
    name = str(keys[-1])
    fix = suggest(name, shape.fields(mapping), "fields here", 20)
    if name.lower().replace("_", "") in ("apikey", "key", "token"):
        fix = _KEY_FIX
    return Problem(keys, f"unknown field {quoted(name)}", fix, at_key=True)


def _missing_field(keys: Keys, name: str, shape: Shape, mapping: Json) -> Iterator[Problem]:
    fields = shape.fields(mapping)
    if not any(closest(key, fields) == name for key in mapping if key not in fields):
        choices = fields[name].choices
        fix = f"Add it, as {f'one of: {listed(choices)}' if choices else _wanted(fields[name])}."
        yield Problem(keys, f"{quoted(name)} is missing", fix, at_key=True)


def _broken_rule(keys: Keys, detail: ErrorDetails, shape: Shape, value: Json) -> Problem:
    kind, subject, context = detail["type"], _subject(keys), detail.get("ctx", {})
    if kind == "literal_error":
        if shape.choices == [""]:
            return Problem(keys, f"{subject} must be empty", 'Put it in a case or in "defaults".')
        fix = suggest(str(value), map(str, shape.choices), "choices")
        return Problem(keys, f"{subject} cannot be {quoted(value)}", fix)
    if kind in _RULES:
        bounds = {name: _whole(bound) for name, bound in context.items()}
        return Problem(keys, f"{subject} {_RULES[kind].format(**bounds)}")
    message = plain(excerpt(str(context.get("error", detail["msg"])), 400))
    if not keys or isinstance(value, dict):
        return Problem(keys, message, at_key=True)
    return Problem(keys, f"{subject}{'' if message.startswith('must') else ':'} {message}")


def _whole(bound: object) -> object:
    return int(bound) if isinstance(bound, float) and bound.is_integer() else bound


def _has_shape(value: Json, shape: Shape) -> bool:
    if isinstance(value, dict):
        return bool(shape.model or shape.values)
    return bool(shape.items) if isinstance(value, list) else shape.accepts(value)


def _subject(keys: Keys) -> str:
    if not keys:
        return "this"
    if isinstance(keys[-1], str):
        return quoted(keys[-1])
    return f"item {keys[-1] + 1}" + (f" of {_subject(keys[:-1])}" if keys[:-1] else "")


def _wanted(shape: Shape) -> str:
    options = {
        "text": str in shape.scalars,
        "a number": float in shape.scalars,
        "a whole number": int in shape.scalars and float not in shape.scalars,
        "true or false": bool in shape.scalars,
        "a list": shape.items,
        "a mapping of fields": shape.model or shape.values,
    }
    return " or ".join(name for name, allowed in options.items() if allowed)


def _found(value: Json) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return "a number" if isinstance(value, int) else "a decimal number"
    if isinstance(value, str):
        return "text" if value else "empty"
    return "a list" if isinstance(value, list) else "a mapping"
