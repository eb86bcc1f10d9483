"""A dataset's rows as case entries."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from llmeval_tui.core.files.header import plain_name
from llmeval_tui.core.files.rows import JSON_SUFFIXES, Row, read_rows
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.suite.cases import Entry, RowPlace
from llmeval_tui.core.suite.defaults import truth_of
from llmeval_tui.core.suite.problems import InvalidError, Problem, Problems
from llmeval_tui.core.suite.schema import Dataset

FIELDS = ("id", "input", "instructions", "tags", "critical", "output")
_NOT_CONTENT = frozenset({"id", "tags", "critical", "output"})
"""Relabelling a row, or recording another answer to it, leaves it the same case."""


def dataset_entries(
    dataset: Dataset, keys: Keys, directory: Path, used: Collection[str], problems: Problems
) -> Iterator[Entry]:
    """`used` has the variables of the suite's templates, which help to find the header."""
    path = directory / dataset.path
    columns = _Columns(dataset.columns, used, keep_names=path.suffix.lower() in JSON_SUFFIXES)
    options = dataset.model_dump(exclude={"path", "columns"})
    file, empty = str(path), True
    try:
        for row in read_rows(path, expected=columns.expected, **options):
            empty = False
            if entry := _entry(row, columns, RowPlace(file, row.line), problems):
                yield entry
        if empty:
            problems.add((*keys, "path"), f"{quoted(dataset.path)} has no rows", "Add a row.")
    except SuiteError as error:
        problems.extend(error.diagnostics)
    except InvalidError as error:
        problems.add_under(keys, error.problems)
    except InputError as error:
        problems.add((*keys, "path"), str(error))


class _Columns:
    """Which variable each column is: its plain name, and any other that the suite calls it by."""

    def __init__(self, named: Mapping[str, str], used: Collection[str], keep_names: bool) -> None:
        self._named = named
        self._aliases = {name: name for name in (*FIELDS, *sorted(used))} | dict(named)
        self._keep_names = keep_names
        self._headers: tuple[str, ...] | None = None
        self._sources: dict[str, str] = {}
        self._not_content = {plain_name(self._aliases[name]) for name in _NOT_CONTENT}
        self.expected = list(self._aliases.values())

    def variables(self, row: Row) -> dict[str, Json]:
        if (headers := tuple(row.values)) != self._headers:
            self._headers, self._sources = headers, self._match(headers)
        return {name: row.values[header] for name, header in self._sources.items()}

    def content_id(self, row: Row) -> str:
        content = {
            name: text.replace("\r\n", "\n")
            for header, value in row.values.items()
            if (name := plain_name(header)) not in self._not_content and (text := as_text(value))
        }
        return f"row-{sha256_of(content)[:12]}"

    def _match(self, headers: tuple[str, ...]) -> dict[str, str]:
        by_name = {plain_name(header): header for header in headers}
        sources = {header: header for header in headers} if self._keep_names else dict(by_name)
        for name, wanted in self._aliases.items():
            header = wanted if wanted in headers else by_name.get(plain_name(wanted))
            if header is not None:
                sources[name] = header
            elif name in self._named and self._headers is None:
                message = f"the dataset has no column {quoted(wanted)}"
                fix = suggest(wanted, headers, "columns")
                raise InvalidError(Problem(("columns", name), message, fix))
        return sources


def _entry(row: Row, columns: _Columns, place: RowPlace, problems: Problems) -> Entry | None:
    variables = columns.variables(row)
    given = as_text(variables.get("id")).strip()
    flag = as_text(variables.get("critical")).strip()
    critical = truth_of(flag)
    if flag and critical is None:
        if problems.admit(group := (place.file, "critical")):
            message = f'"critical" cannot be {quoted(flag)}'
            fix = "Write true or false, or leave it empty."
            problems.extend([Diagnostic(*place, 1, message, fix)], group)
        return None
    tags, output = variables.get("tags"), variables.get("output")
    return Entry(
        place=place,
        id=given or columns.content_id(row),
        id_is_derived=not given,
        input=as_text(variables.get("input")) or None,
        instructions=as_text(variables.get("instructions")) or None,
        variables=variables,
        tags=tuple(map(as_text, tags)) if isinstance(tags, list) else _split_tags(as_text(tags)),
        critical=critical,
        output=None if output is None else as_text(output),
    )


@lru_cache(maxsize=1024)
def _split_tags(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split("[,;\n]", cell))))
