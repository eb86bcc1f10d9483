import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.importers.golden_set import (
    GoldenAnswer,
    GoldenPair,
    read_golden_set,
    write_golden_set,
)
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.step import Step
from tests.support.attachments import RED

ANSWERS, PAIRS = "input,output,label\n", "input,output_a,output_b,label\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="set.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_golden_set(tmp_path / name, **options)

    return read


def test_answer_labels_are_read_as_people_type_them(read):
    typed = ["pass", " Yes ", "TRUE", "1", "1.0", "Pass.", "FAIL", "no", "False", "0", '"0,00"']
    answers = read(ANSWERS + "".join(f"q,a,{label}\n" for label in typed)).answers
    assert [answer.label for answer in answers] == [True] * 6 + [False] * 5


def test_pair_labels_are_read_as_people_type_them(read):
    typed = ["A", "1", "Output (a)", "model_a", "b", "2.0", "output_2", "Tie"]
    pairs = read(PAIRS + "".join(f"q,x,y,{label}\n" for label in typed)).pairs
    assert [pair.label for pair in pairs] == ["a"] * 4 + ["b"] * 3 + ["tie"]


def test_a_sheet_as_people_save_it(read):
    found = read(
        "\ufeffMy labels\r\n\r\nQuestion;Response;Verdict;Note\r\nq;007;yes;\r\nr;b;;?\r\n"
    )
    assert found.answers == (GoldenAnswer(id="row-1", input="q", output="007", label=True),)
    assert found.unlabelled == 1


def test_false_zero_and_an_empty_answer_are_not_missing(read):
    rows = [{"input": "q"}, {"id": 0, "output": 0, "label": False}, {"output": "", "label": 0}]
    found = read("\n".join(json.dumps({"input": "q", **row}) for row in rows), "set.jsonl")
    assert [(answer.id, answer.output, answer.label) for answer in found.answers] == [
        ("0", "0", False),
        ("row-3", "", False),
    ]


def test_columns_can_be_named(read):
    columns = {"input": "ticket", "reference": "Answer", "label": "Approved?"}
    (answer,) = read("Ticket,Answer,Response,Approved?\nq,r,a,y\n", columns=columns).answers
    assert answer == GoldenAnswer(id="row-1", input="q", reference="r", output="a", label=True)


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("", None, "has no rows"),
        (ANSWERS + "q,a,\n", None, "has no labels"),
        (ANSWERS + "q,a,1\nq,a,4\n", None, 'set.csv:3:1: the label "4" is neither'),
        (ANSWERS + "q,a,0.5\n", None, '"0.5" is neither'),
        (ANSWERS + "q,a,not good\n", None, '"not good" is neither'),
        (ANSWERS + "q,a,-1\n", None, '"-1" is neither'),
        (PAIRS + "q,x,y,1\nq,x,y,0\n", None, "0 could mean the first answer or a tie"),
        (PAIRS + "q,x,y,yes\n", None, '"yes" names neither'),
        ("input,answer,response,label\nq,a,b,1\n", None, "could be the output: answer, response"),
        ("ticket,output,label\nq,a,1\n", None, 'no column "input", only: ticket'),
        ("input,output_0,output_1,label\nq,x,y,1\n", None, 'no column "output_b"'),
        ("id," + ANSWERS + "x,q,a,1\nx,r,b,0\n", None, 'the id "x" is used twice'),
        ("steps," + ANSWERS + "3,q,a,1\n", None, "the steps of this row cannot be read"),
        (ANSWERS + "q,a,1\n", {"lable": "label"}, 'Did you mean "label"?'),
        (ANSWERS + "q,a,1\n", {"context": "notes"}, 'has no column "notes"'),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, text, columns, words):
    with pytest.raises(InputError) as refusal:
        read(text, columns=columns)
    assert words in str(refusal.value)


def test_a_labelled_row_needs_its_answer(read):
    with pytest.raises(InputError, match="this row has no output"):
        read('{"input": "q", "output": null, "label": 1}', "set.jsonl")


@pytest.mark.parametrize("name", ["natural.json", "gpt4-vanilla-result.json"])
def test_llmbar_is_read_as_it_is(data, name):
    path = data / "llmbar" / name
    pairs = read_golden_set(path).pairs
    assert [(pair.prompt.input, pair.output_a, pair.output_b) for pair in pairs] == [
        (row["input"], row["output_1"], row["output_2"]) for row in json.loads(path.read_bytes())
    ]
    assert [sum(pair.label == side for pair in pairs) for side in "ab"] == [42, 58]


TEXT = st.text("a0 ,;|\t\r\n\"'=-\\é\u2028\ufeff😀") | st.sampled_from(["label", "input", "null"])
TASK = {
    "id": TEXT.filter(bool),
    "input": TEXT,
    "instructions": TEXT,
    "context": TEXT,
    "messages": st.tuples() | st.tuples(st.builds(Message, st.just("user"), TEXT)),
}
STEPS = st.sampled_from([None, (), (Step(tool="find", args={"id": 1}, result=[0]),)])
ITEMS = [
    st.builds(GoldenAnswer, **TASK, output=TEXT, reference=TEXT, steps=STEPS, label=st.booleans()),
    st.builds(GoldenPair, **TASK, output_a=TEXT, output_b=TEXT),
]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
@given(st.one_of(st.lists(item, min_size=1, unique_by=lambda it: it.id) for item in ITEMS))
def test_what_is_written_reads_back_the_same(tmp_path_factory, suffix, items):
    path = tmp_path_factory.getbasetemp() / f"golden{suffix}"
    write_golden_set(path, items)
    found = read_golden_set(path)
    assert [*found.answers, *found.pairs] == items


def test_a_formula_is_neutralised_in_csv_alone(tmp_path):
    items = [GoldenAnswer(id="x", input="q", output="=1+1", label=False)]
    write_golden_set(tmp_path / "set.csv", items)
    write_golden_set(tmp_path / "set.jsonl", items)
    assert (tmp_path / "set.csv").read_text("utf-8-sig") == "id," + ANSWERS + "x,q,'=1+1,fail\n"
    assert json.loads((tmp_path / "set.jsonl").read_bytes())["output"] == "=1+1"


@pytest.mark.parametrize("output", ["half \ud83d", "nul \x00"])
def test_text_that_csv_cannot_hold_goes_to_json_lines(tmp_path, output):
    items = (GoldenAnswer(id="x", input="q", output=output, label=True),)
    with pytest.raises(InputError, match=r"Save the set as \.jsonl"):
        write_golden_set(tmp_path / "set.csv", items)
    assert not list(tmp_path.iterdir())
    write_golden_set(tmp_path / "set.jsonl", items)
    assert read_golden_set(tmp_path / "set.jsonl").answers == items


@pytest.mark.parametrize(("name", "words"), [("set.xlsx", "written as"), ("set.csv", "no labels")])
def test_nothing_useless_is_written(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        write_golden_set(tmp_path / name, [])


@pytest.mark.parametrize(
    ("beside", "columns", "sent"),
    [
        ({}, {}, False),
        ({"attachments": "2 files"}, {}, False),
        ({}, {"attachments": "attachments"}, True),
        ({"messages": [{"role": "user", "content": "Look."}]}, {}, True),
    ],
)
def test_attachments_are_sent_only_where_that_is_meant(read, tmp_path, beside, columns, sent):
    (tmp_path / "red.png").write_bytes(RED)
    row = {"input": "?", "output": "red", "label": "pass", "attachments": ["red.png"], **beside}
    found = read(json.dumps(row), "set.jsonl", columns=columns)
    assert (bool(found.answers[0].attachments), bool(found.notes)) == (sent, not sent)


def test_a_written_set_has_its_attachments_under_a_name_of_their_own(read, tmp_path):
    (tmp_path / "red.png").write_bytes(RED)
    text = "input,attachments,output,label\n?,red.png,red,pass"
    found = read(text, columns={"attachments": "attachments"})
    write_golden_set(tmp_path / "again.csv", found.answers)
    assert read_golden_set(tmp_path / "again.csv") == found
