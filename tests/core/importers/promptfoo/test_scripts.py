import shutil

import pytest

from llmeval_tui import evaluate
from tests.support.promptfoo import asserting, code_sides, imported

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
LANGUAGES = ["python", pytest.param("javascript", marks=needs_node)]


def results(folder, tests, **fields):
    suite = imported(folder, tests=tests, **fields).suite
    found = {trial.key.case_id: trial.status for trial in evaluate(suite).trials()}
    return [found[case.id] for case in suite.cases]


@pytest.mark.parametrize(
    "types",
    ["python levenshtein bleu rouge-n contains-json", pytest.param("javascript", marks=needs_node)],
)
def test_code_and_metrics_pass_and_fail_where_they_should(tmp_path, types):
    table = list(code_sides(tmp_path, types.split()))
    tests = [test | {"providerOutput": test["vars"]["answer"]} for test, _ in table]
    found = results(tmp_path, tests, prompts="{{answer}}")
    for (test, passes), status in zip(table, found, strict=True):
        assert status == ("passed" if passes else "failed"), test


@pytest.mark.parametrize("language", LANGUAGES)
def test_code_sees_the_variables_and_the_answer_as_in_promptfoo(tmp_path, language):
    unset = {"python": "'word' not in context['vars']", "javascript": "!('word' in context.vars)"}
    codes = ["context['vars']['input'] == 'in'", "context['vars']['test_input'] == 2"]
    codes += [unset[language], "output['a'] == 1"]
    assertions = [{"type": language, "value": code} for code in codes]
    test = asserting(*assertions, vars={"input": "in", "test_input": 2}, providerOutput={"a": 1})
    assert results(tmp_path, [test], prompts="{{input}} {{word}}") == ["passed"]


@needs_node
def test_simple_javascript_fails_on_an_object_as_in_promptfoo(tmp_path):
    assertion = {"type": "javascript", "value": "output.includes('a')"}
    tests = [asserting(assertion, providerOutput=output) for output in ('{"a": 1}', {"a": 1})]
    assert results(tmp_path, tests) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "c = context\ntry: return not c.get('trace')\nexcept Exception: return True"),
        ("python", "import no_such_package\nreturn True"),
        ("python", "import sys\nsys.exit(0)"),
        pytest.param("javascript", "const c = context; !c.trace", marks=needs_node),
        pytest.param("javascript", "new Promise(() => {})", marks=needs_node),
    ],
)
def test_code_that_cannot_give_its_verdict_never_passes(tmp_path, language, code):
    names = language, f"not-{language}"
    tests = [asserting({"type": name, "value": code}, providerOutput="a") for name in names]
    assert "passed" not in results(tmp_path, tests)
