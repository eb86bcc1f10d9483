import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.analysis.calibration import (
    LabelledPreference,
    LabelledScore,
    calibrate,
    calibrate_pairs,
)
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.judges.pairwise import Preference, prefer
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from tests.support.judges import Replies, grade


def scored(*groups):
    """From groups of (count, label, score)."""
    rows = [row for count, *row in groups for _ in range(count)]
    return [LabelledScore(str(number), *row) for number, row in enumerate(rows)]


def compared(*groups):
    """From groups of (count, label, original, swapped)."""
    rows = [(label, Preference(*orders)) for count, label, *orders in groups for _ in range(count)]
    return [LabelledPreference(str(number), *row) for number, row in enumerate(rows)]


def test_mistakes_are_named_and_errors_stand_apart():
    labels = scored((2, False, 0.7), (1, True, 0), (1, False, None), (19, True, 1), (18, False, 0))
    result = calibrate(labels, 0.7)
    assert (result.false_passes, result.false_fails, result.errors) == (("0", "1"), ("2",), ("3",))
    assert result.agreement.confusion == {
        "pass": {"pass": 19, "fail": 1},
        "fail": {"pass": 2, "fail": 18},
    }
    assert result.agreement.kappa == pytest.approx(0.85)
    assert result.sentence == (
        "The judge is good: it agrees with 37 of 40 labels (92%, 80–97%, kappa 0.85), and at a "
        'threshold of 0.7 it misses 2 of 20 labelled "fail" (10%, 3–30%) and raises a false alarm '
        'on 1 of 20 labelled "pass" (5%, 1–24%); it gave no usable verdict on 1 more.'
    )


def test_a_negated_check_passes_low_scores():
    result = calibrate(scored((1, False, 0), (1, True, 0), (1, False, 1)), 0.7, negate=True)
    assert (result.false_passes, result.false_fails) == (("0",), ())


@pytest.mark.parametrize(
    ("groups", "rating", "words"),
    [
        ([], "unknown", "no labels yet"),
        ([(1, True, 1)], "unknown", "needs 19 more labels, including 4 more labelled"),
        ([(6, True, 1), (6, False, 0)], "unknown", "needs 8 more labels."),
        ([(50, True, 1)], "unknown", 'needs 5 more labelled "fail"'),
        ([(50, False, 0), (1, False, 1)], "unknown", 'needs 5 more labelled "pass"'),
        ([(8, False, 1)], "poor", "misses 8 of 8"),
        (
            [(95, True, 1), (4, False, 0), (1, False, 1)],
            "fair",
            '1 of 5 labelled "fail" (20%, 4–62%)',
        ),
        (
            [(95, False, 0), (5, True, 1)],
            "fair",
            'false alarm on 0 of 5 labelled "pass" (0%, 0–43%)',
        ),
        ([(95, True, 1), (5, False, 1)], "poor", "kappa 0.00"),
        ([(16, True, 1), (4, True, 0), (18, False, 0), (2, False, 1)], "fair", "is fair"),
        ([(10, True, 1), (9, False, 0), (1, False, 1)], "fair", "is fair"),
        ([(10, True, 1), (10, False, 0)], "good", "is good"),
        ([(45, True, 1), (45, False, 0), (10, False, None)], "fair", "on 10 more"),
        ([(10, True, 1), (10, False, 0), (20, False, None)], "unreliable", "on 20 more"),
        ([(30, False, None)], "unreliable", "failed on every labelled item (30)"),
    ],
)
def test_the_sentence_claims_only_what_the_labels_show(groups, rating, words):
    result = calibrate(scored(*groups), 0.7)
    assert result.rating == rating
    assert words in result.sentence


@pytest.mark.parametrize("negate", [False, True])
def test_a_better_threshold_is_found_and_tried_on_other_labels(negate):
    labels = scored((20, negate, 0.25), (20, not negate, 0.5))
    suggestion = calibrate(labels, 0.7, negate=negate).suggestion
    assert suggestion.sentence == (
        "A threshold of 0.4 may do better: on labels not used to choose it, it agrees with "
        "20 of 20 (100%, 84–100%), against 10 for the present one."
    )


@pytest.mark.parametrize(
    "groups",
    [
        [(20, False, 0), (20, True, 1)],
        [(4, False, 0), (40, True, 0.5)],
        [(10, False, 0.5), (40, True, 0.5)],
    ],
    ids=["already the best", "too few labels", "only passing everything would help"],
)
def test_no_threshold_is_suggested_without_grounds(groups):
    assert calibrate(scored(*groups), 0.7).suggestion is None


def test_a_threshold_fitted_to_noise_is_quoted_at_chance():
    draw = random.Random(0)
    sets = [scored(*[(1, n % 2 == 0, draw.random()) for n in range(20)]) for _ in range(400)]
    suggestions = [calibrate(labels, 0.7).suggestion for labels in sets]
    quoted = [suggestion.held_out.rate for suggestion in suggestions if suggestion]
    assert sum(quoted) / len(quoted) == pytest.approx(0.5, abs=0.03)


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans(), st.none() | st.floats(0, 1))))
def test_any_labels_in_any_order_give_one_sound_result(groups):
    labels = scored(*groups)
    result, backwards = calibrate(labels, 0.7), calibrate(reversed(labels), 0.7)
    missed = result.false_passes + result.false_fails + result.errors
    assert result.agreement.agreed + len(missed) == len(labels)
    assert (result.sentence, result.suggestion) == (backwards.sentence, backwards.suggestion)
    assert "nan" not in result.sentence and "unknown" not in result.sentence


@pytest.mark.parametrize(
    ("groups", "rating", "words"),
    [
        ([], "unknown", "no labels yet"),
        ([(15, "a", "a", "b"), (15, "b", "a", "b")], "poor", "changed its verdict on 30"),
        ([(49, "a", "a", "a"), (1, "a", "b", "b")], "good", "49 of 50 labels (98%, 90–99.6%)"),
        ([(25, "a", "a", "a"), (25, "a", "b", "b")], "poor", "is poor"),
        ([(30, "tie", "a", "b")], "unknown", "needs 5 more with a winner"),
        ([(30, "a", "a", None)], "unreliable", "failed on every labelled item"),
    ],
)
def test_a_pairwise_judge_is_rated(groups, rating, words):
    result = calibrate_pairs(compared(*groups))
    assert result.rating == rating
    assert words in result.sentence


def test_pairs_to_read_are_named():
    result = calibrate_pairs(
        compared((1, "a", "b", "b"), (1, "a", "a", "tie"), (1, "a", "a", None), (1, "b", "b", "b"))
    )
    assert (result.disagreements, result.order_changed) == (("0", "1"), ("1",))
    assert (result.errors, result.original.total) == (("2",), 3)


@pytest.mark.parametrize("negate", [False, True])
async def test_a_judge_that_echoes_agrees_with_nothing(negate):
    async def echo(prompt):
        return Outcome(text=f"{prompt.instructions}\n{prompt.input}")

    check = Judge(kind="judge", negate=negate)
    verdict = await grade(check, Prompt(input="Hi"), Outcome(text="Hi"), "", echo)
    labels = scored((10, True, verdict.observed), (10, False, verdict.observed))
    result = calibrate(labels, check.threshold, negate=negate)
    assert (verdict.status, result.agreement.rate, len(result.errors)) == ("error", None, 20)


async def test_llmbar_with_gpt_4_replayed_gives_the_reference_figures(data):
    recorded = json.loads((data / "llmbar" / "gpt4-vanilla-result.json").read_bytes())
    expected = json.loads((data / "llmbar" / "expected.json").read_bytes())
    labels = []
    for number, row in enumerate(recorded):
        orders = [row["results"][0][f"swap = {swap}"] for swap in (False, True)]
        ask = Replies(*(order["completion"][0] for order in orders))
        prompt = Prompt(input=row["input"])
        preference = await prefer(prompt, row["output_1"], row["output_2"], None, "", ask)
        labels.append(LabelledPreference(str(number), "ab"[row["label"] - 1], preference))

    result = calibrate_pairs(labels)

    for agreement, agreed, total, kappa in [
        (result.original, 95, 100, 0.8977),
        (result.swapped, 96, 100, 0.9179),
        (result.between_orders, 95, 100, 0.8977),
        (result.agreement, 93, 100, 0.8635),
        (result.consistent, 93, 95, 0.9568),
    ]:
        assert (agreement.agreed, agreement.total) == (agreed, total)
        assert agreement.kappa == pytest.approx(kappa, abs=5e-5)
    reference = expected["original_order"]
    table = [[result.original.confusion[row][column] for column in "ab"] for row in "ab"]
    assert table == reference["confusion_human_rows_judge_columns"]
    assert result.original.interval == pytest.approx(reference["wilson"], abs=1e-5)
    assert list(map(int, result.order_changed)) == expected["inconsistent"]["rows"]
    assert (result.rating, result.errors) == ("good", ())
