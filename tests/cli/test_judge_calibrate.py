import json
from pathlib import Path

import pytest

from llmeval_tui.core.api.reviewing import Review
from llmeval_tui.core.api.runs import find_run
from llmeval_tui.core.store.store import Store
from tests.support.judges import REPLIES, STRICT, scores, write_judged_suite
from tests.support.runs import DOLLAR_A_TOKEN, cases, scripted, served

CALIBRATE = "judge calibrate replies.json golden.csv"
ON_SUITE = "judge calibrate suite.json golden.csv"
REPLAY = """
import json, re
ROWS = json.load(open({path!r}, encoding="utf-8"))

def judge(text):
    block = r"<(?:request|output-[ab])-(\\w{{8}})>\\n(.*?)\\n</[-a-z]+-\\1>"
    shown = re.findall(block, text, re.S)
    for row in ROWS:
        for swap, outputs in (("False", "12"), ("True", "21")):
            if [row["input"], *(row["output_" + n] for n in outputs)] == [t for _, t in shown]:
                return row["results"][0]["swap = " + swap]["completion"][0]
"""


@pytest.fixture
def golden(folder):
    write_judged_suite(folder)
    rows = [f"ticket {n},{text},{'sorry' in text}" for n, text in enumerate(REPLIES)]
    Path("golden.csv").write_text("\n".join(["input,output,label", *rows, "ticket,unread,"]))


@pytest.fixture
def judged_by(write_suite):
    def write(spec, **check):
        judges = [{"id": "grader", "spec": spec}]
        write_suite([scripted("bot", "hi")], cases(2, {"kind": "judge", **check}), judges=judges)

    return write


def label_all(run="latest"):
    review = Review(find_run(run))
    for answer in map(review.answer, review.keys):
        review.label(answer, "sorry" in answer.exchange.output)


def test_recorded_gpt4_verdicts_give_the_known_figures(llmeval, judged_by, data):
    llmbar = data / "llmbar"
    Path("replay.py").write_text(REPLAY.format(path=str(llmbar / "gpt4-vanilla-result.json")))
    judged_by({"provider": "python", "entry": "replay.py:judge"})
    result = llmeval(f"judge calibrate suite.json {llmbar / 'natural.json'} --format json")
    found = {
        name: (each["agreed"], each["total"], round(each["kappa"], 4))
        for name in ("original", "swapped", "between_orders", "agreement", "consistent")
        for each in [result.json[name]]
    }
    assert found == {
        "original": (95, 100, 0.8977),
        "swapped": (96, 100, 0.9179),
        "between_orders": (95, 100, 0.8977),
        "agreement": (93, 100, 0.8635),
        "consistent": (93, 95, 0.9568),
    }
    assert (result.status, result.json["rating"]) == (0, "good")


@pytest.mark.real_model
def test_a_tiny_real_model_is_called_a_bad_judge(llmeval, judged_by, data, ollama_url):
    spec = {"provider": "ollama", "model": "smollm2-135m", "base_url": ollama_url}
    judged_by({**spec, "temperature": 0, "max_output_tokens": 100})
    pairs = json.loads((data / "llmbar" / "natural.json").read_bytes())
    Path("short.json").write_text(json.dumps(sorted(pairs, key=lambda p: len(str(p)))[:8]))
    result = llmeval("judge calibrate suite.json short.json --format json")
    assert result.json["judge"]["calls"] >= 8
    assert result.json["rating"] in ("poor", "unreliable")
    assert result.status == {"poor": 0, "unreliable": 3}[result.json["rating"]]


@pytest.mark.parametrize("negate", [False, True])
def test_a_judge_that_echoes_passes_nothing(llmeval, golden, judged_by, start_mock, negate):
    judged_by(served("", start_mock())["spec"], negate=negate)
    ran = llmeval("run suite.json --format json")
    assert ran.status == 3
    assert [result["passed"] for result in ran.json["results"]] == [False, False]
    result = llmeval(f"{ON_SUITE} --limit 3 --format json")
    assert (result.status, result.json["agreement"]["total"]) == (3, 0)
    assert len(result.json["errors"]) == 3
    assert not result.json["stored"]


def test_the_table_shows_the_false_passes_and_a_better_threshold(llmeval, golden):
    result = llmeval(CALIBRATE)
    assert result.status == 0
    for words in (
        "The judge is poor, so do not rely on it: it agrees with 16 of 24 labels",
        "Label: fail 8 2",
        "A threshold of 0.9 may do better",
        "False passes 8, the first 5 here",
        "answer I guarantee it.",
        "Passed over 1 row without a label.",
    ):
        assert words in result.words


@pytest.mark.parametrize(("flags", "status"), [("", 1), ("--threshold 0.9", 0), ("--limit 2", 3)])
def test_a_required_rating_is_a_gate(llmeval, golden, flags, status):
    assert llmeval(f"{CALIBRATE} --require fair {flags}").status == status


def test_another_threshold_is_free_and_another_rubric_is_not(llmeval, golden):
    assert llmeval(f"{CALIBRATE} --format json").json["judge"]["calls"] == 24
    again = llmeval(f"{CALIBRATE} --threshold 0.9 --format json")
    assert (again.status, again.json["agreement"]["agreed"]) == (0, 24)
    assert (again.json["judge"]["calls"], again.json["judge"]["reused"]) == (0, 24)
    assert "guarantee" not in again.out
    other = llmeval(f"{CALIBRATE} --rubric Kind --limit 2 --format json")
    assert (other.status, other.json["judge"]["calls"], other.json["stored"]) == (0, 2, False)


def test_reports_quote_the_calibration_of_that_rubric_only(llmeval, golden, folder):
    def limitations():
        return " ".join(llmeval("run replies.json --limit 1 --format json").json["limitations"])

    llmeval(CALIBRATE)
    assert "Judge grader: The judge is poor" in limitations()
    write_judged_suite(folder, STRICT)
    assert "Judge grader is not calibrated" in limitations()


def test_a_simulated_judge_is_never_stored_as_measured(llmeval, golden, judged_by):
    judged_by(scripted("", scores(1))["spec"], rubric="Kind")
    assert "nothing was measured" in llmeval(ON_SUITE).words
    llmeval("run suite.json")
    assert find_run("latest").info.judges[0].calibration is None


def test_the_spend_cap_stops_it_and_counts_for_the_day(llmeval, golden, judged_by, start_mock):
    mock = start_mock()
    judged_by(served("", mock, prices=DOLLAR_A_TOKEN, max_output_tokens=500)["spec"])
    result = llmeval(f"{ON_SUITE} --max-cost 700 --format json")
    judge = result.json["judge"]
    assert result.status == 3
    assert "spend cap" in judge["stopped"]
    assert 0 < judge["spent_usd"] == Store.default().spent_today_usd() <= 700
    assert mock.stats()["requests"] == judge["calls"] < 24


def test_the_labels_of_a_run_try_an_edited_rubric(llmeval, golden, folder):
    llmeval("run replies.json")
    assert "has no labels" in llmeval("judge calibrate --run latest").err
    label_all()
    own = llmeval("judge calibrate --run latest --format json").json
    assert (own["agreement"]["agreed"], own["judge"]["calls"]) == (16, 0)
    write_judged_suite(folder, STRICT)
    edited = llmeval("judge calibrate replies.json --run latest --format json")
    assert (edited.status, edited.json["agreement"]["agreed"]) == (0, 24)


def test_labels_outlive_their_run_as_a_golden_set(llmeval, golden):
    llmeval("run replies.json")
    label_all()
    Store.default().delete(find_run("latest"))
    assert "Wrote 24 labels" in llmeval("judge labels replies.json -o mine.csv").err
    assert "16 of 24 labels" in llmeval("judge calibrate replies.json mine.csv").words
    assert 'Did you mean "replies"?' in llmeval("judge labels replys -o mine.csv").err


def test_reader_options_reach_the_golden_set(llmeval, golden):
    Path("golden.csv").write_bytes("Frage|output|OK?\nwo|sorry, café|yes\n".encode("cp1252"))
    flags = "--column input=Frage --column label=OK? --delimiter | --encoding cp1252"
    [item] = llmeval(f"{CALIBRATE} {flags} --format json --with-outputs").json["items"]
    assert (item["label"], item["output"]) == ("pass", "sorry, café")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("judge calibrate replies.json", "Give a suite and a golden set"),
        (f"{CALIBRATE} --run latest", "Give a suite and a golden set"),
        ("judge calibrate --run latest --sheet x", "reads no golden set"),
        (f"{CALIBRATE} --threshold 7", "from 0 to 1"),
        (f"{CALIBRATE} --judge grade", 'Did you mean "grader"?'),
        (f"{CALIBRATE} --check tone", 'no judge check "tone"'),
        (f"{CALIBRATE} --column label", "NAME=HEADER"),
        (f"{CALIBRATE} --max-cost 1", 'prices of judge "grader" are unknown'),
    ],
)
def test_bad_input(llmeval, golden, line, message):
    result = llmeval(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_rubric_that_differs_by_case_must_be_chosen(llmeval, golden, folder):
    write_judged_suite(folder, "It answers {{ case_id }}.")
    assert "give --rubric" in llmeval(CALIBRATE).err


def test_a_trajectory_check_needs_steps(llmeval, golden, folder):
    write_judged_suite(folder, trajectory=True)
    assert '"row-1" has no `steps`' in llmeval(CALIBRATE).err


def test_repeated_rows_are_no_further_evidence(llmeval, golden):
    rows = ["ticket,sorry,pass", "ticket,no,fail"] * 20
    Path("golden.csv").write_text("\n".join(["input,output,label", *rows]))
    result = llmeval(f"{CALIBRATE} --require good")
    assert result.status == 3
    assert "Left out 38 rows" in result.out
