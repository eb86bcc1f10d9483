import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES
from llmeval_tui.core.model.outcome import Category, Outcome
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.usage import Prices, Usage
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.reports import read_output, read_report


def read(**fields):
    return read_report({"output": "done", **fields}, None)


@pytest.mark.parametrize(
    ("output", "text"), [("", ""), (0, "0"), (False, "false"), ({"é": []}, '{"é": []}')]
)
def test_any_value_but_null_is_an_answer(output, text):
    assert read(output=output) == Outcome(text=text)


def test_unreported_steps_are_not_an_empty_trajectory():
    assert (read().steps, read(steps=None).steps, read(steps=[]).steps) == (None, None, ())


@pytest.mark.parametrize(
    ("fields", "step"),
    [
        ({}, Step()),
        ({"tool": "t", "args": '{"a": 1}'}, Step(tool="t", args={"a": 1})),
        ({"args": '{"a": '}, Step(args='{"a": ')),
        ({"error": False, "elapsed_ms": 0}, Step(elapsed_ms=0)),
        ({"error": {"code": 5}}, Step(error='{"code": 5}')),
        ({"started_at": 1900000000.5}, Step(started_at=1900000000.5)),
        ({"started_at": "0001-01-01T00:00:00"}, Step()),
        ({"started_at": 1900000000500}, Step(started_at=1900000000.5)),
        ({"started_at": "2030-03-17T17:46:40.5Z"}, Step(started_at=1900000000.5)),
    ],
)
def test_steps_as_agents_write_them(fields, step):
    assert read(steps=[fields]).steps == (step,)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"steps": [{}, {"name": "delete"}]}, "step 2 cannot be read (name:"),
        ({"steps": ["delete"]}, "not an object"),
        ({"steps": {"tool": "delete"}}, "list of objects"),
        ({"steps": [{"result": json.loads("[" * 65 + "]" * 65)}]}, "limit of 64"),
        ({"usage": {"input_tokens": 5}}, "output_tokens"),
        ({"usage": {"input_tokens": 1, "output_tokens": 1, "cache_read_tokens": 2}}, "include"),
        ({"output": "é" * (MAX_TEXT_BYTES // 2 + 1)}, "4 MiB"),
    ],
)
def test_what_cannot_be_read_is_an_error(fields, words):
    outcome = read(**fields)
    assert not outcome.answered
    assert words in outcome.failure.message


def test_steps_past_the_limit_are_a_final_failure():
    assert read(steps=[{}] * 1000).complete
    outcome = read(steps=[{}] * 1001)
    assert outcome.failure.category is Category.STEP_LIMIT
    assert (len(outcome.steps), outcome.steps_incomplete) == (1000, True)


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 1000, "cache_read_tokens": 800, "output_tokens": 100},
        {"input_tokens": 1000, "input_token_details": {"cache_read": 800}, "output_tokens": 100},
        {"input_tokens": 1000, "details": {"priority_cache_read": 800}, "output_tokens": 100},
        {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 800, "completion_tokens": 100},
        {"prompt_tokens": 1000, "cache_read_input_tokens": 800, "completion_tokens": 100},
        {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 100},
        {
            "prompt_tokens": 1000,
            "prompt_tokens_details": {"cached_tokens": 800},
            "completion_tokens": 100,
            "total_tokens": 1100,
        },
    ],
)
def test_usage_is_priced_alike_in_each_spelling(usage):
    prices = Prices(input_per_million=10, cache_read_per_million=1, output_per_million=20)
    outcome = read_report({"output": "", "usage": usage}, prices)
    assert outcome.usage == Usage(1000, 100, 800)
    assert outcome.cost_usd == pytest.approx(0.0048)
    assert read(usage=usage).cost_usd is None


KEYS = st.sampled_from(["tool", "args", "error", "started_at", "elapsed_ms", "input_tokens"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES, st.lists(st.dictionaries(KEYS, VALUES, max_size=2), max_size=2), VALUES)
def test_any_report_gives_an_outcome_that_can_be_stored(output, steps, usage):
    outcome = read(output=output, steps=steps, usage=usage)
    assert json.loads(CODEC.dumps(outcome)).get("text", "") == outcome.text


CODEC = Codec(Outcome)


def test_a_reported_error_is_no_answer_and_keeps_the_steps():
    outcome = read(output="", error="no database", steps=[{"tool": "t"}])
    assert "no database" in outcome.failure.message
    assert (outcome.steps, outcome.steps_incomplete) == ((Step(tool="t"),), True)
    assert read(error=None).failure is read(error="").failure is None


def test_absurd_figures_are_refused():
    assert "input_tokens" in read(usage={"input_tokens": 2**63, "output_tokens": 1}).failure.message
    assert "elapsed_ms" in read(steps=[{"elapsed_ms": 1e308}]).failure.message


def test_steps_may_carry_their_turn_and_agent():
    fields = {"tool": "refund", "turn": 2, "agent": "billing", "not_run": True}
    assert read(steps=[fields]).steps == (Step(**fields),)
    assert "step 1 cannot be read (turn" in read(steps=[{"turn": -1}]).failure.message


def test_a_reported_cost_stands_unless_the_suite_can_price_the_tokens():
    prices = Prices(input_per_million=1e6, output_per_million=0)
    report = {"output": "done", "cost_usd": 0.25}
    counted = report | {"usage": {"input_tokens": 3, "output_tokens": 1}}
    assert read_report(counted, None).cost_usd == 0.25
    assert read_report(report, prices).cost_usd == 0.25
    assert read_report(counted, prices).cost_usd == 3


@pytest.mark.parametrize("cost", [-1, "0.25", True, "NaN", 1e300])
def test_what_is_no_cost_is_an_error(cost):
    assert "cost_usd cannot be read" in read(cost_usd=cost).failure.message


def test_a_name_given_twice_hides_no_step():
    report = b'{"output": "Done.", "steps": [{"tool": "delete"}], "steps": []}'
    with pytest.raises(CallError, match='"steps" is given twice'):
        read_output(report, "The agent")
