"""Scores from judges and from the user's functions, through a run."""

import pytest

from llmeval_tui.core.api.runs import report_of
from tests.support.judges import scores
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of

FUNCTIONS = """
def share(answer, of):
    return len(answer) / of, "counted"

def accepts(answer):
    return True

def retrieves(question):
    return {"output": "Yes.", "retrieved": [{"id": "p1", "text": "The passage."}]}
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own.py").write_text(FUNCTIONS)
    return tmp_path


async def test_a_function_takes_args_and_only_numbers_make_a_mean(folder):
    checks = [
        {"kind": "python", "id": "share", "entry": "own.py:share", "args": {"of": 5}},
        {"kind": "python", "id": "over", "entry": "own.py:share", "args": {"of": 2}},
        {"kind": "python", "id": "accepts", "entry": "own.py:accepts"},
    ]
    stored = await run(suite_of([scripted("a", "four")], cases(1, *checks), folder))
    [trial] = stored.trials()
    assert [c.verdict.status for c in trial.checks] == ["passed", "error", "passed"]
    assert trial.checks[0].verdict.detail == "counted"
    assert {name: s.mean for name, s in report_of(stored).candidates[0].scores.items()} == {
        "share": 0.8
    }


async def test_a_gate_on_a_function_that_only_passes_and_fails_goes_by_its_passes(folder):
    check = {"kind": "python", "id": "accepts", "entry": "own.py:accepts"}
    goals = {"gate": {"min_mean": {"accepts": 0.5}}, "objective": "score:accepts"}
    report = report_of(await run(suite_of([scripted("a", "x")], cases(1, check), folder, **goals)))
    assert report.recommends and report.candidates[0].scores["accepts"].mean == 1


@pytest.mark.parametrize(
    ("always", "missing", "status"), [(False, 1, "undecided"), (True, 0, "holds")]
)
async def test_a_skipped_judge_leaves_a_gap_unless_it_is_always_asked(always, missing, status):
    rating = {"kind": "judge", "rubric": "correct", "scale": [1, 5], "always": always}
    listed = cases(2, rating, {"kind": "contains", "text": "1"})
    suite = suite_of([hosted("a")], listed, judges=[hosted("j")], gate={"min_mean": {"judge": 4}})
    judge = Echo(lambda _: scores(4))
    report = report_of(await run(suite, providers={"a": Echo(), "j": judge}))
    score = report.candidates[0].scores["judge"]
    assert (score.shown_mean, score.missing, report.decision.status) == ("4.000", missing, status)
    assert ("always: true" in report.decision.sentence) != always


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"rubric": "faithful"}, True),
        ({"rubric": "relevant"}, False),
        ({"retrieved": True, "rubric": "Apt."}, True),
    ],
)
async def test_a_judge_is_shown_the_passages_where_it_needs_them(folder, fields, shown):
    agent = {"id": "a", "spec": {"provider": "python", "entry": "own.py:retrieves"}}
    suite = suite_of([agent], cases(1, {"kind": "judge", **fields}), folder, judges=[hosted("j")])
    judge = Echo(lambda _: scores(1))
    await run(suite, providers={"j": judge})
    assert ("[p1] The passage." in judge.asked[0]) == shown
