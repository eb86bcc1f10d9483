"""What released versions stored still opens whole. The files beside this are never made again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import llmeval_tui as llmeval
from llmeval_tui.core.api.judging import stored_pairwise
from llmeval_tui.core.api.reviewing import export_labels
from llmeval_tui.core.api.running import prepare_rescore, prepare_resume
from llmeval_tui.core.api.runs import list_runs, report_of
from llmeval_tui.core.store.store import Store

REPORTS = ["live.json", "gated.json", "traces.json", "stopped.json"]
WORDING = {
    *("advice", "caveats", "headline", "limitations"),
    *("selection_note", "sentence", "standing"),
}


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda p: p.name
)
def released(request, tmp_path, home, monkeypatch):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    for stored in [tmp_path / "runs.db", *tmp_path.glob("attachments")]:
        shutil.move(stored, home)
    monkeypatch.chdir(tmp_path)


def read(name):
    return json.loads(Path(name).read_bytes())


def as_far_as(old, new):
    """`new` without the fields that `old` did not have yet, and with its sentences."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {k: old[k] if k in WORDING else as_far_as(old[k], new.get(k)) for k in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return pytest.approx(new) if isinstance(new, float) else new


@pytest.mark.parametrize("from_store", [True, False])
@pytest.mark.parametrize("name", REPORTS)
def test_a_run_gives_the_report_that_it_gave(name, from_store):
    old = read(name)
    llmeval.open_run(old["run_id"] if from_store else name).export("new.json", with_outputs=True)
    assert old == as_far_as(old, read("new.json"))


def test_migrating_frees_no_page_which_a_full_disk_would_have_no_room_to_log(home):
    objects = "SELECT name, rootpage FROM sqlite_master"
    with closing(sqlite3.connect(home / "runs.db")) as old:
        before = set(old.execute(objects))
    assert before <= set(Store.default().database.query(objects))


def test_history_labels_and_pairwise_results_are_there():
    assert [run.info.id for run in list_runs()] == [read(n)["run_id"] for n in reversed(REPORTS)]
    assert export_labels("released", Path("labels.csv")) == 6
    live = read("live.json")["run_id"]
    assert stored_pairwise(live, "careful", live, "hasty:v2").win_rate.ties == 6


def test_the_suite_gives_the_same_trials_and_pairs_with_its_baseline():
    run = llmeval.evaluate("suite.yaml", llmeval.RunOptions(baseline="live.json"))
    old = read("live.json")
    assert run.report.info.suite_sha256 == old["suite_sha256"]
    assert [(t.fingerprint, t.status == "passed") for t in run.trials()] == [
        (result["fingerprint"], result["passed"]) for result in old["results"]
    ]
    assert [(each.cases, each.changed) for each in run.report.comparisons] == [(3, ())] * 2


async def test_runs_can_be_rescored_and_resumed():
    rescored = await prepare_rescore(read("live.json")["run_id"]).go()
    assert [c.pass_rate for c in report_of(rescored).candidates] == pytest.approx([2 / 3, 1 / 3])
    stopped = read("stopped.json")
    resumed = await prepare_resume(stopped["run_id"], max_cost=1).go()
    assert (stopped["status"], resumed.info.status) == ("partial", "finished")
