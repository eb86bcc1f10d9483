import io
import sys
import time
from pathlib import Path

import pytest


def stored(llmeval):
    return [run["run_id"] for run in llmeval("runs --format json").json]


@pytest.fixture
def three(llmeval, monkeypatch):
    """Runs that are 0, 10 and 20 days old."""
    now = time.time()
    for days in (20, 10, 0):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda days=days: now - days * 86_400)
            llmeval("run --limit 1 --format json")
    return stored(llmeval)


def test_an_empty_store(llmeval):
    assert "no stored runs" in llmeval("runs").err
    assert llmeval("export").status == llmeval("resume").status == 2


def test_runs_are_listed_newest_first(llmeval, three):
    lines = llmeval("runs --limit 2").out.splitlines()[1:]
    assert [line.split()[0] for line in lines] == three[:2]
    assert lines[0].endswith("2 of 2  simulated")


def test_export_gives_the_same_report_and_no_verdict(llmeval, samples):
    report = llmeval("run support_agent.yaml --format json").json
    again = llmeval(f"export {report['run_id'][:4]} --format json")
    assert (again.status, again.json) == (0, report)
    assert llmeval("export -o report.json").out == ""
    assert "v2 is worse than v1" in llmeval("export report.json").words
    assert llmeval("export report.json -o report.json").status == 2


@pytest.mark.parametrize(
    ("flags", "left"),
    [("--keep 1", 1), ("--older-than 15", 2), ("--older-than 5 --keep 2", 2), ("--keep 9", 3)],
)
def test_prune(llmeval, three, flags, left):
    assert llmeval(f"prune {flags} --yes").status == 0
    assert stored(llmeval) == three[:left]


def test_prune_by_name(llmeval, three):
    llmeval(f"prune latest {three[2][:6]} --yes")
    assert stored(llmeval) == [three[1]]


@pytest.mark.parametrize(
    "flags", ["--yes", "latest --keep 1 --yes", "latest zzz --yes", "r.json --yes", "--keep 0"]
)
def test_prune_refuses_what_is_unclear_or_unconfirmed(llmeval, three, flags):
    llmeval("export -o r.json")
    assert llmeval(f"prune {flags}").status == 2
    assert stored(llmeval) == three
    assert Path("r.json").exists()


@pytest.mark.parametrize(("reply", "left"), [("y\n", 1), ("\n", 3)])
def test_prune_lists_the_runs_and_asks(llmeval, three, monkeypatch, reply, left):
    keyboard = io.StringIO(reply)
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    listed = llmeval("prune --keep 1").out
    assert [run_id in listed for run_id in three] == [False, True, True]
    assert stored(llmeval) == three[:left]
