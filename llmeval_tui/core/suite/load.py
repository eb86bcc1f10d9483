"""Loading suites and lists of checks. Nothing of the user's is imported, started or called.

Each loader raises SuiteError with all the problems that it finds, or InputError if the file that
it is given cannot be opened.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.files.document import DataDocument, Document, read_document
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.limits import MAX_CHECKS
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.assembly import assemble
from llmeval_tui.core.suite.check_lists import CheckBuilder, with_ids
from llmeval_tui.core.suite.linked_files import DATA_SUFFIXES, TEXT_FIELDS, Linked
from llmeval_tui.core.suite.problems import Problems
from llmeval_tui.core.suite.schema import Defaults, SuiteFile
from llmeval_tui.core.suite.shapes import CHECKS, Shape
from llmeval_tui.core.suite.suite import Suite

__all__ = [
    "checks_from_data",
    "find_suites",
    "json_schema",
    "load_checks",
    "load_suite",
    "parse_suite",
    "suite_from_data",
]

_SKIPPED_FOLDERS = frozenset({"node_modules", "venv", "site-packages", "__pycache__"})
_DEEPEST_FOLDER = 3
_MOST_FOLDERS = 500
_PEEKED_BYTES = 64 * 1024
_SUITE_SIGN = re.compile(rb"""\b(?:configurations|include|fixture_by_configuration)["']?\s*:""")
_CASES_SIGN = re.compile(rb"""(?:\b(?:cases|datasets)["']?|^id|"spec")\s*:""", re.MULTILINE)
_NOT_A_SUITE = re.compile(rb'"(?:suite_sha256|\$defs)"\s*:')
"""A report, or the JSON Schema of suites."""
_FILE = {
    "type": "object",
    "properties": {"file": {"type": "string", "description": "The file that holds the text."}},
    "required": ["file"],
    "additionalProperties": False,
}
_TEMPLATE = {"type": "string", "pattern": r"\{[{%]"}


def load_suite(path: Path, *, packed: bool = False) -> Suite:
    """A `packed` suite takes little memory, but it is slow to look up its cases."""
    return assemble(Linked(read_document(path), path.parent), path, packed=packed)


def parse_suite(text: str, path: Path) -> Suite:
    """The suite that `text` would be if it were saved at `path`, which need not exist."""
    return assemble(Linked(read_document(path, text), path.parent), path)


def suite_from_data(data: object, directory: Path) -> Suite:
    """From the dictionaries and lists of a suite file. Its paths are relative to `directory`."""
    return assemble(Linked(DataDocument("suite", data), directory), None)


def load_checks(
    path: Path, judges: Sequence[str] | None = None, embedders: Sequence[str] | None = None
) -> tuple[Check, ...]:
    """From a file that is a list of checks, or has only such a list under `checks`.

    Given the ids of `judges` or `embedders`, each check that calls one is tied to it.
    """
    return _checks(read_document(path), path.parent, judges, embedders)


def checks_from_data(data: object, directory: Path) -> tuple[Check, ...]:
    return _checks(DataDocument("checks", data), directory)


def find_suites(directory: Path) -> list[Path]:
    """Files in and a little below `directory` whose start looks like a suite's, nearest first."""
    found: list[Path] = []
    folders = [(directory, 0)]
    for folder, depth in folders:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SKIPPED_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                if depth < _DEEPEST_FOLDER and len(folders) < _MOST_FOLDERS:
                    folders.append((folder / entry.name, depth + 1))
            elif _looks_like_suite(folder / entry.name):
                found.append(folder / entry.name)
    return found


def _looks_like_suite(path: Path) -> bool:
    try:
        if path.suffix.lower() not in DATA_SUFFIXES or not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(_PEEKED_BYTES)
    except OSError:
        return False
    signs = _SUITE_SIGN.search(start) and _CASES_SIGN.search(start)
    return bool(signs) and not _NOT_A_SUITE.search(start)


def _checks(
    document: Document,
    directory: Path,
    judges: Sequence[str] | None = None,
    embedders: Sequence[str] | None = None,
) -> tuple[Check, ...]:
    wrapped = isinstance(document.data, dict) and document.data.keys() == {"checks"}
    linked = Linked(document, directory, Shape(model=Defaults) if wrapped else CHECKS)
    problems = Problems(linked)
    keys: Keys = ("checks",) if wrapped else ()
    items = linked.data.get("checks") if wrapped else linked.data
    if not linked.is_whole:
        raise problems.error()
    if not isinstance(items, list) or not items:
        fix = "Write one check a line, such as: - {kind: max_steps, max: 10}"
        problems.add(keys, "this is not a list of checks", fix)
        raise problems.error()
    if len(items) > MAX_CHECKS:
        problems.add(keys, f"there are {len(items):,} checks, more than the limit of {MAX_CHECKS}")
        raise problems.error()
    builder = CheckBuilder(directory, judges, embedders)
    checks = builder.build_all(with_ids(items, keys, problems), keys, problems)
    if problems:
        raise problems.error()
    return checks


def json_schema() -> dict[str, Json]:
    schema = SuiteFile.model_json_schema()
    definitions = schema["$defs"]
    for definition in definitions.values():
        for name in definition.get("properties", {}).keys() & set(TEXT_FIELDS):
            field = definition["properties"][name]
            description = field.get("description", "")
            definition["properties"][name] = {"anyOf": [field, _FILE], "description": description}
    schema["required"].remove("configurations")
    schema["anyOf"] = [{"required": ["configurations"]}, {"required": ["include"]}]
    templated = []
    for check in KINDS.values():
        name = f"Default{check.__name__}"
        definitions[name] = _with_templates(definitions[check.__name__])
        templated.append({"$ref": f"#/$defs/{name}"})
    definitions["Defaults"]["properties"]["checks"]["items"] = {"oneOf": templated}
    schema["properties"]["$schema"] = {"type": "string", "description": "For your editor."}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _with_templates(check: dict[str, Json]) -> dict[str, Json]:
    properties = {
        name: field
        if name in ("kind", "id")
        else {"anyOf": [field, _TEMPLATE], "description": field.get("description", "")}
        for name, field in check["properties"].items()
    }
    return {**check, "properties": properties}
