"""A configuration file as the text of a suite, with an account of every item in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmeval_tui.core.files.writers import OneLine, to_yaml
from llmeval_tui.core.importers.promptfoo import files, nunjucks, pairing
from llmeval_tui.core.importers.promptfoo.cases import Case, CaseReader
from llmeval_tui.core.importers.promptfoo.checks import Checks
from llmeval_tui.core.importers.promptfoo.findings import Finding, Findings
from llmeval_tui.core.importers.promptfoo.judges import Judges
from llmeval_tui.core.importers.promptfoo.keys import without_keys
from llmeval_tui.core.importers.promptfoo.layout import Layout, present
from llmeval_tui.core.importers.promptfoo.naming import slug
from llmeval_tui.core.importers.promptfoo.pairing import Configuration
from llmeval_tui.core.importers.promptfoo.prompts import Prompt, read_prompts
from llmeval_tui.core.importers.promptfoo.providers import Specs, read_providers
from llmeval_tui.core.importers.promptfoo.schema import Config, EvaluateOptions
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt, plain
from llmeval_tui.core.suite.load import parse_suite
from llmeval_tui.core.suite.suite import Suite

_LEFT_OUT = "it is left out"


@dataclass(frozen=True, slots=True)
class Conversion:
    text: str
    suite: Suite
    """What `text` loads as."""
    findings: tuple[Finding, ...]


def convert(source: Path, destination: Path) -> Conversion:
    """Writes nothing. Raises InputError."""
    findings = Findings()
    config = _read(source)
    data = {
        "id": slug(destination.stem) or "imported",
        **present(
            description=without_keys(config.description), run=OneLine(_run(config, findings))
        ),
        "gate": OneLine(require="all"),
        **_sections(config, source.parent, findings),
    }
    for name in config.env:
        findings.approximated(f"env {name}", "env", "it is not copied: set it in .env if needed")
    for name in config.others:
        if name not in ("$schema", "redteam"):
            findings.unsupported(name, name, _LEFT_OUT)
    found = findings.all()
    sections = (to_yaml({name: value}) for name, value in data.items())
    text = _heading(source, found) + "".join(
        s if s.count("\n") == 1 else f"\n{s}" for s in sections
    )
    try:
        return Conversion(text, parse_suite(text, destination), found)
    except SuiteError as error:
        raise InputError(f"{source} does not make a valid suite:\n{error}") from None


def _read(source: Path) -> Config:
    if source.suffix in files.CODE_SUFFIXES:
        raise InputError(f"cannot import {source}: {files.IS_CODE}. Write it as YAML or JSON.")
    data = files.data_of(source)
    if not isinstance(data, dict) or not (data.get("providers") or data.get("targets")):
        raise InputError(f'{source} is not a promptfoo configuration: it has no "providers".')
    return Config.read(files.with_references(data, data), str(source))


def _sections(config: Config, folder: Path, findings: Findings) -> dict[str, Json]:
    reader = CaseReader(config, folder, findings)
    cases = reader.cases()
    prompts = pairing.fillable(read_prompts(config.prompts, folder, findings), cases, findings)
    specs = Specs(config.env, folder, findings)
    field = "providers" if config.providers else "targets"
    providers = read_providers(config.providers or config.targets, field, folder)
    configurations = _recorded(prompts, cases, findings) or list(
        pairing.configurations(providers, prompts, specs, findings)
    )
    if not configurations:
        raise _nothing_to_run(findings)
    judges = Judges(specs, [each.spec for each in configurations], folder, findings)
    checks = Checks(folder, judges, findings).of(reader.default.assertions, cases)
    shared = _shared_variables(reader.default_variables, cases)
    shared |= _blanks(configurations, cases, findings)
    return Layout(configurations, cases, shared, judges.written).sections(*checks)


def _recorded(
    prompts: Sequence[Prompt], cases: Sequence[Case], findings: Findings
) -> list[Configuration]:
    """The one configuration of a suite in which every test brings its own answer."""
    answered = [case for case in cases if case.output is not None]
    if prompts and len(answered) == len(cases):
        findings.converted("providerOutput", "tests", "these are graded, and no provider is called")
        return [Configuration("recorded", {"provider": "recorded"}, prompts[0])]
    for case in answered:
        case.lose(findings, "providerOutput", case.place, "either every case has one, or none")
    return []


def _shared_variables(defaults: dict[str, Json], cases: Sequence[Case]) -> dict[str, Json]:
    """The default variables, as read, that some case keeps or that all have alike."""
    shared = {}
    for name, written in defaults.items():
        values = [case.variables.get(name) for case in cases]
        if written in values:
            shared[name] = written
        elif all(value == values[0] for value in values):
            shared[name] = values[0]
    return shared


def _blanks(
    configurations: Sequence[Configuration], cases: Sequence[Case], findings: Findings
) -> dict[str, Json]:
    templates = {text for each in configurations for text in each.prompt.templates}
    templates |= {f"{{{{ {name} }}}}" for each in configurations for name in each.body_variables}
    blanks: dict[str, Json] = {}
    for case in cases:
        for text in sorted(templates):
            for name in nunjucks.missing_variables(text, case.variables):
                blanks[name] = ""
                note = "the test does not set it, so it is left blank"
                findings.approximated(f"variable {name}", case.place, note)
    return blanks


def _run(config: Config, findings: Findings) -> dict[str, Json]:
    options = EvaluateOptions.read(config.evaluate_options, "evaluateOptions")
    for name in config.evaluate_options:
        if name in options.others:
            findings.unsupported(name, "evaluateOptions", _LEFT_OUT)
        else:
            findings.converted(name, "evaluateOptions")
    return present(
        repeats=options.repeat,
        concurrency=options.max_concurrency,
        timeout=(options.timeout_ms or 0) / 1000,
    )


def _nothing_to_run(findings: Findings) -> InputError:
    reasons = "\n".join(f"  {line}" for line in _left_out(findings.all()))
    return InputError(
        f"No provider with a prompt could be converted, so nothing is written.\n{reasons}\n"
        "To bring the tests over, import a copy with a text prompt and a provider such as "
        '"openai:gpt-4o-mini", and then edit the suite.'
    )


def _heading(source: Path, findings: Iterable[Finding]) -> str:
    lines = [f"Imported from promptfoo's {source.name}."]
    lines += (f"Left out: {line}" for line in _left_out(findings))
    return "".join(f"# {plain(excerpt(line, 200))}\n" for line in lines)


def _left_out(findings: Iterable[Finding]) -> list[str]:
    """The prompts and providers that are missing, of which no `todo` in the suite tells."""
    return [
        f"{each.item} at {each.place}: {each.note}."
        for each in findings
        if each.status == "unsupported" and each.item.partition(" ")[0] in ("prompt", "provider")
    ]
