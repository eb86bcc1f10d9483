import re

import pytest

from llmeval_tui import evaluate
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.suite.editing import set_value
from llmeval_tui.core.suite.load import parse_suite
from tests.support.promptfoo import asserting, imported, sides, statuses

HAS_HI = {"type": "contains", "value": "hi"}
WEIGHTLESS = {"type": "assert-set", "assert": [HAS_HI | {"weight": 0}]}
RUBRIC = {"type": "llm-rubric", "value": "Is polite"}


def kinds(case):
    return [check.kind for check in case.checks]


def test_converted_assertions_pass_and_fail_where_they_should(tmp_path):
    table = list(sides())
    suite = imported(tmp_path, tests=[asserting(given) for given, _, _ in table]).suite
    for case, (given, answer, passes) in zip(suite.cases, table, strict=True):
        found = {check.evaluate(Outcome(text=answer)).status for check in case.checks}
        assert found == {"passed"} if passes else "failed" in found, (given, answer)


@pytest.mark.parametrize(
    "test",
    [
        asserting({"type": "similar", "value": ["hi", "ho"]}),
        asserting({"type": "similar:dot", "value": "hi"}),
        asserting({"type": "similar", "value": "hi", "provider": "openai:gpt-4o"}),
        asserting({"type": "context-faithfulness"}),
        asserting({"type": "context-recall", "value": "hi", "contextTransform": "output"}),
        asserting({"type": "not-contains-json"}),
        asserting({"type": "contains-json", "value": {"required": ["a"]}}),
        asserting({"type": "contians", "value": "hi"}),
        asserting({"type": "python", "value": "file://check.py"}),
        asserting({"type": "javascript", "value": "context.providerResponse?.cached !== true"}),
        asserting({"type": "javascript", "value": "file://check.ts"}),
        asserting({"type": "contains", "value": "file://value.js:get"}),
        asserting({"type": "contains", "value": " "}),
        asserting({"type": "contains"}),
        asserting({"type": "contains", "value": "{{ word | shout }}"}),
        asserting({"type": "contains", "value": "{{ env.HOME }}"}),
        asserting({"type": "latency"}),
        asserting({"type": "is-json", "value": {"items": {"format": "url"}}}),
        asserting(HAS_HI, WEIGHTLESS | {"threshold": 0.5}),
        asserting(HAS_HI, WEIGHTLESS, threshold=0.6),
        *(asserting({"type": "regex", "value": p}) for p in ["(?i)hi", r"\p{L}", "a++", "[]", "("]),
        asserting(HAS_HI | {"transform": "output.trim()"}),
        asserting({"type": "assert-set", "assert": [HAS_HI, {"type": "meteor", "value": "hi"}]}),
        asserting(RUBRIC | {"provider": "file://judge.py"}),
        asserting(RUBRIC, options={"rubricPrompt": "Grade it"}),
        asserting(HAS_HI, options={"transform": "output.trim()"}),
        asserting(HAS_HI, options={"transformVars": "vars"}),
        asserting(HAS_HI, assertScoringFunction="file://score.js"),
        asserting(HAS_HI, provider="openai:gpt-4o"),
        asserting(HAS_HI, threshold=2),
        asserting(HAS_HI | {"weight": 0}, threshold=0.5),
        asserting({"type": "assert-set", "threshold": 2, "assert": [HAS_HI]}),
        asserting(HAS_HI, vars={"word": "file://word.py"}),
        asserting(HAS_HI, vars={"word": "{{ env.HOME }}"}),
        {"vars": {"word": "hi"}, "asserts": [HAS_HI]},
    ],
    ids=str,
)
def test_what_is_not_converted_leaves_a_todo(tmp_path, test):
    conversion = imported(tmp_path, tests=[test])
    assert "todo" in kinds(conversion.suite.cases[0])
    assert any(finding.status == "unsupported" for finding in conversion.findings)


@pytest.mark.parametrize("rate", [1, 0.6])
def test_a_todo_keeps_its_case_and_a_gate_that_needs_it_from_passing(tmp_path, rate):
    tests = [
        asserting(HAS_HI, providerOutput="hi", description="whole"),
        asserting(
            HAS_HI, {"type": "meteor", "value": "hi"}, providerOutput="hi", description="part"
        ),
    ]
    text = imported(tmp_path, tests=tests).text
    text = set_value(text, ("gate", "min_pass_rate"), rate, is_json=False)
    run = evaluate(parse_suite(text, tmp_path / "suite.yaml"))
    assert [each.key.case_id for each in run.trials() if each.status == "passed"] == ["whole"]
    assert run.report.decision.exit_code == 3


@pytest.mark.parametrize(
    "fields",
    [
        {"tests": [asserting(HAS_HI), "file://generate.py:tests"]},
        {"tests": [asserting(HAS_HI), "https://example.com/tests.csv"]},
        {"tests": [{"path": "file://generate.js"}]},
        {"tests": [asserting(HAS_HI)], "extensions": ["file://hooks.js:hook"]},
        {"redteam": {"plugins": ["harmful"]}},
    ],
)
def test_lost_tests_and_hooks_leave_a_todo(tmp_path, fields):
    assert "todo" in kinds(imported(tmp_path, **fields).suite.cases[-1])


def test_no_code_is_run(tmp_path):
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code = "file://code.py"
    test = asserting({"type": "python", "value": code}, vars={"word": code})
    imported(tmp_path, prompts=["{{word}}", code], providers=["openai:a", code], tests=[test, code])
    assert not (tmp_path / "ran").exists()


def test_a_default_assertion_stays_one_template(tmp_path):
    default = {"assert": [{"type": "icontains", "value": "{{word}}", "metric": "Says it"}]}
    tests = [{"vars": {"word": word}} for word in ("a", "b")]
    conversion = imported(tmp_path, defaultTest=default, tests=tests)
    assert conversion.text.count("kind:") == 1
    assert [(c.checks[0].id, c.checks[0].text) for c in conversion.suite.cases] == [
        ("says-it", "a"),
        ("says-it", "b"),
    ]


def test_a_default_whose_meaning_depends_on_the_case_is_written_into_each(tmp_path):
    default = {"assert": [{"type": "regex", "value": "^{{word}}"}]}
    tests = [{"vars": {"word": r"\d"}}, asserting(HAS_HI, options={"disableDefaultAsserts": True})]
    first, second = imported(tmp_path, defaultTest=default, tests=tests).suite.cases
    assert first.checks[0].pattern == "^[0-9]"
    assert kinds(second) == ["contains"]


def test_metrics_give_ids_that_differ(tmp_path):
    named = HAS_HI | {"metric": "contains"}
    suite = imported(tmp_path, defaultTest={"assert": [HAS_HI]}, tests=[asserting(named, named)])
    assert len({check.id for check in suite.suite.cases[0].checks}) == 3


def test_a_threshold_is_never_made_easier(tmp_path):
    conversion = imported(tmp_path, tests=[asserting(HAS_HI, RUBRIC, threshold=0.9)])
    assert conversion.suite.cases[0].checks[1].threshold == 0.9
    assert statuses(conversion, "threshold") == {"approximated"}


def test_each_rubric_keeps_its_judge(tmp_path):
    test = asserting(RUBRIC, RUBRIC | {"provider": "ollama:chat:qwen3:8b"})
    default = {"options": {"provider": {"text": {"id": "openai:gpt-4o"}}}}
    conversion = imported(tmp_path, defaultTest=default, tests=[test])
    judges = [check.judge for check in conversion.suite.cases[0].checks]
    assert judges == ["gpt-4o-judge", "qwen3-8b-judge"]
    assert statuses(conversion, "llm-rubric") == {"approximated"}


@pytest.mark.parametrize(
    ("assertion", "around", "threshold"),
    [
        (RUBRIC | {"threshold": 0}, None, 0.7),
        ({"type": "g-eval", "value": ["a", "b"], "threshold": 0.4}, None, 0.4),
        ({"type": "similar", "value": "hi"}, None, 0.75),
        ({"type": "bleu", "value": "hi"}, 0.9, 0.9),
        ({"type": "not-rouge-n", "value": "hi"}, 0.9, 0.1),
    ],
)
def test_a_score_must_reach_every_threshold(tmp_path, assertion, around, threshold):
    suite = imported(tmp_path, tests=[asserting(assertion, threshold=around)]).suite
    assert suite.cases[0].checks[0].threshold == threshold


def test_graded_assertions_show_the_judge_what_they_are_about(tmp_path):
    names = ["factuality", "answer-relevance"]
    names += ["context-faithfulness", "context-recall", "context-relevance"]
    default = {"assert": [{"type": name, "value": "{{ word }}"} for name in names]}
    tests = [{"vars": {"word": f"W{n}", "query": f"Q{n}", "context": f"C{n}"}} for n in (1, 2)]
    conversion = imported(tmp_path, defaultTest=default, tests=tests)
    facts, relevant, *about_context = conversion.suite.cases[1].checks
    assert (facts.rubric, facts.reference, relevant.rubric) == ("correct", "W2", "relevant")
    shown = [re.findall(r"[WQC]\d", check.rubric) for check in about_context]
    assert shown == [["C2"], ["W2", "C2"], ["Q2", "C2"]]
    assert conversion.text.count("kind: judge") == len(names)
    assert all(statuses(conversion, name) == {"approximated"} for name in names)


@pytest.mark.parametrize("model", ["gpt-4o-mini", "gpt-6-sol"])
def test_a_judge_that_is_not_named_is_never_silently_the_candidate(tmp_path, model):
    conversion = imported(tmp_path, providers=[f"openai:{model}"], tests=[asserting(RUBRIC)])
    assert conversion.suite.cases[0].checks[0].judge == "gpt-6-sol-judge"
    assert "# The judge: none is named" in conversion.text
    assert ("its own answers" in conversion.text) == (model == "gpt-6-sol")


def test_similar_keeps_its_embedder(tmp_path):
    options = {"provider": {"text": "openai:gpt-4o", "embedding": "ollama:embeddings:minilm"}}
    test = asserting({"type": "not-similar", "value": ["a", "b"]}, options=options)
    conversion = imported(tmp_path, tests=[test])
    checks = conversion.suite.cases[0].checks
    assert [(c.text, c.negate, c.embedder) for c in checks] == [
        (text, True, "minilm-embedder") for text in "ab"
    ]
    assert "{provider: ollama, model: minilm}" in conversion.text


def test_a_test_without_assertions_is_pointed_out(tmp_path):
    conversion = imported(tmp_path, tests=[asserting()])
    assert [check.id for check in conversion.suite.cases[0].checks] == ["answered"]
    assert statuses(conversion, "test") == {"approximated"}


def test_a_set_that_cannot_fail_is_left_out(tmp_path):
    suite = imported(tmp_path, tests=[asserting(HAS_HI, WEIGHTLESS)]).suite
    assert kinds(suite.cases[0]) == ["contains"]


def test_a_cell_without_a_threshold_gets_the_one_for_tables(tmp_path):
    cells = ["similar:hi", "context-recall:hi", "levenshtein:hi", "similar(0.5):hi"]
    rows = "".join(f"hi,so,{cell}\n" for cell in cells)
    (tmp_path / "tests.csv").write_text(f"word,context,__expected\n{rows}")
    cases = imported(tmp_path, tests="file://tests.csv").suite.cases
    similar, recall, distance, given = (case.checks[0] for case in cases)
    assert (similar.threshold, recall.threshold, given.threshold) == (0.8, 0.75, 0.5)
    assert distance.args["most"] == 0.75


def test_a_list_within_a_variable_is_joined_as_in_javascript(tmp_path):
    banned = {"type": "not-contains-any", "value": "{{ rules.banned }}"}
    test = asserting(banned, vars={"word": "hi", "rules": {"banned": ["a", "b"]}})
    [check] = imported(tmp_path, tests=[test]).suite.cases[0].checks
    assert list(check.texts) == ["a", "b"]


def test_command_line_options_bring_their_tests_judge_and_repeats(tmp_path):
    (tmp_path / "tests.csv").write_text("word,__expected\nhi,grade:Is polite\nho,ho\n")
    flags = {"vars": "tests.csv", "grader": "openai:gpt-4.1", "repeat": 3, "share": False}
    conversion = imported(tmp_path, commandLineOptions=flags)
    suite = conversion.suite
    assert [kinds(case) for case in suite.cases] == [["judge"], ["equals"]]
    assert [judge.spec.model for judge in suite.settings.judges] == ["gpt-4.1"]
    assert suite.settings.run.repeats == 3
    assert statuses(conversion, "share") == {"unsupported"}


def test_a_providers_prompt_that_is_not_found_keeps_the_suite_from_passing(tmp_path):
    (tmp_path / "long.txt").write_text("Spell {{word}}")
    conversion = imported(
        tmp_path,
        prompts=["file://long.txt", {"raw": "Say {{word}}", "label": "short"}],
        providers=[{"id": "openai:gpt-4o-mini", "prompts": ["long.txt", "short"]}],
        tests=[asserting(HAS_HI)],
    )
    assert "todo" in kinds(conversion.suite.cases[0])


def test_a_schema_of_a_later_draft_keeps_its_rules(tmp_path):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "prefixItems": [False]}
    suite = imported(tmp_path, tests=[asserting({"type": "is-json", "value": schema})]).suite
    assert suite.cases[0].checks[0].evaluate(Outcome(text="[1]")).status == "failed"
