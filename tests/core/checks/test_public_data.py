"""Verdicts on IFEval (Zhou et al., 2023) and tau-bench (Yao et al., 2024)."""

import json
import re

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import Step
from tests.support.checks import grade

TAU_RULES = {
    "more_than_10_tool_calls": {"kind": "max_tool_calls", "max": 10},
    "one_tool_more_than_3_times": {"kind": "no_loop"},
    "identical_call_repeated": {"kind": "no_loop", "max": 1, "identical": True},
    "cancel_reservation_without_earlier_get_reservation_details": {
        "kind": "called_before",
        "first": "get_reservation_details",
        "then": "cancel_reservation",
    },
    "transfer_to_human_agents_called": {
        "kind": "must_not_call",
        "tool": "transfer_to_human_agents",
    },
}


def rows(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def as_check(described):
    names = {"type": "kind", "value": "text", "values": "texts", "allow_code_fence": "unfence"}
    fields = {names.get(name, name): value for name, value in described.items()}
    fields.pop("strip_double_quotes", None)
    kinds = {"is_json": {"kind": "json_valid"}, "not_regex": {"kind": "regex", "negate": True}}
    return fields | kinds.get(fields["kind"], {})


def test_ifeval_differs_only_in_what_a_word_is(data):
    folder = data / "ifeval"
    prompts = {row["key"]: row["prompt"] for row in rows(folder / "input_data.jsonl")}
    responses = rows(folder / "input_response_data_gpt4_20231107_145030.jsonl")
    answers = {row["prompt"]: row["response"] for row in responses}
    differences, passes = [], []
    for row in rows(folder / "checks.jsonl"):
        answer, fields = answers[prompts[row["key"]]], as_check(row["check"])
        passed = grade(answer, **fields).passed
        if passed != row["passes"]:
            differences.append(fields["kind"])
            passed = grade(" ".join(re.findall(r"\w+", answer)), **fields).passed
        assert passed == row["passes"], row
        passes.append(passed)
    assert differences == ["word_count"] * 2
    assert (sum(passes), len(passes)) == (338, 404)


def steps_of(messages):
    for turn, message in enumerate(item for item in messages if item["role"] == "assistant"):
        functions = [call["function"] for call in message.get("tool_calls") or []]
        for function in functions:
            yield Step(tool=function["name"], args=json.loads(function["arguments"]), turn=turn)
        if not functions:
            yield Step(turn=turn)


def test_tau_bench_rules_match_the_expected_rows(data):
    folder = data / "tau-bench"
    runs = json.loads((folder / "gpt-4o-airline.json").read_bytes())
    outcomes = [Outcome(steps=tuple(steps_of(run["traj"]))) for run in runs]
    for name, rule in json.loads((folder / "expected.json").read_bytes())["rules"].items():
        statuses = [grade(outcome, **TAU_RULES[name]).status for outcome in outcomes]
        assert statuses == ["failed" if row in rule["rows"] else "passed" for row in range(200)]
