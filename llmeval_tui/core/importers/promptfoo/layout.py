"""The parts of a suite, laid out as a person would write them: what is shared is said once."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from llmeval_tui.core.checks.files import relative
from llmeval_tui.core.files.writers import OneLine
from llmeval_tui.core.importers.promptfoo import files, nunjucks
from llmeval_tui.core.importers.promptfoo.assertions import CheckData
from llmeval_tui.core.importers.promptfoo.cases import Case, new_names
from llmeval_tui.core.importers.promptfoo.keys import without_keys
from llmeval_tui.core.importers.promptfoo.naming import Ids
from llmeval_tui.core.importers.promptfoo.pairing import Configuration
from llmeval_tui.core.importers.promptfoo.prompts import Prompt
from llmeval_tui.core.importers.promptfoo.providers import with_texts
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.suite.templates import template

_WIDEST_LINE = 90


class Layout:
    def __init__(
        self,
        configurations: Sequence[Configuration],
        cases: Sequence[Case],
        shared_variables: Mapping[str, Json],
        graders: Mapping[str, Sequence[dict[str, Json]]],
        folder: Path,
        *,
        code_reads_variables: bool,
    ) -> None:
        """`graders` are the judges and the embedders, by role. `folder` is the suite's."""
        self._configurations = configurations
        self._cases = cases
        self._shared = shared_variables
        self._graders = graders
        self._folder = folder
        first = configurations[0].prompt
        self._one_prompt = all(each.prompt.templates == first.templates for each in configurations)
        self._names = new_names(cases)
        if not code_reads_variables and self._has_own_input():
            del self._names["input"]

    def sections(self, shared: list[CheckData], own: Sequence[list[CheckData]]) -> dict[str, Json]:
        ids = Ids()
        cases = zip(self._cases, own, strict=True)
        return present(
            configurations=[self._configuration(each) for each in self._configurations],
            **{
                f"{role}s": [{**each, "spec": _compact(each["spec"])} for each in written]
                for role, written in self._graders.items()
            },
            defaults=self._defaults(shared),
            cases=[self._case(case, ids, [*shared, *mine], len(shared)) for case, mine in cases],
        )

    def _has_own_input(self) -> bool:
        """Whether a variable named `input` can be each case's input, which the prompts wrap."""
        return (
            "input" not in self._shared
            and all(isinstance(case.variables.get("input"), str) for case in self._cases)
            and all("input" in template(each.prompt.input).names for each in self._configurations)
            and not any("input" in each.body_variables for each in self._configurations)
        )

    def _configuration(self, configuration: Configuration) -> dict[str, Json]:
        spec = dict(configuration.spec)
        if "body" in spec:
            names = self._names | {"prompt": "input"}
            spec["body"] = with_texts(spec["body"], lambda text: nunjucks.renamed(text, names))
        prompt = None if self._one_prompt else self._prompt(configuration.prompt)
        return present(id=configuration.id, spec=_compact(spec), prompt=prompt)

    def _prompt(self, prompt: Prompt) -> dict[str, Json]:
        text = self._renamed(prompt.input)
        if prompt.file and "\n" in text and files.text_of(prompt.file).rstrip("\n") == text:
            text = OneLine(file=relative(prompt.file, self._folder))
        return present(instructions=self._renamed(prompt.instructions), input=text)

    def _defaults(self, checks: list[CheckData]) -> dict[str, Json]:
        prompt = self._configurations[0].prompt
        return present(
            **(self._prompt(prompt) if self._one_prompt else {}),
            messages=[_compact(turn) for turn in self._renamed(prompt.messages)],
            vars=self._variables(self._shared.items()),
            checks=self._checks(self._renamed(checks)),
        )

    def _case(self, case: Case, ids: Ids, checks: list[CheckData], shared: int) -> dict[str, Json]:
        variables = self._variables(
            (name, value)
            for name, value in case.variables.items()
            if name not in self._shared or repr(value) != repr(self._shared[name])
        )
        title = case.description or " ".join(v for v in variables.values() if isinstance(v, str))
        first = self._configurations[0]
        written: dict[str, Json] = {"id": ids.new(title, "case")}
        if "input" in variables:
            written["input"] = variables.pop("input")
        elif self._one_prompt and not nunjucks.render(first.prompt.input, case.variables):
            written["input"] = ""  # An input that is empty has to be said to be.
        written |= present(vars=_compact(variables), tags=list(map(without_keys, case.tags)))
        written |= present(
            attachments=[
                relative(each, self._folder) if isinstance(each, Path) else each
                for each in case.attachments
            ]
        )
        if first.spec["provider"] == "recorded":
            written["output"] = case.output or ""
        return written | present(checks=self._checks(checks)[shared:])

    def _variables(self, items: Iterable[tuple[str, Json]]) -> dict[str, Json]:
        return {self._names.get(name, name): value for name, value in items}

    def _checks(self, checks: list[CheckData]) -> list[Json]:
        """With ids that differ, and with no judge or embedder named where there is only one."""
        ids = Ids()
        written = []
        for check in map(dict, checks):
            name = ids.new(check.get("id", check["kind"]), "metric")
            if "id" in check:
                check["id"] = name
            for role, models in self._graders.items():
                if len(models) == 1:
                    check.pop(role, None)
            written.append(_compact(check))
        return written

    def _renamed(self, value: Json) -> Json:
        return with_texts(value, lambda text: nunjucks.renamed(text, self._names))


def present(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value}


def _compact(mapping: dict[str, Json]) -> dict[str, Json]:
    text = as_text(mapping)
    return OneLine(mapping) if len(text) <= _WIDEST_LINE and "\\n" not in text else mapping
