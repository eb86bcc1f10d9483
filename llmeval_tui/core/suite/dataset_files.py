"""The files that a dataset's `path` names, and their rows."""

import glob
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from llmeval_tui.core.files.document import read_document
from llmeval_tui.core.files.rows import Row, read_rows, refuse_options
from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import closest, quoted
from llmeval_tui.core.suite.linked_files import TEXT_FIELDS
from llmeval_tui.core.suite.schema import CaseEntry, Dataset
from llmeval_tui.core.suite.shapes import Shape, resolve

YAML_SUFFIXES = (".yaml", ".yml")
_CASE = Shape(model=CaseEntry)
_TYPO = 0.85


def files_of(pattern: str, directory: Path) -> list[Path]:
    """One file, which may not exist, or all that a glob matches, in the order of their names."""
    if (directory / pattern).exists() or glob.escape(pattern) == pattern:
        return [directory / pattern]
    found = glob.glob(pattern, root_dir=directory, recursive=True)  # noqa: PTH207
    paths = (directory / name for name in sorted(found))
    # Excel keeps a ~$ file beside each workbook that is open.
    return [path for path in paths if path.is_file() and not path.name.startswith("~$")]


class RowReader:
    def rows(self, path: Path, dataset: Dataset, expected: Collection[str]) -> Iterable[Row]:
        """Raises InputError, like `read_rows`."""
        options = dataset.model_dump(exclude={"path", "columns"})
        if path.suffix.lower() not in YAML_SUFFIXES:
            return read_rows(path, expected=expected, **options)
        refuse_options(path, **options)
        return _yaml_rows(path, expected)


class RememberingReader(RowReader):
    """For an editor, which loads a suite at each pause in typing: reads what has changed."""

    def __init__(self) -> None:
        self._read: dict[Path, tuple[object, list[Row]]] = {}

    def rows(self, path: Path, dataset: Dataset, expected: Collection[str]) -> Iterator[Row]:
        status = path.stat() if path.is_file() else None
        version = status and (status.st_mtime_ns, status.st_size, dataset, list(expected))
        before, rows = self._read.pop(path, (None, []))
        if version and version == before:
            self._read[path] = version, rows
            yield from rows
            return
        rows = []
        for row in super().rows(path, dataset, expected):
            rows.append(row)
            yield row
        self._read[path] = version, rows


def _yaml_rows(path: Path, expected: Collection[str]) -> Iterator[Row]:
    """Each item is a row, whose columns are its fields and its `vars`."""
    document = read_document(path)
    problems = list(document.problems)
    items, keys = document.data, ()
    if isinstance(items, dict) and items.keys() == {"cases"}:
        items, keys = items["cases"], ("cases",)  # type: ignore[assignment]
    if items is not None and not isinstance(items, list):
        fix = "Write one case an item, such as: - {id: a, input: Hello}"
        raise SuiteError([document.diagnostic((), "this is no list of cases", fix, at_key=True)])
    for index, item in enumerate(items or ()):
        at = (*keys, index)
        if not isinstance(item, dict):
            fix = "Write it as a mapping, such as {input: Hello}."
            problems.append(document.diagnostic(at, "this item is no case", fix, at_key=True))
            continue
        fields, before = _CASE.fields(item), len(problems)
        for name in item.keys() - fields.keys() - set(expected):
            if meant := closest(name, fields, _TYPO):
                message, fix = f"unknown field {quoted(name)}", f"Did you mean {quoted(meant)}?"
                problems.append(document.diagnostic((*at, name), message, fix, at_key=True))
        for name in TEXT_FIELDS:
            if isinstance(link := item.get(name), dict) and link.keys() == {"file"}:
                fix = 'Write the text here, or move the case to the suite\'s "cases".'
                message = "a dataset cannot take a text from a file"
                problems.append(document.diagnostic((*at, name), message, fix, at_key=True))
        if len(problems) == before:
            yield Row(document.source.line_at(document.find(at)[1].start), _columns(item))
    if problems:
        raise SuiteError(problems)


def _columns(item: dict[str, Json]) -> dict[str, Json]:
    fields = {name: value for name, value in item.items() if name in CaseEntry.model_fields}
    others = {name: value for name, value in item.items() if name not in fields}
    case = resolve(fields, _CASE)
    own = case.pop("vars") if isinstance(case.get("vars"), dict) else {}
    return {**own, **resolve({"vars": others}, _CASE)["vars"], **case}
