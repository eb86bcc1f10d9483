"""A configuration file as the text of a suite, with an account of every item in it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from llmeval_tui.core.files.writers import OneLine, to_yaml
from llmeval_tui.core.importers.promptfoo import files, nunjucks, pairing
from llmeval_tui.core.importers.promptfoo.cases import Case, CaseReader
from llmeval_tui.core.importers.promptfoo.checks import Checks, todo
from llmeval_tui.core.importers.promptfoo.findings import Finding, Findings
from llmeval_tui.core.importers.promptfoo.judges import Graders
from llmeval_tui.core.importers.promptfoo.keys import without_keys
from llmeval_tui.core.importers.promptfoo.layout import Layout, present
from llmeval_tui.core.importers.promptfoo.naming import slug
from llmeval_tui.core.importers.promptfoo.pairing import Configuration
from llmeval_tui.core.importers.promptfoo.prompts import Prompt, read_prompts
from llmeval_tui.core.importers.promptfoo.providers import Specs, read_providers
from llmeval_tui.core.importers.promptfoo.schema import Config, EvaluateOptions
from llmeval_tui.core.importers.promptfoo.scripts import Scripts
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt, plain
from llmeval_tui.core.model.wording import listed
from llmeval_tui.core.suite.load import parse_suite
from llmeval_tui.core.suite.suite import Suite

_LEFT_OUT = "it is left out"
_NO_PROMPT = Prompt(place="prompts", label="", input="TODO: write the prompt.", settings={})
_NO_PROVIDER = {"provider": "scripted", "replies": [{"text": "TODO: name a provider."}]}


@dataclass(frozen=True, slots=True)
class Conversion:
    text: str
    suite: Suite
    """What `text` loads as."""
    findings: tuple[Finding, ...]
    files: dict[Path, str]
    """The code that its checks run, which belongs beside it."""


def convert(source: Path, destination: Path) -> Conversion:
    """Writes nothing. Raises InputError."""
    findings = Findings()
    config = _read(source)
    sections, scripts = _sections(config, source.parent, destination, findings)
    data = {
        "id": slug(destination.stem) or "imported",
        **present(
            description=without_keys(config.description), run=OneLine(_run(config, findings))
        ),
        "gate": OneLine(require="all"),
        **sections,
    }
    for name in config.env:
        findings.approximated(f"env {name}", "env", "it is not copied: set it in .env if needed")
    for name in config.others:
        if name not in ("$schema", "redteam"):
            findings.unsupported(name, name, _LEFT_OUT)
    found = findings.all()
    parts = (to_yaml({name: value}) for name, value in data.items())
    text = _heading(source, found) + "".join(p if p.count("\n") == 1 else f"\n{p}" for p in parts)
    try:
        return Conversion(text, parse_suite(text, destination), found, scripts)
    except SuiteError as error:
        raise InputError(f"{source} does not make a valid suite:\n{error}") from None


def _read(source: Path) -> Config:
    if source.suffix in files.CODE_SUFFIXES:
        raise InputError(f"cannot import {source}: {files.IS_CODE}. Write it as YAML or JSON.")
    data = files.data_of(source)
    if not isinstance(data, dict) or not (data.get("providers") or data.get("targets")):
        raise InputError(f'{source} is not a promptfoo configuration: it has no "providers".')
    return Config.read(files.with_references(data, data), str(source))


def _sections(
    config: Config, folder: Path, destination: Path, findings: Findings
) -> tuple[dict[str, Json], dict[Path, str]]:
    """And the files that go beside the suite."""
    reader = CaseReader(config, folder, findings)
    cases = reader.cases()
    specs = Specs(config.env, folder, findings)
    configurations, lost = _configurations(config, folder, cases, specs, findings)
    candidates = [each.spec for each in configurations]
    graders = [Graders(role, specs, candidates, folder, findings) for role in ("judge", "embedder")]
    blanks = _blanks(configurations, cases, findings)
    scripts = Scripts(folder, destination, configurations, cases, list(blanks))
    shared, own = Checks(folder, graders, scripts, findings).of(reader.default.assertions, cases)
    layout = Layout(
        configurations,
        cases,
        _shared_variables(reader.default_variables, cases) | blanks,
        {each.role: each.written for each in graders},
        destination.parent,
        code_reads_variables=bool(code := scripts.files()),
    )
    return layout.sections([*lost, *shared], own), code


def _configurations(
    config: Config, folder: Path, cases: Sequence[Case], specs: Specs, findings: Findings
) -> tuple[list[Configuration], list[dict[str, Json]]]:
    """At least one. If any is left out, promptfoo might have failed on it, so there is a `todo`."""
    of_tests = set(findings.all())
    prompts = pairing.fillable(read_prompts(config.prompts, folder, findings), cases, findings)
    field = "providers" if config.providers else "targets"
    providers = read_providers(config.providers or config.targets, field, folder)
    usable = prompts or [_NO_PROMPT]
    configurations = _recorded(usable, cases, findings) or list(
        pairing.configurations(providers, usable, specs, findings)
    )
    lost = [f"{e.item} at {e.place}" for e in _left_out(findings.all()) if e not in of_tests]
    lost = lost or ([] if prompts and configurations else ["prompts or providers"])
    note = f"{listed(lost)}: not imported. Add what is missing, and remove this check"
    return (
        configurations or [Configuration("todo", _NO_PROVIDER, usable[0])],
        [todo(re.sub(r"[{}]", "", note))] if lost else [],  # A default check is a template.
    )


def _recorded(
    prompts: Sequence[Prompt], cases: Sequence[Case], findings: Findings
) -> list[Configuration]:
    """The one configuration of a suite in which every test brings its own answer."""
    answered = [case for case in cases if case.output is not None]
    if len(answered) == len(cases):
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
    flags = config.command_line_options
    for name in flags.others:
        findings.unsupported(name, "commandLineOptions", _LEFT_OUT)
    return present(
        repeats=flags.repeat or options.repeat,
        concurrency=flags.max_concurrency or options.max_concurrency,
        timeout=(options.timeout_ms or 0) / 1000,
    )


def _heading(source: Path, findings: Sequence[Finding]) -> str:
    lines = [f"Imported from promptfoo's {source.name}."]
    lines += (f"Left out: {e.item} at {e.place}: {e.note}." for e in _left_out(findings))
    lines += (f"The {e.item}: {e.note}." for e in findings if e.item in ("judge", "embedder"))
    return "".join(f"# {plain(excerpt(line, 200))}\n" for line in lines)


def _left_out(findings: Iterable[Finding]) -> list[Finding]:
    """The prompts and providers that are missing."""
    return [
        each
        for each in findings
        if each.status == "unsupported" and each.item.partition(" ")[0] in ("prompt", "provider")
    ]
