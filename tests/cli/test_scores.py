"""Scores from a suite to the terminal and every export, and against public figures."""

import csv
import json
from pathlib import Path

import pytest


def recorded(*columns, **spec):
    return [{"id": c, "spec": {"provider": "recorded", "column": c, **spec}} for c in columns]


@pytest.fixture
def write_retriever(write_suite):
    def write(found, **fields):
        check = {"kind": "retrieval", "id": "recall", "relevant": ["a", "b"], "metric": "recall"}
        cases = [
            {"id": f"c{n}", "input": f"q{n}", "vars": {"ids": json.dumps(found)}, "checks": [check]}
            for n in range(20)
        ]
        write_suite(recorded("ids"), cases, **fields)

    return write


def test_a_lower_mean_fails_against_a_report_and_shows_in_every_export(llmeval, write_retriever):
    write_retriever(["a", "b"])
    first = llmeval("run suite.json -o old.json")
    assert first.status == 0 and "Only measured" in first.out and "gate holds" not in first.out

    write_retriever(["a", "x"], gate={"min_mean": {"recall": 0.4}})
    formats = " ".join(
        f"-o new.{suffix}" for suffix in ("json", "md", "html", "xml", "csv", "jsonl")
    )
    result = llmeval(f"run suite.json --baseline old.json {formats}")
    assert result.status == 1
    assert "scores lower than the baseline's ids on recall (0.500 against 1.000)" in result.words
    report = json.loads(Path("new.json").read_text())
    score = report["candidates"][0]["scores"]["recall"]
    assert (score["mean"], score["cases"], score["missing"]) == (0.5, 20, 0)
    change = report["comparisons"][0]["scores"]["recall"]
    assert (change["difference"], change["verdict"]) == (-0.5, "worse") and change["p_value"] < 0.01
    assert report["results"][0]["first"]["checks"][0]["score"] == 0.5
    interval = "{:.3f}–{:.3f}".format(*score["interval"])
    for text in (result.out, *(Path(f"new.{s}").read_text() for s in ("md", "html", "xml"))):
        assert interval in text and "1.000 → 0.500" in text
    with Path("new.csv").open(encoding="utf-8-sig") as file:
        assert {row["score:recall"] for row in csv.DictReader(file)} == {"0.5"}

    assert '"llmeval.score.recall"' in llmeval("export latest --format otlp").out

    assert llmeval("export new.json -o again.json").status == 0
    again = json.loads(Path("again.json").read_text())
    assert all(
        again[key] == report[key] for key in ("candidates", "comparisons", "decision", "gate")
    )
    assert llmeval("compare old.json new.json -o change.csv").status == 1
    with Path("change.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["a_score:recall"], row["b_score:recall"]) == ("1.0", "0.5")


def measured_cases(**check):
    check = {"kind": "similar", "id": "s", "text": "red green blue", **check}
    answers = {"bad": "x", "good": "red green"}
    return [
        {"id": f"c{n}", "input": f"q{n}", "vars": answers, "checks": [check]} for n in range(20)
    ]


def test_checks_that_only_measure_give_no_pass_rate_to_show_or_select_by(llmeval, write_suite):
    cases = measured_cases()
    cases[0]["critical"] = True
    write_suite(recorded("bad", "good"), cases, objective="pass_rate")
    result = llmeval("run suite.json -o r.json -o r.md -o r.html")
    assert "the objective is score:s" in result.words
    assert "No score could fail 1 critical case (c0)" in result.words
    report = json.loads(Path("r.json").read_text())
    assert not report.get("selection")
    assert not any("pass_rate" in c or "rank_interval" in c for c in report["candidates"])
    pages = (Path(f"r.{suffix}").read_text() for suffix in ("md", "html"))
    for text in (result.out, llmeval("runs").out, *pages):
        assert "only measured" in text and "–100%" not in text
    race = llmeval("run suite.json --stop-early")
    assert race.status == 2 and "no check passes or fails" in race.err


def test_the_selection_says_when_its_mean_is_surely_lower(llmeval, write_suite):
    write_suite(recorded("bad", "good"), measured_cases(threshold=0), objective="pass_rate")
    note = llmeval("run suite.json --format json").json["selection_note"]
    assert "surely lower mean on s than good (0.000 against 0.800)" in note


def test_an_error_gives_a_gate_on_the_pass_rate_nothing_to_test(llmeval, write_suite):
    Path("own.py").write_text("def score(answer):\n    return float(answer)\n")
    check = {"kind": "python", "entry": "own.py:score"}
    cases = [
        {"id": f"c{n}", "input": f"q{n}", "output": output, "checks": [check]}
        for n, output in enumerate(["0.0", "0.0", "raises"])
    ]
    configurations = [{"id": "a", "spec": {"provider": "recorded"}}]
    write_suite(configurations, cases, gate={"min_pass_rate": 0.5})
    result = llmeval("run suite.json")
    assert result.status == 3 and "nothing in this run could fail" in result.words


def test_a_function_that_now_only_measures_cannot_hold_against_its_passes(llmeval, write_suite):
    check = {"kind": "python", "entry": "own.py:grade"}
    cases = [{"id": "c", "input": "q", "output": "x", "checks": [check]}]
    write_suite([{"id": "a", "spec": {"provider": "recorded"}}], cases)
    Path("own.py").write_text("def grade(answer):\n    return True\n")
    assert llmeval("run suite.json -o old.json").status == 0
    Path("own.py").write_text("def grade(answer):\n    return 0\n")
    result = llmeval("run suite.json --baseline old.json")
    assert result.status == 3 and "now only measures" in result.words


def test_a_report_names_what_it_did_not_hold_to_anything(llmeval, write_suite):
    cases = measured_cases()
    for case, text in zip(cases, "x" * 5 + "y" * 15, strict=True):
        case["checks"] = [*case["checks"], {"kind": "contains", "text": text}]
    write_suite(recorded("bad"), cases[:5])
    assert "even a score of 0 on s fails neither" in llmeval("run suite.json -o old.json").words
    write_suite(recorded("bad"), cases)
    assert "not compared, and it fails 15" in llmeval("run suite.json --baseline old.json").words


def test_merged_shards_give_the_scores_of_one_run(llmeval, write_suite):
    cases = [
        {
            "id": f"c{n}",
            "input": f"q{n}",
            "output": "xyz"[n % 4 % 3],
            "checks": [{"kind": "label", "expected": "xyz"[n % 3]}],
        }
        for n in range(12)
    ]
    write_suite([{"id": "a", "spec": {"provider": "recorded"}}], cases)
    whole = llmeval("run suite.json --format json").json["candidates"][0]["scores"]
    for shard in (1, 2):
        llmeval(f"run suite.json --shard {shard}/2 -o {shard}.json")
    assert llmeval("merge 1.json 2.json --format json").json["candidates"][0]["scores"] == whole


def scores_of(llmeval):
    report = llmeval("run suite.json --format json").json
    return report, {c["configuration_id"]: c for c in report["candidates"]}


def test_banking77_gives_scikit_learns_figures(llmeval, write_suite, data):
    write_suite(
        recorded("svm", "bayes"),
        [],
        datasets=[{"path": str(data / "banking77" / "predictions.csv")}],
        defaults={
            "input": "{{ text }}",
            "checks": [{"kind": "label", "expected": "{{ category }}"}],
        },
        gate={"min_macro_f1": {"label": 0.85}, "confident": True},
    )
    report, candidates = scores_of(llmeval)
    expected = json.loads((data / "banking77" / "expected.json").read_text())["predictions"]
    for name, wanted in expected.items():
        score, worst = candidates[name]["scores"]["label"], wanted["commonest_confusion"]
        assert score["mean"] == pytest.approx(wanted["accuracy"], abs=1e-6)
        assert score["macro_f1"] == pytest.approx(wanted["macro_f1"], abs=1e-6)
        wrong = [cell for cell in score["confusion"] if cell.get("given") != cell["expected"]]
        assert wrong[0]["trials"] == worst["count"]
        assert {
            "expected": worst["expected"],
            "given": worst["given"],
            "trials": worst["count"],
        } in wrong
        [figures] = [each for each in score["classes"] if each["label"] == worst["expected"]]
        for key, value in wanted["that_expected_label"].items():
            assert figures[key] == pytest.approx(value, abs=1e-6)
    assert [c["meets_gate"] for c in candidates.values()] == [True, False]
    assert report["comparisons"][0]["scores"]["label"]["macro_f1"]["verdict"] == "worse"


def test_banking77_gives_trec_evals_figures(llmeval, write_suite, data):
    expected = json.loads((data / "banking77" / "expected.json").read_text())["retrieval"]
    checks = [
        {"kind": "retrieval", "id": metric, "metric": metric, "k": 5, "relevant": "{{ relevant }}"}
        for metric in expected["words"]
    ]
    write_suite(
        recorded("words", "letters"),
        [],
        datasets=[{"path": str(data / "banking77" / "retrieval.jsonl")}],
        defaults={"input": "{{ question }}", "checks": checks},
        objective="score:ndcg",
    )
    report, candidates = scores_of(llmeval)
    for name, candidate in candidates.items():
        means = {metric: score["mean"] for metric, score in candidate["scores"].items()}
        assert means == pytest.approx(expected[name], abs=1e-6)
    assert report["selection"]["configuration_id"] == "letters"


def test_gsm8k_gives_its_authors_counts(llmeval, write_suite, data):
    expected = json.loads((data / "gsm8k" / "expected.json").read_text())
    answer = "{{ ground_truth.split('A: ')[-1] }}"
    write_suite(
        recorded(*expected["correct"], output_pointer="/solution"),
        [],
        datasets=[{"path": str(data / "gsm8k" / "example_model_solutions.jsonl")}],
        defaults={
            "input": "{{ question }}",
            "checks": [{"kind": "number", "expected": answer, "extract": {"pattern": "A: (.*)"}}],
        },
    )
    _, candidates = scores_of(llmeval)
    assert {name: c["cases_passed"] for name, c in candidates.items()} == expected["correct"]


@pytest.mark.parametrize(
    ("name", "selected"),
    [("classifier.yaml", "new"), ("rag/suite.yaml", "word-stems"), ("extraction.yaml", "guided")],
)
def test_a_sample_runs_offline(llmeval, samples, name, selected):
    result = llmeval(f"run {name} --format json")
    assert (result.status, result.json["selection"]["configuration_id"]) == (0, selected)
