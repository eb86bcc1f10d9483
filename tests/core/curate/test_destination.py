import pytest

from llmeval_tui.core.curate.destination import Destination, next_revision
from llmeval_tui.core.model.errors import InputError
from tests.support.transcripts import SUITE

CASE = {"id": "hello", "input": "New", "checks": [{"kind": "json_valid"}]}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)
    return tmp_path / "suite.yaml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "2"),
        ("9", "10"),
        ("v1.09", "v1.10"),
        ("beta", "beta-2"),
        ("2026-01-31", "2026-01-31-2"),
    ],
)
def test_the_next_revision(before, after):
    assert next_revision(before) == after


def test_a_taken_id_is_numbered_and_a_repeated_input_dropped(path):
    assert Destination(path).merge([CASE, {**CASE, "input": " NEW"}]).added == ("hello-2",)
    assert Destination(path).merge([CASE]).added == ()


def test_windows_line_ends_and_a_byte_order_mark_stay(path):
    path.write_bytes(SUITE.replace("\n", "\r\n").encode("utf-8-sig"))
    before = path.read_bytes()
    Destination(path).merge([CASE])
    after = path.read_bytes()
    assert after.startswith(before.replace(b"r9", b"r10"))
    assert after.count(b"\n") == after.count(b"\r\n") > before.count(b"\n")


def test_an_invalid_result_is_not_written(path):
    with pytest.raises(InputError, match="it has no checks"):
        Destination(path).merge([{"id": "a", "input": "a"}])
    assert path.read_text() == SUITE


def test_an_edit_made_meanwhile_is_not_lost(path):
    destination = Destination(path)
    path.write_text(SUITE + "# Mine.\n")
    with pytest.raises(InputError, match="changed"):
        destination.merge([CASE])
    assert path.read_text().endswith("# Mine.\n")


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("s.yaml", "\n  - {id: a, input: a}  # Mine.\n"),
        ("s.yaml", " [{id: a, input: a}]\n"),
        ("s.json", ' [\n  {\n    "id": "a",\n    "input": "a"\n  }\n]'),
    ],
)
def test_several_cases_are_added_in_any_layout(tmp_path, name, cases):
    fields = [
        '"id": "s"',
        '"configurations": [{"id": "a", "spec": {"provider": "openai", "model": "m"}}]',
        '"defaults": {"checks": [{"kind": "json_valid"}]}',
        f'"cases":{cases}',
    ]
    path = tmp_path / name
    path.write_text("\n".join(fields) if name == "s.yaml" else "{" + ",\n".join(fields) + "}")
    Destination(path).merge([{"id": text, "input": f"{text}\n{text}"} for text in "bcd"])
    assert [case.input for case in Destination(path).suite.cases] == ["a", "b\nb", "c\nc", "d\nd"]
