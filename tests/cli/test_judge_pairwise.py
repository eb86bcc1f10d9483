import pytest

from llmeval_tui.core.analysis.answer_pairs import answer_pairs
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.api.judging import stored_pairwise
from llmeval_tui.core.api.runs import find_run
from llmeval_tui.core.store.store import Store
from tests.support.judges import winner, write_judged_suite
from tests.support.runs import cases, scripted, served

GRADER = {
    "id": "grader",
    "spec": {"provider": "python", "entry": "credulous.py:judge", "version": "1"},
}
PAIRWISE = "judge pairwise latest:curt latest:kind --format json"


@pytest.fixture
def ran(llmeval, write_suite, folder):
    write_judged_suite(folder)

    def run(flags="", listed=None, judges=(GRADER,), curt=None, kind=None):
        sides = [curt or scripted("curt", "No."), kind or scripted("kind", "We are sorry.")]
        write_suite(sides, listed or cases(12), judges=list(judges))
        llmeval(f"run suite.json {flags}")
        return find_run("latest")

    return run


def test_a_clear_preference_is_stored_and_free_the_other_way_round(llmeval, ran):
    run = ran()
    result = llmeval(PAIRWISE)
    assert (result.status, result.json["verdict"], result.json["wins"]) == (0, "better", 12)
    assert result.json["judge"]["calls"] == 24
    assert "apologises" not in result.out
    assert stored_pairwise(run.id, "curt", run.id, "kind").sentence == result.json["sentence"]
    reverse = llmeval("judge pairwise latest:kind latest:curt")
    assert reverse.status == 1
    assert "The judge prefers kind to curt" in reverse.words
    assert "0 calls, 24 replies reused" in reverse.words
    Store.default().delete(run)
    assert stored_pairwise(run.id, "curt", run.id, "kind") is None


def test_a_judge_that_always_picks_the_first_prefers_neither(llmeval, ran):
    ran(judges=[scripted("grader", winner("a"))])
    found = llmeval(PAIRWISE).json
    assert (found["rate"], found["order_changed"], found["verdict"]) == (0.5, 12, "inconclusive")


def test_repeats_are_not_more_cases(llmeval, ran):
    ran("--repeats 6 --limit 2")
    found = llmeval(PAIRWISE).json
    assert (found["wins"], found["verdict"]) == (12, "inconclusive")


def test_an_echoing_judge_of_the_same_family_gives_no_verdict(llmeval, ran, start_mock):
    mock = start_mock()
    ran(judges=[served("grader", mock)], kind=served("kind", mock))
    result = llmeval(f"{PAIRWISE} --limit 2")
    assert (result.status, result.json["errors"], result.json["rate"]) == (3, 2, None)
    assert "same model family as kind" in " ".join(result.json["notes"])


def test_a_cut_off_answer_loses_and_equal_ones_tie_without_a_call(llmeval, ran):
    listed = cases(2)
    for case, response in zip(listed, [{"text": "sorry", "complete": False}, {}], strict=True):
        case["fixture_by_configuration"] = {
            "curt": {"response": {"text": "No."}},
            "kind": {"response": {"text": "No.", **response}},
        }
    ran("--fixtures", listed)
    found = llmeval(PAIRWISE).json
    assert (found["losses"], found["ties"], found["judge"]["calls"]) == (1, 1, 0)


def test_a_side_that_errored_is_no_loser_and_can_withhold_the_verdict(llmeval, ran):
    replies = [{"when": "question 1", "text": "We are sorry."}]
    ran(kind={"id": "kind", "spec": {"provider": "scripted", "replies": replies}})
    result = llmeval(PAIRWISE)
    assert (result.status, result.json["losses"], result.json["errors"]) == (3, 0, 9)


def test_only_unchanged_cases_are_judged_by_another_suites_judge(llmeval, ran):
    before = ran(listed=cases(3), judges=[])
    ran(listed=[*cases(2), {**cases(3)[2], "input": "reworded"}], judges=[])
    line = f"judge pairwise {before.id}:curt latest:kind --format json"
    assert "had no judge" in llmeval(line).err
    found = llmeval(f"{line} --suite replies.json").json
    assert [pair["case_id"] for pair in found["pairs"]] == ["c0", "c1"]
    assert "Left out 1 case" in " ".join(found["notes"])


@pytest.mark.parametrize(
    ("sides", "message"),
    [("latest latest:kind", "several configurations"), ("latest:kind latest:kind", "the same")],
)
def test_bad_sides(llmeval, ran, sides, message):
    ran()
    result = llmeval(f"judge pairwise {sides}")
    assert result.status == 2
    assert message in result.err


def test_the_sample_can_be_judged_pairwise(llmeval, samples):
    llmeval("run judged.yaml")
    found = llmeval("judge pairwise latest:eager latest:factual --format json").json
    assert (found["wins"], found["ties"], found["simulated"]) == (3, 1, True)


def test_across_a_prompt_edit_neither_wording_is_the_standard(llmeval, write_suite):
    runs = []
    for name, prompt in ("curt", "Be curt."), ("kind", "Be kind."):
        write_suite([scripted("bot", name)], cases(1), defaults={"instructions": prompt})
        llmeval("run suite.json")
        runs.append(find_run("latest"))
    tasks = []
    for a, b in runs, runs[::-1]:
        pairing = Pairing(*(ConfigurationResults(run.table(), "bot") for run in (a, b)))
        tasks += [pair.task for pair in answer_pairs(pairing, a, b, pairing.shared)]
    assert tasks[0] == tasks[1]
    assert tasks[0].input == "question 0"
    assert "Be curt." in tasks[0].instructions and "Be kind." in tasks[0].instructions


def test_conversations_are_judged_whole_also_from_a_report(llmeval, ran):
    """Their last replies are the same, and would tie without a call."""
    replies = [{"text": "We are sorry."}, {"text": "Bye."}]
    sides = [
        {"id": name, "spec": {"provider": "scripted", "replies": [first, replies[1]]}}
        for name, first in [("curt", {"text": "No."}), ("kind", replies[0])]
    ]
    listed = [case | {"turns": [{"input": "That is all."}]} for case in cases(2)]
    ran("--with-outputs -o whole.json", listed, curt=sides[0], kind=sides[1])
    llmeval("export latest -o bare.json")
    assert llmeval(PAIRWISE).json["wins"] == 2
    for name, expected in [("whole", (2, 0)), ("bare", (0, 2))]:
        line = f"judge pairwise {name}.json:curt {name}.json:kind --suite suite.json --format json"
        found = llmeval(line).json
        assert (found["wins"], found["errors"]) == expected
