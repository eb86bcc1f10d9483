import json
import os

import pytest

from llmeval_tui.core.files import media
from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.suite.load import load_suite
from tests.support.attachments import BLUE, PDF, RED, encoded, image
from tests.support.runs import hosted

CHECKS = [{"kind": "contains", "text": "red"}]


@pytest.fixture
def load(tmp_path):
    for name, data in {"red.png": RED, "blue.png": BLUE, "two.pdf": PDF}.items():
        (tmp_path / name).write_bytes(data)

    def load(
        *cases, rows=(), rows_at="rows.jsonl", spec=None, defaults=None, columns=None, **fields
    ):
        data = {
            "id": "s",
            "configurations": [{"id": "a", "spec": spec} if spec else hosted("a")],
            "defaults": {"checks": CHECKS, **(defaults or {})},
            "cases": [{"id": f"c{n}", "input": "Colour?", **case} for n, case in enumerate(cases)],
            **fields,
        }
        if rows:
            text = rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows))
            (tmp_path / rows_at).write_text(text)
            data["datasets"] = [{"path": rows_at, "columns": columns or {}}]
        (tmp_path / "suite.json").write_text(json.dumps(data, indent=1))
        return load_suite(tmp_path / "suite.json").cases

    return load


def contents(attachments):
    return [each.read() for each in attachments]


def refusal(load, *cases, **fields):
    with pytest.raises(SuiteError) as caught:
        load(*cases, **fields)
    [problem] = caught.value.diagnostics
    return problem


@pytest.mark.parametrize("format", ["png", "jpeg", "gif", "webp", "pdf"])
def test_a_file_is_known_by_its_bytes_and_can_be_drawn(load, tmp_path, format):
    (tmp_path / "scan.dat").write_bytes(image("red", format))
    [case] = load({"attachments": "scan.dat"})
    assert [each.format for each in case.attachments] == [format]
    red, green, blue = media.picture(case.attachments[0], 8, 8).getpixel((3, 3))
    assert red > 240 > 20 > max(green, blue)


def test_defaults_come_first_and_earlier_turns_have_their_own(load):
    earlier = {"role": "user", "content": "Look.", "attachments": ["two.pdf"]}
    [case] = load(
        {"attachments": ["blue.png"], "messages": [earlier]}, defaults={"attachments": ["red.png"]}
    )
    assert contents(attached(case.parts)) == [PDF, RED, BLUE]
    assert case.messages[0].attachments[0].description.startswith("two.pdf (2 pages, ")


def test_a_column_gives_a_path_or_a_list(load):
    rows = 'input,scan\na, red.png \nb,"[""red.png"", ""blue.png""]"\nc,[]\n'
    found = load(rows=rows, rows_at="rows.csv", defaults={"attachments": ["{{ scan }}"]})
    assert [contents(case.attachments) for case in found] == [[RED], [RED, BLUE], []]


def test_a_column_named_as_attachments_needs_no_template(load):
    table = {"rows_at": "rows.csv", "columns": {"attachments": "Scan"}}
    found = load(rows="input,scan\na,red.png\nb,\n", **table)
    assert [contents(case.attachments) for case in found] == [[RED], []]
    assert "no such file" in refusal(load, rows="input,scan\na,gone.png", **table).message
    assert "attachments" in refusal(load, rows="input,scan\na,[{}]", **table).message


def test_a_row_s_path_is_from_its_dataset_or_the_suite_unless_that_is_ambiguous(load, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/near.png").write_bytes(BLUE)
    rows = {"rows": [{"attachments": ["near.png", "red.png"]}], "rows_at": "data/rows.jsonl"}
    rows["columns"] = {"attachments": "attachments"}
    assert contents(load(**rows)[0].attachments) == [BLUE, RED]
    (tmp_path / "data/red.png").write_bytes(BLUE)
    assert "could be" in refusal(load, **rows).message


URL = f"data:image/png;base64,{encoded(RED)}"


@pytest.mark.parametrize("column", ["input", "messages"])
@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "image_url", "image_url": {"url": URL}}, "Colour?"]},
        {"content": [{"type": "input_image", "image_url": URL}, "Colour?"]},
        {"content": [{"type": "file", "file": {"filename": "a", "file_data": URL}}, "Colour?"]},
        {"content": ["Colour?", {"type": "image", "source": {"data": encoded(RED)}}]},
        {"content": [{"type": "image", "image": "red.png"}, "Colour?"]},
        {"content": "Colour?", "images": [encoded(RED)]},
        {"content": "Colour?", "attachments": ["red.png"]},
    ],
)
def test_image_parts_of_a_chat(load, column, message):
    [case] = load(rows=[{column: [{"role": "user", **message}]}])
    assert (case.input, case.messages, contents(case.attachments)) == ("Colour?", (), [RED])
    assert encoded(RED) not in repr(case)


@pytest.mark.parametrize("column", ["input", "messages"])
@pytest.mark.parametrize(
    ("role", "part", "words"),
    [
        ("user", {"image_url": {"url": "https://example.com/a.png"}}, "nothing is fetched"),
        ("user", {"image_url": {"url": "data:image/png;base64,?"}}, "not base64"),
        ("user", {"file": {"file_id": "file-1"}}, "neither a path nor data"),
        ("system", {"image_url": URL}, "only a user's"),
    ],
)
def test_a_part_that_cannot_be_sent_is_an_error(load, column, role, part, words):
    chat = [
        {"role": role, "content": [{"type": next(iter(part)), **part}]},
        {"role": "user", "content": "Colour?"},
    ]
    problem = refusal(load, rows=[{"input": "And now?", column: chat}])
    assert words in problem.message
    assert problem.place.endswith("rows.jsonl:1:1")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, "no such file"),
        (b"", "is not a PNG"),
        (b"<svg/>", "is not a PNG"),
        (image(format="tiff"), "is not a PNG"),
        (RED[:-20], "cut short"),
        (image(format="jpeg", size=(400, 400))[:-900], "cut short"),
        (PDF[:200], "cut short"),
        (RED + bytes(9000), "larger than the limit"),
        (image(size=(500, 500)), "more pixels"),
        (os.mkdir, "not a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_an_error_at_its_place(load, tmp_path, monkeypatch, data, words):
    monkeypatch.setattr(media, "MAX_FILE_BYTES", 9000)
    monkeypatch.setattr(media, "_MAX_PIXELS", 200_000)
    if callable(data):
        data(tmp_path / "scan.png")
    elif data is not None:
        (tmp_path / "scan.png").write_bytes(data)
    problem = refusal(load, {"attachments": ["red.png", "scan.png"]})
    assert words in problem.message
    assert '"scan.png"' in problem.source


def test_a_missing_default_is_said_once_and_an_empty_cell_at_its_row(load):
    problem = refusal(load, {}, {}, defaults={"attachments": ["rde.png"]})
    assert ('"rde.png"' in problem.source, problem.fix) == (True, 'Did you mean "red.png"?')
    rows = [{"scan": "red.png"}, {"scan": ""}]
    problem = refusal(load, rows=rows, defaults={"attachments": ["{{ scan }}"], "input": "?"})
    assert (problem.line, "is empty" in problem.message) == (2, True)


def test_only_a_user_attaches(load):
    turn = {"role": "assistant", "content": "Look.", "attachments": ["red.png"]}
    assert "only a user's" in refusal(load, {"messages": [turn]}).message


OLLAMA = {"provider": "ollama", "model": "m"}
HTTP = {"provider": "http", "url": "http://127.0.0.1:1/", "body": {"q": "{{ input }}"}}


@pytest.mark.parametrize(
    ("spec", "name", "words"),
    [
        (OLLAMA, "two.pdf", 'takes no PDF, such as "two.pdf"'),
        ({"provider": "anthropic", "model": "m"}, "wide.png", "over 8,000 pixels a side"),
        (HTTP, "red.png", 'leaves out its "attachments"'),
    ],
)
def test_a_provider_that_cannot_take_it(load, tmp_path, spec, name, words):
    (tmp_path / "wide.png").write_bytes(image(size=(8001, 1)))
    assert words in refusal(load, {"attachments": [name]}, spec=spec).message


def test_a_judge_must_take_them_or_be_told_to_do_without(load):
    check, judges = {"kind": "judge", "judge": "j"}, [{"id": "j", "spec": OLLAMA}]
    case = {"attachments": ["two.pdf"], "checks": [check]}
    assert "attachments: false" in refusal(load, case, judges=judges).fix
    assert load(case | {"checks": [check | {"attachments": False}]}, judges=judges)
