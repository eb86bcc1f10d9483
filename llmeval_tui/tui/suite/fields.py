"""A form's fields, made from a model's: its types decide the widgets, its descriptions the help."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Checkbox, Input, Label

from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.document import Document
from llmeval_tui.core.suite.shapes import Shape, resolve
from llmeval_tui.core.suite.templates import is_template
from llmeval_tui.tui.text import shown


def summary_of(model: type[BaseModel]) -> str:
    return " ".join(inspect.cleandoc(model.__doc__ or "").replace("`", "").split())


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    help: str
    shape: Shape
    required: bool = False
    default: Json = None

    def read(self, typed: str) -> Json:
        """Text stays as typed. Anything else is written as in a suite file."""
        shape, start = self.shape, typed.lstrip()[:1]
        bracketed = (start == "[" and shape.items) or (start == "{" and shape.values)
        if (shape.scalars - {type(None)} == {str} and not bracketed) or is_template(typed):
            return typed
        if shape.items and not shape.scalars - {type(None)} and not bracketed:
            typed = f"[{typed}]"
        try:
            return resolve(Document(self.name, typed, json_format=False).data, shape)
        except SuiteError as error:
            raise InputError(f"{self.name}: {error.diagnostics[0].message}") from None


def fields_of(model: type[BaseModel], names: Iterable[str] | None = None) -> list[Field]:
    """Those named, or else all of them with the required ones first."""
    shapes = Shape(model=model).fields({})
    fields = {
        name: Field(
            name,
            (info.description or "").replace("`", ""),
            shapes[name],
            info.is_required(),
            None if info.is_required() else info.default,
        )
        for attribute, info in model.model_fields.items()
        for name in [info.alias or attribute]
    }
    if names is None:
        return sorted(fields.values(), key=lambda field: not field.required)
    return [fields[name] for name in names]


class Row(Horizontal):
    """A label, and one line to fill in."""

    def __init__(self, field: Field, typed: str = "") -> None:
        super().__init__(classes="row")
        self.field = field
        self.entry: Input | Checkbox
        if field.shape.scalars - {type(None)} == {bool}:
            self.entry = Checkbox(value=bool(field.default), compact=True, name=field.name)
        else:
            self.entry = Input(typed, _placeholder(field), compact=True, name=field.name)

    def compose(self) -> ComposeResult:
        yield Label(shown(self.field.name, "bold" if self.field.required else ""))
        yield self.entry


class Rows(Vertical):
    async def show(self, fields: Iterable[Field], typed: Mapping[str, str] | None = None) -> None:
        """What was typed stays, where a field of that name does."""
        entries = {entry.name or "": entry.value for entry in self.query(Input)}
        entries |= typed or {}
        async with self.batch():
            await self.remove_children()
            await self.mount_all(Row(field, entries.get(field.name, "")) for field in fields)

    def values(self) -> dict[str, Json]:
        """Only what was filled in or changed. Raises InputError."""
        values = {}
        for row in self.query(Row):
            field, entry = row.field, row.entry
            if isinstance(entry, Checkbox):
                if entry.value != bool(field.default):
                    values[field.name] = entry.value
            elif entry.value.strip():
                values[field.name] = field.read(entry.value)
        return values


def _placeholder(field: Field) -> str:
    if field.shape.items and str not in field.shape.scalars:
        return "one, another"
    if field.shape.values and str not in field.shape.scalars:
        return "{name: value}"
    if field.required:
        return "required"
    return "" if field.default is None else str(field.default)
