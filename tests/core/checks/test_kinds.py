"""What holds for every kind."""

from dataclasses import replace

import pytest
from pydantic import ValidationError

from llmeval_tui.core.checks.base import AnswerCheck
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import ExactNumber
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.verdict import PASSED, Verdict
from llmeval_tui.core.suite.suite import CASES, Case
from tests.support.checks import check, grade

GOOD = Outcome(
    text='["secret", 7]',
    steps=(Step(tool="a", result=1),),
    elapsed_ms=5,
    cost_usd=0,
    usage=Usage(3, 2),
)
BAD = Outcome(
    text='x {"secret\n\nsecret secret 777 forbidden',
    steps=(Step(tool="b", args={"secret": "secret"}, result="secret", error="secret"),) * 4,
    elapsed_ms=50,
    cost_usd=1,
    usage=Usage(3, 3),
)
EXAMPLES = {
    "json_valid": {},
    "json_equals": {"expected": ["secret", 7]},
    "contains": {"text": '"secret"'},
    "not_contains": {"text": "secret secret"},
    "word_count": {"min": 0, "max": 2},
    "character_count": {"max": 13},
    "paragraph_count": {"max": 1},
    "equals": {"text": GOOD.text},
    "starts_with": {"text": '["secret'},
    "ends_with": {"text": 'secret", 7]'},
    "contains_any": {"texts": 'secret"; other', "split": ";"},
    "contains_all": {"texts": ['secret"', "7"]},
    "regex": {"pattern": 'secret"'},
    "number": {"expected": 7},
    "json_schema": {"schema": {"contains": {"const": "secret"}}},
    "golden": {"path": "answer.txt", "expected": GOOD.text},
    "latency": {"max_ms": 5},
    "cost": {"max_usd": 0},
    "max_tokens": {"max": 5},
    "max_steps": {"max": 1},
    "max_tool_calls": {"max": 1},
    "must_call": {"tool": "a"},
    "must_not_call": {"tool": "b", "args": {"secret": "secret"}},
    "called_before": {"first": "a", "then": "b"},
    "no_loop": {},
    "label": {"expected": GOOD.text},
    "no_tool_errors": {"pattern": "secret"},
}
every_kind = pytest.mark.parametrize(("kind", "fields"), EXAMPLES.items(), ids=list(EXAMPLES))


def stored(original):
    return CASES.loads(CASES.dumps(Case(id="a", input="", checks=(original,)))).checks[0]


def test_every_kind_has_an_example_and_help():
    of_conversations = {"user_confirms", "state_equals", "state_unchanged"}
    assert set(KINDS) - of_conversations == {
        *EXAMPLES,
        "python",
        "command",
        "judge",
        "todo",
        "retrieval",
        "json_fields",
        "similar",
    }
    for kind in KINDS.values():
        assert kind.__doc__ and kind.pass_text
        assert all(field.description for field in kind.model_fields.values())


def test_the_seven_base_kinds_keep_their_order():
    assert list(KINDS)[:7] == list(EXAMPLES)[:7]


@every_kind
@pytest.mark.parametrize("negate", [False, True])
def test_negate_swaps_the_verdicts_and_no_state_is_kept(kind, fields, negate):
    built = check(kind, **fields, negate=negate)
    statuses = [built.evaluate(outcome).status for outcome in (GOOD, BAD) * 2]
    assert statuses == (["failed", "passed"] if negate else ["passed", "failed"]) * 2


@every_kind
def test_a_failure_is_explained_and_its_reason_quotes_nothing(kind, fields):
    failure = grade(BAD, kind, **fields)
    assert failure.detail
    for verdict in failure, grade(GOOD, kind, **fields, negate=True):
        public = " ".join([verdict.reason, *(found.message for found in verdict.violations)])
        assert verdict.reason and "secret" not in public and "777" not in public


@every_kind
@pytest.mark.parametrize("negate", [False, True])
def test_nothing_passes_without_a_complete_answer(kind, fields, negate):
    cut_off = replace(GOOD, steps=(), failure=Failure(Category.INCOMPLETE, "cut off"))
    verdict = grade(cut_off, kind, **fields, negate=negate)
    assert (verdict.status, verdict.observed) == ("not_evaluated", None)


@every_kind
def test_withheld_text_stops_only_the_checks_that_read_it(kind, fields):
    verdict = grade(replace(GOOD, text="", text_unknown=True), kind, **fields)
    assert verdict.status == ("not_evaluated" if issubclass(KINDS[kind], AnswerCheck) else "passed")


@every_kind
def test_a_stored_check_is_the_same_check(kind, fields):
    assert stored(check(kind, **fields)) == check(kind, **fields)


LONG = "0.10000000000000000001"


@pytest.mark.parametrize(
    ("kind", "fields", "right", "wrong"),
    [
        ("json_equals", {"expected": None}, "null", "0"),
        ("json_equals", {"expected": False}, "false", "0"),
        ("json_equals", {"expected": {"a": None}}, '{"a": null}', "{}"),
        ("json_equals", {"expected": [ExactNumber(LONG)]}, f"[{LONG}]", "[0.1]"),
        ("json_equals", {"expected": ExactNumber("1e400")}, "10e399", "1e401"),
        ("json_equals", {"expected_json": LONG}, LONG, "0.1"),
        ("json_schema", {"schema": {"const": ExactNumber(LONG)}}, LONG, "0.1"),
        ("number", {"expected": ExactNumber(LONG)}, LONG, "0.1"),
        ("number", {"expected": 9007199254740993}, "9007199254740993", "9007199254740992"),
        ("word_count", {"max": 0}, " ", "a"),
        ("golden", {"path": "a", "expected": ""}, "", "a"),
        ("contains_all", {"texts": r"1\,000, b", "split": ","}, "1,000 b", "1 000 b"),
    ],
)
def test_storing_keeps_the_meaning(kind, fields, right, wrong):
    original = check(kind, **fields)
    for copy in original, stored(stored(original)), check(**original.model_dump()):
        assert copy.evaluate(Outcome(text=right)).status == "passed"
        assert copy.evaluate(Outcome(text=wrong)).status == "failed"


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("contains", {"text": " \n"}, "blank"),
        ("contains", {"text": "a", "max": 1}, "Extra"),
        ("starts_with", {"text": ""}, "blank"),
        ("word_count", {}, "min, max or both"),
        ("word_count", {"min": 1, "max": 0}, "above max"),
        ("word_count", {"min": -1}, "greater"),
        ("word_count", {"max": 4 * 2**20 + 1}, "less"),
        ("word_count", {"max": True}, "integer"),
        ("json_equals", {}, "either"),
        ("json_equals", {"expected": None, "expected_json": "1"}, "either"),
        ("json_equals", {"expected_json": "{a: 1}"}, "not strict JSON"),
        ("json_equals", {"expected": 1, "pointer": "a.b"}, "starts with a slash"),
        ("json_equals", {"expected": 1, "pointer": "/~2"}, "~0"),
        ("contains_any", {"texts": "a, b"}, "separator"),
        ("contains_all", {"texts": []}, "at least one"),
        ("contains_all", {"texts": " ; ", "split": ";"}, "at least one"),
        ("contains_any", {"texts": ["a", ""]}, "blank"),
        ("regex", {"pattern": "("}, "not a regular expression"),
        ("regex", {"pattern": ""}, "empty"),
        ("regex", {"pattern": "(a{999}){999}"}, "repeats"),
        ("number", {"expected": "1,5"}, "not a number"),
        ("number", {"expected": ""}, "not a number"),
        ("number", {"expected": True}, "valid"),
        ("number", {"expected": 1, "tolerance": -1}, "greater"),
        ("must_call", {"tool": "a", "max": 0}, "above max"),
        ("must_call", {"tool": "a", "min": 0}, "always pass"),
        ("called_before", {"first": "a", "then": "a"}, "different"),
        ("python", {"entry": "checks.py"}, "module:function"),
        ("judge", {"rubric": []}, "empty"),
    ],
)
def test_bad_settings_are_refused(kind, fields, message):
    with pytest.raises(ValidationError, match=message):
        check(kind, **fields)


def test_a_verdict_made_elsewhere_is_negated_unless_it_is_unknown():
    judge = check("judge", negate=True)
    assert judge.conclude(PASSED).status == "failed"
    assert judge.conclude(Verdict("failed", observed=0.2)) == Verdict("passed", observed=0.2)
    for verdict in Verdict.error("no reply"), Verdict.not_evaluated("skipped"):
        assert judge.conclude(verdict) == verdict


@pytest.mark.parametrize(("kind", "fields"), [("latency", {"max_ms": 9}), ("cost", {"max_usd": 9})])
def test_an_unknown_time_or_cost_is_not_zero(kind, fields):
    assert grade("a", kind, **fields).status == "not_evaluated"


def test_a_cost_at_its_limit_passes_despite_float_sums():
    assert grade(Outcome(cost_usd=0.1 + 0.2), "cost", max_usd=0.3).passed
