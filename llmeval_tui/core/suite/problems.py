"""Gathering a file's problems, so that the user sees them all at once."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.wording import listed, quoted
from llmeval_tui.core.suite.linked_files import Linked

MAX_PROBLEMS = 200
_SHOWN_ALIKE = 5


class Problem(NamedTuple):
    """A fault in a value, before it is given a line and a column."""

    keys: Keys
    message: str
    fix: str = ""
    at_key: bool = False


class RowPlace(NamedTuple):
    file: str
    line: int


@dataclass
class TableSeen:
    rows: int = 0
    columns: Iterable[str] = ()


class InvalidError(InputError):
    """A value has problems, whose keys start from that value."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems


class Problems:
    def __init__(self, linked: Linked) -> None:
        self._linked = linked
        self._found: dict[Diagnostic, Hashable] = {}
        """Each with its group of like problems, if it has one."""
        self._group_sizes: Counter[Hashable] = Counter()
        self._concealed_lines: set[tuple[str, int]] = set()
        self._row: RowPlace | None = None
        self.warnings: dict[str, Diagnostic] = {}
        """What may be a mistake, but leaves the suite valid. The first of each message."""
        self.extend(linked.problems)

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, keys: Keys, message: str, fix: str = "", at_key: bool = False) -> None:
        group = self._row and (self._row.file, message)
        if not group or self.admit(group):
            self.extend([self.locate(keys, message, fix, at_key)], group)

    def warn(self, problem: Problem) -> None:
        if problem.message not in self.warnings:
            self.warnings[problem.message] = replace(self.locate(*problem), source="")

    @contextmanager
    def in_row(self, row: RowPlace) -> Iterator[None]:
        """Meanwhile, problems are placed at a dataset's row, whatever their keys."""
        self._row = row
        try:
            yield
        finally:
            self._row = None

    @contextmanager
    def in_table(self, file: str) -> Iterator[TableSeen]:
        """Count its rows meanwhile. A problem that every one of them has is then shown once."""
        before, seen = self._group_sizes.copy(), TableSeen()
        yield seen
        for group, count in (self._group_sizes - before).items():
            alike = [found for found, its in self._found.items() if its == group]
            if len(alike) < 2 or not count == seen.rows == self._group_sizes[group]:
                continue
            first = alike[0]
            for found in alike:
                del self._found[found]
            del self._group_sizes[group]
            name = Path(file).name
            message = f"{first.message} (all {counted(count, 'row')} of {name} have this problem)"
            fix = f"{first.fix} The columns are: {listed(seen.columns, 30)}.".lstrip()
            self._found[replace(first, message=message, fix=fix)] = None

    def add_under(self, keys: Keys, problems: Iterable[Problem], owner: str = "") -> None:
        for inner, message, fix, at_key in problems:
            self.add((*keys, *inner), f"{owner}: {message}" if owner else message, fix, at_key)

    def extend(self, diagnostics: Iterable[Diagnostic], group: Hashable = None) -> None:
        for diagnostic in diagnostics:
            if len(self._found) == MAX_PROBLEMS:
                note = f"checking stopped here, after {MAX_PROBLEMS} problems"
                last = replace(diagnostic, message=note, fix="Mend those first.", source="")
                raise SuiteError([*self._in_order(), last])
            self._found.setdefault(diagnostic, group)

    def admit(self, group: Hashable, shown: int = _SHOWN_ALIKE) -> bool:
        """Count a case with the problem `group`, and say whether it is among the few to show."""
        self._group_sizes[group] += 1
        return self._group_sizes[group] <= shown

    def locate(self, keys: Keys, message: str, fix: str = "", at_key: bool = False) -> Diagnostic:
        if self._row:
            return Diagnostic(*self._row, 1, message, fix)
        document, keys = self._linked.place(keys)
        return document.diagnostic(keys, message, fix, at_key=at_key)

    def conceal(self, keys: Keys) -> None:
        """The value at `keys` is a secret, so no problem may show a line that it is on."""
        document, keys = self._linked.place(keys)
        value, source = document.find(keys)[1], document.source
        value = value.children[0] if value.kind == "alias" else value
        lines = range(source.line_at(value.start), source.line_at(value.end) + 1)
        self._concealed_lines.update((source.file, line) for line in lines)

    def require_unique(self, keys: Keys, names: Iterable[tuple[int, str]], field: str) -> None:
        """`names` has the index and the `field` of each item of the list at `keys`."""
        first: dict[str, int] = {}
        for index, name in names:
            if first.setdefault(name, index) != index:
                message = f"the {field} {quoted(name)} is used twice in {quoted(keys[-1])}"
                self.add((*keys, index, field), message, f"Give each its own {field}.")

    def error(self) -> SuiteError:
        return SuiteError(self._in_order())

    def _in_order(self) -> list[Diagnostic]:
        hidden = self._group_sizes - Counter(self._found.values())
        last = {group: diagnostic for diagnostic, group in self._found.items()}
        found = []
        for diagnostic, group in self._found.items():
            more = hidden[group] if last[group] is diagnostic else 0
            suffix = f" (and {counted(more, 'more case')})" if more else ""
            concealed = (diagnostic.file, diagnostic.line) in self._concealed_lines
            source = "" if concealed else diagnostic.source
            found.append(replace(diagnostic, message=diagnostic.message + suffix, source=source))
        own = self._linked.document.source.file
        return sorted(
            found, key=lambda at: (at.file != own, at.file, at.line, at.column) if at.line else ()
        )
