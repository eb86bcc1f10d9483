"""Dataclasses and models to JSON and back, for the store and between processes."""

import json
from contextlib import suppress
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from llmeval_tui.core.model.strict import Json

T = TypeVar("T")

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Codec(Generic[T]):
    """By pydantic, which is quick, or by `json` for what that loses: half an emoji, or a NaN."""

    def __init__(self, kind: type[T] | Any, *, compact: bool = True) -> None:
        self._kind = kind
        self._compact = compact

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    def to_data(self, value: T, exclude: set[str] | None = None) -> Json:
        return self._adapter.dump_python(value, exclude=exclude, exclude_defaults=self._compact)

    def from_data(self, data: Json) -> T:
        return self._adapter.validate_python(data)

    def dumps(self, value: T, exclude: set[str] | None = None) -> str:
        with suppress(ValueError):
            text = self._adapter.dump_json(
                value, exclude=exclude, exclude_defaults=self._compact, ensure_ascii=True
            )
            if b"null" not in text:  # Which may stand for a NaN.
                return text.decode()
        return to_json(self.to_data(value, exclude))

    def loads(self, text: str | bytes) -> T:
        with suppress(ValueError):
            return self._adapter.validate_json(text)
        return self.from_data(json.loads(text))
