"""From a document to a suite. A part with problems is set aside, and the rest is still checked."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool, known_names
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.providers.embedding import embedder_problems
from llmeval_tui.core.providers.prices import pricer_for
from llmeval_tui.core.providers.settings import spec_problems
from llmeval_tui.core.providers.written_keys import written_keys
from llmeval_tui.core.suite.cases import CaseBuilder, Entry
from llmeval_tui.core.suite.check_lists import CheckBuilder
from llmeval_tui.core.suite.compatibility import Pairs, body_omits, body_variables
from llmeval_tui.core.suite.conversations import Conversations
from llmeval_tui.core.suite.dataset_files import RowReader, files_of
from llmeval_tui.core.suite.datasets import ColumnUse, dataset_entries
from llmeval_tui.core.suite.defaults import template_names
from llmeval_tui.core.suite.goals import goal_problems
from llmeval_tui.core.suite.linked_files import Linked
from llmeval_tui.core.suite.packed_cases import PackedCases
from llmeval_tui.core.suite.problems import InvalidError, Problem, Problems
from llmeval_tui.core.suite.row_fields import holds_checks, misplaced_fields
from llmeval_tui.core.suite.schema import (
    CaseEntry,
    Configuration,
    Dataset,
    Defaults,
    EmbedderSpec,
    JudgeSpec,
    SuiteFile,
    SuiteSettings,
    UserSpec,
)
from llmeval_tui.core.suite.shared_state import blind_checks, unreachable_state
from llmeval_tui.core.suite.suite import Case, Suite
from llmeval_tui.core.suite.validation import validate

M = TypeVar("M", bound=BaseModel)

_OUTLINE = 'A suite has an "id", "configurations", and "cases" or "datasets".'


def assemble(
    linked: Linked, path: Path | None, reader: RowReader | None = None, *, packed: bool = False
) -> Suite:
    """Raises SuiteError."""
    problems = Problems(linked)
    data, directory = linked.data, linked.directory
    if not isinstance(data, dict):
        problems.add((), "the suite is empty" if data is None else "this is not a suite", _OUTLINE)
    if not isinstance(data, dict) or not linked.is_whole:
        raise problems.error()
    assembly = _Assembly(data, directory, problems)
    settings, cases = assembly.settings(), assembly.cases(reader or RowReader(), packed)
    if settings and not problems:
        checks = (check for case in cases for check in case.checks)
        problems.add_under((), goal_problems(settings.objective, settings.gate, checks))
        problems.add_under((), unreachable_state(settings, cases, directory))
        tools = [tool for each in settings.configurations for tool in settings.tools_of(each)]
        for problem in blind_checks(tools, cases, directory):
            problems.warn(problem)
    if problems or settings is None:
        raise problems.error()
    tables = (files_of(dataset["path"], directory) for dataset in data.get("datasets") or ())
    files = tuple(filter(None, chain([path], linked.files, assembly.state_files, *tables)))
    warnings = tuple(problems.warnings.values())
    return Suite(settings, cases, directory.absolute(), path, files, assembly.filled_in, warnings)


class _Assembly:
    def __init__(self, data: dict[str, Json], directory: Path, problems: Problems) -> None:
        self._data = data
        self._directory = directory
        self._problems = problems
        self.filled_in: frozenset[str] = frozenset()
        self.state_files: list[Path] = []
        self._configurations = self._valid_items(Configuration, "configurations")
        judges, embedders = (list(self._names(name).values()) for name in ("judges", "embedders"))
        self._checks = CheckBuilder(directory, judges, embedders)

    def settings(self) -> SuiteSettings | None:
        for name, field in ("configurations", "id"), ("judges", "id"), ("tools", "name"):
            self._problems.require_unique((name,), self._names(name, field).items(), field)
        self._check_servers(self._valid_items(Tool, "tools").items(), ("tools",))
        for index, configuration in self._configurations.items():
            self._check_own_tools(configuration, ("configurations", index, "tools"))
            self._check_configuration(configuration, ("configurations", index, "spec"))
        for index, judge in self._valid_items(JudgeSpec, "judges").items():
            self._check_judge(judge.spec, ("judges", index, "spec"))
        self._check_embedders()
        self._check_users()
        # Cases are validated one by one, so that one that is wrong does not hide the others.
        data = {**self._data, "cases": []} if self._items("cases") else self._data
        if (file := self._valid(SuiteFile, data, ())) is None:
            return None
        given = file.model_fields_set & SuiteSettings.model_fields.keys()
        return SuiteSettings.model_construct(**{name: getattr(file, name) for name in given})

    def cases(self, reader: RowReader, packed: bool) -> Sequence[Case]:
        problems = self._problems
        defaults = self._valid(Defaults, self._data.get("defaults", {}), ("defaults",))
        used = self._variables_used()
        if defaults is None or used is None:
            list(self._written_entries())  # For their problems: without defaults there is no case.
            return ()
        context_ids = enumerate(item.id for item in defaults.context)
        problems.require_unique(("defaults", "context"), context_ids, "id")
        pairs = Pairs(
            self._configurations,
            list(self._names("configurations").values()),
            self._tool_names(),
            self._valid_items(JudgeSpec, "judges").values(),
        )
        conversations = Conversations(defaults, [*self._names("users").values()], self._directory)
        cases: list[Case] | PackedCases = PackedCases() if packed else []
        builder = CaseBuilder(
            defaults, pairs, self._checks, conversations, problems, self._directory, cases
        )
        self._refuse_checks_in(defaults.vars, ("defaults",), used)
        answers = {each.spec.column for each in self._configurations.values() if each.spec.column}
        use = ColumnUse(used, answers, defaults.input)
        for index, dataset in self._valid_items(Dataset, "datasets").items():
            keys = ("datasets", index)
            if not (paths := files_of(dataset.path, self._directory)):
                problems.add((*keys, "path"), f"no file matches {quoted(dataset.path)}")
            for path in paths:
                for entry in dataset_entries(dataset, keys, path, reader, use, problems):
                    builder.add(entry)
        for entry in self._written_entries():
            self._refuse_checks_in(entry.variables, ("cases", entry.place), used)
            entry.unused = list(misplaced_fields(entry.variables, used))
            builder.add(entry)
        if not cases and not problems:
            problems.add(("cases",), "the suite has no cases", 'Add "cases" or "datasets".')
        self.state_files = conversations.files
        return cases if packed else tuple(cases)

    def _refuse_checks_in(self, variables: Json, keys: Json, used: set[str]) -> None:
        """Checks that are never applied would let a wrong answer pass."""
        if holds_checks(variables.get("checks")):
            self._problems.add_under(keys, misplaced_fields({"checks": None}, used))

    def _check_configuration(self, configuration: Configuration, keys: Keys) -> None:
        spec = configuration.spec
        self._check_spec(spec, keys)
        variant = configuration.prompt
        for field in variant.model_dump(exclude_none=True) if variant else ():
            if body_omits(spec, field):
                message = f'"prompt" changes the {field}, which the body leaves out'
                self._problems.add((*keys, "body"), message, f'Put "{{{{ {field} }}}}" in it.')
        if self._data.get("objective") == "priced_cost" and pricer_for(spec) is None:
            message = f'the objective "priced_cost" needs prices for {quoted(configuration.id)}'
            fix = "Add to its spec, in USD: prices: {input_per_million: …, output_per_million: …}."
            self._problems.add(keys, message, fix)

    def _check_own_tools(self, configuration: Configuration, keys: Keys) -> None:
        tools = list(enumerate(configuration.tools or ()))
        if tools and not configuration.spec.kind.runs_tools:
            message = f"the provider {quoted(configuration.spec.provider)} brings its own tools"
            self._problems.add(keys, message, 'Remove "tools", which are for models.')
        self._problems.require_unique(keys, [(n, t.name) for n, t in tools if t.name], "name")
        self._check_servers(tools, keys)

    def _check_servers(self, tools: Iterable[tuple[int, Tool]], keys: Keys) -> None:
        for index, tool in tools:
            if tool.mcp:
                self._check_spec(tool.mcp.as_spec, (*keys, index, "mcp"))

    def _tool_names(self) -> list[str]:
        shared = self._valid_items(Tool, "tools")
        if len(shared) < len(self._items("tools")):
            return []
        own = (tool for each in self._configurations.values() for tool in each.tools or ())
        return known_names([*shared.values(), *own])

    def _check_judge(self, spec: Spec, keys: Keys) -> None:
        if spec.kind.answers != "recording":
            self._check_spec(spec, keys)
        else:
            message = f"the provider {quoted(spec.provider)} cannot be a judge"
            fix = 'Name a model, or grade with your own code in a "python" check.'
            self._problems.add((*keys, "provider"), message, fix)

    def _check_embedders(self) -> None:
        self._problems.require_unique(("embedders",), self._names("embedders").items(), "id")
        taken = {*self._names("configurations").values(), *self._names("judges").values()}
        for index, embedder in self._valid_items(EmbedderSpec, "embedders").items():
            keys = ("embedders", index, "spec")
            if embedder.id in taken:
                message = f"the id {quoted(embedder.id)} is that of a configuration or a judge"
                self._problems.add(("embedders", index, "id"), message, "Give it its own id.")
            self._check_spec(embedder.spec, keys)
            self._problems.add_under(keys, (Problem(*p) for p in embedder_problems(embedder.spec)))

    def _check_users(self) -> None:
        self._problems.require_unique(("users",), self._names("users").items(), "id")
        for index, user in self._valid_items(UserSpec, "users").items():
            keys = ("users", index, "spec")
            if user.spec.kind.answers != "recording":
                self._check_spec(user.spec, keys)
            else:
                message = f"the provider {quoted(user.spec.provider)} cannot play a user"
                fix = 'Name a model, or write what the user says as the case\'s "turns".'
                self._problems.add((*keys, "provider"), message, fix)

    def _check_spec(self, spec: Spec, keys: Keys) -> None:
        for place in written_keys(spec):
            self._problems.conceal((*keys, *place))
        self._problems.add_under(keys, (Problem(*found) for found in spec_problems(spec)))

    def _variables_used(self) -> set[str] | None:
        """By all of the suite's templates, or None if one of those is invalid."""
        defaults = self._data.get("defaults")
        templates = (
            {**defaults, "vars": None, "state": None} if isinstance(defaults, dict) else None
        )
        found = [template_names(templates, ("defaults",), self._problems)]
        self.filled_in = frozenset(found[0] or ())
        for index, configuration in self._configurations.items():
            variant = self._data["configurations"][index].get("prompt")
            keys = ("configurations", index, "prompt")
            found.append(template_names(variant, keys, self._problems))
            found.append(set(body_variables(configuration.spec)))
        return None if None in found else {name for names in found for name in names or ()}

    def _written_entries(self) -> Iterator[Entry]:
        for index, data in enumerate(self._items("cases")):
            checks: list[Json] = []
            owner = ""
            if isinstance(data, dict):
                # The builder validates checks, and does so once for all that are equal.
                checks = data.pop("checks") if isinstance(data.get("checks"), list) else []
                owner = f"case {quoted(data['id'])}" if data.get("id") else ""
            if case := self._valid(CaseEntry, data, ("cases", index), owner):
                yield Entry(
                    place=index,
                    id=case.id,
                    input=case.input,
                    instructions=case.instructions,
                    variables=case.vars,
                    tags=case.tags,
                    critical=case.critical,
                    output=case.output,
                    written=case,
                    checks=checks,
                )
            else:
                self._checks.build_all(checks, ("cases", index, "checks"), self._problems, owner)

    def _valid(self, model: type[M], data: Json, keys: Keys, owner: str = "") -> M | None:
        try:
            return validate(model, data)
        except InvalidError as error:
            # That a part is no mapping at all is said by the whole, which knows the part's name.
            if isinstance(data, dict) or model is CaseEntry:
                self._problems.add_under(keys, error.problems, owner)
            return None

    def _valid_items(self, model: type[M], name: str) -> dict[int, M]:
        items = (self._valid(model, data, (name, n)) for n, data in enumerate(self._items(name)))
        return {index: item for index, item in enumerate(items) if item is not None}

    def _items(self, name: str) -> list[Json]:
        items = self._data.get(name)
        return items if isinstance(items, list) else []

    def _names(self, name: str, field: str = "id") -> dict[int, str]:
        """By index, whether or not the rest of each item is valid."""
        return {
            index: item[field]
            for index, item in enumerate(self._items(name))
            if isinstance(item, dict) and isinstance(item.get(field), str)
        }
