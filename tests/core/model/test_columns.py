from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.model.columns import Columns, Page, column, compact, fields, where


class Row(NamedTuple):
    name: str
    flag: bool
    count: int | None
    time: float | None


PAGES = st.lists(
    st.lists(
        st.builds(
            Row,
            st.sampled_from("ab"),
            st.booleans(),
            st.none() | st.integers(-(2**63), 2**63 - 1),
            st.none() | st.floats(allow_nan=False),
        ),
        min_size=1,
        max_size=4,
    ),
    max_size=4,
)


def page_of(rows):
    columns = (c[:1] if len(set(map(repr, c))) == 1 else c for c in zip(*rows, strict=True))
    return Page(len(rows), dict(zip(Row._fields, map(compact, columns), strict=True)))


@given(PAGES)
def test_columns_behave_as_the_list_of_their_rows(pages):
    rows, held = [row for page in pages for row in page], Columns(Row, map(page_of, pages))
    assert repr(list(held)) == repr(rows)
    assert held == rows
    assert held != [*rows, Row("a", True, 1, 1.0)]
    assert [held[index] for index in range(-len(rows), len(rows))] == rows * 2
    assert held[1::2] == rows[1::2]
    with pytest.raises(IndexError):
        held[len(rows)]


@given(PAGES, st.sampled_from(Row._fields), st.booleans())
def test_a_field_is_read_and_tested_alike_in_columns_and_in_a_list(pages, name, as_list):
    rows = [row for page in pages for row in page]
    held = rows if as_list else Columns(Row, map(page_of, pages))
    assert list(column(held, name)) == [getattr(row, name) for row in rows]
    assert list(fields(held, "time", name)) == [(row.time, getattr(row, name)) for row in rows]
    chosen = where(where(held, name, bool), "name", "a".__eq__)
    expected = [row for row in rows if getattr(row, name) and row.name == "a"]
    assert (repr(list(chosen)), len(chosen)) == (repr(expected), len(expected))
