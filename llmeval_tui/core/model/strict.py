"""The base of every model that is read from a user's file."""

import json
from typing import Annotated, Any, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Json: TypeAlias = Any
"""A JSON value: None, bool, int, float, str, or lists and string-keyed dicts of those."""

Name: TypeAlias = Annotated[str, Field(pattern=r"\S")]
"""Text that is not blank."""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


NotBlank: TypeAlias = Annotated[str, AfterValidator(_not_blank)]


class Strict(BaseModel):
    """Frozen, and rejects unknown fields so that a misspelt setting cannot vanish."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
    )


class ExactNumber(float):
    """A float that remembers how a file spelt it, for comparisons that must not round."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.text,)


def as_text(value: Json) -> str:
    """A variable as it appears in text: lists, objects, numbers and booleans are JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, ExactNumber):
        return value.text
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def text_or_json(value: Json) -> str:
    """What a tool or an agent gave, as text. Unlike a variable, None is `null`."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
