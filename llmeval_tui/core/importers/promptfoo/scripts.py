"""Assertions that need code, as checks that run it from a file beside the suite. None runs here."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files as resources
from pathlib import Path

from llmeval_tui.core.checks.files import relative
from llmeval_tui.core.importers.promptfoo import files
from llmeval_tui.core.importers.promptfoo.assertions import CheckData, text_of
from llmeval_tui.core.importers.promptfoo.cases import Case, new_names
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.importers.promptfoo.naming import Ids
from llmeval_tui.core.importers.promptfoo.pairing import Configuration
from llmeval_tui.core.importers.promptfoo.schema import Assertion
from llmeval_tui.core.model.strict import Json

_SUFFIXES = {"python": (".py",), "javascript": (".cjs", ".js", ".mjs")}
_USUAL_FUNCTION = {"python": "get_assert", "javascript": "default"}
_NOT_KEPT = re.compile(
    r"""\bcontext(?:\??\.|\[['"]|\.get\(['"])"""
    r"(test|provider|providerResponse|logProbs|metadata|trace)\b"
)
_PARSES_IT = re.compile(r"(JSON\.parse|json\.loads)\(\s*output\b")
_EMPTY_TABLE = re.compile(r"(?m)^((?:const )?ASSERTIONS\b.*)\{\}")
_UNFIT_FOR_RAW = re.compile(r"""`|\$\{|'''|['\\]\Z|[^\n\t -~\xa0-\u2027]""")


class Scripts:
    def __init__(
        self,
        folder: Path,
        destination: Path,
        configurations: Sequence[Configuration],
        cases: Sequence[Case],
        blanks: Sequence[str],
    ) -> None:
        """`blanks` are the variables that the suite sets for the tests that do not."""
        self._folder = folder
        self._destination = destination
        self._configurations = configurations
        self._new_names = new_names(cases)
        self._blanks = blanks
        self._ids = Ids()
        self._tables: dict[str, dict[str, str]] = {}
        """For each language in use, the name of each piece of code."""

    def files(self) -> dict[Path, str]:
        return {self._path(language): self._text(language) for language in self._tables}

    def entry(self, function: str) -> str:
        self._tables.setdefault("python", {})
        return f"{self._path('python').name}:{function}"

    def check(self, assertion: Assertion, value: Json, case: Case) -> CheckData:
        """`value` is code, or names its file. Raises UnsupportedError."""
        language, written = assertion.name, text_of(value)
        code, source = self._file(written, language) if names_a_script(written) else ("", written)
        if match := _NOT_KEPT.search(source):
            raise UnsupportedError(f"it reads context.{match[1]}, which is not kept here")
        table = self._tables.setdefault(language, {})
        if not code and source not in table:
            table[source] = self._ids.new(assertion.metric or language, language)
        code = code or table[source]
        options: dict[str, Json] = {
            "negate": assertion.negated or None,
            "threshold": assertion.threshold,
            "min_score": assertion.min_score,
            "config": assertion.others.get("config"),
            "renamed": {new: old for old, new in self._new_names.items() if old in case.variables}
            or None,
            "unset": [
                self._new_names.get(name, name)
                for name in self._blanks
                if name not in case.variables
            ]
            or None,
            "parsed_for": self._parsed_for(source, case) or None,
        }
        options = {name: each for name, each in options.items() if each is not None}
        if language == "python":
            return {
                "kind": "python",
                "entry": self.entry("check"),
                "args": {"code": code} | options,
            }
        command = ["node", f"./{self._path(language).name}", code]
        command += [json.dumps(options)] if options else []
        return {"id": language, "kind": "command", "command": command}

    def _file(self, reference: str, language: str) -> tuple[str, str]:
        """How a check names the function, and the text of its file."""
        name, _, function = reference.removeprefix(files.FILE).partition(":")
        path = self._folder / name
        if path.suffix not in _SUFFIXES[language]:
            raise UnsupportedError(f"its file must end in {' or '.join(_SUFFIXES[language])}")
        if not path.is_file():
            raise UnsupportedError("its file is missing")
        if path.resolve() == self._path(language).resolve():
            raise UnsupportedError("the import needs its file's name; give the suite another")
        place = relative(path, self._destination.parent)
        return f"{place}:{function or _USUAL_FUNCTION[language]}", files.text_of(path)

    def gets_objects(self, case: Case) -> bool:
        """Whether promptfoo surely hands some configuration's JSON to code as an object."""
        return case.output_is_json or any(_is_structured(c.spec) for c in self._configurations)

    def _parsed_for(self, source: str, case: Case) -> list[str]:
        """A field of an HTTP reply may be JSON or text of JSON, which the code shows."""
        return [
            each.id
            for each in self._configurations
            if case.output_is_json
            or _is_structured(each.spec)
            or (each.spec["provider"] == "http" and not _PARSES_IT.search(source))
        ]

    def _path(self, language: str) -> Path:
        stem = re.sub(r"\W", "_", self._destination.stem)
        return self._destination.with_name(f"{stem}_promptfoo{_SUFFIXES[language][0]}")

    def _text(self, language: str) -> str:
        copied = resources(f"{__package__}.copied") / f"assertions{_SUFFIXES[language][0]}"
        rows = "".join(
            f"    {json.dumps(name)}: {_literal(code, language)},\n"
            for code, name in self._tables[language].items()
        )
        text = copied.read_text(encoding="utf-8")
        return _EMPTY_TABLE.sub(lambda line: f"{line[1]}{{\n{rows}}}", text, count=1)


def names_a_script(value: Json) -> bool:
    return files.is_reference(value) and files.is_code(value)


def _is_structured(spec: dict[str, Json]) -> bool:
    params = spec.get("params", {})
    match params.get("response_format") or params.get("text"):
        case {"type": "json_schema"} | {"format": {"type": "json_schema"}}:
            return True
    return bool(spec.get("output_pointer") == "")


def _literal(code: str, language: str) -> str:
    """As it was written, where a raw string can hold it."""
    if _UNFIT_FOR_RAW.search(code):
        return repr(code) if language == "python" else json.dumps(code)
    return f"r'''{code}'''" if language == "python" else f"String.raw`{code}`"
