"""Gates and objectives that name a score."""

import pytest

from llmeval_tui.core.model.errors import InputError
from tests.support.runs import cases, scripted, suite_of

RECALL = {"kind": "retrieval", "id": "recall", "relevant": ["a"], "metric": "recall"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"objective": "score:recal"}, 'no check with the id "recal" gives a score'),
        ({"objective": "score:"}, '"objective" cannot be "score:"'),
        ({"gate": {"min_mean": {"other": 0.5}}}, 'Those that do: "recall"'),
        ({"gate": {"min_mean": {"recall": 80}}}, "off the scale"),
        ({"gate": {"min_mean": {"recall": 0}}}, "every run reaches 0"),
        ({"gate": {"min_macro_f1": {"recall": 0.5}}}, "macro-F1 needs a label check"),
    ],
)
def test_a_goal_must_name_a_score_that_the_suite_gives(fields, message):
    with pytest.raises(InputError) as caught:
        suite_of([scripted("one", "[]")], cases(1, RECALL), **fields)
    assert message in str(caught.value)
