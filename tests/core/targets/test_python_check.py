from dataclasses import replace

import pytest

from llmeval_tui.core.checks.calling import Evidence
from llmeval_tui.core.checks.python import Python
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.run.grading_calls import CheckServices

ANSWER = Outcome(text="private", steps=(Step(tool="search"),))


@pytest.fixture
def check(code, write):
    write("""
        import time
        def run(answer, case): return eval(case["input"])
        def strict(answer): assert answer == "other", answer
    """)

    async def check(expression="", outcome=ANSWER, entry="agent:run"):
        async with code.session() as session:
            evidence = Evidence(Prompt(input=expression), outcome)
            services = CheckServices(None, (), evidence, session)
            return await Python(kind="python", entry=entry).evaluate_with(evidence, services)

    return check


async def test_only_a_clear_value_is_a_verdict(check):
    expected = {
        "answer == 'private'": "passed",
        "False": "failed",
        "True, 'fine'": "passed",
        **dict.fromkeys(
            ["None", "2", "-0.4", "float('nan')", "'False'", "[False]", "{'pass': False}"], "error"
        ),
    }
    assert {source: (await check(source)).status for source in expected} == expected


async def test_the_functions_words_stay_out_of_the_reason(check):
    verdicts = [await check("False, answer"), await check("answer")]
    verdicts.append(await check(entry="agent:strict"))
    assert [verdict.status for verdict in verdicts] == ["failed", "error", "error"]
    for verdict in verdicts:
        assert "private" in verdict.detail
        assert "private" not in verdict.reason


async def test_a_hang_or_a_bad_entry_is_an_error(check, code):
    code.timeout_s = 0.1
    hung, missing = await check("time.sleep(60)"), await check(entry="agent:nothing")
    assert (hung.status, missing.status) == ("error", "error")
    assert "did not finish" in hung.detail
    assert "run, strict" in missing.detail


async def test_steps_are_given_only_when_all_are_known(check):
    assert (await check("case['steps'][0]['tool'] == 'search'")).passed
    assert (await check("case['steps'] is None", replace(ANSWER, steps_incomplete=True))).passed


@pytest.mark.parametrize(
    "outcome", [Outcome(failure=Failure(Category.INCOMPLETE, "cut")), Outcome(text_unknown=True)]
)
async def test_without_an_answer_it_is_not_evaluated(check, outcome):
    assert (await check("True", outcome)).status == "not_evaluated"
