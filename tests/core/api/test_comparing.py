from itertools import cycle

from llmeval_tui.core.api.comparing import Matchmaker, Pick
from llmeval_tui.core.api.runs import delete_run, open_run
from tests.support.comparisons import failing, run_of
from tests.support.runs import Echo, cases


def by_default(run):
    opened, maker = open_run(run.id), Matchmaker()
    return maker.match(*maker.default(opened), opened), opened.report


async def test_the_correction_for_several_candidates_survives_a_swap():
    run = await run_of({"a": failing(*range(6)), "b": failing(), "c": failing()}, 100)
    matchup, report = by_default(run)
    swapped = Matchmaker().match(Pick(run.id, "b"), Pick(run.id, "a"), None).comparison
    assert matchup.comparison == report.comparisons[0]
    assert matchup.comparison.verdict == swapped.verdict == "inconclusive"
    assert swapped.p_value == matchup.comparison.p_value


async def test_a_deleted_baseline_still_gates_with_its_limit():
    before = await run_of({"a": failing()})
    after = await run_of({"a": failing(3)}, baseline=before.id, max_regressions=0)
    delete_run(before.id)
    matchup, report = by_default(after)
    assert matchup.comparison == report.comparisons[0]
    assert matchup.comparison.decision.status == "fails"
    assert matchup.gates
    assert matchup.a.run is None
    swapped = Matchmaker().match(Pick(after.id, "a"), Pick(before.id, "a"), None)
    assert swapped.comparison.fixed == ("c3",)


async def test_an_early_stop_is_read_as_the_report_reads_it():
    run = await run_of({"a": failing(*range(90)), "b": failing()}, 90, stop_early=True)
    matchup, report = by_default(run)
    assert matchup.comparison == report.comparisons[0]
    assert matchup.comparison.method == "anytime"


async def test_one_configuration_meets_the_run_before_and_never_a_later_one():
    first, second, _ = [await run_of({"a": failing()}, 2) for _ in range(3)]
    assert Matchmaker().default(open_run(second.id)) == ((first.id, "a"), (second.id, "a"))
    assert Matchmaker().default(open_run(first.id)) == (None, (first.id, "a"))


async def test_regressed_and_critical_cases_come_first():
    listed = cases(4)
    listed[1]["critical"] = listed[3]["critical"] = True
    matchup, _ = by_default(await run_of({"a": failing(0, 1), "b": failing(2, 3)}, listed))
    assert [case.id for case in matchup.differing] == ["c3", "c2", "c1", "c0"]


async def test_only_the_repeats_that_differ_are_offered():
    replies = cycle(["question", "no", "question", "no"])
    providers = {"a": failing(), "b": Echo(lambda _: next(replies))}
    matchup, _ = by_default(await run_of(providers, 1, repeats=4, concurrency=1))
    assert [b.repeat for _, b in matchup.repeats(matchup.differing[0])] == [1, 3]
