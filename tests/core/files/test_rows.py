import csv
import io
import json
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.files.rows import read_rows
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES

CLEAN = [{"question": "Où, là?", "answer": "007"}, {"question": "b", "answer": "no"}]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")

    def read(name, content, **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows(folder / name, **options))

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize("expected", [(), ("question",)])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '\ufeffquestion,answer\r\n"Où, là?",007\r\nb,no\r\n'),
        ("a.csv", "question;answer\nOù, là?;007\n;\n\nb;no"),
        ("a.csv", "sep=;\nquestion;answer\nOù, là?;007\nb;no"),
        ("a.CSV", 'Support cases,\n,\nquestion,answer,,\n"Où, là?",007,,\nb,no,,'),
        ("a.csv", "Cases, March\nquestion;answer\nOù, là?;007\nb;no"),
        ("a.csv", 'question, answer\r"Où, là?", 007\rb, no\r'),
        ("a.csv", ',question,answer\n0,"Où, là?",007\n1,b,no'),
        ("a.tsv", "question\tanswer\nOù, là?\t007\nb\tno\n"),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, CLEAN))),
        ("a.json", json.dumps(CLEAN, indent=2)),
        ("a.json", "\n".join(map(json.dumps, CLEAN))),
        ("a.xlsx", workbook(s=[["Title"], [], list(CLEAN[0]), *(list(r.values()) for r in CLEAN)])),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_files_as_people_save_them_read_like_clean_ones(rows, name, content, expected):
    assert [row.values for row in rows(name, content, expected=expected)] == CLEAN


def test_a_header_takes_the_spelling_that_is_expected(rows):
    [row] = rows("a.csv", " BEST answer ,Other One\n1,2", expected=["best_answer"])
    assert row.values == {"best_answer": "1", "Other One": "2"}


def test_one_column_keeps_separators_in_its_cells(rows):
    found = rows("a.csv", "Title\ninput\na; b\nc, d\n", expected=["input"])
    assert [row.values["input"] for row in found] == ["a; b", "c, d"]


def test_lines_are_physical(rows):
    assert [row.line for row in rows("a.csv", 'a,b\n"1\n2",3\n\n4,5\n')] == [2, 5]
    assert [row.line for row in rows("a.json", '\n[{"a":\n1},\n\n {"a": 2}]')] == [2, 5]
    assert [row.line for row in rows("a.xlsx", workbook(s=[[], [None, "a"], [], [None, 1]]))] == [4]


def test_header_row_overrides_the_search(rows):
    [row] = rows("a.csv", "x,y\na;b\n1;2", header_row=2)
    assert (row.line, row.values) == (3, {"a": "1", "b": "2"})


def test_the_sheet_with_the_expected_header_is_chosen(rows):
    content = workbook(notes=[["Read me"], ["Hello"]], cases=[["Input"], ["a"]])
    assert [row.values for row in rows("a.xlsx", content, expected=["input"])] == [{"input": "a"}]


def test_workbook_cells_are_text(rows):
    content = workbook(s=[list("abcde"), [5, 0.1 + 0.2, True, date(2024, 2, 1), None]], t=[["x"]])
    [row] = rows("a.xlsx", content, sheet="S")
    assert list(row.values.values()) == ["5", "0.3", "TRUE", "2024-02-01", ""]


def test_a_workbook_error_is_its_text_as_in_a_csv_file(rows):
    cells = ["#N/A", "#DIV/0!", '<c t="e"><v>']
    [row] = rows("a.xlsx", workbook(s=[list("abc"), cells]))
    assert list(row.values.values()) == cells


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_has_to_be_named(rows, encoding):
    content = "a,b\n1,é\n".encode(encoding)
    with pytest.raises(SuiteError, match=r'(?s)not UTF-8.*CSV UTF-8.*"encoding"'):
        rows("a.csv", content)
    assert rows("a.csv", content, encoding=encoding)[0].values["b"] == "é"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "a,b\n1,2,3\n4,5\n6\n", {}, r"(?s):2:1: .*3 cells.* has 2.*:4:1: .*1 cell,"),
        ("a.csv", "a,b\n1,2,3\n4,5,6\n7,8,9\n", {"expected": ["a"]}, ":2:1: .*3 cells"),
        ("a.csv", 'a,b\n1,"open\n2,3\n', {}, ":2:1: a quote in this row is never closed"),
        ("a.csv", 'a,b\n1,"x" y\n', {}, ":2:1: .*closed before the end"),
        ("a.csv", "a\n1\0", {}, ":2:1: this line holds a NUL"),
        ("a.csv", "a,A \n1,2", {}, "two columns are named"),
        ("a.csv", "a\n1", {"header_row": 9}, "no header in row 9"),
        ("a.csv", "a\n1", {"sheet": "s"}, "does not apply"),
        ("a.csv", "a\n1", {"encoding": "hex"}, "unknown encoding"),
        ("a.csv", "a\n1", {"delimiter": ";;"}, "one character"),
        ("a.jsonl", '{"a":1}\n{"a":}\n[1]', {}, r"(?s):2:6: invalid JSON.*:3:1: .*not a JSON obj"),
        ("a.jsonl", '{"a":1,"a":2}\n{"a":Infinity}', {}, r"(?s)given twice.*Infinity"),
        ("a.jsonl", '{"a":' + "[" * 5000 + "]" * 5000 + "}", {}, "nested deeper"),
        ("a.json", '[{"a":1},\n {"a":1}', {}, ":2:9: .*closing bracket"),
        ("a.json", '[{"a":1}] x', {}, "more after the end"),
        ("a.json", '{\n"rows": []\n}', {}, "not the start of a list of rows"),
        ("a.xlsx", "a,b", {}, "no workbook"),
        ("a.xlsx", workbook(s=[["a"]], t=[["b"]]), {}, 'Set "sheet" to one of: s, t'),
        ("a.ods", "", {}, "save it as"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_bad_files_are_explained(rows, name, content, options, message):
    with pytest.raises(InputError, match=message):
        rows(name, content, **options)


@pytest.mark.parametrize(
    ("name", "form"), [("a.csv", "a\n%s\n"), ("a.jsonl", '{"a":"%s"}'), ("a.json", '[{"a":"%s"}]')]
)
def test_the_limit_of_a_row(rows, name, form):
    assert len(rows(name, form % ("x" * 200_000))[0].values["a"]) == 200_000
    for cell in "é" * (MAX_TEXT_BYTES // 2 + 1), "x" * (MAX_TEXT_BYTES * 4):
        with pytest.raises(SuiteError, match="limit of 4 MiB"):
            rows(name, form % cell)


def test_a_json_list_longer_than_the_window(rows):
    items = [{"n": n, "text": "x" * 100_000} for n in range(200)]
    assert [row.values for row in rows("a.json", json.dumps(items))] == items


CELL = st.text(st.sampled_from(list('ab ,;\t"\n\r\u2028é😀0')), max_size=8)


@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t"))
def test_any_table_reads_back_the_same(rows, table, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("x", "y"), *table])
    found = [tuple(row.values.values()) for row in rows("a.csv", text.getvalue(), expected=["x"])]
    assert found == [cells for cells in table if "".join(cells).strip()]


@given(st.lists(st.fixed_dictionaries({"a": CELL | st.lists(st.integers())}), max_size=4))
def test_any_objects_read_back_the_same(rows, items):
    lines = "\n".join(json.dumps(item, ensure_ascii=False) for item in items)
    assert [row.values for row in rows("a.jsonl", lines)] == items
    assert [row.values for row in rows("a.json", json.dumps(items, indent=1))] == items


@given(st.text('[]{}",:;\n\r a1\\', max_size=30), st.sampled_from(["a.csv", "a.json"]))
def test_noise_gives_rows_or_a_located_problem(rows, text, name):
    try:
        lines = [row.line for row in rows(name, text)]
    except SuiteError as error:
        lines = [problem.line for problem in error.diagnostics]
    assert all(1 <= line <= len(text.splitlines()) + 1 for line in lines)
