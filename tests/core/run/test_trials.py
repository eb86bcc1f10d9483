"""What makes a trial pass, fail or error, and what makes it eligible."""

import asyncio

import pytest

from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.events import Finished, Notice, Progress, Started
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.providers.base import CallError, Completion
from llmeval_tui.core.suite.load import load_suite
from tests.support.runs import Echo, cases, hosted, run, scripted, served, suite_of


async def only_trial(outcome, *checks, **configuration):
    suite = suite_of([{**hosted("a"), **configuration}], cases(1, *checks))
    [trial] = (await run(suite, targets={"a": lambda _: outcome})).trials()
    return trial


async def test_schema_1_suite_gives_its_known_figures(data):
    suite = load_suite(data / "questlock" / "quickstart.json")
    report = report_of(await run(suite, fixtures=True))
    assert [
        (c.cases_passed, c.eligible, c.generated_tokens, c.first_run_samples, c.reuse_samples)
        for c in report.candidates
    ] == [(4, False, 1160, 6, 5), (6, True, 1184, 6, 6)]
    assert [round(c.mean_first_run_ms, 2) for c in report.candidates] == [441.67, 606.67]
    assert report.selection.configuration_id == "balanced-256"
    assert report.selection.scope == "simulated_fixture_suite_only"


async def test_trials_are_reported_by_configuration_then_case_then_repeat():
    suite = suite_of([scripted("b", "question"), scripted("a", "no")], cases(2))
    stored = await run(suite, repeats=2)
    assert [(*trial.key, trial.status) for trial in stored.trials()] == [
        (case, name, repeat, status)
        for name, status in (("b", "passed"), ("a", "failed"))
        for case in ("c0", "c1")
        for repeat in (0, 1)
    ]


async def test_a_wrong_answer_is_asked_once_and_still_reused():
    provider = Echo(lambda _: "wrong")
    [trial] = (await run(suite_of([hosted("a")], cases(1)), providers={"a": provider})).trials()
    assert (len(provider.asked), trial.status, trial.eligible) == (1, "failed", False)
    assert trial.reuse.exact


@pytest.mark.parametrize("category", list(Category))
async def test_only_what_the_candidate_did_is_a_failure(category):
    outcome = Outcome(text="ok", failure=Failure(category, "why"))
    trial = await only_trial(outcome, {"kind": "not_contains", "text": "bad"})
    final = category in ("incomplete", "refused", "malformed_output", "step_limit")
    assert (trial.status, trial.error_category) == ("failed" if final else "error", category)
    assert trial.checks[0].verdict.status == "not_evaluated"
    assert (trial.reuse, trial.output_sha256) == (None, None)


async def test_a_violation_is_final_even_though_the_agent_then_crashed():
    outcome = Outcome(
        failure=Failure(Category.RUN_FAILED, "boom"),
        steps=(Step(tool="delete"),),
        steps_incomplete=True,
    )
    trial = await only_trial(outcome, {"kind": "must_not_call", "tool": "delete"})
    assert trial.status == "failed"


async def test_an_unknown_trajectory_is_an_error_not_a_pass():
    trial = await only_trial(Outcome(text="hi"), {"kind": "must_not_call", "tool": "delete"})
    assert (trial.status, trial.error_category) == ("error", "not_evaluated")


@pytest.mark.parametrize(("elapsed_ms", "status"), [(100, "passed"), (100.5, "failed")])
async def test_the_time_limit_is_inclusive(elapsed_ms, status):
    outcome = Outcome(text="question", elapsed_ms=elapsed_ms)
    assert (await only_trial(outcome, max_first_run_ms=100)).status == status


async def test_an_unknown_time_does_not_meet_a_time_limit():
    suite = suite_of([scripted("a", "question", max_first_run_ms=100)], cases(1))
    [trial] = (await run(suite)).trials()
    assert trial.status == "error"


async def test_a_slow_reuse_passes_but_is_not_eligible():
    trial = await only_trial(Outcome(text="question"), max_reuse_ms=1e-9)
    assert (trial.status, trial.eligible) == ("passed", False)
    assert "max_reuse_ms" in trial.reason


async def test_one_trials_error_stops_no_other():
    def reply(text):
        return 1 / 0 if text == "question 1" else text

    stored = await run(suite_of([hosted("a")], cases(3)), providers={"a": Echo(reply)})
    assert [trial.status for trial in stored.trials()] == ["passed", "error", "passed"]
    assert report_of(stored).decision.exit_code == 3


async def test_a_missing_key_is_one_error_and_stops_only_its_configuration():
    events = []
    suite = suite_of([hosted("a"), scripted("b", "question")], cases(30))
    stored = await run(suite, on_event=events.append)
    [notice] = [event for event in events if isinstance(event, Notice)]
    assert "OPENAI_API_KEY" in notice.message
    broken, sound = report_of(stored).candidates
    assert (broken.errors, broken.pending, sound.scored) == (1, 29, 30)
    assert (stored.info.status, list(stored.info.stopped)) == ("partial", ["a"])


async def test_a_fatal_failure_of_many_calls_in_flight_is_recorded_once():
    class Refusing:
        async def complete(self, request):
            await asyncio.sleep(0.01)
            raise CallError("No such model.", fatal=True)

    stored = await run(suite_of([hosted("a")], cases(30)), providers={"a": Refusing()})
    assert [trial.outcome.failure.message for trial in stored.trials()] == ["No such model."]


async def test_events_open_and_close_the_run_and_agree_with_the_report():
    events = []
    provider = Echo(lambda text: "no" if text.endswith("2") else text)
    suite = suite_of([hosted("a")], cases(4))
    stored = await run(suite, providers={"a": provider}, on_event=events.append, repeats=2)
    assert [type(event) for event in (events[0], *events[-2:])] == [Started, Progress, Finished]
    [counter], [candidate] = events[-2].configurations, report_of(stored).candidates
    assert (counter.pass_rate, counter.pass_interval) == (0.75, candidate.pass_interval)
    assert [(check.passed, check.failed) for check in counter.checks] == [(6, 2)]
    assert {recent.key.case_id for recent in events[-2].recent_failures} == {"c2"}


@pytest.mark.parametrize(("local", "asked", "expected"), [(0, None, 8), (1, None, 1), (1, 5, 5)])
async def test_calls_in_flight_per_endpoint(local, asked, expected):
    class Counting:
        now = most = 0

        async def complete(self, request):
            self.now += 1
            self.most = max(self.most, self.now)
            await asyncio.sleep(0.002)
            self.now -= 1
            return Completion(text="question")

    spec = {"base_url": "http://127.0.0.1:8080/v1"} if local else {}
    suite, provider = suite_of([hosted("a", **spec), hosted("b", **spec)], cases(20)), Counting()
    await run(suite, providers={"a": provider, "b": provider}, concurrency=asked)
    assert provider.most == expected


async def test_a_key_that_a_server_echoes_is_not_stored(start_mock, home, monkeypatch):
    key = "local-s3cret-0123456789abcdef"
    monkeypatch.setenv("MY_KEY", key)
    case = {"id": "c", "input": f"say {key}", "checks": [{"kind": "not_contains", "text": "s3"}]}
    stored = await run(suite_of([served("a", start_mock(), api_key_env="MY_KEY")], [case]))
    [trial] = stored.trials()
    assert (trial.status, trial.outcome.text) == (
        "failed",
        "You asked about say [redacted] and that is all.",
    )
    assert not any(b"s3cret" in path.read_bytes() for path in home.glob("runs.db*"))


async def test_a_missing_fixture_never_becomes_a_call():
    with pytest.raises(InputError, match='"a" has none for 2 cases'):
        await run(suite_of([hosted("a")], cases(2)), fixtures=True)


async def test_a_fixture_says_nothing_of_an_agents_steps():
    [case] = cases(1, {"kind": "must_not_call", "tool": "delete"})
    case["fixture_by_configuration"] = {"a": {"response": {"text": "done"}}}
    agent = {"id": "a", "spec": {"provider": "python", "entry": "agent.py:run"}}
    [trial] = (await run(suite_of([agent], [case]), fixtures=True)).trials()
    assert trial.checks[0].verdict.status == "not_evaluated"


async def test_golden_files_are_written_only_on_request(tmp_path):
    def suite():
        checks = cases(1, {"kind": "golden", "path": "golden/c0.txt"})
        return suite_of([scripted("a", "the answer")], checks, tmp_path)

    assert [trial.status for trial in (await run(suite())).trials()] == ["error"]
    assert not (tmp_path / "golden").exists()
    await run(suite(), update_golden=True)
    assert (tmp_path / "golden" / "c0.txt").read_text() == "the answer"
    assert [trial.status for trial in (await run(suite())).trials()] == ["passed"]
    with pytest.raises(InputError, match="one answer for each case"):
        await run(suite(), update_golden=True, repeats=2)


async def test_a_python_check_is_negated_and_its_crash_is_an_error(tmp_path):
    (tmp_path / "rules.py").write_text(
        "def short(answer): return len(answer) < 3\ndef broken(answer): raise KeyError\n"
    )
    checks = [
        {"kind": "python", "entry": f"rules.py:{name}", "negate": True}
        for name in ("short", "broken")
    ]
    suite = suite_of([scripted("a", "long answer")], cases(1, *checks), tmp_path)
    [trial] = (await run(suite)).trials()
    assert [check.verdict.status for check in trial.checks] == ["passed", "error"]
    assert (trial.status, trial.error_category) == ("error", "check_error")


@pytest.mark.parametrize(("count", "concurrency"), [(40, 40), (3, 200)])
async def test_calls_start_in_groups_and_reach_the_concurrency(count, concurrency):
    everyone, asked, first_group = asyncio.Barrier(count), [], []

    class Waiting:
        async def complete(self, request):
            if not asked:
                asyncio.get_running_loop().call_soon(first_group.extend, asked)
            asked.append(request.case_id)
            await everyone.wait()
            return Completion(text="question")

    suite = suite_of([hosted("a")], cases(count))
    stored = await run(suite, providers={"a": Waiting()}, concurrency=concurrency, timeout=10)
    assert [trial.status for trial in stored.trials()] == ["passed"] * count
    assert len(first_group) == min(count, 16)
