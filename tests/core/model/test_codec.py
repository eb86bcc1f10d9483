import json

import pytest

from llmeval_tui.core.model.codec import Codec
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
