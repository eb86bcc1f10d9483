"""A record's content for a digest, written so that adding a field changes no existing digest."""

import hashlib
from collections.abc import Mapping, Set
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from llmeval_tui.core.model.strict import Json


def set_fields(record: Any, without: frozenset[str] = frozenset()) -> dict[str, Json]:
    """Those of a dataclass's fields that differ from their defaults, as JSON data."""
    return {
        name: _as_data(value)
        for name, default in _defaults(record.__class__, without)
        if (value := getattr(record, name)) != default
    }


@cache
def _defaults(kind: Any, without: frozenset[str]) -> list[tuple[str, object]]:
    return [
        (each.name, each.default if each.default_factory is MISSING else each.default_factory())
        for each in sorted(fields(kind), key=lambda each: each.name)
        if each.compare and each.name not in without
    ]


def _as_data(value: object) -> Json:
    match value:
        case str() | int() | float() | None:
            return value
        case list() | tuple():
            return [_as_data(item) for item in value]
        case Mapping():
            return {str(key): _as_data(item) for key, item in value.items()}
        case Set():
            return sorted(map(_as_data, value), key=repr)
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case BaseModel():
            return _as_data(value.model_dump(exclude_defaults=True))
    if is_dataclass(value):
        return set_fields(value)
    raise TypeError(f"a digest cannot hold a {type(value).__name__}")
