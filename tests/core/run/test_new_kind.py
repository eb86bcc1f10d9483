"""A kind that calls out is one class: the engine, planning and the store need no word of it."""

from typing import Literal

import pytest

from llmeval_tui.core.api.running import prepare_resume
from llmeval_tui.core.checks.base import Kind, Needs
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.verdict import PASSED, Verdict
from llmeval_tui.core.run.overrides import Overrides
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted, run, scripted, suite_of


class Polite(CallingCheck):
    """A judge finds the answer polite."""

    kind: Kind[Literal["polite"]]
    judge: str = ""

    stage = "judge"
    callee = "a judge"
    pass_text = "the answer is polite"

    def needs(self) -> Needs:
        return Needs(models={"judge": self.judge})

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        question = Prompt(instructions="Is this polite? yes or no", input=evidence.outcome.text)
        reply = await services.ask(self.judge, question)
        if not reply.complete or reply.text not in ("yes", "no"):
            return Verdict.error("the judge said neither yes nor no")
        return PASSED if reply.text == "yes" else Verdict("failed", "the answer is rude")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, "polite", Polite)


def suite(negate=False, **spec):
    listed = cases(2, {"kind": "polite", "negate": negate})
    return suite_of([scripted("a", "hi")], listed, judges=[hosted("j", version="1", **spec)])


async def test_its_calls_are_metered_stored_and_reused_and_it_is_negated():
    judge = Echo(lambda _: "yes")
    first = await run(suite(prices=DOLLAR_A_TOKEN), providers={"j": judge})
    again = await run(suite(negate=True), providers={"j": judge}, reuse=True)
    assert [(t.status, t.judge_usd, t.code_score) for t in first.trials()] == [
        ("passed", 1, None)
    ] * 2
    assert [trial.status for trial in again.trials()] == ["failed"] * 2
    assert len(judge.asked) == 2


async def test_a_stored_run_of_it_resumes():
    stored = await run(suite(), providers={"j": Echo(lambda _: "maybe")})
    assert {trial.error_category for trial in stored.trials()} == {"judge_error"}
    await prepare_resume(stored.id, overrides=Overrides({"j": Echo(lambda _: "yes")})).go()
    assert {trial.status for trial in stored.trials()} == {"passed"}


async def test_what_it_needs_is_checked_before_any_call():
    with pytest.raises(SuiteError, match="no judge"):
        suite_of([scripted("a", "hi")], cases(1, {"kind": "polite"}))
    with pytest.raises(InputError, match='prices of judge "j"'):
        await run(suite(), max_cost=1)
