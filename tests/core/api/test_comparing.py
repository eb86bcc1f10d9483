from itertools import cycle

from llmeval_tui.core.api.comparing import ComparisonLoader, SideRef
from llmeval_tui.core.api.runs import delete_run, open_run
from tests.support.comparisons import failing, run_of
from tests.support.runs import Echo, cases


def by_default(run):
    opened, maker = open_run(run.id), ComparisonLoader()
    return maker.match(*maker.default(opened), opened), opened.report


async def test_the_correction_for_several_candidates_survives_a_swap():
    run = await run_of({"a": failing(*range(6)), "b": failing(), "c": failing()}, 100)
    loaded, report = by_default(run)
    swapped = ComparisonLoader().match(SideRef(run.id, "b"), SideRef(run.id, "a"), None).comparison
    assert loaded.comparison == report.comparisons[0]
    assert loaded.comparison.verdict == swapped.verdict == "inconclusive"
    assert swapped.p_value == loaded.comparison.p_value


async def test_a_deleted_baseline_still_gates_with_its_limit():
    before = await run_of({"a": failing()})
    after = await run_of({"a": failing(3)}, baseline=before.id, max_regressions=0)
    delete_run(before.id)
    loaded, report = by_default(after)
    assert loaded.comparison == report.comparisons[0]
    assert loaded.comparison.decision.status == "fails"
    assert loaded.gates
    assert loaded.a.run is None
    swapped = ComparisonLoader().match(SideRef(after.id, "a"), SideRef(before.id, "a"), None)
    assert swapped.comparison.fixed == ("c3",)


async def test_an_early_stop_is_read_as_the_report_reads_it():
    run = await run_of({"a": failing(*range(90)), "b": failing()}, 90, stop_early=True)
    loaded, report = by_default(run)
    assert loaded.comparison == report.comparisons[0]
    assert loaded.comparison.method == "anytime"


async def test_one_configuration_meets_the_run_before_and_never_a_later_one():
    first, second, _ = [await run_of({"a": failing()}, 2) for _ in range(3)]
    assert ComparisonLoader().default(open_run(second.id)) == ((first.id, "a"), (second.id, "a"))
    assert ComparisonLoader().default(open_run(first.id)) == (None, (first.id, "a"))


async def test_regressed_and_critical_cases_come_first():
    listed = cases(4)
    listed[1]["critical"] = listed[3]["critical"] = True
    loaded, _ = by_default(await run_of({"a": failing(0, 1), "b": failing(2, 3)}, listed))
    assert [case.id for case in loaded.differing] == ["c3", "c2", "c1", "c0"]


async def test_only_the_repeats_that_differ_are_offered():
    replies = cycle(["question", "no", "question", "no"])
    providers = {"a": failing(), "b": Echo(lambda _: next(replies))}
    loaded, _ = by_default(await run_of(providers, 1, repeats=4, concurrency=1))
    assert [b.repeat for _, b in loaded.repeats(loaded.differing[0])] == [1, 3]
