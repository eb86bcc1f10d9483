import io
import json
import re
from dataclasses import fields, replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from llmeval_tui.core.analysis.comparison import ConfigurationResults, compare
from llmeval_tui.core.files.json_stream import JsonStream
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.reports import as_otlp
from llmeval_tui.core.reports.export import write_comparison
from llmeval_tui.core.suite.load import load_suite
from tests.support.reports import CUT_OFF, ERROR, FAIL, PASS, exported, run_of
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of


def report(stored, **options):
    return json.loads(exported("json", stored, **options))


def compared(a, b, **options):
    stream = io.StringIO()
    comparison = compare(ConfigurationResults(a.table(), "a"), ConfigurationResults(b.table(), "a"))
    write_comparison("json", comparison, a, b, stream, **options)
    return json.loads(stream.getvalue())


async def test_the_go_package_s_suite_gives_its_figures(data):
    found = report(await run(load_suite(data / "questlock/quickstart.json"), fixtures=True))
    assert found["selection"] == {
        "configuration_id": "balanced-256",
        "metric": "mean_first_run_ms",
        "scope": "simulated_fixture_suite_only",
    }
    names = "cases_passed", "eligible", "generated_tokens", "reuse_samples"
    figures = [[candidate[name] for name in names] for candidate in found["candidates"]]
    assert figures == [[4, False, 1160, 5], [6, True, 1184, 6]]
    assert found["results"][0]["first"]["timing_source"] == "simulated_fixture"


async def test_a_reuse_avoids_what_the_first_run_spent():
    [result] = report(await run_of({"a": [PASS]}))["results"]
    first, reuse = result["first"], result["reuse"]
    assert (first["fresh_generation"], first["reused"]) == (True, False)
    assert (reuse["fresh_generation"], reuse["reused"]) == (False, True)
    assert first["this_run_usage"]["uncached_input_tokens"] == 10
    assert reuse["avoided_usage"] == first["this_run_usage"]
    assert set(reuse["this_run_usage"].values()) == {0}
    assert (first["cost_usd"], reuse["cost_usd"], reuse["avoided_cost_usd"]) == (0.002, 0, 0.002)
    assert reuse["output_sha256"] == first["output_sha256"] == PASS.output_sha256


async def test_an_answer_from_an_earlier_run_spends_nothing():
    suite = suite_of([hosted("a", version="1")], cases(1))
    await run(suite, providers={"a": Echo()})
    [result] = report(await run(suite, providers={"a": Echo()}, reuse=True))["results"]
    first = result["first"]
    assert (result["passed"], result["eligible"], first["reused"]) == (True, False, True)
    assert first["this_run_usage"]["input_tokens"] == 0
    assert first["avoided_usage"]["input_tokens"] == 10


async def test_failures_say_where_and_why():
    wrong, cut_off, error = report(await run_of({"a": [FAIL, CUT_OFF, ERROR]}))["results"]
    assert [violation["step"] for violation in wrong["first"]["checks"][1]["violations"]] == [2]
    assert (wrong["steps"], wrong["code_score"], wrong["first"]["quality_passed"]) == (2, 0, False)
    assert (cut_off["status"], cut_off["first"]["error_category"]) == ("failed", "incomplete")
    assert "reuse" not in cut_off
    assert cut_off["first"]["checks"][0]["status"] == "not_evaluated"
    assert (error["status"], error["first"]["error_category"]) == ("error", "run_failed")


async def test_the_unknown_is_absent():
    text = exported("json", await run(suite_of([scripted("a", "no")], cases(1))))
    found = json.loads(text)
    assert "null" not in text
    assert "selection" not in found
    assert not {"estimated_usd", "generated_tokens", "p50_ms"} & found["candidates"][0].keys()
    assert not {"elapsed_ms", "cost_usd", "this_run_usage"} & found["results"][0]["first"].keys()


async def test_a_tool_s_nan_leaves_the_json_valid():
    outcome = replace(PASS, steps=(Step(tool="divide", result=[float("nan")]),))
    [result] = report(await run_of({"a": [outcome]}), with_outputs=True)["results"]
    assert result["trajectory"] == [{"tool": "divide", "result": ["NaN"]}]


async def test_every_field_of_a_step_is_written_unless_it_has_its_default():
    values = {"tool": "t", "args": {}, "result": False, "error": "e", "call_id": "c", "agent": "a"}
    values |= {"started_at": 1, "elapsed_ms": 0, "turn": 0, "not_run": True, "result_unknown": True}
    assert values.keys() == {field.name for field in fields(Step)}
    outcome = replace(PASS, steps=(Step(**values), Step()))
    [result] = report(await run_of({"a": [outcome]}), with_outputs=True)["results"]
    assert result["trajectory"] == [values, {}]


async def test_json_lines_are_the_results():
    stored = await run_of({"a": [replace(FAIL, text="a\u2028b"), PASS]})
    lines = exported("jsonl", stored, with_outputs=True).splitlines()
    assert list(map(json.loads, lines)) == report(stored, with_outputs=True)["results"]


async def test_a_comparison_accounts_for_every_case():
    a = await run_of({"a": {"lost": PASS, "won": FAIL, "same": PASS, "odd": PASS, "old": PASS}})
    b = await run_of({"a": {"lost": FAIL, "won": PASS, "same": PASS, "odd": ERROR, "new": PASS}})
    found = compared(a, b, with_outputs=True)
    assert (found["cases"], found["difference"], found["verdict"]) == (3, 0, "inconclusive")
    lists = [found[name] for name in ("regressed", "fixed", "only_in_a", "only_in_b")]
    assert lists == [["lost"], ["won"], ["old"], ["new"]]
    assert found["wilson"].keys() == {"a", "b", "verdict"}
    changes = ["regressed", "fixed", "unchanged", "errored", "only_in_b", "only_in_a"]
    assert [case["change"] for case in found["results"]] == changes
    assert [found["results"][0][side]["output"] for side in "ab"] == [PASS.text, FAIL.text]


async def test_spans_are_split_into_requests_without_loss(monkeypatch):
    stored = await run_of({"a": [PASS] * 9})
    whole = json.loads(exported("otlp", stored))["resourceSpans"]
    monkeypatch.setattr(as_otlp, "_REQUEST_SIZE", 3000)
    requests = list(map(json.loads, exported("otlp", stored).splitlines()))
    assert len(whole) == 9
    assert len(requests) > 1
    assert [spans for request in requests for spans in request["resourceSpans"]] == whole


async def test_the_manual_names_every_field():
    before = await run_of({"a": [PASS, PASS, PASS]})
    stored = await run_of({"a": [PASS, FAIL, ERROR]}, baseline=before.id, max_regressions=1)
    text = exported("json", stored, with_outputs=True) + json.dumps(compared(before, stored))
    manual = (Path(__file__).parents[3] / "docs/json.md").read_text(encoding="utf-8")
    names = set(re.findall(r'"(\w+)":', text)) - {"order"}
    assert names - set(re.findall(r"`(\w+)`", manual)) == set()


class Trickle(io.StringIO):
    def __init__(self, text, size):
        super().__init__(text)
        self.size = size

    def read(self, _):
        return super().read(self.size)


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4), max_leaves=8)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.text(), VALUES, max_size=4), st.integers(1, 9), st.none() | st.just(2))
def test_any_split_into_chunks_reads_the_same(fields, size, indent):
    reader = JsonStream(Trickle(json.dumps(fields, indent=indent), size).read)
    found = {
        name: list(reader.items()) if reader.next_sign() == "[" else reader.value()
        for name in reader.names()
    }
    assert found == fields
