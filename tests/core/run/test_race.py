"""`--stop-early`, through the real engine."""

import asyncio
from dataclasses import replace

import pytest

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.api.running import prepare_resume
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.events import Notice, Progress
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.run import EarlyStop
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.run.overrides import Overrides
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of

BEST = {"objective": "pass_rate"}


def passing(percent):
    return Echo(lambda text: text if int(text.split()[1]) * 37 % 100 < percent else "no")


def field(providers, listed, **fields):
    return suite_of([hosted(name) for name in providers], listed, **fields)


async def race(providers, listed, on_event=None, **fields):
    suite = field(providers, listed, **fields)
    return await run(suite, providers=providers, on_event=on_event, stop_early=True)


@pytest.mark.parametrize(("rates", "verdict"), [((0, 100), "better"), ((100, 0), "worse")])
async def test_a_clear_difference_ends_the_run_at_the_first_look(rates, verdict):
    stored = await race(dict(zip("ab", map(passing, rates), strict=True)), cases(200), **BEST)
    report, stop = report_of(stored), stored.info.early_stop
    [comparison] = report.comparisons
    assert stop.calls_saved == stored.info.race.calls_saved == 400 - len(list(stored.rows())) == 380
    assert (comparison.verdict, report.decision.exit_code) == (verdict, 0)
    assert (stop.cases, stop.interval) == (comparison.cases, comparison.interval)
    assert stored.info.status == "finished"


async def test_each_drops_out_when_it_is_beaten_and_the_events_say_so():
    providers = {"poor": passing(10), "fair": passing(60), "good": passing(90), "twin": passing(90)}
    events = []
    report = report_of(await race(providers, cases(200), events.append, **BEST))
    poor, fair, good, twin = (c.dropped_after for c in report.candidates)
    assert (poor < fair < 200, good, twin) == (True, None, None)
    assert [len(each.asked) for each in providers.values()] == [poor, fair, 200, 200]
    assert [c.could_be_best for c in report.candidates] == [False, False, True, True]
    notices = [event.message for event in events if isinstance(event, Notice)]
    assert notices[0] == f"poor dropped out after {poor} cases, beaten by good."
    last = [event for event in events if isinstance(event, Progress)][-1]
    assert (last.done, last.configurations[1].dropout.cases) == (last.total, fair)


async def test_equal_sides_run_to_the_end():
    suite = suite_of([scripted("a", "question"), scripted("b", "question")], cases(60))
    stored = await run(suite, stop_early=True)
    assert (stored.info.early_stop, len(list(stored.rows()))) == (None, 120)


@pytest.mark.parametrize("broken", ["a", "b"])
async def test_errors_never_cause_a_stop(broken):
    providers = {"a": Echo(), "b": Echo(), broken: Echo(lambda _: 1 / 0)}
    assert not (await race(providers, cases(60))).info.dropouts


async def test_the_order_of_the_suite_does_not_pick_the_winner():
    """The first 20 cases favour b, and the other 180 favour a."""
    early = {f"question {n}" for n in range(20)}
    providers = {
        "a": Echo(lambda text: "no" if text in early else text),
        "b": Echo(lambda text: text if text in early else "no"),
    }
    assert list((await race(providers, cases(200))).info.dropouts) == ["b"]


async def test_the_order_of_arrival_does_not_move_the_stop():
    class Uneven(Echo):
        async def complete(self, request):
            for _ in range(len(self.asked) * 7 % 40):
                await asyncio.sleep(0)
            return await super().complete(request)

    steady = {"a": passing(50), "b": passing(80)}
    uneven = {name: Uneven(each.reply) for name, each in steady.items()}
    first, second = [(await race(each, cases(200), **BEST)).info for each in (steady, uneven)]
    assert first.dropouts == second.dropouts != {}


async def test_cases_of_one_group_are_no_evidence_on_their_own():
    listed = [{**case, "group": f"g{n % 3}"} for n, case in enumerate(cases(90))]
    assert not (await race({"a": passing(0), "b": passing(100)}, listed)).info.dropouts


async def test_it_needs_two_configurations():
    with pytest.raises(InputError, match="this run has 1"):
        await run(suite_of([scripted("a", "x")], cases(1)), stop_early=True)


@pytest.mark.parametrize(
    ("rates", "gate", "exit_code"),
    [
        ((0, 50), None, 1),
        ((0, 100), None, 0),
        ((0, 65), {"min_pass_rate": 0.7}, 1),
        ((0, 75), {"min_pass_rate": 0.7}, 0),
        ((0, 75), {"min_pass_rate": 0.7, "confident": True}, 1),
        ((30, 100), {"min_pass_rate": 0.25, "require": "all"}, 0),
        ((30, 100), {"min_pass_rate": 0.35, "require": "all"}, 1),
    ],
)
async def test_a_stop_never_changes_what_the_gate_says(rates, gate, exit_code):
    providers = dict(zip("ab", map(passing, rates), strict=True))
    suite = field(providers, cases(200), gate=gate)
    raced = await run(suite, providers=providers, stop_early=True)
    assert (list(raced.info.dropouts), raced.info.status) == (["a"], "finished")
    assert raced.info.race.calls_saved > 0
    whole = await run(suite, providers=providers)
    assert report_of(raced).decision.exit_code == report_of(whole).decision.exit_code == exit_code


async def test_a_race_is_not_run_on_a_score():
    listed = cases(3, {"kind": "label", "id": "topic", "expected": "a"})
    suite = suite_of([scripted("a", "a"), scripted("b", "b")], listed)
    assert report_of(await run(suite, objective="score:topic")).selection.configuration_id == "a"
    with pytest.raises(InputError, match="races on the pass rate"):
        await run(suite, objective="score:topic", stop_early=True)


async def test_no_critical_case_is_skipped():
    listed = [{**case, "critical": n % 50 == 0} for n, case in enumerate(cases(500))]
    stored = await race({"a": passing(0), "b": passing(100)}, listed, **BEST)
    asked = {row.case_id for row in stored.rows() if row.configuration_id == "a"}
    assert {f"c{n}" for n in range(0, 500, 50)} <= asked
    assert len(asked) < 50


async def test_a_resume_tries_errors_again_even_after_the_stop_and_says_so():
    listed = [{**case, "critical": n == 7} for n, case in enumerate(cases(300))]
    providers = {"a": passing(0), "b": Echo(lambda t: 1 / 0 if t == "question 7" else t)}
    stored = await race(providers, listed)
    assert report_of(stored).decision.status == "undecided"
    before, mended = stored.info.dropouts, {"a": passing(0), "b": Echo()}
    await prepare_resume(stored.id, overrides=Overrides(mended)).go()
    report = report_of(stored)
    assert (mended["a"].asked, mended["b"].asked) == ([], ["question 7"])
    assert (report.decision.status, stored.info.dropouts) == ("holds", before)
    assert any(line.startswith("b had 1 error (") for line in report.limitations)


async def test_one_that_cannot_go_on_holds_up_no_look_and_the_resume_ends_the_race():
    def no_quota(_):
        raise CallError("spent", Category.QUOTA_EXHAUSTED, fatal=True)

    providers = {"a": passing(0), "b": passing(90), "c": Echo(no_quota)}
    stored = await race(providers, cases(100), **BEST)
    assert (list(stored.info.dropouts), stored.info.status) == (["a"], "partial")
    assert report_of(stored).decision.status == "undecided"
    await prepare_resume(stored.id, overrides=Overrides(providers | {"c": passing(0)})).go()
    assert (list(stored.info.dropouts), stored.info.status) == (["a", "c"], "finished")
    assert report_of(stored).selection.configuration_id == "b"


async def test_winning_does_not_excuse_a_critical_failure():
    listed = [{**case, "critical": n == 7} for n, case in enumerate(cases(300))]
    providers = {"a": passing(0), "b": Echo(lambda t: "no" if t == "question 7" else t)}
    report = report_of(await race(providers, listed, **BEST))
    assert (report.comparisons[0].verdict, report.decision.status) == ("better", "fails")


async def test_an_early_stop_from_before_races_keeps_its_figures():
    table = (await race({"a": passing(0), "b": passing(100)}, cases(200), **BEST)).table()
    stop = EarlyStop(cases=12, difference=1, interval=(0.02, 1), p_value=0.008, calls_saved=376)
    info = replace(table.info, race=None, early_stop=stop, objective="latency")
    report = summarise(replace(table, info=info))
    [comparison] = report.comparisons
    assert (comparison.cases, comparison.interval, comparison.p_value) == (12, (0.02, 1), 0.008)
    assert report.decision.exit_code == 0
