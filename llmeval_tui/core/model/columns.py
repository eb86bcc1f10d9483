"""Many named tuples held by column, where they take less room and one field is quick to read."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, compress, repeat
from operator import attrgetter, countOf, eq
from typing import Any, NamedTuple, TypeVar, overload

Row = TypeVar("Row", bound=NamedTuple)

_ARRAY_CODES: Mapping[type, str] = {float: "d", int: "q"}


class Page(NamedTuple):
    """Consecutive rows."""

    size: int
    columns: Mapping[str, Sequence[Any]]
    """By field. A column of one value stands for that value in every row."""

    def column(self, name: str) -> Iterable[Any]:
        values = self.columns[name]
        return repeat(values[0], self.size) if len(values) == 1 else values

    def where(self, name: str, test: Callable[[Any], object]) -> "Page":
        passes = list(map(bool, map(test, self.columns[name])))
        if all(passes):
            return self
        if not any(passes):
            return Page(0, {})
        columns = {
            name: values if len(values) == 1 else compact(list(compress(values, passes)))
            for name, values in self.columns.items()
        }
        return Page(sum(passes), columns)


def compact(values: Sequence[Any]) -> Sequence[Any]:
    """In an array, a number takes a quarter of the room."""
    kind = type(values[0])
    if kind in _ARRAY_CODES and countOf(map(type, values), kind) == len(values):
        return array(_ARRAY_CODES[kind], values)
    return values


class Columns(Sequence[Row]):
    """It makes each row anew when asked, so go through `column` and `where` if speed matters."""

    def __init__(self, kind: type[Row], pages: Iterable[Page]) -> None:
        self.kind = kind
        self.pages = [page for page in pages if page.size]
        self._starts = [0, *accumulate(page.size for page in self.pages)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row]:
        each = (zip(*map(page.column, self.kind._fields), strict=True) for page in self.pages)
        return map(partial(tuple.__new__, self.kind), chain.from_iterable(each))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        number = bisect_right(self._starts, index) - 1
        place, columns = index - self._starts[number], self.pages[number].columns
        fields = (columns[name] for name in self.kind._fields)
        return self.kind._make(values[place if len(values) > 1 else 0] for values in fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))


def column(rows: Iterable[NamedTuple], name: str) -> Iterator[Any]:
    """One field of every row."""
    if isinstance(rows, Columns):
        return chain.from_iterable(page.column(name) for page in rows.pages)
    return map(attrgetter(name), rows)


def fields(rows: Sequence[NamedTuple], *names: str) -> Iterator[tuple[Any, ...]]:
    """Some fields of every row."""
    return zip(*(column(rows, name) for name in names), strict=True)


def where(rows: Sequence[Row], name: str, test: Callable[[Any], object]) -> Sequence[Row]:
    """The rows whose field of that name passes the test."""
    if isinstance(rows, Columns):
        return Columns(rows.kind, (page.where(name, test) for page in rows.pages))
    return list(compress(rows, map(test, column(rows, name))))
