"""The forms that add to a suite. Each answers with the edited text."""

from collections.abc import Iterator
from dataclasses import replace

from textual import on
from textual.widget import Widget
from textual.widgets import Select, Static

from llmeval_tui.core.api.from_table import Table
from llmeval_tui.core.api.specs import valid_spec
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.providers import PROVIDERS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.check_lists import validate_check
from llmeval_tui.core.suite.draft import Draft
from llmeval_tui.core.suite.editing import append_item
from llmeval_tui.core.suite.problems import InvalidError
from llmeval_tui.core.suite.schema import CaseEntry, Configuration, Dataset, PromptVariant
from llmeval_tui.core.suite.templates import is_template, texts_in
from llmeval_tui.core.suite.validation import validate
from llmeval_tui.tui.paths import is_table
from llmeval_tui.tui.suite.fields import fields_of, summary_of
from llmeval_tui.tui.suite.form import Form, choice
from llmeval_tui.tui.text import shown

_CASE_FIELDS = ("id", "input", "instructions", "vars", "tags", "critical", "output")


class _Adding(Form[str]):
    def __init__(self, what: str, draft: Draft) -> None:
        super().__init__(f"Add a {what}", "Add")
        self.draft = draft

    def with_item(self, keys: Keys, item: Json) -> str:
        return append_item(self.draft.text, keys, item, is_json=self.draft.is_json)


class CaseForm(_Adding):
    def __init__(self, draft: Draft) -> None:
        super().__init__("case", draft)

    async def on_mount(self) -> None:
        await self.rows.show(fields_of(CaseEntry, _CASE_FIELDS))
        self.query("Input").first().focus()

    def result(self) -> str:
        case = self.rows.values()
        if validate(CaseEntry, case).id in self.draft.case_indexes:
            raise InputError(f"There is a case {case['id']} already. Give this one its own id.")
        return self.with_item(("cases",), case)


class CheckForm(_Adding):
    """For one case that is written in the file, or for all of them."""

    def __init__(self, draft: Draft, case_id: str | None) -> None:
        super().__init__("check", draft)
        self._case_id = case_id if case_id in draft.case_indexes else None
        self._summary = Static(classes="summary")

    def compose_fields(self) -> Iterator[Widget]:
        own = [(f"the case {self._case_id}", "case")] if self._case_id else []
        yield choice("kind", ((kind, kind) for kind in KINDS), "contains")
        yield self._summary
        yield self.rows
        yield choice("for", [*own, ("every case", "defaults")], "case" if own else "defaults")

    @on(Select.Changed, "#kind")
    async def _kind_chosen(self, event: Select.Changed) -> None:
        kind = KINDS[str(event.value)]
        self._summary.update(shown(summary_of(kind)))
        # With `split` left out, what has commas in it is always a list.
        fields = [field for field in fields_of(kind) if field.name not in ("kind", "split")]
        await self.rows.show(
            sorted(fields, key=lambda field: field.name in ("id", "negate", "extract"))
        )

    def result(self) -> str:
        check = {"kind": self.query_one("#kind", Select).value, **self.rows.values()}
        if self._case_id and self.query_one("#for", Select).value == "case":
            validate_check(check)
            return self.with_item(
                ("cases", self.draft.case_indexes[self._case_id], "checks"), check
            )
        try:
            validate_check(check)
        except InvalidError:
            # Whether a template fits its field shows only once each case has filled it.
            if not any(is_template(text) for _, text in texts_in(check)):
                raise
        return self.with_item(("defaults", "checks"), check)


class ConfigurationForm(_Adding):
    def __init__(self, draft: Draft) -> None:
        super().__init__("configuration", draft)

    def compose_fields(self) -> Iterator[Widget]:
        kinds = sorted(PROVIDERS.values(), key=lambda kind: kind.calls_no_one)
        yield choice("provider", {kind.name: kind.name for kind in kinds}.items(), "openai")
        yield self.rows

    @on(Select.Changed)
    async def _provider_chosen(self, event: Select.Changed) -> None:
        spec = fields_of(Spec, PROVIDERS[str(event.value)].settings.split())
        spec[:1] = [replace(field, required=True) for field in spec[:1]]
        variant = fields_of(PromptVariant, ["instructions"])
        await self.rows.show([*fields_of(Configuration, ["id"]), *spec, *variant])

    def result(self) -> str:
        values = self.rows.values()
        configuration = {"id": values.pop("id")} if "id" in values else {}
        variant = values.pop("instructions", None)
        configuration["spec"] = {"provider": self.query_one(Select).value, **values}
        if variant:
            configuration["prompt"] = {"instructions": variant}
        validate(Configuration, configuration)
        valid_spec(configuration["spec"])
        return self.with_item(("configurations",), configuration)


class DatasetForm(_Adding):
    def __init__(self, draft: Draft) -> None:
        super().__init__("table of cases", draft)

    async def on_mount(self) -> None:
        await self.rows.show(fields_of(Dataset))
        self.query("Input").first().focus()

    def result(self) -> str:
        values = self.rows.values()
        dataset = validate(Dataset, values)
        reading = dataset.model_dump(exclude={"path", "columns"})
        named = list(dataset.columns.values())
        if is_table(path := self.draft.path.parent / dataset.path) and "*" not in dataset.path:
            table = Table.read(path, named, **reading)
            for column in named:
                table.column(column)
        return self.with_item(("datasets",), values)
