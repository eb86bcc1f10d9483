import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.files.splicing import with_value
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.suite import cases
from llmeval_tui.core.suite.editing import to_yaml
from llmeval_tui.core.suite.load import (
    checks_from_data,
    find_suites,
    json_schema,
    load_checks,
    load_suite,
    parse_suite,
    suite_from_data,
)
from llmeval_tui.core.suite.suite import CASES, SETTINGS, Suite

CASE = "cases: [{id: c, input: i, checks: [{kind: json_valid}]}]\n"
DATA = {
    "id": "s",
    "configurations": [
        {"id": "a", "spec": {"provider": "openai", "model": "m"}, "prompt": {"input": "{{ n }}"}}
    ],
    "judges": [{"id": "j", "spec": {"provider": "ollama", "model": "m"}}],
    "gate": {"min_pass_rate": 0.9},
    "defaults": {"checks": [{"kind": "word_count", "max": "{{ n }}"}], "tags": ["t"]},
    "cases": [
        {
            "id": "c",
            "input": "i",
            "vars": {"n": 3},
            "context": [{"id": "x", "text": "t"}],
            "checks": [{"kind": "judge", "rubric": [{"criterion": "kind"}]}],
        }
    ],
}


def with_check(check):
    return f"cases:\n  - id: c\n    input: i\n    checks:\n      - {check}\n"


def with_spec(spec, rest=CASE):
    return f"id: s\nconfigurations:\n  - id: a\n    spec: {spec}\n{rest}"


def test_a_schema_1_suite_loads_unchanged(data):
    suite = load_suite(data / "questlock" / "quickstart.json")
    assert len(suite.cases) == 6
    assert all(set(case.fixtures) == {"compact-64", "balanced-256"} for case in suite.cases)


def test_every_form_gives_one_suite_which_survives_storing(tmp_path):
    suite = suite_from_data(DATA, tmp_path)
    stored = Suite(
        SETTINGS.loads(SETTINGS.dumps(suite.settings)),
        tuple(CASES.loads(CASES.dumps(case)) for case in suite.cases),
        tmp_path,
    )
    from_json = parse_suite("\ufeff" + json.dumps(DATA), tmp_path / "s.json")
    from_yaml = parse_suite(to_yaml(DATA).replace("\n", "\r\n"), tmp_path / "s.yml")
    assert suite.sha256 == stored.sha256 == from_json.sha256 == from_yaml.sha256
    assert suite.cases[0].checks[1].judge == "j"


@pytest.mark.parametrize(
    "text", ["no", "007", "1.10", "12:30", "True", "2024-01-01", "1e3", "null"]
)
def test_text_stays_as_typed(load, text):
    suite = load(f"revision: {text}\n" + with_check(f"{{kind: contains_any, texts: [{text}]}}"))
    assert suite.settings.revision == text
    assert list(suite.cases[0].checks[0].texts) == [text]


@pytest.mark.parametrize("kind", ["json_equals", "number"])
def test_numbers_are_exact(load, kind):
    [check] = (
        load(with_check(f"{{kind: {kind}, expected: 0.10000000000000000001}}")).cases[0].checks
    )
    assert check.evaluate(Outcome(text="0.10000000000000000001")).passed
    assert not check.evaluate(Outcome(text="0.1")).passed


def test_check_ids_are_derived_around_those_given(load):
    text = "defaults: {checks: [{kind: json_valid}]}\n" + with_check("{kind: json_valid}")
    text += "      - {kind: json_valid, id: json_valid-2}\n"
    ids = [check.id for check in load(text).cases[0].checks]
    assert ids == ["json_valid", "json_valid-3", "json_valid-2"]


def test_all_problems_come_together_in_order(problems):
    text = "objective: latncy\nrun: {repeats: 0}\n" + with_check("{kind: contains, txt: a}")
    assert problems(text + "  - {id: d, input: i, tags: x}\n") == [
        's.yaml:3:12: "objective" cannot be "latncy" | Did you mean "latency"?',
        's.yaml:4:16: "repeats" must be at least 1 | ',
        's.yaml:9:26: case "c": unknown field "txt" | Did you mean "text"?',
        's.yaml:10:29: case "d": "tags" must be a list, not text'
        ' | Put it in [brackets], or start each item with "- ".',
    ]


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("", "has no cases"),
        ("cases: [{id: c, input: i}]", "has no checks"),
        ("cases: [{id: c, checks: [{kind: json_valid}]}]", "has no input"),
        ("cases: [x]", "must be a mapping"),
        (CASE + "checks: []", '4:1: unknown field "checks"'),
        (CASE + "id: t", '4:1: "id" is given twice'),
        (CASE + "defaults: x", '"defaults" must be a mapping'),
        (CASE + "gate: {confident: yes}", "Write true or false"),
        (CASE + "gate: {min_pass_rate: 90%}", "must be a number, not text"),
        (CASE + "---\na: 1", "second YAML document"),
        (CASE + "description: {{ x }}", "Put a template in quotes"),
        (CASE + "description: !!python/name:os.getcwd", "unknown YAML tag"),
        (CASE + "description: " + "[" * 10_000, "limit of 64"),
        (with_check("{kind: contain, text: a}"), 'Did you mean "contains"?'),
        (with_check("{kind: contains}"), '"text" is missing'),
        (with_check("kind: equals\n        text: #1"), '"text" has no value'),
        (with_check("{kind: judge}"), "has no judge"),
        (with_check("{kind: json_schema, schema: gone.json}"), "gone.json"),
        (with_check("{kind: json_valid}" + "\n      - {kind: json_valid}" * 64), "limit of 64"),
        (with_check("{kind: json_valid}") + with_check("{kind: json_valid}")[7:], "s.yaml:4:9."),
        (CASE[:-3] + ", fixture_by_configuration: {b: {response: {}}}}]", 'configuration "b"'),
        (with_spec("{provider: recorded}"), 'no "output"'),
        (with_spec("{provider: openai}"), "model"),
        (with_spec("{provider: openai, model: m, input: x}"), "must be empty"),
        (
            with_spec("{provider: openai, model: m}", CASE + "objective: priced_cost"),
            "needs prices",
        ),
        (CASE + "judges: [{id: j, spec: {provider: recorded}}]", "cannot be a judge"),
        (CASE + "tools: [{name: t}, {name: t}]", "used twice"),
    ],
    ids=lambda value: value[-30:],
)
def test_one_mistake_is_one_problem(problems, text, part):
    [problem] = problems(text)
    assert part in problem


def test_a_fault_in_one_branch_of_a_union_is_reported_alone(problems):
    judges = "judges: [{id: j, spec: {provider: ollama, model: m}}]\n"
    [problem] = problems(judges + with_check("{kind: judge, rubric: [{criterion: a, wieght: 1}]}"))
    assert problem.endswith('8:47: case "c": unknown field "wieght" | Did you mean "weight"?')


def test_aliases_work_but_cannot_expand_without_bound(load, problems):
    suite = load(
        "cases:\n  - &c {id: a, input: i, checks: [{kind: json_valid}]}\n  - {<<: *c, id: b}"
    )
    assert suite.cases[0].checks[0] is suite.cases[1].checks[0]
    layers = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    assert "limit of 64 MiB" in problems("a0: &a0 x\n" + layers)[0]


def test_the_limit_of_cases(problems, monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 2)
    text = "defaults: {checks: [{kind: json_valid}]}\ndatasets: [{path: d.csv}]"
    [problem] = problems(text, d_csv="input\na\nb\nc\nd")
    assert problem.startswith("d.csv:4:1: this row: the suite has more cases than the limit")


def test_the_limit_of_text(problems):
    case = CASE.replace("input: i", "input: " + "x" * (4 * 2**20 + 1))
    assert "limit of 4 MiB" in problems(case)[0]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{"id": "s",\n "id": "t"}', "2:2"),
        ("{} 1", "1:4"),
        ('{"id": NaN}', "1:8"),
        ("[" * 99, "1:"),
    ],
)
def test_json_is_strict(text, place):
    with pytest.raises(SuiteError, match=f"s.json:{place}"):
        parse_suite(text, Path("s.json"))


@pytest.mark.parametrize(
    "field",
    [
        "api_key: hunter2",
        "params: {pin_secret: !!str\n      hunter2}",
        "api_key_env: hunter2, oops: 1",
        "headers: {X-Thing: hunter2}, oops: 1",
        "base_url: 'http://u:hunter2@localhost', oops: 1",
        "command: [a, --token, hunter2], oops: 1",
    ],
)
def test_no_problem_shows_a_key(load, field):
    with pytest.raises(SuiteError) as caught:
        load(with_spec(f"{{provider: openai, model: m, {field}}}"))
    assert "hunter2" not in str(caught.value)


def test_user_code_is_not_run(load, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    checks = with_check("{kind: python, entry: 'agent.py:f'}")
    load(with_spec("{provider: python, entry: 'agent.py:f'}", checks), agent_py=code)
    assert not (tmp_path / "ran").exists()


def test_lists_of_checks(tmp_path):
    (tmp_path / "c.yaml").write_text("checks:\n- {kind: max_steps, max: 3}\n- {kind: judge}")
    data = [{"kind": "max_steps", "max": 3}, {"kind": "judge"}]
    assert load_checks(tmp_path / "c.yaml") == checks_from_data(data, tmp_path)
    with pytest.raises(SuiteError, match="not a list of checks"):
        checks_from_data([], tmp_path)
    with pytest.raises(InputError, match=r'Did you mean "c\.yaml"'):
        load_checks(tmp_path / "c.yml")


def test_the_json_schema_allows_templates_only_in_default_checks():
    validator = jsonschema.Draft202012Validator(json_schema())
    validator.validate(DATA)
    assert not validator.is_valid(
        with_value(DATA, ("cases", 0, "checks"), DATA["defaults"]["checks"])
    )
    assert not validator.is_valid(with_value(DATA, ("defaults", "checks", 0, "max"), "many"))


def test_finding_suites(tmp_path):
    for name in "b.yaml", "a/c.json", ".git/d.yaml", "node_modules/e.yaml":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(DATA))
    (tmp_path / "other.yaml").write_text("services: {}")
    (tmp_path / "schema.json").write_text(json.dumps(json_schema()))
    assert find_suites(tmp_path) == [tmp_path / "b.yaml", tmp_path / "a" / "c.json"]


def places(value, keys=()):
    yield keys
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*keys, key))


@pytest.mark.parametrize("wrong", [None, 1.5, True, "", "{{ x", [], [None], {}, {"kind": []}])
def test_a_wrong_value_anywhere_is_never_a_crash(tmp_path, wrong):
    refused = 0
    for keys in places(DATA):
        try:
            parse_suite(to_yaml(with_value(DATA, keys, wrong)), tmp_path / "s.yaml")
        except SuiteError as error:
            refused += bool(error.diagnostics)
    assert refused > 10


@given(st.data(), st.sampled_from(["s.yaml", "s.json"]))
def test_a_typing_slip_is_never_a_crash(data, name):
    text = to_yaml(DATA) if name == "s.yaml" else json.dumps(DATA, indent=1)
    at = data.draw(st.integers(0, len(text)))
    text = text[:at] + data.draw(st.text("\"'{}[]:,-#&*!|\\\n\t é", max_size=3)) + text[at + 1 :]
    try:
        assert parse_suite(text, Path(name)).cases
    except SuiteError as error:
        assert all(1 <= problem.line <= text.count("\n") + 1 for problem in error.diagnostics)


def test_zero_values_and_nulls_mean_absent(tmp_path):
    def written(suite=(), spec=(), case=(), check=()):
        checks = [{"kind": "json_valid", **dict(check)}, {"kind": "json_equals", "expected": None}]
        configuration = {"id": "a", "spec": {"provider": "claude", "model": "m", **dict(spec)}}
        case = {"id": "c", "input": "i", "checks": checks, **dict(case)}
        data = {"id": "s", "configurations": [configuration], "cases": [case], **dict(suite)}
        return parse_suite(json.dumps(data), tmp_path / "s.json")

    spelt_out = written(
        {"objective": "", "revision": None},
        {"cache_mode": "", "stream": None, "task": "", "context": None, "prices": None},
        {"complexity": "", "context": None, "fixture_by_configuration": None},
        {"pointer": "", "text": "", "ignore_case": False, "min": None, "max": None},
    )
    assert spelt_out.sha256 == written().sha256
    for set_in_vain in {"max": 0}, {"text": "x"}, {"ignore_case": True}, {"txet": None}:
        with pytest.raises(SuiteError, match="unknown field"):
            written(check=set_in_vain)


@pytest.mark.parametrize(
    ("response", "cut_off"),
    [
        ("{}", False),
        ("{stop_reason: length}", True),
        ("{stop_reason: length, complete: true}", False),
    ],
)
def test_a_fixture_is_cut_off_if_its_stop_reason_says_so(load, response, cut_off):
    fixtures = f"    fixture_by_configuration: {{a: {{response: {response}}}}}\n"
    [case] = load(with_check("{kind: json_valid}") + fixtures).cases
    assert CASES.loads(CASES.dumps(case)).fixtures["a"].response.cut_off is cut_off


def test_problems_in_data_give_the_way_to_the_value(tmp_path):
    data = with_value(DATA, ("cases", 0, "context", 0, "priority"), "high")
    with pytest.raises(SuiteError, match=r"^suite\.cases\[0\]\.context\[0\]\.priority: case"):
        suite_from_data(data, tmp_path)
    with pytest.raises(SuiteError, match=r"^checks\[0\]\.text: this is a set"):
        checks_from_data([{"kind": "contains", "text": {"a"}}], tmp_path)
