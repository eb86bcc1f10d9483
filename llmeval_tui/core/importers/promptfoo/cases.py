"""Tests, from wherever they are kept, as cases whose assertions are yet to be converted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from llmeval_tui.core.files.rows import JSON_SUFFIXES, read_rows
from llmeval_tui.core.importers.promptfoo import files
from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.keys import HOLDS_A_KEY
from llmeval_tui.core.importers.promptfoo.schema import Config, Options, Scenario, Test, entries
from llmeval_tui.core.importers.promptfoo.tables import EXPECTED, to_test
from llmeval_tui.core.importers.promptfoo.variables import combinations, pictures_in, resolved
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.providers.keys import VENDOR_KEY

_LIMITED = "the case runs with every configuration"
_HARMLESS = {
    "providers": _LIMITED,
    "prompts": _LIMITED,
    "runSerially": "use --concurrency 1 for that",
    "timeout": "run.timeout applies to every case",
    "repeat": "run.repeats applies to every case",
}
"""Fields of a test or its options that can be left out without changing what a verdict means."""
_RESERVED = ("input", "instructions", "case_id", "messages", "max_steps")


@dataclass(slots=True, kw_only=True)
class Case:
    place: str
    description: str = ""
    variables: dict[str, Json] = field(default_factory=dict)
    assertions: list[tuple[str, Json]] = field(default_factory=list)
    """Its own, each with its place."""
    options: Options = field(default_factory=Options)
    threshold: float | None = None
    tags: list[str] = field(default_factory=list)
    output: str | None = None
    output_is_json: bool = False
    pictures: dict[str, Path] = field(default_factory=dict)
    """The variables that name an image. Each holds only the name of its file."""
    attachments: list[Path | str] = field(default_factory=list)
    """Files, or `data:` URLs."""
    gaps: list[str] = field(default_factory=list)
    """What was lost, without which the case must not pass."""

    def lose(self, findings: Findings, item: str, place: str, reason: str) -> None:
        findings.unsupported(item, place, reason)
        self.gaps.append(f"{item} at {place}: {reason}")


def new_names(cases: Sequence[Case]) -> dict[str, str]:
    """For the variables whose names mean something else in a suite."""
    taken = {name for case in cases for name in case.variables}
    names = {}
    for name in _RESERVED:
        names[name] = f"test_{name}"
        while names[name] in taken:
            names[name] += "_"
    return names


class CaseReader:
    def __init__(self, config: Config, folder: Path, findings: Findings) -> None:
        self._config = config
        self._folder = folder
        self._findings = findings
        self._unread = Case(place="tests", description="not imported")
        try:
            self.default = Test.read(files.loaded(config.default_test, folder), "defaultTest")
            self.default_variables = self._variables(self.default, "defaultTest")
        except UnsupportedError as error:
            raise InputError(f"cannot import defaultTest: {error}. Write it as YAML.") from None

    def cases(self) -> list[Case]:
        """One more, which cannot pass, stands for any tests that could not be read."""
        config = self._config
        tests = [
            *self._tests(config.tests, "tests"),
            *self._tests(config.command_line_options.vars, "commandLineOptions.vars"),
            *self._scenario_tests(),
        ]
        if not tests and not self._unread.gaps:
            tests = [("defaultTest", Test())]
        cases = [case for place, test in tests for case in self._cases_of(test, place)]
        if "redteam" in config.others:
            self._unread.lose(self._findings, "redteam", "redteam", "attacks are not generated")
        if self._unread.gaps:
            self._unread.variables = dict(cases[0].variables) if cases else {}
            cases.append(self._unread)
        for case in cases if config.extensions else ():
            case.lose(self._findings, "hooks", "extensions", files.IS_CODE)
        return cases

    def _tests(self, value: Json, place: str) -> Iterator[tuple[str, Test]]:
        for at, data in self._entries(value, place):
            yield at, Test.read(data, at)

    def _entries(
        self, value: Json, place: str, within: tuple[Path, ...] = ()
    ) -> Iterator[tuple[str, Json]]:
        for at, entry in entries(value, place):
            reference = entry.get("path", entry.get("$ref")) if isinstance(entry, dict) else entry
            if not isinstance(reference, str):
                yield at, entry
                continue
            try:
                for path in files.paths_of(reference, self._folder):
                    yield from self._file_entries(path, within)
            except UnsupportedError as error:
                self._unread.lose(self._findings, "tests", at, str(error))

    def _file_entries(self, path: Path, within: tuple[Path, ...]) -> Iterator[tuple[str, Json]]:
        if path in within:
            raise InputError(f"{path} includes itself. Remove that line.")
        if path.suffix.lower() in files.DATA_SUFFIXES:
            data = files.data_of(path)
            found = list(self._entries(data, path.name, (*within, path)))
        else:
            is_json = path.suffix.lower() in JSON_SUFFIXES
            found = [
                (
                    f"{path.name}:{row.line}",
                    row.values if is_json else to_test(row.values),
                )
                for row in read_rows(path, expected=[EXPECTED])
            ]
        if not found:
            raise InputError(f"{path} holds no tests. Add some, or remove the line that names it.")
        yield from found

    def _scenario_tests(self) -> Iterator[tuple[str, Test]]:
        for place, data in self._entries(self._config.scenarios, "scenarios"):
            scenario = Scenario.read(data, place)
            tests = list(self._tests(scenario.tests, f"{place}.tests"))
            for shared_at, shared in self._tests(scenario.config, f"{place}.config"):
                for at, test in tests:
                    merged = {
                        **shared.model_dump(by_alias=True, exclude_unset=True),
                        **test.model_dump(by_alias=True, exclude_unset=True),
                        "vars": self._variables(shared, shared_at) | self._variables(test, at),
                        "assert": shared.assertions + test.assertions,
                        "options": shared.options | test.options,
                        "metadata": shared.metadata | test.metadata,
                    }
                    yield f"{shared_at}+{at.removeprefix(f'{place}.')}", Test.read(merged, at)

    def _variables(self, test: Test, place: str) -> dict[str, Json]:
        variables: dict[str, Json] = {}
        for _, entry in entries(test.vars, place):
            if isinstance(entry, str):
                path = self._folder / entry.removeprefix(files.FILE)
                entry = files.data_of(path) if path.suffix in files.DATA_SUFFIXES else None
            if not isinstance(entry, dict):
                raise InputError(f'{place}: "vars" must be a mapping, or a YAML or JSON file.')
            variables |= entry
        return variables

    def _cases_of(self, test: Test, place: str) -> Iterator[Case]:
        default = self.default
        grader = self._config.command_line_options.grader
        shared = default.options | ({"provider": grader} if grader else {})
        options = Options.read(shared | test.options, f"{place}.options")
        written = self.default_variables | self._variables(test, place)
        choices = [written]
        if not options.disable_var_expansion:
            choices = combinations(written, self._folder, place)
        note = f"its lists make {len(choices):,} cases" if len(choices) > 1 else ""
        self._findings.converted("test", place, note)
        output = default.provider_output if test.provider_output is None else test.provider_output
        for choice in choices:
            pictures = pictures_in(choice, self._folder)
            names = {name: path.name for name, path in pictures.items()}
            variables, reasons = resolved(choice | names, self._folder)
            case = Case(
                place=place,
                description=test.description,
                variables=variables,
                assertions=entries(test.assertions, f"{place}.assert"),
                options=options,
                threshold=default.threshold if test.threshold is None else test.threshold,
                tags=list(_tags(default.metadata | test.metadata)),
                output=None if output is None else as_text(output),
                output_is_json=isinstance(output, dict | list),
                pictures=pictures,
            )
            for name, reason in reasons.items():
                case.lose(self._findings, f"variable {name}", place, reason)
            if VENDOR_KEY.search(case.output or ""):
                case.output = ""
                case.lose(self._findings, "providerOutput", place, HOLDS_A_KEY)
            self._report_others(case, default.others | test.others | options.others)
            yield case

    def _report_others(self, case: Case, others: Mapping[str, Json]) -> None:
        for name in others:
            if name in _HARMLESS:
                self._findings.unsupported(name, case.place, _HARMLESS[name])
            else:
                case.lose(self._findings, name, case.place, "a test has no such setting here")


def _tags(metadata: Mapping[str, Json]) -> Iterator[str]:
    for name, value in metadata.items():
        for item in value if isinstance(value, list) else [value]:
            yield as_text(item) if re.fullmatch("tags?", name) else f"{name}:{as_text(item)}"
