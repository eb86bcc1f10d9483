import pytest

from llmeval_tui.core.stats.regressions import regressed_tags, sign_test


def test_worked_examples(worked):
    for given, expected in worked("slices"):
        changes = given["regressed_and_fixed"]
        p_values = {tag: sign_test(*counts) for tag, counts in changes.items()}
        assert p_values == pytest.approx(expected["p_values"], abs=1e-6)
        assert list(regressed_tags(changes)) == expected["flagged"]


def test_the_sign_test_is_exact_for_few_cases_and_for_many():
    assert sign_test(9, 1) == pytest.approx(11 / 1024)
    assert sign_test(50_001, 50_000) == pytest.approx(0.5)


def test_a_tag_needs_five_regressions():
    assert regressed_tags({"a": (4, 0)}) == regressed_tags({}) == {}
    assert regressed_tags({"a": (5, 0)}) == {"a": pytest.approx(1 / 32)}


def test_only_tags_that_could_be_flagged_share_the_risk():
    assert list(regressed_tags({"a": (5, 0)} | {f"t{i}": (1, 1) for i in range(50)})) == ["a"]
    assert regressed_tags({"a": (5, 0), "b": (9, 9), "c": (9, 9)}) == {}


def test_a_flagged_tag_hands_its_share_on():
    assert list(regressed_tags({"second": (7, 1), "first": (20, 0)})) == ["first", "second"]
