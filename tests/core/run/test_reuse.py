"""Taking answers from earlier runs: `--reuse`, `--offline`, resuming and rescoring."""

import asyncio
import json

import pytest

from llmeval_tui.core.api.running import prepare_rescore, prepare_resume
from llmeval_tui.core.api.runs import find_run, list_runs, report_of
from llmeval_tui.core.api.traces import TranscriptFields, prepare_check
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.providers.base import Completion
from llmeval_tui.core.reports.export import save_report
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.load import load_suite
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted, run, scripted, served, suite_of


@pytest.fixture
def server(start_mock):
    return start_mock()


async def test_repeats_are_asked_apart_and_reused_apart(server):
    suite = suite_of([served("a", server)], cases(1))
    first = await run(suite, repeats=3, reuse=True)
    second = await run(suite, repeats=3, reuse=True)
    assert server.stats()["requests"] == 3
    times = [[trial.outcome.elapsed_ms for trial in each.trials()] for each in (first, second)]
    assert times[0] == times[1]
    assert {(t.status, t.fresh, t.eligible) for t in second.trials()} == {("passed", False, False)}
    report = report_of(second)
    assert (report.decision.exit_code, report.selection) == (0, None)


@pytest.mark.parametrize("option", ["reuse", "offline"])
async def test_answers_from_before_the_first_reuse_are_found_by_an_index(server, option):
    suite = suite_of([served("a", server)], cases(2))
    database = (await run(suite)).database
    indexes = "SELECT name FROM pragma_index_list('answers') WHERE partial"
    assert database.query(indexes) == []
    again = await run(suite, **{option: True})
    assert [(t.status, t.fresh) for t in again.trials()] == [("passed", False)] * 2
    assert again.database.query(indexes) == [("reusable_answers",)]


async def test_answers_are_found_when_there_is_no_room_for_the_index(server):
    first = await run(suite_of([served("a", server)], cases(2)))
    store, trial = Store.default(), next(first.trials())
    store.database.script("VACUUM; PRAGMA max_page_count = 1")
    store.index_answers()
    assert store.database.query("SELECT 1 FROM pragma_index_list('answers') WHERE partial") == []
    later = StoredRun(store.database, first.number + 1, "later")
    assert store.earlier_answer(later, trial.key, trial.fingerprint, None).outcome == trial.outcome


async def test_each_run_generates_afresh_and_twins_share_nothing(server):
    suite = suite_of([served("a", server), served("b", server)], cases(2))
    await run(suite, reuse=True)
    await run(suite)
    assert server.stats()["requests"] == 8


@pytest.mark.parametrize(
    ("change", "asked_again"),
    [
        ({"prices": DOLLAR_A_TOKEN}, False),
        ({"reuse_for_seconds": 3600}, False),
        ({"reuse_for_seconds": 0}, True),
        ({"temperature": 0}, True),
        ({"model": "other"}, True),
        ({"params": {"seed": 1}}, True),
    ],
)
async def test_reuse_is_keyed_on_the_request(server, change, asked_again):
    await run(suite_of([served("a", server)], cases(1)))
    other_checks = cases(1, {"kind": "json_valid"})
    await run(suite_of([served("a", server, **change)], other_checks), reuse=True)
    assert server.stats()["requests"] == 1 + asked_again


async def test_a_reused_answer_is_priced_anew_but_not_paid_for(server):
    await run(suite_of([served("a", server)], cases(1)))
    stored = await run(suite_of([served("a", server, prices=DOLLAR_A_TOKEN)], cases(1)), reuse=True)
    [trial] = stored.trials()
    assert (trial.outcome.cost_usd, stored.info.spent_usd) == (trial.outcome.usage.output_tokens, 0)


async def test_offline_needs_no_key_and_a_miss_is_an_error(server, monkeypatch):
    configuration = served("a", server, api_key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", "value")
    await run(suite_of([configuration], cases(1)))
    monkeypatch.delenv("MY_KEY")
    stored = await run(suite_of([configuration], cases(2)), offline=True)
    assert [trial.error_category for trial in stored.trials()] == [None, "not_recorded"]
    assert server.stats()["requests"] == 1


async def test_fixtures_never_serve_a_live_run(server):
    [case] = cases(1)
    case["fixture_by_configuration"] = {"a": {"response": {"text": "simulated"}}}
    suite = suite_of([served("a", server)], [case])
    await run(suite, fixtures=True)
    [trial] = (await run(suite, reuse=True)).trials()
    assert "question 0" in trial.outcome.text


@pytest.mark.parametrize(("spec", "calls"), [({}, 2), ({"version": "1"}, 1)])
async def test_ones_own_code_is_reused_only_with_a_version(spec, calls):
    provider, suite = Echo(), suite_of([hosted("a", **spec)], cases(1))
    for _ in range(2):
        await run(suite, providers={"a": provider}, reuse=True)
    assert len(provider.asked) == calls


async def test_errors_are_never_reused():
    suite = suite_of([hosted("a", version="1")], cases(1))
    await run(suite, providers={"a": Echo(lambda _: 1 / 0)})
    [trial] = (await run(suite, providers={"a": Echo()}, reuse=True)).trials()
    assert (trial.status, trial.fresh) == ("passed", True)


async def test_resume_asks_again_for_errors_but_not_for_failures():
    def reply(text):
        cut_off = Completion(text="ques", finish="truncated")
        return {"question 0": "wrong", "question 1": cut_off, "question 2": text}[text]

    stored = await run(suite_of([hosted("a")], cases(4)), providers={"a": Echo(reply)})
    with pytest.raises(InputError, match="only that program"):
        prepare_resume(stored.id)
    provider = Echo()
    await prepare_resume(stored.id, overrides=Overrides({"a": provider})).go()
    assert provider.asked == ["question 3"]
    assert [t.status for t in stored.trials()] == ["failed", "failed", "passed", "passed"]


async def test_a_cancelled_run_keeps_what_landed_and_resumes_to_the_end():
    stuck = asyncio.Event()

    async def target(prompt):
        if prompt.case_id == "c3":
            stuck.set()
            await asyncio.Event().wait()
        return prompt.input

    suite = suite_of([hosted("a")], cases(6))
    task = asyncio.create_task(run(suite, targets={"a": target}, concurrency=1))
    await stuck.wait()
    assert find_run("latest").info.status == "running"
    with pytest.raises(InputError, match="still running"):
        prepare_resume("latest", overrides=Overrides({"a": Echo()}))
    task.cancel()
    await asyncio.wait([task])
    stored = find_run("latest")
    assert (stored.info.status, stored.info.interrupted) == ("partial", True)
    assert report_of(stored).decision.exit_code == 3
    provider = Echo()
    await prepare_resume("latest", overrides=Overrides({"a": provider})).go()
    assert provider.asked == ["question 3", "question 4", "question 5"]
    assert (stored.info.status, report_of(stored).decision.exit_code) == ("finished", 0)


@pytest.fixture
def write_suite(tmp_path, server):
    def write(listed, configuration=None):
        path = tmp_path / "suite.json"
        configurations = [configuration or served("a", server)]
        data = {"id": "test", "configurations": configurations, "cases": listed}
        path.write_text(json.dumps(data))
        return load_suite(path)

    return write


async def test_rescoring_applies_edited_checks_and_calls_no_model(write_suite, server):
    first = await run(write_suite(cases(3)), cases=("c0", "c1"))
    write_suite(cases(3, {"kind": "contains", "text": "1"}))
    second = await prepare_rescore(first.id).go()
    assert [trial.status for trial in second.trials()] == ["failed", "passed"]
    assert server.stats()["requests"] == 2
    measured = [
        [(trial.outcome.elapsed_ms, trial.reuse, trial.fresh) for trial in each.trials()]
        for each in (first, second)
    ]
    assert measured[0] == measured[1]


async def test_rescoring_never_grades_an_answer_to_another_prompt(write_suite, server):
    first = await run(write_suite(cases(2)))
    edited = cases(2)
    edited[1]["input"] = "another question"
    write_suite(edited)
    second = await prepare_rescore(first.id).go()
    await prepare_resume(second.id).go()
    assert [trial.error_category for trial in second.trials()] == [None, "not_recorded"]
    assert server.stats()["requests"] == 2

    write_suite(edited[1:])
    with pytest.raises(InputError, match="no answer to anything"):
        prepare_rescore(first.id)
    assert len(list_runs()) == 2


async def test_rescoring_leaves_pending_what_was_never_asked(tmp_path):
    path = tmp_path / "suite.json"
    configurations = [scripted("a", "no"), scripted("b", "question")]
    suite = {"id": "test", "configurations": configurations, "cases": cases(300)}
    path.write_text(json.dumps(suite))
    first = await run(load_suite(path), stop_early=True, objective="pass_rate")
    report = report_of(await prepare_rescore(first.id).go())
    assert [(c.pass_rate, c.errors) for c in report.candidates] == [(0, 0), (1, 0)]
    assert sum(c.pending for c in report.candidates) == first.info.early_stop.calls_saved
    assert report.decision.status == "undecided"
    assert any("`llmeval run --reuse` asks only" in line for line in report.limitations)


async def test_rescoring_takes_a_new_baseline(write_suite):
    strict = cases(3, {"kind": "contains", "text": "absent"})
    baseline = await run(write_suite(strict))
    first = await run(write_suite(cases(3)))
    write_suite(strict)
    report = report_of(await prepare_rescore(first.id, baseline=baseline.id).go())
    assert (report.baseline.id, report.decision.status) == (baseline.id, "holds")


async def test_a_report_of_traces_says_that_it_cannot_be_rescored(tmp_path):
    traces, rules, report = (tmp_path / name for name in ("t.jsonl", "rules.yaml", "report.json"))
    traces.write_text(json.dumps({"messages": [{"role": "assistant", "content": "Hi"}]}))
    rules.write_text("- {kind: max_steps, max: 3}")
    stored = await prepare_check([traces], rules, TranscriptFields(), on_problem=print).go()
    save_report(report, stored, report_of(stored), with_outputs=True)
    with pytest.raises(InputError, match="report of graded traces"):
        prepare_rescore(str(report), rules)


async def test_a_resume_needs_exactly_the_programs_own_providers():
    listed = cases(1, {"kind": "judge"})
    suite = suite_of([scripted("a", "x")], listed, judges=[hosted("j")])
    stored = await run(suite, providers={"j": Echo()})
    with pytest.raises(InputError, match='"j" was answered by a Python program'):
        prepare_resume(stored.id)
    with pytest.raises(InputError, match='no provider or target for "a"'):
        prepare_resume(stored.id, overrides=Overrides({"j": Echo(), "a": Echo()}))


@pytest.mark.parametrize(
    ("change", "asked_again"),
    [
        ({"params": {"user": "${WHO}"}}, True),
        ({"headers": {"x-tenant": "${WHO}"}}, True),
        ({"headers": {"Authorization": "Bearer ${WHO}"}}, False),
        ({"headers": {"x-tenant": "${WHO_TOKEN}"}}, False),
    ],
)
async def test_what_fills_a_variable_is_part_of_the_request_unless_a_key(
    server, monkeypatch, change, asked_again
):
    for value in ("first", "second", "first"):
        monkeypatch.setenv("WHO", value)
        monkeypatch.setenv("WHO_TOKEN", value)
        await run(suite_of([served("a", server, **change)], cases(1)), reuse=True)
    assert server.stats()["requests"] == 1 + asked_again


async def test_rescoring_needs_none_of_the_variables(write_suite, server, monkeypatch):
    monkeypatch.setenv("WHO", "first")
    first = await run(write_suite(cases(2), served("a", server, params={"user": "${WHO}"})))
    monkeypatch.delenv("WHO")
    assert report_of(await prepare_rescore(first.id).go()).decision.status == "holds"


@pytest.mark.parametrize("through_a_report", [False, True])
async def test_rescoring_never_passes_an_answer_for_the_key_that_was_taken_out(
    write_suite, monkeypatch, tmp_path, through_a_report
):
    key = "sk-live-0123456789abcdefABCDEF"
    monkeypatch.setenv("SHOP_API_KEY", key)
    (tmp_path / "agent.py").write_text(
        "import os\n"
        "def answer(text):\n"
        "    return os.environ['SHOP_API_KEY'] if '0' in text else '[redacted]'\n"
    )
    agent = {"id": "a", "spec": {"provider": "python", "entry": "agent.py:answer"}}
    suite = write_suite(cases(2, {"kind": "not_contains", "text": "sk-live"}), agent)
    graded = await run(suite)
    assert [trial.status for trial in graded.trials()] == ["failed", "passed"]
    for round_ in range(2):
        source = graded.id
        if through_a_report:
            source = str(path := tmp_path / f"{round_}.json")
            save_report(path, graded, report_of(graded), with_outputs=True)
        graded = await prepare_rescore(source, suite.path).go()
        leaked, harmless = graded.trials()
        assert (leaked.status, harmless.status) == ("error", "passed")
        assert "held a key" in leaked.reason
