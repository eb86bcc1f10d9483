"""Dataclasses and models to JSON and back, for the store and between processes."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

import pydantic_core
from pydantic import TypeAdapter

from llmeval_tui.core.model.strict import Json

T = TypeVar("T")


def _json_writer(*, sort_keys: bool) -> Callable[[Json], str]:
    """As `json.dumps` without spaces. That makes its encoder anew for each value, however small."""
    parts: Any = json.encoder
    refuse, quote = json.JSONEncoder().default, parts.encode_basestring_ascii
    encode = parts.c_make_encoder(None, refuse, quote, None, ":", ",", sort_keys, False, True)
    return lambda value: "".join(encode(value, 0))


to_json = _json_writer(sort_keys=False)
to_sorted_json = _json_writer(sort_keys=True)


def from_json(text: str) -> Json:
    """As `json.loads`, which is slower and gets only what pydantic refuses, as half an emoji."""
    try:
        return pydantic_core.from_json(text, cache_strings="keys")
    except ValueError:
        return json.loads(text)


class Codec(Generic[T]):
    """By pydantic, which is quick, or by `json` for what that loses: half an emoji, or a NaN."""

    def __init__(self, kind: type[T] | Any, *, compact: bool = True) -> None:
        self._kind = kind
        self._compact = compact

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    def to_data(self, value: T, exclude: set[str] | None = None) -> Json:
        write = self._adapter.serializer.to_python
        return write(value, exclude=exclude, exclude_defaults=self._compact)

    def from_data(self, data: Json) -> T:
        return self._adapter.validate_python(data)

    def dumps(self, value: T, exclude: set[str] | None = None) -> str:
        write = self._adapter.serializer.to_json
        try:
            text = write(value, exclude=exclude, exclude_defaults=self._compact, ensure_ascii=True)
        except ValueError:
            text = b"null"
        # A null may stand for a NaN.
        return to_json(self.to_data(value, exclude)) if b"null" in text else text.decode()

    def loads(self, text: str | bytes) -> T:
        try:
            return self._adapter.validate_json(text)
        except ValueError:
            return self.from_data(json.loads(text))
