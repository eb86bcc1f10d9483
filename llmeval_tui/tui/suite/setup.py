"""Setting up the user's own model. The key itself is never asked for."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from textual import on
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Select, Static

from llmeval_tui.core.api.specs import is_set, key_variables, required_key, valid_spec
from llmeval_tui.core.api.starter import DEFAULT_NAME, write_starter
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.shapes import Shape
from llmeval_tui.tui.paths import typed_path, unused_path
from llmeval_tui.tui.suite.fields import Field, fields_of
from llmeval_tui.tui.suite.form import Form, choice, explained
from llmeval_tui.tui.text import MUTED, mark, shown
from llmeval_tui.tui.workspace import Workspace

_KEY_HELP = "The name of the variable that holds the key, not the key itself."
_FILE = Field("file", "The suite to write. No file is replaced.", Shape({str}), required=True)


class SetupDialog(Form[Path]):
    """Writes a starter suite for a model, and opens it in the Suite tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Set up your own model", "Write the suite")
        self._workspace = workspace
        self._key_status = Static(classes="key-status")

    def compose_fields(self) -> Iterator[Widget]:
        options = {vendor.label: vendor.name for vendor in VENDORS.values()}
        yield choice("provider", options.items(), "openai")
        yield self.rows
        yield self._key_status

    @on(Select.Changed)
    async def _provider_chosen(self, event: Select.Changed) -> None:
        vendor = VENDORS[str(event.value)]
        typed = {"model": vendor.example, "base_url": "", "api_key_env": ""}
        model, *where, url, key = fields_of(Spec, [*vendor.usual_fields, "api_key_env"])
        fields = [
            replace(model, required=True),
            *where,
            replace(url, default=vendor.base_url),
            replace(key, help=_KEY_HELP, default="a variable's name"),
            _FILE,
        ]
        if not self.rows.children:
            typed["file"] = unused_path(self._workspace.directory / DEFAULT_NAME).name
        await self.rows.show(fields, typed)

    @on(Input.Changed)
    def _show_key_status(self) -> None:
        try:
            path, spec = self._typed()
            status = key_status(valid_spec(spec), path.parent if path.suffix else path)
        except InputError as error:
            status = mark("error", explained(error))
        self._key_status.update(status)

    def result(self) -> Path:
        path, spec = self._typed()
        valid_spec(spec)
        name = spec["model"].rpartition("/")[2] or spec["provider"]
        path = write_starter(path, {"id": name, "spec": {**spec, "stream": True}})
        self._workspace.suite_path = path
        self._workspace.show("suite")
        return path

    def _typed(self) -> tuple[Path, Json]:
        values = {name: text.strip() for name, text in self.rows.values().items()}
        path = typed_path(values.pop("file", DEFAULT_NAME), self._workspace.directory)
        return path, {"provider": self.query_one(Select).value, **values}


def key_status(spec: Spec, folder: Path) -> Content:
    found = (name for name in key_variables(spec) if is_set(name, folder))
    variable = next(found, required_key(spec))
    if variable is None and VENDORS[spec.provider].login:
        return shown("Your cloud's own login is used, unless you name a key above.", MUTED)
    if variable is None:
        hint = " If this server wants one, name its variable above."
        return mark("passed", "No key is required.") + shown(hint, MUTED)
    if is_set(variable, folder):
        return mark("passed", f"{variable} is set.")
    how = (
        f" Put the line {variable}=… in a file named .env beside the suite, or export the "
        "variable and start llmeval again."
    )
    return mark("error", f"{variable} is not set.") + shown(how, MUTED)
