"""Text, count, number and golden checks."""

import sys

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from llmeval_tui.core.checks import answer, patterns
from llmeval_tui.core.model.outcome import Outcome
from tests.support.checks import check, grade


@pytest.mark.parametrize(
    ("text", "kind", "fields", "passes"),
    [
        ("Paris", "contains", {"text": "paris"}, False),
        ("ÉCOLE", "contains", {"text": "école", "ignore_case": True}, True),
        ("ΟΔΟΣΗΜΑ", "contains", {"text": "ΟΔΟΣ", "ignore_case": True}, True),
        ("abc", "contains", {"text": "a.c"}, False),
        ("Sorry", "not_contains", {"text": "SORRY", "ignore_case": True}, False),
        ("", "not_contains", {"text": "a"}, True),
        ("\xa0yes\n", "equals", {"text": " yes"}, True),
        ("yes\n", "equals", {"text": "yes", "trim": False}, False),
        ("YES", "equals", {"text": "yes", "ignore_case": True}, True),
        ("\n", "equals", {"text": ""}, True),
        ("\n Dear Sir", "starts_with", {"text": "dear", "ignore_case": True}, True),
        (" a", "starts_with", {"text": "a", "trim": False}, False),
        ("Bye.\n", "ends_with", {"text": "Bye."}, True),
        ("b", "contains_any", {"texts": "a; b;", "split": ";"}, True),
        ("c d", "contains_any", {"texts": "a | b |", "split": "|"}, False),
        ("b", "contains_any", {"texts": ["a;b"]}, False),
        ("c b a", "contains_all", {"texts": ["a;b", "c"], "split": ";"}, True),
        ("A", "contains_all", {"texts": ["a", "b"], "ignore_case": True}, False),
        ("Order AB-12.", "regex", {"pattern": r"ab-\d{2}", "ignore_case": True}, True),
        ("a\nb", "regex", {"pattern": "^b"}, False),
        ("a\ud83d", "regex", {"pattern": "a."}, True),
    ],
)
def test_text(text, kind, fields, passes):
    assert grade(text, kind, **fields).status == ("passed" if passes else "failed")


def test_invisible_differences_show():
    assert grade("a\xa0b\n", "equals", text="a b", trim=False).detail == (
        "expected: 'a b'\nobserved: 'a\\xa0b\\n'"
    )


def test_a_long_answer_is_shown_where_it_goes_wrong():
    padding = "x" * 5000
    for verdict in (
        grade(f"{padding}here{padding}", "equals", text=f"{padding}gone{padding}"),
        grade(f"{padding}here{padding}", "not_contains", text="here"),
        grade(f"{padding}here", "ends_with", text="gone"),
    ):
        assert "here" in verdict.detail.partition("observed")[2] and len(verdict.detail) < 500


@pytest.mark.parametrize("negate", [False, True])
def test_a_runaway_pattern_is_an_error(negate, monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 0.02)
    assert grade("a" * 80 + "b", "regex", pattern="^(a|aa)+$", negate=negate).status == "error"


def test_white_space_is_the_unicode_property():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    assert set(regex.findall(r"\p{White_Space}", everything)) == set(answer.WHITE_SPACE)


@pytest.mark.parametrize(
    ("kind", "text", "count"),
    [
        ("word_count", "", 0),
        ("word_count", " one\xa0two\u3000well-known\x85— ", 4),
        ("word_count", "a\x1cb\x1fc\u200bd", 1),
        ("character_count", "e\u0301 😀\r\n", 6),
        ("paragraph_count", " \n\n", 0),
        ("paragraph_count", "\na\nb\n \t\xa0\n\n\nc\n", 2),
        ("paragraph_count", "a\r\n\r\nb", 2),
        ("paragraph_count", "a\r\rb\u2028\u2028c\f\fd", 1),
        ("paragraph_count", "a\n\x1c\nb", 1),
    ],
)
def test_counts_and_their_inclusive_bounds(kind, text, count):
    at, over = grade(text, kind, min=count, max=count), grade(text, kind, min=count + 1)
    assert (at.status, at.observed, over.status, over.observed) == (
        "passed",
        count,
        "failed",
        count,
    )


@pytest.mark.parametrize("text", ["half \ud83d", "é" * (2 * 2**20 + 1)], ids=["surrogate", "long"])
@pytest.mark.parametrize("negate", [False, True])
def test_uncountable_text_fails(text, negate):
    verdict = grade(text, "character_count", min=0, negate=negate)
    assert (verdict.status, verdict.observed) == ("failed", None)


def test_an_answer_is_counted_once():
    answer.words.cache_clear()
    for limit in range(5):
        grade("one two three", "word_count", max=limit)
    assert answer.words.cache_info().misses == 1


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("3 + 4 makes **7**.", 7),
        ("It costs $1,234.50.", "$1,234.5"),
        ("a loss of -$5", -5),
        ("a loss of $-5", "-5"),
        ("It is −3.5°", -3.5),
        ("pages 10-20", 20),
        ("ask GPT-4", 4),
        ("- 5", 5),
        ("1,2,3", 3),
        ("1,2,3,4", 4),
        ("1,234,567,890", 1234567890),
        ("first 3, 5", 5),
        ("about .5", 0.5),
        ("so...5", 5),
        ("6.02e23", 6.02e23),
        ("15%", " 15 % "),
        ("答案是-42。", -42),
        ("0", 0),
        ("007", "7.0"),
    ],
)
def test_the_last_number(text, number):
    assert grade(text, "number", expected=number).passed


@pytest.mark.parametrize(
    ("text", "passes"),
    [("0.4", True), ("0.2", True), ("0.4000000000000000000000000000001", False), ("none", False)],
)
def test_tolerance_is_inclusive_and_exact(text, passes):
    assert grade(text, "number", expected=0.3, tolerance=0.1).passed is passes


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize(
    ("text", "as_decimal", "as_list"),
    [
        ("So 3,5 kg", 3.5, 5),
        ("0,125", 0.125, 125),
        ("-1.234,5 €", -1234.5, 5),
        ("12,3456", 12.3456, 3456),
    ],
)
def test_a_decimal_comma_is_never_guessed(text, as_decimal, as_list, negate):
    def status(expected, **fields):
        return grade(text, "number", expected=expected, negate=negate, **fields).status

    right, wrong = ("failed", "passed") if negate else ("passed", "failed")
    assert status(as_decimal) == status(as_list) == "error"
    assert status(77) == wrong
    assert status(as_decimal, decimal_mark=",") == status(as_list, decimal_mark=".") == right
    assert status(as_list, decimal_mark=",") == status(as_decimal, decimal_mark=".") == wrong


@pytest.mark.parametrize(
    ("text", "number"),
    [("1.234", 1234), ("1,234", 1.234), ("3.5", "3,5"), ("1\u202f234,5", "1.234,50 €")],
)
def test_numbers_with_a_decimal_comma(text, number):
    assert grade(text, "number", expected=number, decimal_mark=",").passed


@pytest.mark.parametrize(("expected", "mark"), [("3,5", None), ("0,125", None), ("1.234", ",")])
def test_an_ambiguous_expected_number_is_refused(expected, mark):
    with pytest.raises(ValueError, match="write it as"):
        check("number", expected=expected, decimal_mark=mark)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"ae1.*+?|^$()[]{},:<=!-\\", "(?", "{2}", "(?i)"]), max_size=8))
def test_a_pattern_that_is_accepted_can_be_run(parts):
    try:
        accepted = check("regex", pattern="".join(parts))
    except ValueError:
        return
    assert accepted.evaluate(Outcome(text="a1")).status in ("passed", "failed")


def test_a_huge_number_is_just_wrong():
    assert grade("9" * 100_000 + "e9999", "number", expected=1).status == "failed"


def golden(folder, content, text, **fields):
    (folder / "answer.txt").write_bytes(content)
    return check("golden", path="answer.txt", **fields).bind(folder).evaluate(Outcome(text=text))


@pytest.mark.parametrize("content", [b"a\nb", b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n"])
def test_a_golden_file_as_editors_save_it(tmp_path, content):
    assert golden(tmp_path, content, "a\nb").passed


def test_an_untrimmed_golden_file_is_exact(tmp_path):
    assert golden(tmp_path, b"a\r\n", "a\r\n", trim=False).passed
    assert r"-'a\r'" in golden(tmp_path, b"a\r\n", "a\n", trim=False).detail


def test_a_golden_diff_starts_at_the_first_difference(tmp_path):
    lines = [f"line {number}" for number in range(1, 1001)]
    content = "\n".join(lines).encode()
    lines[899] += " "
    assert golden(tmp_path, content, "\n".join(lines)).detail.split("\n")[1:6] == [
        "+++ the answer, which differs from line 900",
        " line 898",
        " line 899",
        "-line 900",
        "+'line 900 '",
    ]


@pytest.mark.parametrize("negate", [False, True])
def test_a_missing_golden_file_is_an_error_with_the_fix(tmp_path, negate):
    bound = check("golden", path="new.txt", negate=negate).bind(tmp_path)
    verdict = bound.evaluate(Outcome(text="a"))
    assert bound.expected is None and not list(tmp_path.iterdir())
    assert verdict.status == "error" and "--update-golden" in verdict.reason


def test_an_unusable_golden_file_is_refused(tmp_path):
    with pytest.raises(ValueError, match="save it as UTF-8"):
        golden(tmp_path, "é".encode("utf-16"), "")
    with pytest.raises(ValueError, match="4 MiB"):
        golden(tmp_path, b"a" * (4 * 2**20 + 1), "")
    with pytest.raises(ValueError, match="not a file"):
        check("golden", path=".").bind(tmp_path)
