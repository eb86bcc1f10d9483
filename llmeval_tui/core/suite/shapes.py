"""What a field accepts, read from the models, so that the field decides what `007` means."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.files.yaml_reader import Unquoted, plain_scalar
from llmeval_tui.core.model.strict import ExactNumber, Json, as_text
from llmeval_tui.core.suite.schema import CaseEntry, Defaults, TurnEntry


@dataclass(slots=True, eq=False)
class Shape:
    """The alternatives of one annotation."""

    scalars: set[type] = field(default_factory=set)
    choices: list[Json] = field(default_factory=list)
    """The values of a `Literal`."""
    items: "Shape | None" = None
    """Of a list."""
    values: "Shape | None" = None
    """Of a mapping with free keys."""
    model: type[BaseModel] | None = None
    """`Check` stands for whichever kind the value names."""

    def accepts(self, scalar: Json) -> bool:
        kind = float if type(scalar) is ExactNumber else type(scalar)
        return kind in self.scalars or (kind is int and float in self.scalars)

    def fields(self, mapping: Mapping[str, Json]) -> Mapping[str, "Shape"]:
        if self.model is Check:
            return _fields_of(KINDS.get(str(mapping.get("kind")), Check))
        return _fields_of(self.model) if self.model else {}

    def child(self, container: Json, key: str | int) -> "Shape":
        if isinstance(container, list):
            return self.items or ANY
        return self.values or self.fields(container).get(str(key), ANY)


ANY = Shape({str, int, float, bool, NoneType})
ANY.items = ANY.values = ANY
CHECK = Shape(model=Check)
CHECKS = Shape(items=CHECK)
_VARIABLE = Shape(ANY.scalars)
_VARIABLE.items = _VARIABLE.values = _VARIABLE
_SPECIAL: dict[tuple[type[BaseModel], str], Shape] = {
    (Defaults, "checks"): CHECKS,
    (TurnEntry, "checks"): CHECKS,
    (Defaults, "vars"): Shape(values=_VARIABLE),
    (CaseEntry, "vars"): Shape(values=_VARIABLE),
}
_UNSET: dict[str, Json] = {
    "pointer": "",
    "text": "",
    "ignore_case": False,
    "min": None,
    "max": None,
}
"""In schema 1 every kind of check has these fields, and leaves the other kinds' at zero."""
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.000")


def resolve(value: Json, shape: Shape) -> Json:
    """`value` as plain JSON, with each unquoted scalar read as its field wants it."""
    if type(value) is str:
        return value if str in shape.scalars else quoted_number(value, shape)
    if type(value) is Unquoted:
        return whole_number(_scalar(value, shape), shape)
    if type(value) is list:
        return [resolve(item, shape.items or ANY) for item in value]
    if type(value) is not dict:
        return whole_number(value, shape)
    fields, other = shape.fields(value), shape.values or ANY
    resolved = {}
    for key, written in value.items():
        item = resolve(written, fields.get(key, other))
        if item or not _means_absent(shape, key, fields.get(key), written, item):
            resolved[key] = item
    return resolved


def fields_in(
    value: Json, shape: Shape, keys: Keys = ()
) -> Iterator[tuple[Keys, dict[str, Json], str, Shape]]:
    """Each field of a model in `value`, with its owner, name and shape. Free JSON has none."""
    if isinstance(value, list) and shape.items and shape.items.model:
        for index, item in enumerate(value):
            yield from fields_in(item, shape.items, (*keys, index))
    elif isinstance(value, dict):
        fields = shape.fields(value)
        for name in filter(fields.__contains__, value):
            yield (*keys, name), value, name, fields[name]
            yield from fields_in(value[name], fields[name], (*keys, name))


def _means_absent(owner: Shape, name: str, shape: Shape | None, written: Json, item: Json) -> bool:
    """Programs that write suites spell out what is not set, as null or as an empty choice."""
    if shape is None:
        # Parquet gives each check in a column the fields of all the others, as null.
        of_another = written is None and any(name in _fields_of(kind) for kind in KINDS.values())
        unset = of_another or (name in _UNSET and item in (None, _UNSET[name]))
        return owner.model is Check and unset
    if item is not None:
        return item == "" and bool(shape.choices)
    if type(written) is Unquoted and not written.text:
        # `cases:` may have nothing under it, but `text: #1` has lost its value to a comment.
        return not shape.scalars
    return NoneType not in shape.scalars


def quoted_number(text: str, shape: Shape) -> Json:
    """`"5"` is 5 to a field that takes a number and no text."""
    scalar = plain_scalar(text.strip() or text) if text and shape.scalars & {int, float} else text
    is_number = isinstance(scalar, Unquoted) and not isinstance(scalar.value, bool | None)
    return whole_number(scalar.value, shape) if isinstance(scalar, Unquoted) and is_number else text


def whole_number(value: Json, shape: Shape) -> Json:
    """`5.0`, as a data frame saves 5, is 5 to a field that takes no decimal number."""
    if not isinstance(value, float) or int not in shape.scalars or float in shape.scalars:
        return value
    exact = value.is_integer() and abs(value) < 2**53
    return int(value) if exact and not _MAY_BE_THOUSANDS.fullmatch(as_text(value)) else value


def _scalar(scalar: Unquoted, shape: Shape) -> Json:
    text, value = scalar.text, scalar.value
    if shape is _VARIABLE:
        # A variable goes back into text, where `007` or `True` must come out as it went in.
        return value if value is None or as_text(value) == text else text
    return text if text and str in shape.scalars and not shape.accepts(value) else value


@cache
def _fields_of(model: type[BaseModel]) -> dict[str, Shape]:
    return {
        info.alias or name: _SPECIAL.get((model, name)) or _shape_of(info.annotation)
        for name, info in model.model_fields.items()
    }


def _shape_of(annotation: Any) -> Shape:
    shape = Shape()
    for option in _alternatives(annotation):
        origin, args = get_origin(option), get_args(option)
        if option is Any:
            return ANY
        if origin is Literal:
            shape.choices += args
            shape.scalars.update(map(type, args))
        elif origin in (list, tuple):
            shape.items = _shape_of(args[0])
        elif origin is dict:
            shape.values = _shape_of(args[1])
        elif issubclass(option, BaseModel):
            shape.model = Check if issubclass(option, Check) else option
        else:
            shape.scalars.add(option)
    return shape


def _alternatives(annotation: Any) -> list[Any]:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _alternatives(args[0])
    if origin in (Union, UnionType):
        return [option for arg in args for option in _alternatives(arg)]
    return [annotation]
