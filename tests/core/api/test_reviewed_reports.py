"""What Review's labels do to the reports of a stored run."""

from llmeval_tui.core.api.reviewing import Review
from llmeval_tui.core.api.runs import find_run, report_of
from llmeval_tui.core.reports.as_json import write_report
from llmeval_tui.core.suite.load import load_suite
from tests.support.judges import write_judged_suite
from tests.support.runs import run


def label(stored, indexes, *, clear=False):
    review = Review(stored)
    for index in indexes:
        answer = review.answer(review.keys[index])
        review.label(answer, None if clear else "sorry" in answer.exchange.output)
    review.keep(review.agreements())


async def test_labels_correct_the_rate_and_rate_the_judge_until_they_are_cleared(tmp_path):
    stored = await run(load_suite(write_judged_suite(tmp_path)))
    assert report_of(stored).candidates[0].corrected_pass_rate is None

    label(stored, range(24))
    report = report_of(stored)
    [bot] = report.candidates
    assert (round(bot.pass_rate * 24), round(bot.corrected_pass_rate * 24)) == (22, 14)
    assert bot.corrected_interval[0] < 14 / 24 < bot.corrected_interval[1]
    assert any("16 of 24 labels" in line for line in report.limitations)

    with (tmp_path / "report.json").open("w") as file:
        write_report(stored, report, file, with_outputs=False)
    later = await run(load_suite(write_judged_suite(tmp_path)))
    label(stored, range(22), clear=True)
    for cleared in report_of(stored), report_of(later):
        assert cleared.candidates[0].corrected_pass_rate is None
        assert not any("24 labels" in line for line in cleared.limitations)
    exported = report_of(find_run(str(tmp_path / "report.json")))
    assert exported.candidates[0].corrected_interval == bot.corrected_interval
