import io
import json
from dataclasses import replace

import pytest

from llmeval_tui.cli.tables.comparison import print_comparison
from llmeval_tui.core.api.runs import find_run, report_of
from llmeval_tui.core.model.failure import causes_of, with_ranges, without_figures
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.verdict import CheckResult, Verdict
from llmeval_tui.core.reports.export import write_comparison
from llmeval_tui.core.reports.failure_groups import failure_groups
from llmeval_tui.core.store.lookups import input_start
from tests.support.reports import CUT_OFF, ERROR, FAIL, HALF_AN_EMOJI, PASS, exported, run_of
from tests.support.runs import run, scripted, suite_of

EQUALS = {"kind": "equals", "text": "billing"}
SCHEMA = {"required": ["id"], "properties": {"n": {"type": "integer"}}}


async def answering(check, *answers, **options):
    outcomes = [replace(PASS, text=answer) for answer in answers]
    return await run_of({"a": outcomes}, suite={"checks": [check]}, **options)


def worded(stored):
    return [(group.cause.text, len(group.case_ids)) for group in failure_groups(stored)]


@pytest.mark.parametrize(
    ("check", "answers", "groups"),
    [
        (
            EQUALS,
            ["Billing", "refund", "billing", "refund", "billing.", "x" * 99],
            [
                ("billing → refund", 2),
                ("differs only in letter case", 1),
                ("the answer differs from the text", 1),
                ("differs only in punctuation", 1),
            ],
        ),
        (
            EQUALS,
            ["refund", "refund", *"abcdefghi"],
            [("the answer differs from the text", 9), ("billing → refund", 2)],
        ),
        (EQUALS, [HALF_AN_EMOJI], [(f"billing → {HALF_AN_EMOJI}", 1)]),
        ({"kind": "label", "expected": "Bug"}, ["idea", "IDEA "], [("bug → idea", 2)]),
        ({"kind": "number", "expected": 4}, ["5", "It is 5"], [("4 → 5", 2)]),
        (
            {"kind": "word_count", "max": 1},
            ["a b", "a " * 12],
            [("2–12 words, expected at most 1", 2)],
        ),
        (
            {"kind": "json_schema", "schema": SCHEMA},
            ["{}", '{"n": "x"}'],
            [('the field "id" is missing', 2), ('the field "n" does not fit the schema (type)', 1)],
        ),
        (
            {"kind": "json_fields", "expected": {"a": 1, "b": 2}, "threshold": 1},
            ['{"a": 1}', '{"a": 2}'],
            [('the field "b" is missing', 2), ('the field "a" is wrong', 1)],
        ),
    ],
)
async def test_a_kind_says_its_own_groups(check, answers, groups):
    assert worded(await answering(check, *answers)) == groups


async def test_rules_name_their_tool_and_errors_their_category():
    groups = failure_groups(await run_of({"a": [ERROR, FAIL, FAIL, CUT_OFF, PASS]}, repeats=2))
    assert [(g.source, g.status, g.cause.text, g.case_ids, len(g.trials)) for g in groups] == [
        ("says-yes", "failed", "the answer lacks the text", ["c1", "c2"], 4),
        ("no-delete", "failed", "called delete", ["c1", "c2"], 4),
        ("run failed", "error", "the call failed", ["c0"], 2),
        ("incomplete", "failed", "the answer was cut off", ["c3"], 2),
    ]


async def test_a_judge_names_the_criteria_that_fell_short():
    marks = {f"criterion_{n}": {"reason": "So.", "score": s} for n, s in ((1, 1), (2, 0))}
    rubric = [{"criterion": "Polite"}, {"criterion": "Brief"}]
    case = {"id": "c", "input": "q", "checks": [{"kind": "judge", "rubric": rubric}]}
    judges = [scripted("j", json.dumps(marks))]
    stored = await run(suite_of([scripted("a", "an answer")], [case], judges=judges))
    assert worded(stored) == [("the judge marks it down: Brief", 1)]


async def test_json_quotes_only_with_outputs_and_keeps_its_groups_when_read_back(tmp_path):
    stored = await answering(EQUALS, "sales", "refund", "refund")
    full = json.loads(exported("json", stored, with_outputs=True))["failure_groups"]
    assert [(g["expected"], g["observed"], g["case_ids"]) for g in full] == [
        ("billing", "refund", ["c1", "c2"]),
        ("billing", "sales", ["c0"]),
    ]
    assert (full[0]["configuration_id"], full[0]["check_id"]) == ("a", "equals")
    text = exported("json", stored)
    assert not any(word in text for word in ("billing", "refund", "SECRET"))
    (tmp_path / "r.json").write_text(text)
    again = json.loads(exported("json", find_run(str(tmp_path / "r.json"))))
    assert again["failure_groups"] == json.loads(text)["failure_groups"]
    assert [group["case_ids"] for group in again["failure_groups"]] == [["c1", "c2"], ["c0"]]


async def test_a_key_in_an_answer_is_in_no_group(monkeypatch):
    key = "sk-Abcdefghijklmnopqrstuvwxyz012345"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    stored = await answering({"kind": "label", "expected": "bug"}, key)
    assert worded(stored) == [("the answer is not the expected label", 1)]
    assert key.lower() not in exported("json", stored, with_outputs=True).lower()


def test_a_failure_that_the_first_release_stored_is_grouped_by_its_detail():
    verdict = Verdict("failed", "differs", "expected: 'billing'\nobserved: \"it's\\nso\"")
    [(_, cause)] = causes_of([CheckResult("e", "equals", verdict)], None, "")
    assert (cause.expected, cause.observed) == ("billing", "it's\nso")


def test_figures_become_ranges_by_their_value():
    assert with_ranges(["9.5 of 1,000", "10 of 1,000", "0.25 of 1,000"]) == "0.25–10 of 1,000"


async def test_pages_quote_the_input_of_a_pass_only_with_outputs():
    stored = await run_of({"a": [PASS, FAIL]})
    assert input_start(stored, "c0") == "SECRET-input c0"
    for format in ("html", "markdown"):
        page = exported(format, stored)
        assert "SECRET-input c1" in page
        assert "SECRET-input c0" not in page
    assert "SECRET-input c0" in exported("html", stored, with_outputs=True)


async def test_every_form_of_a_comparison_says_where_the_agents_part(capsys):
    def taking(outcome, *tools):
        return replace(outcome, steps=tuple(Step(tool=tool, args="SECRET") for tool in tools))

    good, bad = taking(PASS, "a", "b", "findorder"), taking(FAIL, "a", "b", "refund")
    stored = await run_of({"old": [good] * 4, "new": [taking(FAIL, "a"), bad, bad, bad]})
    [comparison] = report_of(stored).comparisons
    print_comparison(comparison, stored, stored, with_outputs=False)
    texts = {"table": capsys.readouterr().out}
    for format in ("markdown", "html", "junit", "json"):
        write_comparison(format, comparison, stored, stored, stream := io.StringIO())
        texts[format] = stream.getvalue()
        texts[f"the run's {format}"] = exported(format, stored, with_outputs=True)
    for name, text in texts.items():
        assert "3 first differ at step 3: A called findorder, B called refund" in text, name
        assert "1 first differs at step 2: A called b, B stopped" in text, name
        assert ("▼ first difference" in text) == (not name.endswith(("junit", "json"))), name
    assert "SECRET" not in texts["json"]
    assert json.loads(texts["json"])["first_differences"][0]["case_ids"] == ["c1", "c2", "c3"]


def test_a_quoted_name_is_no_figure():
    assert len({without_figures(f'the field "{year}" is missing') for year in (2023, 2024)}) == 2
