import csv
from pathlib import Path

import pytest

from llmeval_tui.core.api.from_table import Table
from llmeval_tui.core.suite.load import load_suite


def table(*rows, name="t.csv", encoding="utf-8"):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows(rows)
    return Path(name)


@pytest.mark.parametrize(
    ("cells", "kind", "right", "wrong"),
    [
        (["cat", "dog", "Cat"], "label", "CAT", "cats"),
        (["1,234.5", "7", "$3"], "number", "It is 1234.50", "1234"),
        (["3,5", "7,25"], "number", "3,5", "35"),
        (["007", "012"], "equals", "007", "7"),
        (['{"a": 1}', '{"b": 2}'], "json_fields", '{"a":1}', '{"a":2}'),
        (["[1, 2]", "[]"], "json_equals", "[1,2]", "[2,1]"),
        (["Paris", "{{ Rome }}"], "equals", "paris", "Not Paris"),
    ],
)
def test_the_check_suits_the_right_answers(llmeval, cells, kind, right, wrong):
    rows = [(f"q{n}", cell, right, wrong) for n, cell in enumerate(cells)]
    table(("The Question", "Gold #1", "New", "Old"), *rows)
    line = "init evals/s.yaml --from t.csv --input the_question --expected gold_1"
    assert llmeval(f"{line} --answers old --answers New").status == 0
    first = load_suite(Path("evals/s.yaml")).cases[0]
    assert (first.input, first.checks[0].kind) == ("q0", kind)
    report = llmeval("run evals/s.yaml --limit 1 --format json").json
    assert [result["passed"] for result in report["results"]] == [False, True]
    assert (report["objective"], report["selection"]["configuration_id"]) == ("pass_rate", "New")


def test_the_chosen_columns_prevail_over_those_named_like_a_field(llmeval):
    table(("input", "Ask", "expected", "output", "Instructions"), ("no", "yes", "x", "y", "Own."))
    line = "init --from t.csv --input Ask --expected output --check contains"
    assert llmeval(f"{line} --model ollama:a:1b --model openai:a:1b").status == 0
    suite = load_suite(Path("suite.yaml"))
    [case] = suite.cases
    assert (case.input, case.checks[0].text) == ("yes", "y")
    assert case.instructions.strip() == "Reply with the answer, and nothing else.\n\nOwn."
    assert [each.id for each in suite.configurations] == ["ollama/a:1b", "openai/a:1b"]


def test_the_prompt_spells_a_label_as_most_rows_do(llmeval):
    table(("q", "a"), ("1", "BILL"), ("2", "bill"), ("3", "bill"))
    assert llmeval("init --from t.csv --input q --expected a").status == 0
    assert load_suite(Path("suite.yaml")).cases[0].instructions.endswith("\nbill\n")


def test_labels_in_the_prompt_are_not_a_template(llmeval):
    table(("q", "a"), ("1", "{{ é }}"), ("2", "{{ é }}"), encoding="cp1252")
    assert llmeval("init --from t.csv --input q --expected a").status == 2
    assert llmeval("init --from t.csv --input q --expected a --encoding cp1252").status == 0
    assert "{{ é }}" in load_suite(Path("suite.yaml")).cases[0].instructions


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--input Ticket", "--from"),
        ("--from t.csv", "has: Ticket, Team"),
        ("--from t.csv --input Tiket --expected Team", 'Did you mean "Ticket"'),
        ("--from t.csv --input Team --expected Team", "cannot hold both"),
        ("--from t.csv --input Ticket --expected Team --answers Team", "cannot hold both"),
        ("--from t.csv --input Ticket --expected Team --check judge", "label, number"),
        ("--from t.csv --input Ticket --expected Team --check number", "t.csv:2"),
        ("--from t.csv --input Ticket --expected Team --model llama3:8b", "PROVIDER:MODEL"),
        ("--from gone.csv --input Ticket --expected Team", "cannot read"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(llmeval, flags, words):
    table(("Ticket", "Team"), ("Where is it?", "shipping"))
    result = llmeval(f"init {flags}")
    assert (result.status, words in result.err) == (2, True), result.err
    assert not Path("suite.yaml").exists()


@pytest.mark.parametrize(
    ("header", "guess"),
    [
        (("id", "Ticket", "Team"), ("Ticket", "Team")),
        (("Best Answer", "Notes", "Question"), ("Question", "Best Answer")),
        (("Team", "Ticket", "tags"), ("Ticket", "Team")),
    ],
)
def test_columns_are_guessed_by_name_or_by_length(folder, header, guess):
    assert Table.read(table(header, ("1", "The longest text", "x"))).guess_columns() == guess


def test_a_problem_of_every_row_is_shown_once_with_the_columns(llmeval, write_suite):
    table(("Ticket Text", "Team"), *[(f"t{n}", "x") for n in range(9)])
    model = {"id": "m", "spec": {"provider": "openai", "model": "m"}}
    defaults = {"checks": [{"kind": "label", "expected": "{{ team }}"}]}
    write_suite([model], [], datasets=[{"path": "t.csv"}], defaults=defaults)
    words = llmeval("validate suite.json").words
    assert words.count("it has no input") == 1
    assert "all 9 rows of t.csv" in words
    assert "The columns are: Ticket Text, team." in words
