"""What labels do to a run's report: the corrected pass rate, and the judge's rating."""

import json

import pytest

from llmeval_tui.core.api.reviewing import Review
from llmeval_tui.core.api.running import prepare_rescore
from llmeval_tui.core.api.runs import find_run, report_of
from llmeval_tui.core.reports.as_json import write_report
from llmeval_tui.core.store import ratings
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.load import load_suite
from tests.support.judges import STRICT, write_judged_suite
from tests.support.runs import run


@pytest.fixture
async def stored(tmp_path):
    """The judge passes 22 of its 24 answers, and a person would pass 14."""
    return await run(load_suite(write_judged_suite(tmp_path)))


def label(stored, indexes, *, clear=False):
    review = Review(stored)
    for index in indexes:
        answer = review.answer(review.keys[index])
        review.label(answer, None if clear else "sorry" in answer.exchange.output)
        review.keep(review.agreements())
    return review


def corrected(stored):
    return report_of(stored).candidates[0].corrected_pass_rate


def rating(stored):
    return next(line for line in report_of(stored).limitations if line.startswith("Judge grader"))


async def test_labels_in_the_shuffled_order_correct_the_pass_rate(stored, tmp_path):
    assert corrected(stored) is None
    label(stored, range(24))
    report = report_of(stored)
    [candidate] = report.candidates
    assert (candidate.pass_rate, corrected(stored)) == pytest.approx((22 / 24, 14 / 24))
    assert candidate.corrected_interval == pytest.approx((0.388, 0.755), abs=1e-3)

    path = tmp_path / "report.json"
    with path.open("w") as stream:
        write_report(stored, report, stream, with_outputs=False)
    assert json.loads(path.read_text())["candidates"][0]["corrected_pass_rate"] == corrected(stored)
    assert report_of(find_run(str(path))).candidates == report.candidates


async def test_labels_beyond_a_skipped_answer_wait_for_it(stored):
    assert label(stored, range(1, 12)).sample().gap == 0
    assert corrected(stored) is None
    label(stored, [0])
    twelve = corrected(stored)
    assert twelve is not None
    assert label(stored, range(13, 24)).sample().gap == 12
    assert corrected(stored) == twelve


async def test_labels_that_a_rubric_may_be_fitted_to_are_no_sample_for_it(stored, tmp_path):
    label(stored, range(12))
    assert corrected(await prepare_rescore(stored.id).go()) == corrected(stored)
    write_judged_suite(tmp_path, STRICT)
    rescored = await prepare_rescore(stored.id).go()
    assert corrected(rescored) is None
    review = label(rescored, range(24))
    assert sum(each.sampled for each in review.sample().labels) == 12
    assert corrected(rescored) == pytest.approx(14 / 24)


async def test_labels_of_unknown_origin_correct_nothing(stored):
    label(stored, range(24))
    Store.default().database.query("UPDATE labels SET shuffle = NULL")
    assert corrected(stored) is None


async def test_a_rating_goes_with_its_labels_even_from_a_run_that_quoted_it(stored):
    label(stored, range(24))
    later = await prepare_rescore(stored.id).go()
    assert "16 of 24 labels" in rating(stored) == rating(later)
    label(stored, range(22), clear=True)
    assert "is not calibrated" in rating(stored) == rating(later)
    assert "is not calibrated" in rating(await prepare_rescore(stored.id).go())


@pytest.mark.parametrize(("labels", "kept"), [("[]", True), (None, False)])
async def test_a_rating_outlives_a_label_only_if_known_not_to_rest_on_it(stored, labels, kept):
    label(stored, [0])
    database = Store.default().database
    ratings.keep(database, stored.info.judges[0].identity, "It is good.", ())
    database.query("UPDATE calibrations SET labels = ?", (labels,))
    label(stored, [0], clear=True)
    assert ("It is good." in rating(stored)) == kept
