"""Editing a suite and running it again: parts of it, notes, and what changed."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from llmeval_tui.core.api.runs import find_run

CHECKS = [{"kind": "contains", "text": "yes"}]


@pytest.fixture
def attempt(write_suite):
    """Writes a suite of 20 cases, of which those numbered `failing` fail."""

    def write(failing, critical=(), prompt="Be kind.", **fields):
        replies = [{"when": f"<{n}>", "text": "no"} for n in failing] + [{"text": "yes"}]
        model = {"id": "m", "spec": {"provider": "scripted", "replies": replies}}
        cases = [{"id": f"c{n}", "input": f"<{n}>", "critical": n in critical} for n in range(20)]
        write_suite([model], cases, defaults={"instructions": prompt, "checks": CHECKS}, **fields)

    return write


def ids(report):
    return {case["id"] for case in report["cases"]}


def test_a_sample_is_the_same_each_time_and_grows_by_adding(llmeval, attempt):
    attempt([])
    first = llmeval("run suite.json --sample 5 --format json").json
    attempt([1], prompt="Edited.")
    again, more = (llmeval(f"run suite.json --sample {n} --format json").json for n in (5, 9))
    assert ids(first) == ids(again) < ids(more)
    assert ids(first) != {f"c{n}" for n in range(5)}
    assert (first["subset"]["cases"], first["subset"]["of"], len(ids(first))) == (5, 20, 5)
    assert "subset" not in llmeval("run suite.json --sample 20 --format json").json
    assert llmeval("run suite.json --sample 5 --dry-run --format json").json["calls"] == 5


@pytest.mark.parametrize(
    ("failing", "critical", "fields", "status"),
    [
        ([], [], {}, 3),
        ([0], [], {}, 1),
        ([0, 1], [], {"gate": {"min_pass_rate": 0.9}}, 3),
        ([0, 1, 2], [], {"gate": {"min_pass_rate": 0.9}}, 1),
        ([0], [0], {"gate": {"min_pass_rate": 0.1}}, 1),
        ([0], [], {"objective": "pass_rate"}, 0),
        ([0], [19], {"objective": "pass_rate"}, 3),
    ],
)
def test_a_part_decides_only_what_the_rest_could_not_undo(
    llmeval, attempt, failing, critical, fields, status
):
    attempt(range(4))
    llmeval("run suite.json")
    attempt(failing, critical, **fields)
    result = llmeval("run suite.json --failed-in latest --format json")
    assert ids(result.json) == {"c0", "c1", "c2", "c3"}
    assert result.status == status
    assert "on 4 of 20 cases, chosen for failing" in result.json["decision"]["sentence"]
    assert "flatter a noisy model" in " ".join(result.json["limitations"])


def test_fixes_among_chosen_failures_are_no_verdict_on_either_side(llmeval, attempt):
    attempt(range(12), objective="pass_rate")
    llmeval("run suite.json -o base.json")
    attempt([], objective="pass_rate")
    part = llmeval("run suite.json --failed-in base.json --baseline base.json --format json")
    [comparison] = part.json["comparisons"]
    assert (part.status, comparison["verdict"], len(comparison["fixed"])) == (3, "inconclusive", 12)
    assert llmeval("compare base.json latest").status == 3
    attempt(range(12, 20), objective="pass_rate")
    assert llmeval("run suite.json --baseline latest").status == 3


def test_a_part_stays_one_through_shards_exports_resume_and_rescore(llmeval, attempt):
    attempt([])
    whole = llmeval("run suite.json --sample 8 --format json").json
    for n in 1, 2:
        llmeval(f"run suite.json --sample 8 --shard {n}/2")
        assert llmeval(f"rescore latest -o {n}.json").status == 3
    merged = llmeval("merge 1.json 2.json --format json")
    assert (merged.status, ids(merged.json)) == (3, ids(whole))
    assert llmeval(f"resume {whole['run_id']}").status == 3
    for format in "csv", "jsonl", "otlp":
        assert llmeval(f"export latest --format {format}").out.count("a sample of 8 of 20") == 8
    for format in "table", "json", "junit", "markdown", "html":
        assert "a sample of 8 of 20 cases" in llmeval(f"export --format {format}").words
    llmeval("run suite.json --sample 9 --shard 2/2 -o 2.json")
    assert "different samples" in llmeval("merge 1.json 2.json").err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--failed-in latest", "leaves nothing to run"),
        ("--failed-in latest:other", 'no configuration "other"'),
        ("--sample 0", "--sample must be"),
        ("--sample 2 --limit 2", "cannot go with"),
    ],
)
def test_a_choice_of_no_cases_is_refused(llmeval, attempt, flags, words):
    attempt([])
    llmeval("run suite.json")
    result = llmeval(f"run suite.json {flags}")
    assert (result.status, words in result.err) == (2, True), result.err


def test_a_run_says_what_changed_since_the_last_whole_one(llmeval, attempt):
    attempt([0, 1, 2, 3])
    assert "Since run" not in llmeval("run suite.json").err
    first = find_run("latest").id
    attempt([3, 9], prompt="Edited.")
    assert "3 fixed, 0 regressed among chosen" in llmeval("run suite.json --failed-in latest").err
    said = llmeval("run suite.json").err
    assert f"Since run {first}" in said
    assert "+10 points: 3 fixed, 1 regressed (could be chance)" in said


def test_a_comparison_names_the_settings_that_differ_and_hides_their_texts(llmeval, write_suite):
    spec = {"provider": "openai", "model": "a", "base_url": "http://127.0.0.1:1/private"}
    other = {"provider": "openai", "model": "b", "temperature": 0.5}
    both = [{"id": "x", "spec": spec}, {"id": "y", "spec": other, "prompt": {"input": "private"}}]
    fixtures = {name: {"response": {"text": "yes"}} for name in "xy"}
    write_suite(
        both, [{"id": "c", "input": "q", "checks": CHECKS, "fixture_by_configuration": fixtures}]
    )
    result = llmeval("run suite.json --fixtures --format json")
    changed = {each.pop("name"): each for each in result.json["comparisons"][0]["changed_settings"]}
    assert list(changed) == ["prompt", "model", "base_url", "temperature"]
    assert (changed["model"], changed["temperature"]) == ({"a": "a", "b": "b"}, {"b": "0.5"})
    assert "private" not in result.out


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_run_records_its_note_and_its_commit(llmeval, attempt, write_suite):
    def git(line):
        name = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.check_output(["git", *name, *line.split()], text=True).strip()

    def state():
        llmeval("run suite.json --note shorter -o report.json")
        report = json.loads(Path("report.json").read_text())
        return report.get("git_commit"), report.get("git_clean")

    attempt([])
    git("init -q")
    assert state() == (None, None)
    git("commit -q --allow-empty -m empty")
    assert state() == (git("rev-parse HEAD"), False)
    git("add suite.json")
    git("commit -qm suite")
    assert state() == (git("rev-parse HEAD"), True)
    attempt([1])
    assert state() == (git("rev-parse HEAD"), False)
    llmeval("run")
    for name in "test", "suite.json":
        listed = llmeval(f"runs --suite {name} --limit 2 --format json").json
        assert [(run["note"], run["git_clean"]) for run in listed] == [
            ("shorter", False),
            ("shorter", True),
        ]
    assert f"shorter · commit {git('rev-parse --short=7 HEAD')} with changes" in llmeval("runs").out


@pytest.mark.parametrize("format", ["table", "json", "markdown", "html"])
def test_the_prompts_diff_is_shown_only_with_outputs(llmeval, attempt, format):
    attempt([], prompt="Be kind.\nBe curt.")
    llmeval("run suite.json")
    first = find_run("latest").id
    attempt([], prompt="Be kind.\nBe brief.")
    llmeval("run suite.json --baseline latest")
    for line in f"compare {first} latest --format {format}", f"export --format {format}":
        assert "Be brief" not in llmeval(line).out
        assert "prompt" in llmeval(line).out
        shown = llmeval(f"{line} --with-outputs").out
        assert "-Be curt." in shown
        assert "+Be brief." in shown


@pytest.mark.parametrize(("said", "paired"), [("An example.", 2), ("{{ case_id }}", 0)])
def test_examples_under_defaults_are_part_of_the_prompt(llmeval, write_suite, said, paired):
    model = {"id": "m", "spec": {"provider": "scripted", "replies": [{"text": "yes"}]}}
    cases = [{"id": name, "input": name} for name in "ab"]
    write_suite([model], cases, defaults={"checks": CHECKS})
    llmeval("run suite.json")
    turns = [{"role": "user", "content": said}, {"role": "assistant", "content": "yes"}]
    write_suite([model], cases, defaults={"checks": CHECKS, "messages": turns})
    report = llmeval("run suite.json --baseline latest --format json").json
    assert report["comparisons"][0]["cases"] == paired
