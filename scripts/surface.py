"""List the public surface, a name to a line: python -m scripts.surface > tests/released/surface.txt

A line may be added, but never changed or removed.
"""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

import typer

import llmeval_tui
from llmeval_tui.cli.main import app
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.decision import Decision
from llmeval_tui.core.analysis.selection import Selection
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.suite.schema import SuiteFile
from scripts.command_reference import commands

_REACHED = (Candidate, Comparison, Decision, Selection, Verdict)
"""Not exported, but given by what is."""
_OPAQUE = ("Suite", "Run")
"""Made only by llmeval, so neither their fields nor their constructors are promised."""


def python_names() -> Iterator[str]:
    exported = {name: getattr(llmeval_tui, name) for name in llmeval_tui.__all__}
    for name, value in (exported | {each.__name__: each for each in _REACHED}).items():
        yield f"python {name}"
        if dataclasses.is_dataclass(value) and name not in _OPAQUE:
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(value))
        elif not isinstance(value, type):
            yield from _parameters(name, value)
    for name in ("id", "report", "trials", "export", "rows", "assert_holds"):
        member = getattr(llmeval_tui.Run, name)
        yield f"python Run.{name}"
        if inspect.isfunction(member):
            yield from _parameters(f"Run.{name}", member)


def _parameters(name: str, function: Any) -> Iterator[str]:
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
        yield f"python {name}({where}: {parameter.name})"


def command_names() -> Iterator[str]:
    for name, command in commands(typer.main.get_group(app), "llmeval"):
        yield name
        for parameter in command.params:
            if parameter.param_type_name == "option":
                yield from (f"{name} {flag}" for flag in parameter.opts + parameter.secondary_opts)


def suite_names() -> Iterator[str]:
    for kind, check in KINDS.items():
        yield from (f"check {kind}.{f.alias or name}" for name, f in check.model_fields.items())
    schema = SuiteFile.model_json_schema()
    checks = {check.__name__ for check in KINDS.values()}

    def fields(node: Any, path: str) -> Iterator[str]:
        if "$ref" in node and (name := node["$ref"].rpartition("/")[2]) not in checks:
            yield from fields(schema["$defs"][name], path)
        for part in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
            if isinstance(part, dict):
                yield from fields(part, path)
        for name, part in node.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(part, f"{path}.{name}")

    yield from fields(schema, "suite")


def surface() -> list[str]:
    return sorted({*python_names(), *command_names(), *suite_names()})


if __name__ == "__main__":
    print("\n".join(surface()))
