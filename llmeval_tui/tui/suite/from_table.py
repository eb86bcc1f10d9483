"""Writing a suite for a table: its first rows, and a form that starts out with guesses."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from textual import on
from textual.app import App
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Label, Select, Static, TextArea

from llmeval_tui.core.api.from_table import CHECKS, Table, recorded, write_from_table
from llmeval_tui.core.api.specs import required_key, valid_spec
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.schema import Dataset
from llmeval_tui.core.suite.shapes import Shape
from llmeval_tui.core.suite.validation import validate
from llmeval_tui.tui.paths import short_path, typed_path, unused_path
from llmeval_tui.tui.suite.fields import Field, fields_of
from llmeval_tui.tui.suite.form import Form, choice, explained
from llmeval_tui.tui.suite.setup import key_status
from llmeval_tui.tui.text import MUTED, fitted, one_line, shown

_RECORDED = "recorded"
_TEXT = Shape({str})
_MODELS = Field("models", "One model, or several with commas between.", _TEXT, required=True)
_ANSWERS = Field("answers", "The columns to grade, with commas between.", _TEXT, required=True)
_FILE = Field("file", "The suite to write. No file is replaced.", _TEXT, required=True)
_NARROWEST_COLUMN = 12


async def suite_for(app: App[None], path: Path | None, folder: Path) -> Path | None:
    """The suite that was written, if the user went through with it. Await it in a worker."""
    table, problem = None, None
    try:
        table = await asyncio.to_thread(Table.read, path) if path else None
    except InputError as error:
        problem = error
    table = table or await app.push_screen_wait(_ReadingForm(path, folder, problem))
    return await app.push_screen_wait(TableForm(table, folder)) if table else None


class _ReadingForm(Form[Table]):
    """Which file, and how to read one that needs its sheet or its encoding named."""

    def __init__(self, path: Path | None, folder: Path, problem: InputError | None) -> None:
        super().__init__("Start from a table", "Read it")
        self._path, self._folder, self._problem = path, folder, problem

    def compose_fields(self) -> Iterator[Widget]:
        if self._problem:
            yield Static(shown(f"✗ {explained(self._problem)}\n", "$text-error"))
        yield self.rows

    async def on_mount(self) -> None:
        path, *how = fields_of(Dataset, ["path", "sheet", "encoding", "delimiter", "header_row"])
        path = replace(path, help="A CSV, TSV, XLSX, JSON Lines or JSON file, a row for each case.")
        typed = short_path(self._path, self._folder) if self._path else ""
        await self.rows.show([path, *how] if self._problem else [path, *how[:2]], {"path": typed})
        self.query(Input).first().focus()

    def result(self) -> Table:
        dataset = validate(Dataset, self.rows.values())
        reading = dataset.model_dump(exclude={"path", "columns"})
        return Table.read(typed_path(dataset.path, self._folder), **reading)


class _FirstRows(Static):
    """The chosen columns lead, since a wide table shows only its first few."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self._table = table
        self.chosen: tuple[str, ...] = ()

    def render(self) -> Content:
        room, rows = self.size.width, self._table.rows[: max(1, self.size.height - 1)]
        columns = list(dict.fromkeys([*self.chosen, *self._table.columns]))
        columns = columns[: max(2, room // (_NARROWEST_COLUMN + 2))]
        cells = {c: [one_line(c), *(one_line(row.get(c, "")) for row in rows)] for c in columns}
        widths = {c: max(cell.cell_length for cell in cells[c]) for c in columns}
        while sum(widths.values()) + 2 * (len(columns) - 1) > room > 0 < max(widths.values()):
            widths[max(widths, key=widths.__getitem__)] -= 1
        lines = (
            Content("  ").join(
                fitted(cells[c][line], widths[c]).stylize(
                    MUTED if c not in self.chosen else "" if line else "bold $text-primary"
                )
                for c in columns
            )
            for line in range(len(rows) + 1)
        )
        return Content("\n").join(lines)


class _Prompt(TextArea):
    """The arrows leave it at its top and its bottom, as they leave any other field."""

    def action_cursor_up(self, select: bool = False) -> None:
        if not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            self.screen.focus_previous()
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.screen.focus_next()
        else:
            super().action_cursor_down(select)


class TableForm(Form[Path]):
    HELP = """\
Each row becomes a **case**. Its **input** is sent to each model after the **prompt**, and the
**check** holds the answer against what is **expected**. The suite reads the table where it lies,
so rows that you add later are cases too.

Tab and the arrows move between the fields, and Enter opens a list.
"""

    def __init__(self, table: Table, folder: Path) -> None:
        super().__init__(f"A suite for {table.path.name}", "Write the suite")
        self._table, self._folder = table, folder
        self._first_rows = _FirstRows(table)
        self._prompt = _Prompt(compact=True, highlight_cursor_line=False)
        self._prompt_row = Horizontal(Label("prompt"), self._prompt, classes="row", id="prompt")
        self._guessed_prompt = ""
        self._key_status = Static(classes="key-status")

    def compose_fields(self) -> Iterator[Widget]:
        columns = [(name, name) for name in self._table.columns]
        asked, expected = self._table.guess_columns()
        checks = ((f"{name}: {meaning}", name) for name, meaning in CHECKS.items())
        providers = {vendor.label: vendor.name for vendor in VENDORS.values()}
        providers["None: the table has answers to grade"] = _RECORDED
        yield self._first_rows
        yield choice("input", columns, asked)
        yield choice("expected", columns, expected)
        yield choice("check", checks, self._table.guess_check(expected))
        yield self._prompt_row
        yield choice("provider", providers.items(), "openai")
        yield self.rows
        yield self._key_status

    def _chosen(self, name: str) -> str:
        return str(self.query_one(f"#{name}", Select).value)

    @on(Select.Changed, "#input, #expected, #check")
    def _guess_again(self, event: Select.Changed) -> None:
        expected = self._chosen("expected")
        self._first_rows.chosen = self._chosen("input"), expected
        self._first_rows.refresh()
        if event.select.id == "expected":
            self.query_one("#check", Select).value = self._table.guess_check(expected)
        if self._prompt.text == self._guessed_prompt:
            guess = self._table.guess_prompt(expected, self._chosen("check"))
            self._prompt.text = self._guessed_prompt = shown(guess).plain

    @on(Select.Changed, "#provider")
    async def _provider_chosen(self, event: Select.Changed) -> None:
        vendor = VENDORS.get(str(event.value))
        self._prompt_row.display = vendor is not None
        typed = {"models": vendor.example, "base_url": ""} if vendor else {}
        if not self.rows.children:
            name = self._table.path.with_suffix(".yaml").name
            typed["file"] = unused_path(self._folder / name).name
        fields = [_ANSWERS]
        if vendor:
            *where, url = fields_of(Spec, vendor.usual_fields[1:])
            fields = [_MODELS, *where, replace(url, default=vendor.base_url)]
        await self.rows.show([*fields, _FILE], typed)

    @on(Input.Changed)
    def _show_key_status(self) -> None:
        try:
            spec = valid_spec(self._specs()[0])
        except InputError:
            spec = None
        needs_key = spec is not None and required_key(spec)
        self._key_status.update(key_status(spec, self._folder) if spec and needs_key else "")
        self._key_status.display = bool(needs_key)

    def _specs(self) -> list[dict[str, Json]]:
        provider, values = self._chosen("provider"), self.rows.values()
        field = _ANSWERS if provider == _RECORDED else _MODELS
        typed = values.get(field.name, "")
        parts = [typed] if typed in self._table.columns else typed.split(",")
        if not (names := list(dict.fromkeys(filter(None, map(str.strip, parts))))):
            raise InputError(f"Fill in “{field.name}”. {field.help}")
        if provider == _RECORDED:
            return [recorded(self._table, name) for name in names]
        url = {n: values[n].strip() for n in VENDORS[provider].usual_fields[1:] if n in values}
        return [{"provider": provider, "model": name, **url} for name in names]

    def result(self) -> Path:
        specs = self._specs()
        for spec in specs:
            valid_spec(spec)
        return write_from_table(
            typed_path(self.rows.values().get("file", ""), self._folder),
            self._table,
            specs,
            input=self._chosen("input"),
            expected=self._chosen("expected"),
            check=self._chosen("check"),
            prompt=self._prompt.text,
        )
