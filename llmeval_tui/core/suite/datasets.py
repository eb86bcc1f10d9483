"""A dataset's rows as case entries."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from llmeval_tui.core.files.header import by_plain_name, plain_name, variable_name
from llmeval_tui.core.files.rows import JSON_SUFFIXES, PARQUET_SUFFIX, Row
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.suite.cases import Entry
from llmeval_tui.core.suite.chat_rows import chat_messages, read_chat
from llmeval_tui.core.suite.dataset_files import YAML_SUFFIXES, RowReader
from llmeval_tui.core.suite.defaults import truth_of
from llmeval_tui.core.suite.nested_values import parsed, reached_into
from llmeval_tui.core.suite.problems import InvalidError, Problem, Problems, RowPlace
from llmeval_tui.core.suite.row_fields import (
    PLAIN_FIELDS,
    SHAPED_FIELDS,
    WATCHED,
    refuse_stray_checks,
    shaped_fields,
)
from llmeval_tui.core.suite.schema import Dataset

_NOT_CONTENT = frozenset({"id", "tags", "critical", "output"})
"""Relabelling a row, or recording another answer to it, leaves it the same case."""


class ColumnUse(NamedTuple):
    """What the rest of a suite takes from its rows."""

    names: Collection[str]
    """The variables of its templates."""
    answers: Collection[str]
    """The columns that its `recorded` configurations name."""
    default_input: str | None


def dataset_entries(
    dataset: Dataset, keys: Keys, path: Path, reader: RowReader, use: ColumnUse, problems: Problems
) -> Iterator[Entry]:
    keep_names = path.suffix.lower() in (*JSON_SUFFIXES, *YAML_SUFFIXES, PARQUET_SUFFIX)
    columns = _Columns(dataset.columns, use, keep_names)
    asked = SHAPED_FIELDS if path.suffix.lower() in YAML_SUFFIXES else dataset.columns
    file = str(path)
    try:
        with problems.in_table(file) as seen:
            for row in reader.rows(path, dataset, columns.expected):
                seen.rows, seen.columns = seen.rows + 1, row.values
                variables, place = columns.variables(row), RowPlace(file, row.line)
                try:
                    yield _entry(row, variables, columns, asked, place)
                except InvalidError as error:
                    with problems.in_row(place):
                        problems.add_under((), error.problems)
        if not seen.rows:
            problems.add((*keys, "path"), f"{quoted(path.name)} has no rows", "Add a row.")
    except SuiteError as error:
        problems.extend(error.diagnostics)
    except InvalidError as error:
        problems.add_under(keys, error.problems)
    except InputError as error:
        problems.add((*keys, "path"), str(error))


class _Columns:
    """Which variable each column is: its plain name, and any other that the suite calls it by."""

    def __init__(self, named: Mapping[str, str], use: ColumnUse, keep_names: bool) -> None:
        self.use = use
        self._named = named
        names = (*PLAIN_FIELDS, *sorted(use.names), *sorted(use.answers))
        self._aliases = {name: name for name in names} | dict(named)
        self._keep_names = keep_names
        self._headers: tuple[str, ...] | None = None
        self._sources: dict[str, str] = {}
        self._not_content = {plain_name(self._aliases[name]) for name in _NOT_CONTENT}
        self._read = set(map(plain_name, (*use.names, *use.answers)))
        self._read |= set(map(plain_name, named.values())) - (named.keys() & set(SHAPED_FIELDS))
        self.expected = list(self._aliases.values())
        self.unread: dict[str, str] = {}
        """The variables that are named like a case's field and that no template reads, by field."""
        self.spare: list[str] = []
        """The headers of the columns that nothing in the suite names."""

    def variables(self, row: Row) -> dict[str, Json]:
        if (headers := tuple(row.values)) != self._headers:
            self._headers, self._sources = headers, self._match(headers)
            watched = WATCHED - self._read
            self.unread = {f: name for name in self._sources if (f := plain_name(name)) in watched}
            known = {*self._read, *WATCHED, *map(plain_name, self.expected)}
            self.spare = [header for header in headers if plain_name(header) not in known]
        variables = {name: row.values[header] for name, header in self._sources.items()}
        if "vars" in variables and isinstance(own := parsed(variables["vars"]), dict):
            return {name: own[name] for name in self.use.names if name in own} | variables
        return variables

    def content_id(self, row: Row, variables: Mapping[str, Json]) -> str:
        cells: Mapping[str, Json] = row.values
        if self.use.answers:
            # Other columns may hold the answers of models that this suite does not name.
            asked = {*self.use.names, *PLAIN_FIELDS, *SHAPED_FIELDS} - {*self.use.answers}
            cells = {name: variables[name] for name in asked if name in variables}
        content = {
            _name_in_ids(header): text.replace("\r\n", "\n")
            for header, value in cells.items()
            if plain_name(header) not in self._not_content and (text := as_text(value))
        }
        return f"row-{sha256_of(content)[:12]}"

    def _match(self, headers: tuple[str, ...]) -> dict[str, str]:
        by_name = by_plain_name(headers)
        sources = {header: header for header in headers} if self._keep_names else dict(by_name)
        spellings = {
            **{_name_in_ids(header): header for header in by_name.values()},
            **{variable_name(name): header for name, header in by_name.items()},
            **by_name,
        }
        for name, wanted in self._aliases.items():
            header = wanted if wanted in headers else spellings.get(plain_name(wanted))
            if header is not None:
                sources[name] = header
            elif name in self._named and self._headers is None:
                message = f"the dataset has no column {quoted(wanted)}"
                fix = suggest(wanted, headers, "columns")
                raise InvalidError(Problem(("columns", name), message, fix))
        return sources


@lru_cache(maxsize=4096)
def _name_in_ids(header: str) -> str:
    """A plain name without vowel signs. Stored ids were made from it, and must still pair."""
    folded = unicodedata.normalize("NFKC", header).strip().lower()
    return "_".join(re.findall(r"\w+", folded)) or folded


def _entry(
    row: Row, variables: dict[str, Json], columns: _Columns, asked: Collection[str], place: RowPlace
) -> Entry:
    """Raises InvalidError."""
    given = as_text(variables.get("id")).strip()
    flag = as_text(variables.get("critical")).strip()
    critical = truth_of(flag)
    if flag and critical is None:
        fix = "Write true or false, or leave it empty."
        raise InvalidError(Problem((), f'"critical" cannot be {quoted(flag)}', fix))
    tags, output = variables.get("tags"), variables.get("output")
    entry = Entry(
        place=place,
        id=given or columns.content_id(row, variables),
        id_is_derived=not given,
        input=as_text(variables.get("input")) or None,
        instructions=as_text(variables.get("instructions")) or None,
        variables=variables,
        tags=tuple(map(as_text, tags)) if isinstance(tags, list) else _split_tags(as_text(tags)),
        critical=critical,
        output=None if output is None else as_text(output),
    )
    if columns.unread:
        cells = {field: variables[name] for field, name in columns.unread.items()}
        text = entry.input or ("" if columns.use.default_input is None else None)
        entry.written, entry.checks, entry.unused, entry.unasked = shaped_fields(cells, asked, text)
        entry.instructions = _joined(entry.instructions, entry.written.instructions)
    if columns.spare and not entry.checks:
        refuse_stray_checks({header: row.values[header] for header in columns.spare})
    _take_input_from_chat(entry, columns.use.default_input)
    return entry


def _take_input_from_chat(entry: Entry, default_input: str | None) -> None:
    """A chat's last turn is the input, unless the suite makes an input of its own."""
    turns = entry.written.messages
    messages = chat_messages(parsed(entry.variables.get("input")))
    if messages and "input" not in reached_into(default_input or ""):
        fix = 'Give it turns of text that end with the user\'s, or write "input" under "defaults".'
        try:
            chat = read_chat(messages)
        except ValueError as error:
            raise InvalidError(Problem((), f'in the chat under "input", {error}', fix)) from None
        if not chat.turns or chat.turns[-1].role != "user":
            raise InvalidError(Problem((), "the chat does not end with a user's message", fix))
        entry.chat, turns = messages, [*turns, *chat.turns]
        entry.instructions = _joined(entry.instructions, chat.instructions)
    elif not turns or turns[-1].role != "user" or entry.input or default_input is not None:
        return
    entry.input = turns[-1].content
    files = [*turns[-1].attachments, *entry.written.attachments]
    entry.written = entry.written.model_copy(update={"messages": turns[:-1], "attachments": files})


def _joined(*instructions: str | None) -> str | None:
    return "\n\n".join(filter(None, instructions)) or None


@lru_cache(maxsize=1024)
def _split_tags(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split("[,;\n]", cell))))
