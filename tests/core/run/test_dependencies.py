"""A case's digest changes exactly when its prompt or its checks do."""

import pytest

from llmeval_tui.core.api.running import prepare_run
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.options import RunOptions
from tests.support.runs import cases, hosted, run, scripted, suite_of

MODEL = hosted("model")
VARIANT = {**hosted("variant"), "prompt": {"input": "{{ input }} {{ hint }} {{ question }}"}}
AGENT = {"id": "agent", "spec": {"provider": "command", "command": ["agent"]}}
HTTP = {"id": "http", "spec": {"provider": "http", "url": "http://127.0.0.1", "body": "{{ hint }}"}}
CONTAINS = {"kind": "contains", "text": "x"}


def digest(configurations, variables, check=CONTAINS, only=(), **fields):
    case = {"id": "c", "vars": {"question": "Why?", **variables}, "checks": [check]}
    suite = suite_of(configurations, [case], defaults={"input": "{{ question }}"}, **fields)
    launch = prepare_run(suite, RunOptions(configurations=only))
    with launch.recorder:
        return launch.run.case_rows()[0].sha256


@pytest.mark.parametrize(
    ("configuration", "check", "read"),
    [
        (MODEL, CONTAINS, set()),
        (VARIANT, CONTAINS, {"hint"}),
        (HTTP, CONTAINS, {"hint"}),
        (AGENT, CONTAINS, {"hint", "note"}),
        (MODEL, {"kind": "python", "entry": "checks:grade"}, {"hint", "note"}),
    ],
)
def test_a_variable_counts_where_it_can_be_read(configuration, check, read):
    variables = dict.fromkeys(["hint", "note", "output", "tags"], "old")
    before = digest([configuration], variables, check)
    edited = {name: digest([configuration], variables | {name: "new"}, check) for name in variables}
    assert {name for name, after in edited.items() if after != before} == read


def test_a_filter_on_configurations_changes_nothing():
    both, variables = [MODEL, VARIANT], {"hint": "old"}
    assert digest(both, variables) == digest(both, variables, only=("model",))


def test_an_agent_pairs_with_a_model_where_the_defaults_read_every_variable():
    assert digest([MODEL], {}) == digest([AGENT], {})


def test_a_judge_counts_by_what_bears_on_its_verdicts():
    def judged_by(check, **spec):
        return digest([MODEL], {}, check, judges=[hosted("j", **spec)])

    judge = {"kind": "judge"}
    assert judged_by(judge) == judged_by(judge, requests_per_minute=5)
    assert judged_by(judge) != judged_by(judge, model="another")
    assert judged_by(CONTAINS) == judged_by(CONTAINS, model="another")


async def test_the_run_that_wrote_the_golden_files_serves_as_a_baseline(tmp_path):
    def suite(answer):
        listed = cases(1, {"kind": "golden", "path": "answer.txt"})
        return suite_of([scripted("a", answer)], listed, tmp_path)

    baseline = await run(suite("approved"), update_golden=True)
    report = report_of(await run(suite("broken"), baseline=baseline.id))
    assert (report.comparisons[0].changed, report.comparisons[0].regressed) == ((), ("c0",))
