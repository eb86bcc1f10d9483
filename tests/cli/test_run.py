import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support.runs import DOLLAR_A_TOKEN, cases, scripted, served


def test_the_built_in_suite(llmeval):
    result = llmeval("run --format json")
    assert result.status == 0
    assert (result.json["mode"], result.json["selection"]["configuration_id"]) == (
        "fixture",
        "careful",
    )


def test_without_a_terminal_a_short_run_is_silent(llmeval, samples):
    assert llmeval("run offline.yaml").err == ""


def test_filters(llmeval, samples):
    line = "run support_agent.yaml --configuration v2 --tag help --case *-c* --limit 2 --repeats 2"
    results = llmeval(f"{line} --format json").json["results"]
    assert [(r["case_id"], r["configuration_id"], r["repeat"]) for r in results] == [
        (case, "v2", repeat)
        for case in ("gift-card-abroad", "gift-card-split")
        for repeat in (0, 1)
    ]


def test_shards_cover_the_suite_once(llmeval, write_suite):
    write_suite([scripted("a", "question")], cases(20))
    shards = [llmeval(f"run suite.json --shard {n}/2 --format json").json for n in (1, 2)]
    ids = [result["case_id"] for shard in shards for result in shard["results"]]
    assert sorted(ids) == sorted(f"c{n}" for n in range(20))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tag nothing", "nothing"),
        ("--configuration b", '"b"'),
        ("--repeats 0", "--repeats"),
        ("--timeout nan", "--timeout"),
        ("--shard half", "I/N"),
        ("--shard 0/2", "I/N"),
        ("--max-regressions 0", "--baseline"),
        ("--baseline missing.json", "missing.json"),
        ("--fixtures", "fixture"),
        ("--format pdf", "pdf"),
        ("--dry-run --format csv", "--dry-run"),
        ("-o report.pdf", "report.pdf"),
        ("-o missing/report.json", "does not exist"),
        ("-o suite.json", "results come from it"),
        ("--collector nowhere", "HTTP URL"),
    ],
)
def test_bad_usage_stores_and_calls_nothing(llmeval, write_suite, flags, message):
    write_suite([scripted("a", "question")], cases(2))
    result = llmeval(f"run suite.json {flags}")
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert llmeval("runs --format json").json == []


@pytest.mark.parametrize(
    "line", ["run suite.json", "export", "resume", "rescore latest", "compare latest latest"]
)
def test_no_command_writes_over_a_dataset(llmeval, write_suite, line):
    rows = "input,output\nHello,Hi\n"
    Path("cases.csv").write_text(rows)
    write_suite(
        [{"id": "a", "spec": {"provider": "recorded"}}],
        [],
        datasets=[{"path": "cases.csv"}],
        defaults={"checks": [{"kind": "contains", "text": "Hi"}]},
    )
    assert llmeval("run suite.json").status == 0
    assert llmeval(f"{line} -o cases.csv").status == 2
    assert Path("cases.csv").read_text() == rows


def test_files_are_written_whatever_the_verdict(llmeval, samples):
    names = ["r.json", "r.jsonl", "r.csv", "r.xml", "r.md", "r.html", "r.otlp.jsonl"]
    assert llmeval("run support_agent.yaml -o " + " -o ".join(names)).status == 1
    assert all("close-account" in Path(name).read_text("utf-8") for name in names)


def test_json_holds_answers_only_on_request(llmeval):
    assert "first day" not in llmeval("run --format json").out
    assert "first day" in llmeval("run --format json --with-outputs").out


def test_a_dry_run_needs_no_key_and_stores_nothing(llmeval, samples):
    estimate = llmeval("run tickets.yaml --dry-run --repeats 2 --format json").json
    assert (estimate["calls"], estimate["judge_calls"]) == (180, 0)
    assert estimate["cost_usd"] > 0
    assert "8 calls and up to 8 judge calls" in llmeval("run judged.yaml --dry-run").words
    assert "unknown cost" in llmeval("run local.yaml --dry-run").words
    assert llmeval("runs --format json").json == []


def test_a_missing_key_is_said_once_and_is_no_verdict(llmeval, samples):
    result = llmeval("run tickets.yaml --configuration mini")
    assert result.status == 3
    assert result.err.count("OPENAI_API_KEY is not set") == 1
    assert "llmeval resume" in result.out


def test_a_committed_baseline(llmeval, write_suite):
    checks = [[{"kind": "contains", "text": word}] for word in ["a"] * 19 + ["b"]]
    suite = [{"id": f"c{n}", "input": f"{n}?", "checks": each} for n, each in enumerate(checks)]
    write_suite([scripted("bot", "a b")], suite)
    llmeval("run suite.json -o baseline.json")
    llmeval("prune --keep 0 --yes")
    write_suite([scripted("bot", "a")], suite)
    assert llmeval("run suite.json --baseline baseline.json").status == 0
    strict = llmeval("run suite.json --baseline baseline.json --max-regressions 0")
    assert strict.status == 1
    assert "Regressed (1) c19" in strict.words
    write_suite([scripted("bot", "b")], suite)
    assert llmeval("run suite.json --baseline baseline.json").status == 1


def test_record_replay_and_rescore_call_once(llmeval, write_suite, start_mock):
    server = start_mock()
    write_suite([served("a", server)], cases(3))
    assert llmeval("run suite.json --offline").status == 3
    assert llmeval("resume --no-offline").status == 0
    assert llmeval("run suite.json --offline").status == 0
    write_suite([served("a", server)], cases(3, {"kind": "contains", "text": "absent"}))
    assert llmeval("rescore latest").status == 1
    assert server.stats()["requests"] == 3


def test_a_spend_cap_can_be_raised(llmeval, write_suite, start_mock):
    capped = served("a", start_mock(), prices=DOLLAR_A_TOKEN, max_output_tokens=100)
    write_suite([capped], cases(3))
    result = llmeval("run suite.json --max-cost 1")
    assert result.status == 3
    assert "--max-cost USD" in result.out
    assert llmeval("resume --max-cost 1000").status == 0


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            server.received.append((self.headers["Authorization"], body))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_spans_carry_content_only_on_request(llmeval, collector, monkeypatch):
    monkeypatch.setenv("LLMEVAL_COLLECTOR_HEADERS", "Authorization=Bearer%20abc")
    assert llmeval(f"run --collector {collector.url}").status == 0
    assert llmeval(f"export --collector {collector.url} --with-outputs").status == 0
    (key, bare), (_, full) = collector.received
    assert key == "Bearer abc"
    assert json.loads(bare)["resourceSpans"]
    assert "first day" in full and "first day" not in bare


def test_a_refusing_collector_loses_no_result(llmeval, collector):
    collector.status = 401
    result = llmeval(f"run --collector {collector.url} -o report.json")
    assert result.status == 3
    assert "401" in result.err and Path("report.json").exists()
