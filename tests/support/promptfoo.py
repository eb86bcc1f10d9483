"""Importing configurations, and answers on both sides of each assertion that is converted."""

import json
from uuid import UUID

from llmeval_tui.core.importers.promptfoo.convert import convert

SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "integer"}}}
PAIR = {"type": "array", "items": [{"type": "string"}, {"type": "integer"}]}
BESIDE_A_REF = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "definitions": {"text": {"type": "string"}},
    "items": {"$ref": "#/definitions/text", "minLength": 3},
}

SIDES = [
    # The type, its value, answers that pass, and answers that fail.
    ("contains", "Paris", ["in Paris."], ["in paris."]),
    ("contains", 42, ["it is 42"], ["it is 4 2"]),
    ("icontains", "ÉTÉ", ["un été"], ["un ete"]),
    ("contains-any", ["red", "blue"], ["blue"], ["Blue"]),
    ("contains-any", 'red, "a, b"', ["a, b", "red"], ["a b"]),
    ("contains-all", ["red", 7], ["7 red"], ["red"]),
    ("icontains-any", ["red", "blue"], ["BLUE"], ["green"]),
    ("icontains-all", "red,blue", ["Blue RED"], ["RED"]),
    ("equals", "Yes", ["Yes"], ["yes", " Yes", "Yes "]),
    ("equals", 1.10, ["1.1"], ["1.10"]),
    ("equals", {"a": 1, "b": [True]}, ['{"b":[true],"a":1.0}'], ['{"a":1,"b":[1]}', "no"]),
    ("starts-with", "Dear", ["Dear Sir"], [" Dear Sir", "dear"]),
    ("regex", r"^\d+$", ["123"], ["١٢٣", "123\n\n", "a\n123"]),
    ("regex", r"\bcaf\b", ["café", "caf"], ["cafe"]),
    ("regex", r"^[\w-.]+@\S+\s!$", ["a-b.c@é\u00a0!"], ["é@x !", "a/b@x !"]),
    ("regex", r"^a.b[^]c{e}d{,2}$", ["a-b\nc{e}d{,2}"], ["a\rb\nc{e}d{,2}", "a-b\ncd"]),
    ("regex", r"^(?<x>[\W])(?!a)[[]+?\/", ["é[/"], ["e[/"]),
    ("is-json", None, ['{"a": 1}', "12"], ['```json\n{"a": 1}\n```', "NaN"]),
    ("is-json", SCHEMA, ['{"a": 1}'], ['{"a": "1"}', "no"]),
    ("is-json", PAIR, ['["a", 1]'], ['["a", "b"]']),
    ("is-json", "required: [a]", ['{"a": 1}'], ['{"b": 1}']),
    ("is-json", {"format": "uuid"}, [f'"{UUID(int=1)}"'], ['"1"']),
    ("is-json", json.dumps(BESIDE_A_REF), ['["abc"]'], ['["a"]', "[123]"]),
    ("is-json", {"dependencies": {"a": ["b"]}}, ['{"a": 1, "b": 1}'], ['{"a": 1}']),
    ("contains", 0.00001, ["0.00001"], ["1e-05"]),
    ("word-count", 2, [" well-known  fact"], ["one"]),
    ("word-count", {"min": 2, "max": 3}, ["a b c"], ["a b c d", "a"]),
    ("javascript", "output.includes('a') && !output.endsWith(\"z\")", ["ab", "az "], ["az", "b"]),
    ("javascript", "output.toLowerCase().startsWith('ok')", ["OK then"], [" ok"]),
    ("javascript", "output.length < 3 && output.length >= 2", ["ab"], ["abc", "a"]),
    ("javascript", "JSON.parse(output).a[0]['b c'] === 1", ['{"a":[{"b c":1}]}'], ['{"a":[]}']),
]


def result(passes, score):
    return json.dumps({"pass": passes, "score": score, "reason": "so"})


FOX = "The quick brown fox doesn't jump, it walks."
SCRIPTS = {
    "check.py": "from helper import WORD\ndef get_assert(output, context):\n"
    "    return WORD in output\nasync def rated(output, context):\n"
    "    return {'pass_': True, 'score': len(output) / context['config']['of'], 'reason': ''}\n",
    "helper.py": "WORD = 'ok'\n",
    "check.js": "module.exports = (output) => output.includes('ok');\n"
    "module.exports.long = async (output, context) => output.length > context.config.of;\n",
    "check.mjs": "export default (output) => output.includes('ok');\n",
}
CODE_SIDES = [
    # An assertion, answers that pass, answers that fail, and answers that fail its negation too.
    ({"type": "levenshtein", "value": "kitten", "threshold": 2}, ["sittin"], ["sitting"], []),
    ({"type": "levenshtein", "value": "a"}, ["a12345"], ["a😀😀😀", "a     \t"], []),
    ({"type": "bleu", "value": FOX}, [FOX.upper(), FOX[4:]], ["the quick brown", FOX * 3], []),
    ({"type": "bleu", "value": ["a b", "c d e"], "threshold": 0.9}, ["c d e"], ["c d e f"], []),
    ({"type": "rouge-n", "value": FOX}, ["walks it, fox does n't jump the"], ["the fox"], []),
    ({"type": "rouge-n", "value": "a, b", "threshold": 0.81}, ["b , a"], ["a b"], []),
    ({"type": "python", "value": "json.loads(output)['a'] > 1"}, ['{"a": 2}'], ['{"a": 1}'], ["x"]),
    ({"type": "python", "value": "n = len(output)\nreturn n - 1"}, ["abc"], ["a"], []),
    ({"type": "python", "value": "n = len(output)\nn > 0"}, [], [], ["a"]),
    ({"type": "python", "value": "bool(re.search('a', output))"}, [], [], ["a"]),
    (
        {"type": "python", "value": "output", "threshold": 0.5},
        ["True", "0.5", result(True, 0.5)],
        ["false", "0.4", result(True, 0.4), result(False, 1)],
        ["yes", '{"pass": true}', "NaN"],
    ),
    ({"type": "python", "value": "context['vars']['answer'] == '{{ answer }}'"}, ["a"], [], []),
    ({"type": "python", "value": "file://check.py"}, ["ok"], ["no"], []),
    (
        {"type": "python", "value": "file://check.py:rated", "config": {"of": 4}, "threshold": 0.5},
        ["ab"],
        ["a"],
        [],
    ),
    (
        {"type": "javascript", "value": "JSON.parse(output)", "threshold": 0.5},
        ["true", "0.5", result(True, 0.1)],
        ["0.4", result(False, 1)],
        ["x", '"true"', "null", '{"pass": true}'],
    ),
    ({"type": "javascript", "value": "const s = ';'; output.includes(s+';');"}, [";;"], [";"], []),
    (
        {"type": "javascript", "value": "const n = `${output}`;\nreturn /^\\d$/.test(n)"},
        ["1"],
        [],
        [],
    ),
    ({"type": "javascript", "value": "output.length > 0 &&\noutput.length < 9"}, [], [], ["a"]),
    ({"type": "javascript", "value": "return true"}, [], [], ["a"]),
    (
        {"type": "javascript", "value": "context.prompt.includes(context.vars.answer)"},
        ["a"],
        [],
        [],
    ),
    ({"type": "javascript", "value": "file://check.js"}, ["ok"], ["no"], []),
    ({"type": "javascript", "value": "file://check.js:long", "config": {"of": 1}}, ["ab"], [], []),
    ({"type": "javascript", "value": "file://check.mjs"}, ["ok"], [], []),
]


def code_sides(folder, types):
    """Tests whose answer is their variable, each with whether it passes."""
    for name, text in SCRIPTS.items():
        (folder / name).write_text(text)

    def test(answer, assertion, **fields):
        return {"vars": {"answer": answer}, "assert": [assertion], **fields}

    for given, passing, failing, broken in CODE_SIDES:
        for answer in passing + failing + broken if given["type"] in types else ():
            yield test(answer, given), answer in passing
            yield test(answer, given | {"type": f"not-{given['type']}"}), answer in failing
    for name in {"python", "javascript"}.intersection(types):
        for score in 0.7, 0.9:
            yield test("a", {"type": name, "value": str(score)}, threshold=0.8), score > 0.8
    if "contains-json" in types:
        for answer in 'So {x {"a": [1]}.', "[1]":
            yield test(answer, {"type": "contains-json"}), answer != "[1]"


def sides():
    """Each assertion, negated too, with an answer and whether that passes."""
    for name, value, passing, failing in SIDES:
        for answer in passing + failing:
            yield {"type": name, "value": value}, answer, answer in passing
            if name != "javascript":
                yield {"type": f"not-{name}", "value": value}, answer, answer in failing


def write_config(folder, **fields):
    path = folder / "promptfooconfig.json"
    config = {"prompts": ["Say {{word}}"], "providers": ["openai:gpt-4o-mini"], **fields}
    path.write_text(json.dumps(config), encoding="utf-8")
    return path


def imported(folder, **fields):
    conversion = convert(write_config(folder, **fields), folder / "suite.yaml")
    for path, text in conversion.files.items():
        path.write_text(text, encoding="utf-8")
    return conversion


def asserting(*assertions, **fields):
    return {"vars": {"word": "hi"}, "assert": list(assertions), **fields}


def statuses(conversion, item):
    return {finding.status for finding in conversion.findings if finding.item == item}
