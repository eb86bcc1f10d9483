"""A form's fields, made from a model's: types decide the widgets, and descriptions the help."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import NoneType

from pydantic import BaseModel
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Checkbox, Input, Label

from llmeval_tui.core.files.document import Document
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.shapes import Shape, resolve
from llmeval_tui.core.suite.templates import is_template
from llmeval_tui.tui.text import shown
from llmeval_tui.tui.widgets.ticks import Tick


def summary_of(model: type[BaseModel]) -> str:
    return " ".join((model.__doc__ or "").split())


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    help: str
    shape: Shape
    required: bool = False
    default: Json = None

    @property
    def is_list(self) -> bool:
        """Whether commas part what is typed. A judge's rubric may be a list too, but is prose."""
        items, scalars = self.shape.items, self.shape.scalars
        return items is not None and (str not in scalars or items.scalars == {str})

    def takes_only(self, scalar: type) -> bool:
        return self.shape.scalars - {NoneType} == {scalar}

    def read(self, typed: str) -> Json:
        """Text stays as typed. Anything else is written as in a suite file."""
        shape, start = self.shape, typed.lstrip()[:1]
        bracketed = (start == "[" and shape.items) or (start == "{" and shape.values)
        if is_template(typed) and (typed.lstrip().startswith("{{") or not bracketed):
            return typed
        if not bracketed and self.is_list:
            typed = f"[{typed}]"
        elif not bracketed and self.takes_only(str):
            return typed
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
            info.description or "",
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
        if field.takes_only(bool):
            self.entry = Tick(_yes_or_no(field.default), bool(field.default), compact=True)
        else:
            self.entry = Input(typed, _placeholder(field), compact=True, name=field.name)

    def compose(self) -> ComposeResult:
        yield Label(shown(self.field.name, "bold" if self.field.required else ""))
        yield self.entry

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        event.checkbox.label = _yes_or_no(event.value)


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


def _yes_or_no(value: Json) -> str:
    return "yes" if value else "no"


def _placeholder(field: Field) -> str:
    if field.shape.items and field.is_list:
        return "{name: value}, {name: value}" if field.shape.items.model else "one, another"
    if field.shape.values and str not in field.shape.scalars:
        return "{name: value}"
    if field.required:
        return "required"
    return "optional" if field.default in (None, "") else str(field.default)
