import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from llmeval_tui.core.model.codec import Codec, from_json, to_json, to_sorted_json
from llmeval_tui.core.model.step import Step

STEPS = Codec(Step)


@pytest.mark.parametrize(
    "value",
    [
        'é \U0001f600 " \\ \0 \x7f',
        "half \ud83d",
        [float("nan"), float("-inf")],
        {"none": None, "whole": 1.0, "tiny": 1e-7, "huge": 10**30, "exact": 0.1 + 0.2},
        json.loads("[" * 220 + "]" * 220),
    ],
    ids=["text", "half an emoji", "not a number", "numbers", "deep"],
)
def test_a_value_is_written_as_ascii_and_comes_back_as_it_was(value):
    text = STEPS.dumps(Step(args=value))
    assert text.isascii()
    assert repr(STEPS.loads(text).args) == repr(json.loads(text)["args"]) == repr(value)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(_JSON)
@example({"b": [1e-5, 1e16, "\x7f\ud83d"], "a": float("nan")})
def test_compact_json_is_spelt_as_the_standard_library_spells_it(value):
    """Digests are made from it, by which stored answers are found and baselines pair."""
    assert to_json(value) == json.dumps(value, separators=(",", ":"))
    assert to_sorted_json(value) == json.dumps(value, separators=(",", ":"), sort_keys=True)


def test_what_is_not_json_is_refused():
    with pytest.raises(TypeError, match="set is not JSON serializable"):
        to_json([{1}])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(_JSON, st.booleans())
@example([10**30, -0.0, 5e-324, "\ud83d", float("-inf")], True)
def test_json_is_read_as_the_standard_library_reads_it(value, escaped):
    text = json.dumps(value, ensure_ascii=escaped)
    assert repr(from_json(text)) == repr(json.loads(text))


@pytest.mark.parametrize("text", ["", '{"a": "b', '{"a": 1} x', "[1,]"])
def test_json_that_is_cut_or_broken_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        from_json(text)
