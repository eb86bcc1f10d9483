import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.files.document import Document
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import ExactNumber
from llmeval_tui.core.suite.editing import append_item, set_value, to_yaml
from llmeval_tui.core.suite.shapes import ANY, resolve

TRICKY = st.sampled_from(
    ["no", "007", "1e3", "0o7", "", " a", "a\n", "a\n\n", "a\n b", "<<", "# x"]
)
TEXT = st.text(max_size=12) | TRICKY
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


def read(text, is_json=False):
    return resolve(Document("x", text, json_format=is_json).data, ANY)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("c:\n  - a  # é\n\n# next\nz: 1\n", "c:\n  - a  # é\n  - id: b\n\n# next\nz: 1\n"),
        ("c:\n- a\n  # on a\nz: 1", "c:\n- a\n  # on a\n- id: b\nz: 1"),
        ("c:\n  - {id: a}\n", "c:\n  - {id: a}\n  - {id: b}\n"),
        ("c: [a]  # x\n", "c: [a, {id: b}]  # x\n"),
        ("c: [\n  a,  # x\n]\n", "c: [\n  a,  # x\n  {id: b}\n]\n"),
        ("c: []  # x\nz: 1\n", "c:  # x\n  - id: b\nz: 1\n"),
        ("c:\nz: 1\n", "c:\n  - id: b\nz: 1\n"),
        ("z: 1", "z: 1\nc:\n  - id: b\n"),
        ("# top", "# top\nc:\n  - id: b\n"),
        ("{z: 1}", "{z: 1, c: [{id: b}]}"),
        ("c:\n  - |\n    a\n\nz: 1\n", "c:\n  - |\n    a\n  - id: b\n\nz: 1\n"),
        ("c:\n  - |\n    a", "c:\n  - |-\n    a\n  - id: b\n"),
        ("\ufeffc:\r\n  - 😀\r\n", "\ufeffc:\r\n  - 😀\r\n  - id: b\r\n"),
    ],
)
def test_appending_keeps_the_rest_of_the_text(before, after):
    assert append_item(before, ("c",), {"id": "b"}, is_json=False) == after


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
@pytest.mark.parametrize("items", [[], [{"id": "a"}]])
def test_json_keeps_its_layout(indent, items):
    before = json.dumps({"c": items, "z": 1}, indent=indent)
    after = json.dumps({"c": [*items, {"id": "b"}], "z": 1}, indent=indent)
    assert append_item(before, ("c",), {"id": "b"}, is_json=True) == after


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("r: 1  # why\n", ("r",), "2", 'r: "2"  # why\n'),
        ("r: a  # why\nz: 1\n", ("r",), "b\nc", "r: |-  # why\n  b\n  c\nz: 1\n"),
        ("g: {a: 1}\n", ("g", "a"), 0.9, "g: {a: 0.9}\n"),
        ("z: 1\n", ("g", "a"), True, "z: 1\ng:\n  a: true\n"),
        ("c:\n  - id: a\n  - id: b\n", ("c", 0, "x"), 1, "c:\n  - id: a\n    x: 1\n  - id: b\n"),
        ("r: 1\n", ("r",), ExactNumber("0.10000000000000000001"), "r: 0.10000000000000000001\n"),
    ],
)
def test_setting_a_value(before, path, value, after):
    assert set_value(before, path, value, is_json=False) == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c: &x [1]\nd: *x\n", "anchors"),
        ("d: &x [1]\nc: *x\n", "anchors"),
        ("c: text\n", "not a list"),
        ("c: [\n", "invalid YAML"),
    ],
)
def test_an_edit_that_would_do_harm_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        append_item(text, ("c",), 2, is_json=False)


@given(VALUES)
def test_written_yaml_reads_back_the_same(value):
    assert read(to_yaml(value)) == value


@given(st.lists(VALUES, max_size=2), VALUES, st.booleans())
def test_any_value_can_be_appended_or_set(items, value, is_json):
    data = {"c": items, "z": 1}
    text = json.dumps(data, indent=2) if is_json else to_yaml(data)
    assert read(append_item(text, ("c",), value, is_json=is_json), is_json)["c"] == [*items, value]
    assert read(set_value(text, ("c",), value, is_json=is_json), is_json) == {"c": value, "z": 1}
    changed = set_value(text, ("c", 0), value, is_json=is_json)
    assert read(changed, is_json)["c"] == [value, *items[1:]]


def test_a_number_too_long_to_write_is_named_as_the_cause():
    with pytest.raises(InputError, match="a number is longer than 256 characters"):
        set_value("c: 1\n", ("c",), 10**300, is_json=False)
