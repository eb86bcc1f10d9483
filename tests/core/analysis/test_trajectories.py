import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmeval_tui.core.analysis.trajectories import align, depths
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import Step


def took(*steps, **fields):
    return Outcome(steps=tuple(Step(tool=s) if isinstance(s, str) else s for s in steps), **fields)


def call(tool="f", **fields):
    return Step(tool=tool, **fields)


@pytest.mark.parametrize(
    ("a", "b", "difference"),
    [
        (["x", "y"], ["x", "z"], (2, "called y", "called z")),
        (["x", "y", "z"], ["x", "z"], (2, "called y", "called z")),
        (["x", "x", "y", "z"], ["x", "y", "z"], (2, "called x", "called y")),
        (["x", "y"], ["x", Step()], (2, "called y", "answered")),
        (["x"], [], (1, "called x", "stopped")),
        ([call(args=1)], [call(args=2)], (1, "called f", "called it with other arguments")),
        ([call(args=1)], [call()], (None, "", "")),
        ([call()], [call(error="")], (1, "called f (which succeeded)", "called f (which failed)")),
        ([call(result=1)], [call(result=2)], (1, "called f", "got another result from it")),
        ([call(result=1), "x"], [call(result=2), "y"], (2, "called x", "called y")),
        ([call("x", turn=0), call("y", turn=0)], ["y", "x"], (None, "", "")),
        (
            [call(args=1, turn=0), call(args=2, turn=0)],
            [call(args=2, turn=0), call(args=1, turn=0)],
            (None, "", ""),
        ),
        ([call("x", turn=0), call("y", turn=1)], ["y", "x"], (1, "called x", "called y")),
        ([call(agent="v1")], [call(agent="v2")], (None, "", "")),
        (
            [call(agent="desk"), call(agent="orders")],
            [call(agent="desk"), call(agent="billing")],
            (2, "called f as orders", "called f as billing"),
        ),
    ],
)
def test_the_first_difference(a, b, difference):
    assert align(took(*a), took(*b)).difference == difference


def test_what_is_unknown_is_no_difference():
    assert align(took("x"), Outcome()) is None
    assert align(took("x", "y"), took("x", steps_incomplete=True)).difference is None


def test_a_sub_agent_is_deeper_than_the_agent_before_it():
    agents = ["desk", "orders", "stock", "orders", "desk", "billing", None]
    assert depths([call(agent=agent) for agent in agents]) == [0, 1, 2, 1, 0, 1, 0]


STEPS = st.lists(st.builds(call, st.sampled_from("xyz"), turn=st.sampled_from([None, 0, 1])))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(STEPS, STEPS, st.sampled_from([0, 250]))
def test_every_step_is_paired_once(a, b, more):
    a, b = [*a, "x", *"y" * more], [*b, *"z" * (more // 2)]
    pairs = align(took(*a), took(*b)).pairs
    for side, steps in enumerate((a, b)):
        assert sorted(p[side].number for p in pairs if p[side]) == list(range(1, len(steps) + 1))
    assert align(took(*a), took(*a)).first is None
