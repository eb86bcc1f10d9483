"""A part of the JSON report, declared once for writing it and for reading it back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field

from llmeval_tui.core.model.limits import MAX_TEXT_BYTES
from llmeval_tui.core.model.strict import Json

# A length makes pydantic refuse half an emoji, which the store cannot hold in a column.
Id: TypeAlias = Annotated[str, Field(max_length=MAX_TEXT_BYTES)]
Count: TypeAlias = Annotated[int, Field(ge=0, le=10**12)]
Amount: TypeAlias = Annotated[float, Field(ge=0, le=10**15)]
Derived: TypeAlias = Any
"""Written for other programs, and worked out again when the report is read."""


@dataclass(frozen=True, slots=True)
class From:
    """Where a field's value is, if it is not the attribute of the field's own name."""

    source: str | Callable[[Any], object]
    """A dotted path, which is also where it is read back to; `.` is the object itself. What a
    function gives is not read back."""
    quotes: bool = False
    """It may quote a prompt, an answer or a server, so only `--with-outputs` writes it."""


class Record(BaseModel):
    """A field is not written where it is None or has its default.

    Unknown fields are let pass, because a later release may add some within one schema.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def write(
        cls, source: object, with_outputs: bool = False, given: Mapping[str, object] = {}
    ) -> dict[str, Json]:
        """`given` has the values of fields that `source` does not hold, by name."""
        written: dict[str, Json] = {}
        for name, path, get, default, record in _fields(cls, with_outputs):
            value = given[name] if name in given else get(source)
            if value is None or value == default:
                continue
            if record is None:
                written[name] = value if type(value) in _SCALARS else as_data(value)
            elif type(value) is tuple:
                written[name] = [record.write(item, with_outputs) for item in value]
            elif part := record.write(value, with_outputs, given if path == [] else {}):
                written[name] = part
        return written

    def read(self, into: dict[str, Any] | None = None) -> dict[str, Any]:
        """The values under the source's own names, as a `Codec` takes them."""
        values = {} if into is None else into
        for name, path, *_, record in _fields(type(self), True):
            value = getattr(self, name)
            if path is None or (value is None and not path):
                continue
            if not path:
                value.read(values)
                continue
            if record and value is not None:
                value = [item.read() for item in value] if type(value) is tuple else value.read()
            owner = values
            for step in path[:-1]:
                owner = owner.setdefault(step, {})
            owner[path[-1]] = value
        return values


_Field: TypeAlias = tuple[str, list[str] | None, Callable[[Any], Any], object, type[Record] | None]
"""Its name, path, getter, default and record. A plain tuple is the quickest to unpack."""

_SCALARS = frozenset({str, int, float, bool})


@cache
def _fields(record: type[Record], with_outputs: bool) -> list[_Field]:
    found = []
    for name, field in record.model_fields.items():
        origin = next((each for each in field.metadata if isinstance(each, From)), From(name))
        if origin.quotes and not with_outputs:
            continue
        path, get = None, origin.source
        if isinstance(get, str):
            path, get = ([], lambda same: same) if get == "." else (get.split("."), attrgetter(get))
        inner = _record_in(field.annotation)
        found.append((name, path, get, field.default, inner))
    return found


def _record_in(kind: object) -> type[Record] | None:
    if inner := get_args(kind):
        return next(filter(None, map(_record_in, inner)), None)
    return kind if isinstance(kind, type) and issubclass(kind, Record) else None


def as_data(value: Any) -> Json:
    """Every field of a dataclass that is known."""
    if isinstance(value, tuple):
        return list(map(as_data, value))
    if isinstance(value, BaseModel):
        return value.model_dump()
    if is_dataclass(value):
        parts = ((field.name, getattr(value, field.name)) for field in fields(value))
        return {name: as_data(part) for name, part in parts if part is not None}
    if isinstance(value, Mapping):
        return {name: as_data(part) for name, part in value.items()}
    return value
