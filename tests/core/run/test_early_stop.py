import pytest

from llmeval_tui.core.api.running import prepare_resume
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.run.overrides import Overrides
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of


@pytest.mark.parametrize(
    ("answers", "verdict", "exit_code"),
    [(("no", "question"), "better", 0), (("question", "no"), "worse", 1)],
)
async def test_a_clear_difference_ends_the_run(answers, verdict, exit_code):
    suite = suite_of([scripted("a", answers[0]), scripted("b", answers[1])], cases(500))
    stored = await run(suite, stop_early=True)
    report = report_of(stored)
    assert stored.info.early_stop.calls_saved == 1000 - len(list(stored.rows())) > 900
    assert (report.comparisons[0].verdict, report.decision.exit_code) == (verdict, exit_code)
    assert stored.info.status == "finished"


async def test_equal_sides_run_to_the_end():
    suite = suite_of([scripted("a", "question"), scripted("b", "question")], cases(60))
    stored = await run(suite, stop_early=True)
    assert (stored.info.early_stop, len(list(stored.rows()))) == (None, 120)


@pytest.mark.parametrize("broken", ["a", "b"])
async def test_errors_never_cause_a_stop(broken):
    providers = {"a": Echo(), "b": Echo(), broken: Echo(lambda _: 1 / 0)}
    suite = suite_of([hosted("a"), hosted("b")], cases(60))
    assert (await run(suite, providers=providers, stop_early=True)).info.early_stop is None


async def test_the_order_of_the_suite_does_not_pick_the_winner():
    """The first 20 cases favour b, and the other 180 favour a."""
    early = {f"question {n}" for n in range(20)}
    providers = {
        "a": Echo(lambda text: "no" if text in early else text),
        "b": Echo(lambda text: text if text in early else "no"),
    }
    suite = suite_of([hosted("a"), hosted("b")], cases(200))
    assert (await run(suite, providers=providers, stop_early=True)).info.early_stop.difference < 0


async def test_it_needs_two_configurations():
    with pytest.raises(InputError, match="this run has 1"):
        await run(suite_of([scripted("a", "x")], cases(1)), stop_early=True)


async def test_no_critical_case_is_skipped():
    listed = [{**case, "critical": n % 50 == 0} for n, case in enumerate(cases(500))]
    suite = suite_of([scripted("a", "no"), scripted("b", "question")], listed)
    stored = await run(suite, stop_early=True)
    assert stored.info.early_stop
    assert {f"c{n}" for n in range(0, 500, 50)} <= {row.case_id for row in stored.rows()}


async def test_a_resume_tries_errors_again_even_after_the_stop():
    listed = [{**case, "critical": n == 7} for n, case in enumerate(cases(300))]
    suite = suite_of([hosted("a"), hosted("b")], listed)
    providers = {"a": Echo(lambda _: "no"), "b": Echo(lambda t: 1 / 0 if t == "question 7" else t)}
    stored = await run(suite, providers=providers, stop_early=True)
    assert report_of(stored).decision.status == "undecided"
    mended = Echo()
    await prepare_resume(stored.id, overrides=Overrides({**providers, "b": mended})).go()
    assert (mended.asked, report_of(stored).decision.status) == (["question 7"], "holds")


async def test_winning_does_not_excuse_a_critical_failure():
    listed = [{**case, "critical": n == 7} for n, case in enumerate(cases(300))]
    providers = {"a": Echo(lambda _: "no"), "b": Echo(lambda t: "no" if t == "question 7" else t)}
    suite = suite_of([hosted("a"), hosted("b")], listed)
    report = report_of(await run(suite, providers=providers, stop_early=True))
    assert (report.comparisons[0].verdict, report.decision.status) == ("better", "fails")
