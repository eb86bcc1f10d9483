import json

import pytest

from llmeval_tui.core.api.running import prepare_rescore, prepare_resume
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.suite.load import load_suite
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted, run, scripted, served, suite_of

JUDGE = {"kind": "judge", "rubric": "It is polite."}


def scoring(score):
    return Echo(lambda _: json.dumps({"criterion_1": {"reason": "So it is.", "score": score}}))


async def test_a_judge_is_asked_only_after_the_code_checks_pass_and_is_costed_apart():
    judge, listed = scoring(1), cases(2, JUDGE, {"kind": "contains", "text": "1"})
    suite = suite_of([hosted("a")], listed, judges=[hosted("j", prices=DOLLAR_A_TOKEN)])
    stored = await run(suite, providers={"a": Echo(), "j": judge})
    assert [(t.status, t.judge_score, t.judge_usd) for t in stored.trials()] == [
        ("failed", None, None),
        ("passed", 1, 1),
    ]
    assert len(judge.asked) == 1
    assert report_of(stored).candidates[0].estimated_usd is None


@pytest.mark.parametrize("negate", [False, True])
async def test_a_judge_that_echoes_its_prompt_passes_nothing(start_mock, negate):
    listed = cases(3, {**JUDGE, "negate": negate})
    suite = suite_of([scripted("a", "hello")], listed, judges=[served("j", start_mock())])
    stored = await run(suite)
    assert {(t.status, t.error_category) for t in stored.trials()} == {("error", "judge_error")}
    assert report_of(stored).decision.exit_code == 3


async def test_resume_asks_a_failed_judge_again_but_not_the_candidate():
    candidate = Echo()
    suite = suite_of([hosted("a")], cases(2, JUDGE), judges=[hosted("j", version="1")])
    stored = await run(suite, providers={"a": candidate, "j": Echo(lambda _: "no idea")})
    await prepare_resume(stored.id, overrides=Overrides({"a": candidate, "j": scoring(1)})).go()
    assert [trial.status for trial in stored.trials()] == ["passed", "passed"]
    assert len(candidate.asked) == 2


async def test_reuse_covers_judges_and_its_absence_does_too():
    judge = scoring(1)
    suite = suite_of([scripted("a", "hi")], cases(2, JUDGE), judges=[hosted("j", version="1")])
    for options, calls in (({}, 2), ({"reuse": True}, 2), ({"offline": True}, 2), ({}, 4)):
        stored = await run(suite, providers={"j": judge}, **options)
        assert (len(judge.asked), report_of(stored).decision.exit_code) == (calls, 0)


async def test_rescoring_asks_a_judge_only_what_is_new(tmp_path):
    (tmp_path / "judge.py").write_text(
        "import pathlib\n"
        "def grade(text):\n"
        "    with open(pathlib.Path(__file__).with_name('calls'), 'a') as calls: calls.write('x')\n"
        '    return \'{"criterion_1": {"reason": "Half.", "score": 0.5}}\'\n'
    )
    judge = {"id": "j", "spec": {"provider": "python", "entry": "judge.py:grade", "version": "1"}}

    def write(**check):
        data = {"id": "test", "configurations": [scripted("a", "hi")], "judges": [judge]}
        path = tmp_path / "suite.json"
        path.write_text(json.dumps({**data, "cases": cases(1, {**JUDGE, **check})}))
        return load_suite(path)

    def seen(stored):
        return next(stored.trials()).status, (tmp_path / "calls").read_text()

    assert seen(await run(write())) == ("failed", "x")
    write(threshold=0.5)
    assert seen(await prepare_rescore("latest").go()) == ("passed", "x")
    write(rubric="It is short.")
    assert seen(await prepare_rescore("latest").go()) == ("failed", "xx")


async def test_judges_count_toward_the_spend_cap():
    judge = scoring(1)
    judges = [hosted("j", prices=DOLLAR_A_TOKEN)]
    suite = suite_of([scripted("a", "hi")], cases(20, JUDGE), judges=judges)
    stored = await run(suite, providers={"j": judge}, max_cost=4)
    assert (len(judge.asked), report_of(stored).decision.exit_code) == (4, 3)


async def test_a_judge_without_its_key_is_one_message():
    stored = await run(suite_of([scripted("a", "hi")], cases(20, JUDGE), judges=[hosted("j")]))
    assert [trial.error_category for trial in stored.trials()] == ["judge_error"]
    assert stored.info.stopped["a"].startswith('Judge "j": OPENAI_API_KEY')


async def test_a_judge_of_the_candidates_family_is_a_limitation():
    judges = [hosted("j", model="gpt-5")]
    suite = suite_of([hosted("a", model="gpt-5-mini")], cases(1, JUDGE), judges=judges)
    stored = await run(suite, providers={"a": Echo(), "j": scoring(1)})
    assert any("same model family" in line for line in report_of(stored).limitations)


async def test_fixtures_never_call_a_live_judge():
    [case] = cases(1, JUDGE)
    case["fixture_by_configuration"] = {"a": {"response": {"text": "hi"}}}
    with pytest.raises(InputError, match='judge "j"'):
        await run(suite_of([hosted("a")], [case], judges=[hosted("j")]), fixtures=True)
