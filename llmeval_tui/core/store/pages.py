"""A run's narrow rows as pages of columns, of which the store keeps a copy once the run ends.

The copy only makes reading quick. Any write to the run forgets it, in the same transaction.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, TypeAlias

from pydantic_core import from_json, to_json

from llmeval_tui.core.model.columns import Page, compact
from llmeval_tui.core.model.errors import StoreError
from llmeval_tui.core.store.database import Database
from llmeval_tui.core.store.records import READERS

Packed: TypeAlias = tuple[int, list[tuple[Sequence[Any], Sequence[int]]]]
"""How many rows there are, and of each column its values as stored and each row's index among
them. It needs no indexes if there is one value for all the rows, or one for each."""


def pack(columns: Sequence[Sequence[Any]]) -> Packed:
    return len(columns[0]), list(map(_packed, columns))


def unpack(packed: Packed, fields: Sequence[str]) -> Page:
    size, columns = packed
    return Page(size, {name: _read(name, *c) for name, c in zip(fields, columns, strict=True)})


def kept(database: Database, run: int, fields: Sequence[str]) -> Iterator[Packed] | None:
    """In one query, so that no write comes between two pages."""
    sql = "SELECT body FROM pages WHERE run = ? AND fields = ? ORDER BY number"
    found = database.query(sql, (run, " ".join(fields)))
    return (from_json(body, cache_strings=False) for (body,) in found) if found else None


def keep(database: Database, run: int, tables: Mapping[tuple[str, ...], Iterable[Packed]]) -> None:
    """Each table is named by its fields. Hold the run's lock, so that nothing changes meanwhile."""
    with suppress(StoreError):  # On a full disk, say, the run is whole without the copy.
        rows = [
            (run, " ".join(fields), number, to_json(page, inf_nan_mode="constants"))
            for fields, pages in tables.items()
            for number, page in enumerate(pages)
        ]
        with database.transaction() as connection:
            connection.executemany("INSERT INTO pages VALUES (?, ?, ?, ?)", rows)


def forget(database: Database, run: int) -> None:
    database.query("DELETE FROM pages WHERE run = ?", (run,))


def _packed(column: Sequence[Any]) -> tuple[Sequence[Any], Sequence[int]]:
    indexes = dict(zip(dict.fromkeys(column), count()))
    if len(indexes) == 1:
        return column[:1], ()
    if len(indexes) == len(column):
        return column, ()
    return list(indexes), list(map(indexes.__getitem__, column))


def _read(field: str, values: Sequence[Any], indexes: Sequence[int]) -> Sequence[Any]:
    if field in READERS:
        values = list(map(READERS[field], values))
    return compact(list(map(values.__getitem__, indexes)) if indexes else values)
