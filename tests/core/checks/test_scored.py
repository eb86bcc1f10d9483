import json
import math

import pytest
from pydantic import ValidationError

from llmeval_tui import check_output
from llmeval_tui.core.model.outcome import Category, Failure, Outcome, Passage
from tests.support.checks import check, grade

HALF_RIGHT = [
    ("retrieval", {"relevant": ["a", "b"]}, '["a"]'),
    ("json_fields", {"expected": {"a": 1, "b": 2}}, '{"a": 1}'),
]


def verdict(outcome, kind, **fields):
    [result] = check_output(outcome, [{"kind": kind, **fields}])
    return result.verdict


@pytest.mark.parametrize(("kind", "fields", "answer"), HALF_RIGHT)
def test_a_threshold_decides_and_without_one_a_check_only_measures(kind, fields, answer):
    def seen(**more):
        found = verdict(answer, kind, **fields, **more)
        return found.status, found.score, found.scoring.only_measures

    assert seen() == seen(negate=True) == ("passed", 0.5, True)
    assert seen(threshold=0.5) == seen(threshold=0.6, negate=True) == ("passed", 0.5, False)
    assert seen(threshold=0.6) == seen(threshold=0.5, negate=True) == ("failed", 0.5, False)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [*(each[:2] for each in HALF_RIGHT), ("label", {"expected": "a"}), ("judge", {})],
)
@pytest.mark.parametrize("negate", [False, True])
def test_what_the_candidate_left_unanswered_scores_0_and_an_error_has_no_score(
    kind, fields, negate
):
    scores = {
        category: verdict(Outcome(failure=Failure(category, "")), kind, **fields, negate=negate)
        for category in (Category.INCOMPLETE, Category.REFUSED, Category.RATE_LIMITED)
    }
    assert [each.score for each in scores.values()] == [0, 0, None]
    assert all(each.scoring and not each.passed for each in scores.values())
    assert verdict(Outcome(text_unknown=True), kind, **fields).score is None


def test_negation_turns_the_score_round_so_that_higher_stays_better():
    assert verdict('["a"]', "retrieval", relevant=list("abcd"), negate=True).score == 0.75


@pytest.mark.parametrize(
    ("answer", "score", "given"),
    [(" BILLING\n", 1, "BILLING"), ("refund", 0, "refund"), ("billing.", 0, None), ("", 0, None)],
)
def test_a_label_is_the_whole_answer(answer, score, given):
    found = grade(answer, "label", expected="Billing", labels=["billing", "refund"])
    assert (found.passed, found.score, found.scoring.given) == (bool(score), score, given)


def test_a_label_may_be_a_number_or_a_truth_value():
    assert grade("3", "label", expected=3, labels=[1, 2, 3]).passed
    assert grade("True", "label", expected=True).passed


@pytest.mark.parametrize(
    ("metric", "k", "score"),
    [
        ("recall", None, 2 / 3),
        ("recall", 2, 1 / 3),
        ("precision", None, 2 / 4),
        ("precision", 10, 2 / 10),
        ("mrr", None, 1 / 2),
        ("mrr", 1, 0),
        ("ndcg", 2, (1 / math.log2(3)) / (1 + 1 / math.log2(3))),
        ("ndcg", None, (1 / math.log2(3) + 1 / math.log2(5)) / (1.5 + 1 / math.log2(3))),
    ],
)
def test_retrieval_counts_a_repeated_id_once(metric, k, score):
    ids = ["x", "a", "a", "b"]
    reported = Outcome(text="prose", retrieved=tuple(map(Passage, ids)))
    for outcome in reported, json.dumps(ids), json.dumps([{"id": each} for each in ids]):
        found = grade(outcome, "retrieval", relevant=["a", "b", "c", "a"], metric=metric, k=k)
        assert found.score == pytest.approx(score)


@pytest.mark.parametrize(
    "fields",
    [{"relevant": [1, 2]}, {"relevant": '[1, "2"]'}, {"relevant": "1; 2;", "split": ";"}],
)
def test_relevant_ids_are_read_as_tables_hold_them(fields):
    assert grade("[2, 3]", "retrieval", **fields).score == 0.5


def test_nothing_retrieved_is_0_but_nothing_reported_is_unknown():
    assert grade(Outcome(text='["a"]', retrieved=()), "retrieval", relevant="a").score == 0
    unknown = verdict("It is a.", "retrieval", relevant="a")
    assert (unknown.status, unknown.score) == ("not_evaluated", None)


@pytest.mark.parametrize(
    ("expected", "found", "fields", "right"),
    [
        (1, 1.0, {}, True),
        (1, True, {}, False),
        (1, "1", {}, False),
        (0, None, {}, False),
        (0.3, 0.4, {"tolerance": 0.1}, True),
        (0.3, 0.41, {"tolerance": 0.1}, False),
        ("12.50", 12.5, {}, True),
        ("007", 7, {}, False),
        ("TRUE", True, {}, True),
        ("", None, {}, True),
        ("[1, 2]", [1, 2], {}, True),
        ("Ann", "ann", {}, False),
        ("Ann", " ann", {"ignore_case": True}, True),
        ([1, 2], [2, 1], {}, False),
        ([1, 2], [2, 1], {"any_order": True}, True),
        ([1, 1, 2], [1, 2, 2], {"any_order": True}, False),
        ([2, 0], [1, 3], {"any_order": True, "tolerance": 1}, True),
        ([{"a": 1}, {"a": 2}], [{"a": 2}, {"a": 1, "b": 0}], {"any_order": True}, True),
    ],
)
def test_when_a_field_is_right(expected, found, fields, right):
    answer = json.dumps({"f": found})
    assert grade(answer, "json_fields", expected={"f": expected}, **fields).score == right


def test_fields_are_named_and_one_that_is_absent_is_wrong():
    expected = {"name": "Ann", "home": {"city": "Lima", "zip": None}}
    answer = '{"name": "Ann", "home": {"city": "Quito"}, "more": 1}'
    found = grade(answer, "json_fields", expected=json.dumps(expected), threshold=1)
    assert found.scoring.right_fields == ("name",)
    assert found.scoring.wrong_fields == ("home.city", "home.zip")
    assert "Quito" in found.detail and "Quito" not in found.reason
    for broken in "No.", Outcome(failure=Failure(Category.INCOMPLETE, "")):
        found = verdict(broken, "json_fields", expected=expected)
        assert (found.score, len(found.scoring.wrong_fields)) == (0, 3)


@pytest.mark.parametrize(
    ("answer", "extract"),
    [
        ("A: 3 or rather\nA: 18\nSee step 2.", {"pattern": r"A: (\d+)"}),
        ("7, then 18!", {"pattern": r"\d+"}),
        ("x=3 [18]", {"pattern": r"x=(\d+)|\[(\d+)\]"}),
        ('{"a": [18]}', {"pointer": "/a/0"}),
        ('Here:\n```json\n{"a": "18"}\n```', {"pointer": "/a"}),
    ],
)
def test_any_check_on_the_answer_reads_what_is_extracted(answer, extract):
    assert grade(answer, "equals", text="18", extract=extract).passed
    assert grade(answer, "number", expected=18, extract=extract).passed
    assert grade(answer, "label", expected="18", extract=extract).passed


@pytest.mark.parametrize("extract", [{"pattern": "A:(.*)"}, {"pointer": "/a"}])
@pytest.mark.parametrize("answer", ["A: ", "{}", '{"a": null}'])
@pytest.mark.parametrize("negate", [False, True])
def test_nothing_extracted_fails_even_a_negative_or_a_measuring_check(extract, answer, negate):
    forbids = verdict(answer, "not_contains", text="x", extract=extract, negate=negate)
    measures = verdict(answer, "retrieval", relevant="x", extract=extract, negate=negate)
    assert forbids.reason == measures.reason == "nothing could be extracted from the answer"
    assert (forbids.status, measures.status, measures.score) == ("failed", "failed", 0)


def test_an_extraction_that_takes_too_long_is_an_error(monkeypatch):
    monkeypatch.setattr("llmeval_tui.core.checks.patterns.TIMEOUT_S", 0.01)
    found = grade("a" * 80 + "b", "equals", text="a", extract={"pattern": "^(a|aa)+$"})
    assert found.status == "error"


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("label", {"expected": "c", "labels": ["a", "b"]}, "not among"),
        ("retrieval", {"relevant": []}, "at least one"),
        ("retrieval", {"relevant": "a, b"}, 'split: ","'),
        ("retrieval", {"relevant": "['a']"}, "JSON list"),
        ("retrieval", {"relevant": "a", "threshold": 2}, "less than"),
        ("json_fields", {"expected": {}}, "at least one field"),
        ("json_fields", {"expected": "{a: 1}"}, "strict JSON"),
        ("equals", {"text": "a", "extract": {}}, "either pattern or pointer"),
        ("judge", {"threshold": 4}, "give a scale"),
        ("judge", {"scale": [5, 1]}, "worst and the best"),
        ("judge", {"scale": [1, 5], "threshold": 0.7}, "from 1 to 5"),
    ],
)
def test_bad_settings_are_refused(kind, fields, message):
    with pytest.raises(ValidationError, match=message):
        check(kind, **fields)
