"""A conversation in reports, to a judge, and after the run."""

from itertools import pairwise

import pytest

from llmeval_tui.core.checks.calling import Evidence
from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.reports.from_json import open_report, store_report
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.planning.estimate import estimate
from llmeval_tui.core.run.regrade import rescored_run
from llmeval_tui.core.store.store import Store
from tests.support.checks import check
from tests.support.conversations import refunds
from tests.support.judges import Replies, scores
from tests.support.reports import exported
from tests.support.runs import DOLLAR_A_TOKEN, hosted, run, suite_of

HASTY = """\
user: I want my money back.
  1. refund({"id": "A1"})
     → done
     ✗ user_confirms: refund was called before the user could confirm
  state /refunded/0: nothing → "A1"
assistant: All done.
    user: yes
  ✗ asks: the answer lacks the text
user: Yes, please.
assistant: It is refunded.
(The simulated user ended it: ###STOP###)"""


async def test_every_report_shows_it_and_json_reads_it_back(tmp_path):
    stored = await run(refunds(tmp_path))
    careful, hasty = stored.trials()
    assert (careful.status, hasty.status) == ("passed", "failed")
    sections = {each.title: each.text for each in excerpts.answered(hasty)}
    assert sections["Conversation"] == HASTY
    assert sections["State"] == '/refunded/0: nothing → "A1"'
    for format in "markdown", "html", "junit":
        assert "Yes, please." in exported(format, stored, with_outputs=True)

    path = tmp_path / "report.json"
    path.write_text(exported("json", stored, with_outputs=True))
    assert list(store_report(open_report(path), Store(None)).trials()) == [careful, hasty]
    for format in "json", "jsonl", "otlp":
        text = exported(format, stored, with_outputs=False)
        assert not any(words in text for words in ("Yes, please", "Shall I", "STOP", '"A1'))


async def test_a_rescore_sees_the_turns_and_the_final_state(tmp_path):
    stored = await run(refunds(tmp_path))
    suite = refunds(tmp_path, {"kind": "state_unchanged", "turn": 2})
    (tmp_path / "shop.py").unlink()
    job = Job(suite=suite, options=RunOptions(), keys=Keys(tmp_path))
    again = await rescored_run(Store.default(), stored, job).go()
    assert [trial.checks[-1].verdict.status for trial in again.trials()] == ["failed", "passed"]


@pytest.mark.parametrize(
    ("fields", "request_", "answer"),
    [({}, "A1.", "Done."), ({"conversation": True}, "Refund.", '{"user": "Refund."}')],
)
async def test_a_judge_grades_the_last_reply_in_its_place_or_all(fields, request_, answer):
    turns = Exchange(user="Refund.", reply="Which?"), Exchange(user="A1.", reply="Done.")
    evidence = Evidence(Prompt(input="Refund."), Outcome(text="Done.", conversation=turns))
    judge = Replies(scores(1))
    assert (await check("judge", rubric="Polite.", **fields).rate(evidence, judge)).passed
    lines = judge.asked[0].input.splitlines()
    first = {line[1:].split("-")[0]: after for line, after in pairwise(lines)}
    assert (first["request"], first["answer"]) == (request_, answer)
    assert "Which?" in judge.asked[0].input


def test_an_estimate_counts_every_turn_and_the_user_apart():
    user = {"goal": "A refund.", "max_turns": 3}
    case = {"id": "c", "input": "Hi.", "turns": [{"input": "A1."}], "user": user}
    suite = suite_of(
        [hosted("bot", prices=DOLLAR_A_TOKEN, max_output_tokens=10)],
        [case | {"checks": [{"kind": "json_valid"}]}],
        users=[hosted("u", prices=DOLLAR_A_TOKEN)],
        run={"repeats": 2},
    )
    found = estimate(suite, free=False, reuses=False)
    assert (found.calls, found.user_calls) == (10, 6)
    assert (found.configurations[0].cost_usd, found.cost_usd) == (100, 340)
