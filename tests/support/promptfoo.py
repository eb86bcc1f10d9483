"""Importing configurations, and answers on both sides of each assertion that is converted."""

import json

from llmeval_tui.core.importers.promptfoo.convert import convert

SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "integer"}}}
PAIR = {"type": "array", "items": [{"type": "string"}, {"type": "integer"}]}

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
    ("word-count", 2, [" well-known  fact"], ["one"]),
    ("word-count", {"min": 2, "max": 3}, ["a b c"], ["a b c d", "a"]),
    ("javascript", "output.includes('a') && !output.endsWith(\"z\")", ["ab", "az "], ["az", "b"]),
    ("javascript", "output.toLowerCase().startsWith('ok')", ["OK then"], [" ok"]),
    ("javascript", "output.length < 3 && output.length >= 2", ["ab"], ["abc", "a"]),
    ("javascript", "JSON.parse(output).a[0]['b c'] === 1", ['{"a":[{"b c":1}]}'], ['{"a":[]}']),
]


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
    return convert(write_config(folder, **fields), folder / "suite.yaml")


def asserting(*assertions, **fields):
    return {"vars": {"word": "hi"}, "assert": list(assertions), **fields}


def statuses(conversion, item):
    return {finding.status for finding in conversion.findings if finding.item == item}
