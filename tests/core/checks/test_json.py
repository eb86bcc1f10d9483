import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.checks import exact_json, json_answers
from llmeval_tui.core.checks.json_values import find, includes
from llmeval_tui.core.model.outcome import Outcome
from tests.support.checks import check, grade

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("a~/01"), inner, max_size=3)
    ),
    max_leaves=8,
)


def nested(depth, inside=""):
    return "[" * depth + inside + "]" * depth


@pytest.mark.parametrize(
    "text",
    [
        " null\r\n",
        '"```"',
        nested(64),
        "1" * 256,
        "1e1000",
        "1E-1000",
        f'"{"[" * 99}"',
        r'"\ud83d"',
    ],
)
def test_strict_json(text):
    assert grade(text, "json_valid").passed


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "expecting value"),
        (r'[{"a": 1, "\u0061": 1}]', "twice"),
        ("{} {}", "extra data at line 1, column 4"),
        ("NaN", "NaN"),
        ("[-Infinity]", "Infinity"),
        (nested(65), "deeper than 64"),
        pytest.param(nested(100_000), "deeper than 64", id="very deep"),
        ("1" * 257, "longer than 256"),
        ("0." + "1" * 255, "longer than 256"),
        ("1e1001", "exponent"),
        ("1e-1001", "exponent"),
        ("01", "extra data"),
        ("1٢", "extra data"),
        ("\xa01", "expecting value"),
        ('"a\nb"', "control character"),
        ("```json\n{}\n```", "unfence"),
    ],
)
def test_not_strict_json(text, why):
    verdict = grade(text, "json_valid")
    assert verdict.status == "failed" and why in verdict.reason


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ('["```"]', True),
        ('```json\n["```"]\n```', True),
        ('Here it is:\r\n```JSON\r\n["```"]\r\n```\r\nAnything else?', True),
        ('```json ["```"]```', True),
        ('~~~\n["```"]\n~~~', True),
        ('```\n["```"]\n```\n```\n["```"]\n```', False),
        ('```json\n["```"]', False),
        ('Here it is: ["```"]', False),
    ],
)
def test_unfence_looks_inside_exactly_one_fence(text, passes):
    assert grade(text, "json_equals", expected=["```"], unfence=True).passed is passes


@pytest.mark.parametrize(
    ("text", "pointer", "expected", "passes"),
    [
        ("[1, 1.0, 1e0, -0]", "", [1.0, 1, 1, 0], True),
        ("9007199254740993", "", 9007199254740992, False),
        ("9007199254740993.0", "", 9007199254740993, True),
        ("[true]", "", [1], False),
        ("0", "", False, False),
        ('"1"', "", 1, False),
        ('{"a": 1, "b": 2}', "", {"b": 2, "a": 1}, True),
        ("[1, 2]", "", [2, 1], False),
        ("[]", "", {}, False),
        ('{"a": null}', "/a", None, True),
        ("{}", "/a", None, False),
        ("[5, 6]", "/1", 6, True),
        ("[5, 6]", "/01", 6, False),
        ("[5, 6]", "/-", 6, False),
        ("[5, 6]", "/-1", 6, False),
        ('"ab"', "/0", "a", False),
        ('{"01": {"": {"~1/": 1}}}', "/01//~01~1", 1, True),
        ('{"a": 1, "b": NaN}', "/a", 1, False),
    ],
)
def test_json_equals(text, pointer, expected, passes):
    assert grade(text, "json_equals", pointer=pointer, expected=expected).passed is passes


def test_an_answer_is_parsed_once():
    json_answers.parsed.cache_clear()
    for index in range(3):
        grade("[1, 2, 3]", "json_equals", pointer=f"/{index}", expected=2)
    grade("[1, 2, 3]", "json_schema", schema={"type": "object"}, unfence=True)
    assert json_answers.parsed.cache_info().misses == 1


@given(VALUES, st.booleans())
def test_layout_never_matters(value, flag):
    text = json.dumps(value, indent=2 if flag else None, sort_keys=flag, ensure_ascii=flag)
    assert grade(text, "json_equals", expected=value).passed
    assert grade(f"```\n{text}\n```", "json_equals", expected_json=text, unfence=True).passed
    assert not grade(f"{text} 1", "json_valid").passed
    assert json.loads(exact_json.write(value)) == value


@given(VALUES, VALUES)
def test_equality_agrees_with_the_schema_validator(left, right):
    text = json.dumps(left)
    by_schema = grade(text, "json_schema", schema={"const": right})
    assert grade(text, "json_equals", expected=right).status == by_schema.status


@given(VALUES, st.data())
def test_every_value_has_a_pointer(value, data):
    pointer, part = "", value
    while part and isinstance(part, dict | list):
        key = data.draw(st.sampled_from(list(part if isinstance(part, dict) else range(len(part)))))
        pointer += "/" + str(key).replace("~", "~0").replace("/", "~1")
        part = part[key]
    assert find(value, pointer) is part
    with pytest.raises(LookupError):
        find(value, f"{pointer}/0")


@given(st.text('[]{}",:\\01e-. `\ntrue', max_size=12))
def test_any_text_gets_a_verdict_and_only_json_passes(text):
    verdict = grade(text, "json_valid")
    if verdict.passed:
        json.loads(text)
    else:
        assert verdict.status == "failed"


@pytest.mark.parametrize(
    ("whole", "subset", "expected"),
    [
        ({"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"b": 1.0}}, True),
        ({"a": 1}, {"a": True}, False),
        ({}, {"a": None}, False),
        ({"a": [1, 2]}, {"a": [1]}, False),
        ("{broken", {"a": 1}, False),
        (None, {}, True),
    ],
)
def test_includes(whole, subset, expected):
    assert includes(whole, subset) is expected


@pytest.mark.parametrize(
    ("text", "schema", "passes"),
    [
        ("19.99", {"multipleOf": 0.01}, True),
        ("1.0", {"type": "integer"}, True),
        ("true", {"enum": [1]}, False),
        ("1", False, False),
        ("1", '{"type": "string"}', False),
        (r'"1\n"', {"pattern": r"^\d$"}, False),
        ('"a"', {"pattern": r"^(?!\.)"}, True),
        ('".a"', {"pattern": r"^(?!\.)"}, False),
        ('"soon"', {"format": "date"}, False),
        (r'"\ud83d"', {"minLength": 1}, False),
        ("[1]", {"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"type": "string"}}}, False),
        ("[1]", {"$schema": "http://json-schema.org/draft-07/schema#", "items": [False]}, False),
    ],
)
def test_json_schema(text, schema, passes):
    assert grade(text, "json_schema", schema=schema).status == ("passed" if passes else "failed")


def test_schema_faults_are_located_in_the_detail_alone():
    schema = {"additionalProperties": {"type": "integer"}, "required": ["id"]}
    verdict = grade('{"secret": "x"}', "json_schema", schema=schema)
    assert "required" in verdict.reason and "secret" not in verdict.reason
    assert 'at /secret: "x" is not of type "integer"' in verdict.detail


@pytest.mark.parametrize("negate", [False, True])
def test_a_runaway_schema_pattern_is_an_error(negate, monkeypatch):
    monkeypatch.setattr("llmeval_tui.core.model.confined.MAX_CPU_S", 0.3)
    runaway, text = r"^(a|aa)+\1(?=c)$", "a" * 80 + "b"
    for schema, value in [
        ({"not": {"pattern": runaway}}, text),
        ({"patternProperties": {runaway: False}}, {text: 1}),
        ({"pattern": "(?=.*x)a"}, "a" * 200_000),
    ]:
        assert (
            grade(json.dumps(value), "json_schema", schema=schema, negate=negate).status == "error"
        )


def test_a_recursive_schema_ends_on_the_deepest_answer():
    branch = {"type": "array", "items": {"$ref": "#"}}
    schema = {"anyOf": [branch, {**branch, "minItems": 1}]}
    assert grade(nested(64), "json_schema", schema=schema).passed
    assert grade(nested(64, "1"), "json_schema", schema=schema).status == "failed"


def test_a_remote_reference_is_refused_unfetched(start_mock):
    mock = start_mock()
    before = mock.stats()
    with pytest.raises(ValueError, match="within the schema"):
        # This address gives JSON that would do as a schema, so a fetch would succeed.
        check("json_schema", schema={"$ref": f"http://127.0.0.1:{mock.port}/stats"})
    assert mock.stats() == before


def test_a_schema_file_is_inlined(tmp_path):
    path = tmp_path / "schema.json"
    path.write_bytes(b'\xef\xbb\xbf{\r\n  "type": "array"\r\n}\r\n')
    unbound = check("json_schema", schema="schema.json")
    bound = unbound.bind(tmp_path)
    path.unlink()
    assert bound.bind(tmp_path).evaluate(Outcome(text="[]")).passed
    assert unbound.evaluate(Outcome(text="[]")).status == "error"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no schema file"),
        ("type: array", "not strict JSON"),
        ("[]", "must be a JSON object"),
        ('{"type": "list"}', "not a JSON Schema: at /type"),
        ('{"pattern": "("}', "at /pattern"),
        ('{"$ref": "#/$defs/absent"}', "does not exist"),
    ],
)
def test_an_unusable_schema_file_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "schema.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        check("json_schema", schema="schema.json").bind(tmp_path)
