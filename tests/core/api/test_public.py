"""The Python API, through the names that the package exports."""

import asyncio
import json
import sys

import pytest

import llmeval_tui as llmeval
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted

SUITE = {"id": "test", "configurations": [hosted("mine", prices=DOLLAR_A_TOKEN)], "cases": cases(3)}
ECHO = {"mine": lambda prompt: prompt.input}


def test_every_name_is_there():
    assert [name for name in llmeval.__all__ if not hasattr(llmeval, name)] == []
    assert dir(llmeval) == sorted(llmeval.__all__)


def test_options_take_a_list_and_a_path(tmp_path):
    llmeval.evaluate(SUITE, targets=ECHO).export(tmp_path / "baseline.json")
    options = llmeval.RunOptions(cases=["c0"], baseline=tmp_path / "baseline.json")
    assert llmeval.evaluate(SUITE, options, targets=ECHO).report.comparisons[0].cases == 1


@pytest.mark.parametrize(("name", "value"), [("cases", "c0"), ("repeats", 2.5)])
def test_an_option_of_the_wrong_type_is_refused_before_anything_is_stored(name, value):
    with pytest.raises(llmeval.InputError, match=f"RunOptions.{name}"):
        llmeval.evaluate(SUITE, llmeval.RunOptions(**{name: value}), targets=ECHO)
    with pytest.raises(llmeval.InputError, match="no stored runs"):
        llmeval.open_run()


@pytest.mark.parametrize(
    "fault",
    [
        lambda: sys.exit(0),
        lambda: None,
        lambda: "question" * 1_000_000,
        lambda: llmeval.Outcome(text=None),
        lambda: llmeval.Outcome(text="question", steps=[llmeval.Step(args={"at": object()})]),
    ],
)
def test_a_faulty_target_costs_one_trial(fault):
    targets = {"mine": lambda prompt: fault() if prompt.case_id == "c1" else prompt.input}
    run = llmeval.evaluate(SUITE, targets=targets)
    assert [trial.status for trial in run.trials()] == ["passed", "error", "passed"]


def test_a_capped_run_goes_on_with_a_higher_cap():
    providers = {"mine": Echo()}
    run = llmeval.evaluate(SUITE, llmeval.RunOptions(max_cost=1), providers=providers)
    assert run.report.decision.status == "undecided"
    resumed = llmeval.resume(run.id, max_cost=3, providers=providers)
    assert (resumed.report.decision.status, len(providers["mine"].asked)) == ("holds", 3)


def test_an_export_never_replaces_the_suite(tmp_path):
    path = tmp_path / "suite.json"
    path.write_text(json.dumps(SUITE))
    with pytest.raises(llmeval.InputError, match="another name"):
        llmeval.evaluate(path, targets=ECHO).export(path)
    assert json.loads(path.read_text()) == SUITE


async def test_inside_an_event_loop_the_error_says_what_to_do():
    with pytest.raises(llmeval.InputError, match="evaluate_async"):
        llmeval.run_fixtures()
    assert (await asyncio.to_thread(llmeval.run_fixtures)).report.selection
