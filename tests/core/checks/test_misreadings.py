"""Answers that look like one thing to a reader, and once looked like another to a check."""

import pytest

from llmeval_tui import check_output
from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import ModelCall, Step
from tests.support.checks import grade
from tests.support.runs import scripted, suite_of

ON, AFTER = "Bogot\u00e1", "Bogota\u0301"


def test_a_result_is_true_only_if_it_passed():
    checks = [{"kind": "contains", "text": "Quito"}, {"kind": "contains", "text": "Lima"}]
    results = check_output("Quito", [*checks, {"kind": "latency", "max_ms": 1}])
    assert list(map(bool, results)) == [True, False, False]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (r"\boxed{7{,}250}", 7250),
        (r"$1,\!007,\!250$", 1007250),
        (r"7\,250.5", 7250.5),
        ("7\u202f250 m", 7250),
        ("7\xa0250", 7250),
        ("CHF 7'250", 7250),
        ("It was \u20138 degrees.", -8),
        ("It was minus 8.", -8),
        ("Negative 8", -8),
        (r"-\$8", -8),
        ("pages 5\u20138", 8),
        ("10 minus 8", 8),
        ("in 2020 250 came", 250),
    ],
)
def test_a_number_is_read_whole_with_its_sign(text, number):
    assert grade(text, "number", expected=number).passed


def test_digits_with_a_plain_space_are_ambiguous_where_it_matters():
    statuses = [grade("It is 7 250.", "number", expected=n).status for n in (7250, 250, 3)]
    assert statuses == ["error", "error", "failed"]


@pytest.mark.parametrize(("answer", "text"), [(ON, AFTER), (AFTER, ON)])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_text_that_looks_the_same_is_the_same(answer, text, ignore_case):
    for kind in "equals", "contains", "starts_with", "ends_with":
        assert grade(answer, kind, text=text, ignore_case=ignore_case).passed
    assert not grade(answer, "not_contains", text=text, ignore_case=ignore_case).passed
    assert grade(answer, "golden", path="a.txt", expected=text).passed
    assert grade(answer, "label", expected=text).passed
    assert grade(answer, "regex", pattern=ON).passed


def test_json_is_exact_and_its_failure_shows_the_accent():
    assert "Bogota\\u0301" in grade(f'"{AFTER}"', "json_equals", expected=ON).detail


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("not_contains", {"text": "x"}),
        ("regex", {"pattern": "x", "negate": True}),
        ("word_count", {"max": 5}),
    ],
)
def test_a_model_that_says_nothing_passes_no_check_for_that(kind, fields):
    silent = Outcome(text="\n", calls=(ModelCall(),))
    assert grade(silent, kind, **fields).reason == "the model gave no answer"
    acted = Outcome(calls=silent.calls, steps=(Step(tool="close_ticket"),))
    assert grade(acted, kind, **fields).passed
    assert grade(silent, "equals", text="").passed


@pytest.mark.parametrize(
    "check",
    [
        {"kind": "not_contains", "text": "{{ banned }}"},
        {"kind": "regex", "pattern": "{{ banned }}", "negate": True},
        {"kind": "contains_any", "texts": ["{{ banned }}"], "negate": True},
    ],
)
def test_a_list_is_not_looked_for_as_its_json_text(check):
    cases = [{"id": "a", "input": "x", "vars": {"banned": ["MAPLE", "BIRCH"]}}]
    with pytest.raises(SuiteError, match="is a list"):
        suite_of([scripted("a", "MAPLE")], cases, defaults={"checks": [check]})
    fixed = {"kind": "contains_any", "texts": "{{ banned }}", "negate": True}
    [case] = suite_of([scripted("a", "MAPLE")], cases, defaults={"checks": [fixed]}).cases
    assert not case.checks[0].evaluate(Outcome(text="MAPLE")).passed
