"""The same configuration, run by promptfoo and imported, gives the same prompts and verdicts."""

import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from llmeval_tui import evaluate
from llmeval_tui.core.model.strict import as_text
from tests.support.promptfoo import code_sides, imported, sides, write_config

pytestmark = [
    pytest.mark.peer,
    pytest.mark.skipif(not shutil.which("promptfoo"), reason="needs promptfoo 0.126.0 on PATH"),
]

CONFINE = Path(__file__).parents[4] / "benchmarks" / "peers" / "run.sh"
"""Keeps a peer's files in its folder, and its traffic on loopback."""

TABLE = """\
__description,answer,__expected1,__expected2,__prefix
csv-1,"a, b","contains-all:""a, b"",a",not-icontains: C,
csv-2,b,"contains-any:""a, b"",a",,
csv-3,Note: x,Note: x,,
csv-4,contians:x,contians:x,is-json,
csv-5,x,starts-with:so x,latency(60000),"so "
csv-6,x,fn:output.length > 1,,
csv-7,abcd,levenshtein:abcx,,
"""
HAS_A = {"type": "contains", "value": "a"}
HAS_Z = {"type": "contains", "value": "z"}
MORE = [
    {"assert": [{"type": "latency", "threshold": 60_000}]},
    {"assert": [{"type": "latency", "threshold": 1}]},
    {"assert": [{"type": "not-latency", "threshold": 1}]},
    {"assert": [HAS_A, HAS_Z | {"weight": 0}]},
    {"assert": [HAS_A, {"type": "assert-set", "weight": 0, "assert": [HAS_Z]}]},
    {"assert": [HAS_A, HAS_Z | {"weight": 0.1}], "threshold": 1},
    {"assert": [{"type": "assert-set", "assert": [HAS_A, HAS_A]}]},
    {"assert": [{"type": "assert-set", "assert": [HAS_A, HAS_Z]}]},
    {"assert": [{"$ref": "#/assertionTemplates/hasZ"}]},
    {"vars": {"answer": "forbidden"}},
    {"vars": {"answer": "forbidden"}, "options": {"disableDefaultAsserts": True}},
    {"vars": {"answer": "a", "banned": "a"}},
    {"vars": {"answer": ["a", "z"]}, "assert": [HAS_A]},
    {"vars": {"answer": "{{ x }} {{ x | upper }}\n", "x": "z"}, "assert": [HAS_Z]},
    {"vars": {"answer": "so {{ unknown }}"}, "assert": [HAS_Z]},
    {"vars": {"answer": "file://answer.txt"}, "assert": [{"type": "equals", "value": "filed"}]},
    {"assert": [{"type": "equals", "value": "file://answer.txt"}]},
    {"assert": [{"type": "equals", "value": "{{ answer }}{{ missing }}"}]},
    {
        "vars": {"answer": "z", "any": ["y", "z"]},
        "options": {"disableVarExpansion": True},
        "assert": [{"type": "contains-any", "value": "{{ any }}"}],
    },
]


def assert_same_results(folder, mock, **fields):
    """Returns whether each test passed."""
    config = write_config(folder, **fields)
    command = ["bash", CONFINE, "exec", "0", str(mock.port), "0"]
    command += ["promptfoo", "eval", "-c", config.name]
    command += ["--no-cache", "--no-table", "--no-write", "-j", "8", "-o", "theirs.json"]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert (folder / "theirs.json").exists(), ended.stdout + ended.stderr
    results = json.loads((folder / "theirs.json").read_text())["results"]["results"]
    assert [each["error"] for each in results if "response" not in each] == []
    suite = imported(folder, **fields).suite
    theirs = {
        (
            suite.cases[each["testIdx"]].id,
            suite.configurations[each["promptIdx"]].id,
            as_text(each["response"]["output"]),
            "passed" if each["success"] else "failed",
        )
        for each in results
    }
    ours = {
        (each.key.case_id, each.key.configuration_id, each.outcome.text, each.status)
        for each in evaluate(suite).trials()
    }
    assert ours == theirs
    assert {status for *_, status in ours} == {"passed", "failed"}
    return [each["success"] for each in sorted(results, key=lambda each: each["testIdx"])]


def model(mock, **config):
    return {"id": "openai:chat:mock", "config": {"apiBaseUrl": mock.base_url, **config}}


def test_every_converted_assertion_gets_promptfoos_verdict(tmp_path, start_mock):
    mock = start_mock(verbatim=1, latency_ms=10)
    prompt = [{"role": "user", "content": "{{answer}}"}]
    tests = [{"vars": {"answer": answer}, "assert": [given]} for given, answer, _ in sides()]
    tests += [{"assert": [{"type": "cost", "threshold": limit}]} for limit in (0.0001, 10)]
    passed = assert_same_results(
        tmp_path,
        mock,
        prompts=[json.dumps(prompt)],
        providers=[model(mock, cost=0.001)],
        tests=tests,
        defaultTest={"vars": {"answer": "a"}},
    )
    assert passed == [*(passes for *_, passes in sides()), False, True]


def test_code_and_metrics_get_promptfoos_verdict(tmp_path, start_mock):
    mock = start_mock(verbatim=1)
    types = ["python", "javascript", "levenshtein", "bleu", "rouge-n", "contains-json"]
    tests, expected = zip(*code_sides(tmp_path, types), strict=True)
    prompt = json.dumps([{"role": "user", "content": "{{answer}}"}])
    fields = {"prompts": [prompt], "providers": [model(mock)], "tests": tests}
    assert assert_same_results(tmp_path, mock, **fields) == list(expected)


def test_code_is_handed_a_structured_answer_as_in_promptfoo(tmp_path, start_mock):
    mock = start_mock(verbatim=1)
    codes = [("javascript", "output.a === 1"), ("javascript", "JSON.parse(output).a === 1")]
    codes += [("python", "output['a'] == 1"), ("python", "'1' in output")]
    tests = [{"assert": [{"type": name, "value": code}]} for name, code in codes]
    shape = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}}
    assert_same_results(
        tmp_path,
        mock,
        prompts=[json.dumps([{"role": "user", "content": '{"a": 1}'}])],
        providers=[model(mock), model(mock, response_format=shape)],
        tests=tests,
    )


class LetterCounts(BaseHTTPRequestHandler):
    """Embeds a text as its counts of a, b and c."""

    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        data = [
            {"index": index, "embedding": [text.count(letter) for letter in "abc"]}
            for index, text in enumerate([given] if isinstance(given, str) else given)
        ]
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass


def test_similar_gets_promptfoos_verdict(tmp_path, start_mock):
    mock = start_mock(verbatim=1)
    tests = [
        {"vars": {"answer": answer}, "assert": [{"type": name, "value": value, **bar}]}
        for answer in ("a", "aab", "ab", "c")
        for name, value in [("similar", "a"), ("not-similar", "a"), ("not-similar", ["a", "b"])]
        for bar in ({}, {"threshold": 0.9})
    ]
    with ThreadingHTTPServer(("127.0.0.1", 0), LetterCounts) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = {"apiBaseUrl": f"http://127.0.0.1:{server.server_port}/v1"}
        embedder = {"id": "openai:embedding:letters", "config": config}
        assert_same_results(
            tmp_path,
            mock,
            prompts=["{{answer}}"],
            providers=[model(mock)],
            tests=tests,
            defaultTest={"options": {"provider": {"embedding": embedder}}},
        )
        server.shutdown()


def test_tables_defaults_templates_and_endpoints_get_promptfoos_verdict(tmp_path, start_mock):
    mock = start_mock(verbatim=1, latency_ms=10)
    (tmp_path / "tests.csv").write_text(TABLE)
    (tmp_path / "answer.txt").write_text(" filed\n")
    (tmp_path / "prompts.txt").write_text(
        "{{answer}}\n---\n{% if x %}{{ x | upper }}{% else %}{{ (style | load).tone }}{% endif %}\n"
    )
    endpoint = {
        "url": f"{mock.base_url}/chat/completions",
        "method": "POST",
        "headers": {"Content-Type": "application/json"},
        "body": {"model": "mock", "messages": [{"role": "user", "content": "{{prompt}}"}]},
        "transformResponse": "json.choices[0].message.content",
    }
    assert_same_results(
        tmp_path,
        mock,
        prompts=["file://prompts.txt"],
        providers=[model(mock), {"id": "http", "config": endpoint}],
        tests=[*MORE, "file://tests.csv"],
        assertionTemplates={"hasZ": HAS_Z},
        defaultTest={
            "vars": {"answer": "a", "banned": "forbidden", "style": '{"tone": "calm"}'},
            "assert": [{"type": "not-contains", "value": "{{banned}}"}],
        },
    )
