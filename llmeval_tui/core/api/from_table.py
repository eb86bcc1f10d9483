"""A suite for a table of cases: guesses at what its columns are, and the suite's text."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from textwrap import indent

from llmeval_tui.core.api.starter import new_suite_path, write_new
from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.files.header import by_plain_name, plain_name, spelling
from llmeval_tui.core.files.rows import read_rows
from llmeval_tui.core.files.writers import OneLine, to_flow_yaml, to_yaml
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.score import label_key
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.suite.check_lists import validate_check
from llmeval_tui.core.suite.load import parse_suite
from llmeval_tui.core.suite.problems import InvalidError
from llmeval_tui.core.suite.templates import is_template

CHECKS = {
    "label": "the answer is the label, in any letter case",
    "number": "the answer's last number is right",
    "json": "the answer's JSON has the right fields",
    "text": "the answer is the text, in any letter case",
    "contains": "the answer has the text somewhere",
}
"""The ways to hold an answer against a cell."""
_CELL = "{{ expected }}"
_WRITTEN: dict[str, list[dict[str, Json]]] = {
    "label": [{"kind": "label", "expected": _CELL}],
    "number": [
        {"kind": "number", "expected": _CELL},
        {"kind": "number", "expected": _CELL, "decimal_mark": ","},
    ],
    "json": [
        {"kind": "json_fields", "expected": _CELL, "threshold": 1},
        {"kind": "json_equals", "expected_json": _CELL},
    ],
    "text": [{"kind": "equals", "text": _CELL, "ignore_case": True}],
    "contains": [{"kind": "contains", "text": _CELL, "ignore_case": True}],
}
"""Each is written as the first of these that fits the column."""

_PROMPT_WIDTH = 64
_ROWS_READ = 5000
_LONGEST_LABEL = 60
_MOST_LABELS = 200
_INPUT_NAMES = ("input", "question", "prompt", "query", "text", "message")
_EXPECTED_NAMES = ("expected", "label", "target", "ideal", "gold", "answer", "category", "output")


@dataclass(frozen=True)
class Table:
    """The first rows of a file, as text."""

    path: Path
    reading: dict[str, Json]
    """What its entry in `datasets` needs beside the path, such as a sheet."""
    rows: Sequence[dict[str, str]]

    @classmethod
    def read(cls, path: Path, expected: Sequence[str] = (), **reading: Json) -> "Table":
        reading = {name: value for name, value in reading.items() if value is not None}
        found = islice(read_rows(path, expected=expected, **reading), _ROWS_READ)
        rows = [{name: as_text(cell) for name, cell in row.values.items()} for row in found]
        if not rows:
            raise InputError(f"{path} has no rows. It needs a header, and a row for each case.")
        return cls(path, reading, rows)

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))

    def column(self, typed: str) -> str:
        """Its header, however that was spelt."""
        alike = (each for each in self.columns if spelling(each) == spelling(typed))
        found = typed if typed in self.columns else next(alike, None)
        if found := found or by_plain_name(self.columns).get(plain_name(typed)):
            return found
        hint = suggest(typed, self.columns, "columns")
        raise InputError(f"{self.path} has no column {quoted(typed)}. {hint}")

    def cells(self, column: str) -> list[str]:
        """Those that are not blank."""
        return [cell for row in self.rows if (cell := row.get(column, "").strip())]

    def guess_columns(self) -> tuple[str, str]:
        """The input's and the expected answer's: by name, or else the longest and the last."""
        rest = [c for c in self.columns if plain_name(c) not in ("id", "tags", "critical")]
        rest = rest or self.columns
        expected = _named(rest, _EXPECTED_NAMES)
        others = [each for each in rest if each != expected] or rest
        longest = max(others, key=lambda column: sum(map(len, self.cells(column))))
        asked = _named(others, _INPUT_NAMES) or longest
        return asked, expected or next((c for c in reversed(rest) if c != asked), asked)

    def guess_check(self, column: str) -> str:
        """One of `CHECKS`."""
        cells = self.cells(column)
        if cells and all(isinstance(exact_json.parse(cell)[0], dict | list) for cell in cells):
            return "json"
        # With a leading zero it is a code, for which 7 is no right answer.
        codes = any(cell[0] == "0" and cell[1:2].isdigit() for cell in cells)
        if not codes and _first_valid(_WRITTEN["number"], cells):
            return "number"
        labels = self._labels(column)
        short = all(len(label) <= _LONGEST_LABEL for label in labels)
        return "label" if short and len(labels) <= min(_MOST_LABELS, 0.8 * len(cells)) else "text"

    def guess_prompt(self, column: str, check: str) -> str:
        if check == "label" and len(labels := self._labels(column)) <= _MOST_LABELS:
            prompt = f"Reply with one of these labels, and nothing else:\n{_in_lines(labels)}"
        elif check.startswith("json"):
            values = (exact_json.parse(cell)[0] for cell in self.cells(column))
            names = dict.fromkeys(n for value in values if isinstance(value, dict) for n in value)
            fields = f" Its fields are:\n{_in_lines(names)}" if names else ""
            prompt = f"Reply with JSON, and nothing else.{fields}"
        elif check == "number":
            prompt = "Work out the answer, and end your reply with the number."
        else:
            prompt = "Reply with the answer, and nothing else."
        return f"{{% raw %}}{prompt}{{% endraw %}}" if is_template(prompt) else prompt

    def _labels(self, column: str) -> list[str]:
        """Each in its commonest spelling."""
        spellings = reversed(Counter(self.cells(column)).most_common())
        return sorted({label_key(cell): cell for cell, _ in spellings}.values())


def _in_lines(names: Iterable[str]) -> str:
    """With commas between, in lines that fit the editor. No name is split."""
    lines: list[str] = []
    for name in names:
        if lines and len(lines[-1]) + len(name) < _PROMPT_WIDTH:
            lines[-1] += f", {name}"
        else:
            lines.append(name)
    return ",\n".join(lines)


def _named(columns: Sequence[str], names: Sequence[str]) -> str | None:
    return next((c for name in names for c in columns if name in plain_name(c).split("_")), None)


def _first_valid(checks: Sequence[dict[str, Json]], cells: Sequence[str]) -> dict[str, Json] | None:
    """The first that every cell can fill."""
    for check in checks if cells else ():
        with suppress(InvalidError):
            for cell in set(cells):
                validate_check({k: cell if v == _CELL else v for k, v in check.items()})
            return check
    return None


def _check(name: str, cells: Sequence[str]) -> dict[str, Json]:
    every = [check for checks in _WRITTEN.values() for check in checks]
    if checks := _WRITTEN.get(name) or [check for check in every if check["kind"] == name]:
        return _first_valid(checks, cells) or checks[0]
    raise InputError(f"there is no check {quoted(name)} here. {suggest(name, CHECKS, 'checks')}")


def recorded(table: Table, column: str) -> dict[str, Json]:
    """The spec that grades the answers in a column."""
    return {"provider": "recorded", "column": table.column(column)}


def write_from_table(
    path: Path,
    table: Table,
    specs: Sequence[dict[str, Json]],
    *,
    input: str,
    expected: str,
    check: str | None = None,
    prompt: str | None = None,
) -> Path:
    """To a new YAML file, or into a folder. Nothing is written unless the suite is valid."""
    input, expected = table.column(input), table.column(expected)
    answers = [spec["column"] for spec in specs if "column" in spec]
    if expected in (input, *answers):
        what = "input" if expected == input else "answers"
        raise InputError(f"{quoted(expected)} cannot hold both the {what} and what is expected.")
    for column in answers:
        if plain_name(column) in ("input", "expected"):
            raise InputError(f"Answers cannot be read from a column {quoted(column)}. Rename it.")
    path = new_suite_path(path)
    check = check or table.guess_check(expected)
    defaults = ""
    if len(answers) < len(specs):
        prompt = table.guess_prompt(expected, check) if prompt is None else prompt
        if "instructions" in map(plain_name, {*table.columns} - {input, expected}):
            prompt += "\n\n{{ instructions }}"  # Or else a row's own would take its place.
        defaults = _PROMPT + indent(to_yaml({"instructions": prompt.strip() + "\n"}), "  ")
    place = Path(os.path.relpath(table.path.resolve(), path.parent.resolve())).as_posix()
    columns = OneLine(input=input, expected=expected)
    text = _SUITE.format(
        id=to_flow_yaml(table.path.stem),
        defaults=defaults if prompt and prompt.strip() else "",
        check=to_flow_yaml(_check(check, table.cells(expected))),
        configurations=indent(to_yaml(list(_configurations(specs))), "  "),
        dataset=indent(to_yaml([{"path": place, **table.reading, "columns": columns}]), "  "),
    )
    # The folder has to be there for a path that leads out of it to be found.
    return write_new(path, text, check=lambda: parse_suite(text, path))


def _configurations(specs: Sequence[dict[str, Json]]) -> Iterator[Json]:
    names = [spec.get("column") or spec["model"].rpartition("/")[2] for spec in specs]
    for name, spec in zip(names, specs, strict=True):
        whole = spec.get("column") or f"{spec['provider']}/{spec['model']}"
        yield {"id": name if names.count(name) == 1 else whole, "spec": spec}


_PROMPT = "  # The prompt. It can use any column, as {{ column_name }}.\n"
_SUITE = """\
id: {id}
objective: pass_rate # select the configuration that passes most cases
# gate: {{min_pass_rate: 0.9}} # with this, `llmeval run` exits 1 below 90%

defaults: # for every case
{defaults}\
  checks:
    - {check}

configurations: # each is asked every case
{configurations}
datasets: # each row is a case
{dataset}"""
