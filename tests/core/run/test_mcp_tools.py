import asyncio
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.extras import _is_installed
from llmeval_tui.core.providers.base import Completion, ToolCall
from llmeval_tui.core.targets import user_code
from tests.support.runs import hosted, run, suite_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the server uses posix_spawn")

SERVER = [sys.executable, "-S", str(Path(__file__).parents[3] / "benchmarks/mock_mcp_server.py")]
CASE = {"id": "c", "input": "Go.", "checks": [{"kind": "contains", "text": "done"}]}


@pytest.fixture
def server(tmp_path):
    """Makes the entry of `tools`. No server may outlive its test, nor what it started."""
    (pids := tmp_path / "pids").touch()
    env = {"PIDS": str(pids), "GREETING": "hello"}
    yield lambda *names, **fields: {"mcp": {"command": [*SERVER, *names], "env": env}, **fields}
    deadline = time.monotonic() + 10
    for pid in map(int, pids.read_text().split()):
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline


def calling(*tools, name="a", **fields):
    replies = [*({"tool_calls": [{"name": tool}]} for tool in tools), {"text": "done"}]
    return {"id": name, "spec": {"provider": "scripted", "replies": replies}, **fields}


async def outcomes(configurations, tools, case=CASE, folder=None, **options):
    stored = await run(suite_of(configurations, [case], folder, tools=tools), **options)
    return [trial.outcome for trial in stored.trials()]


def results(outcome):
    return [step.error or step.result for step in outcome.steps if step.tool]


async def test_each_trial_has_a_fresh_server_whose_errors_are_failed_steps(server):
    model = calling("count", "count", "fail", "refuse", "data", "greet")
    for outcome in await outcomes([model], [server("greet")], repeats=2):
        expected = ["1", "2", "no such order", "bad arguments", {"sent": True}, "greet hello"]
        assert (results(outcome), outcome.failure) == (expected, None)
        assert [bool(step.error) for step in outcome.steps[:4]] == [False, False, True, True]


async def test_only_tool_results_and_a_configurations_own_tools(server):
    configurations = [
        calling("count", "data"),
        calling("count", "data", name="b", tools=[server(only=["data"])]),
        calling("count", name="c", tools=[]),
    ]
    case = CASE | {"tool_results": [{"tool": "data", "returns": "canned"}]}
    assert list(map(results, await outcomes(configurations, [server()], case))) == [
        ["1", "canned"],
        ['There is no tool "count". Tools: data.', "canned"],
        ['There is no tool "count". Tools: none.'],
    ]


async def test_forbidden_names_are_mapped_and_steps_keep_the_servers(server):
    names = ["orders.find", "orders_find", "orders/find", "9 läden", "x" * 70, "x" * 71]

    class CallsAll:
        async def complete(self, request):
            if len(request.turns) > 1:
                return Completion(text="done")
            offered = [tool.name for tool in request.tools]
            assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in offered)
            calls = (ToolCall(id=name, name=name, arguments={}) for name in offered)
            return Completion(text="", tool_calls=tuple(calls))

    tools = [server(*names, only=names)]
    [outcome] = await outcomes([hosted("a")], tools, providers={"a": CallsAll()})
    assert [step.tool for step in outcome.steps] == [*names, None]
    assert results(outcome) == [f"{name} hello" for name in names]


async def test_a_server_that_dies_or_hangs_is_an_error(server):
    models = [calling("count", "crash"), calling("hang", name="b")]
    crashed, hung = await outcomes(models, [server()], timeout=1)
    assert crashed.failure.message.endswith("exited with status 1.\nout of memory")
    assert (results(crashed), crashed.steps_incomplete) == (["1", None], True)
    assert hung.failure.category == "deadline_exceeded"


async def test_a_server_that_cannot_serve_is_named(server, monkeypatch):
    monkeypatch.setattr(user_code, "MIN_IMPORT_TIMEOUT_S", 0)
    broken = {
        "cannot be started": [{"mcp": {"command": ["./no-such-server"]}}],
        "status 1.\nno database": [
            {"mcp": {"command": ["sh", "-c", "echo no database >&2; exit 1"]}}
        ],
        "did not finish in 2 s": [{"mcp": {"command": ["sleep", "60"]}}],
        'has no tool "cuont". Did you mean "count"?': [server(only=["cuont"])],
        'Two tools are named "count"': [server(), {"name": "count"}],
    }
    models = [calling(name=f"m{n}", tools=tools) for n, tools in enumerate(broken.values())]
    for words, outcome in zip(broken, await outcomes(models, [], timeout=2), strict=True):
        assert words in outcome.failure.message


async def test_stopping_a_run_ends_its_servers(server, tmp_path):
    running = asyncio.create_task(outcomes([calling("hang")], [server()]))
    async with asyncio.timeout(30):
        while not (tmp_path / "pids").read_text():
            await asyncio.sleep(0.01)
    running.cancel()
    await asyncio.wait([running])


async def test_the_server_and_its_folder_last_for_a_whole_conversation(server, tmp_path):
    (tmp_path / "project").mkdir()
    model = calling()
    model["spec"]["replies"] = [
        reply
        for path in "ab"
        for reply in ({"tool_calls": [{"name": "write", "args": {"path": path}}]}, {"text": "done"})
    ]
    case = CASE | {"workspace": "project", "turns": [{"input": "Again."}]}
    [outcome] = await outcomes([model], [server()], case, tmp_path)
    assert {each.path: each.content for each in outcome.changes} == {"a": "call 1", "b": "call 2"}


@pytest.mark.parametrize(
    ("tool", "words"),
    [
        ({"mcp": {}}, '"command" or "url"'),
        ({"mcp": {"command": ["x"], "headers": {"A": "b"}}}, "no effect"),
        ({"mcp": {"command": ["x"]}, "returns": 1}, "no effect"),
        ({"name": "x", "only": ["y"]}, "no effect"),
        ({"description": "x"}, '"name"'),
        ({"mcp": {"url": "http://a", "headers": {"Authorization": "Bearer abc123def456"}}}, "key"),
    ],
)
def test_a_wrong_entry_is_refused(tool, words):
    for model, tools in (calling(), [tool]), (calling(tools=[tool]), []):
        with pytest.raises(SuiteError, match=words) as refused:
            suite_of([model], [CASE], tools=tools)
        assert "abc123def456" not in str(refused.value)


def test_loading_starts_nothing_and_knows_the_tools_of_only(server, tmp_path):
    case = CASE | {"checks": [{"kind": "must_not_call", "tool": "delete_acount"}]}
    suite_of([calling()], [case], tools=[server(), {"name": "delete_account"}])
    with pytest.raises(SuiteError, match="unknown tool"):
        suite_of([calling(tools=[server(only=["delete_account"])])], [case])
    agent = {"id": "a", "spec": {"provider": "command", "command": ["x"]}, "tools": [server()]}
    with pytest.raises(SuiteError, match="brings its own"):
        suite_of([agent], [CASE])
    assert not (tmp_path / "pids").read_text()


async def test_a_rule_does_not_pass_by_misspelling_a_servers_tool(server):
    names = ["delete_flie", "deleteFile", "delete_files", "drop_table"]
    case = CASE | {"checks": [{"kind": "must_not_call", "tool": name} for name in names]}
    tools = [server("delete_file", "delete_files")]
    [trial] = (await run(suite_of([calling("delete_file")], [case], tools=tools))).trials()
    verdicts = [check.verdict for check in trial.checks]
    assert [each.status for each in verdicts] == ["not_evaluated"] * 2 + ["passed"] * 2
    assert 'Did you mean "delete_file"?' in verdicts[0].detail


async def test_without_the_extra_nothing_runs(server, monkeypatch):
    monkeypatch.setattr(f"{_is_installed.__module__}._is_installed", lambda module: False)
    with pytest.raises(InputError, match='needs the "mcp" extra'):
        await outcomes([calling()], [server()])


async def test_a_url_gets_its_headers_and_its_refusal_is_an_error(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "abc123def456ghi789")
    heard = []

    async def refuse(request):
        heard.append(request.headers["Authorization"])
        return web.Response(status=401, text=heard[-1])

    async with RawTestServer(refuse) as site:
        server = {"url": str(site.make_url("/")), "headers": {"Authorization": "${SHOP_TOKEN}"}}
        [outcome] = await outcomes([calling()], [{"mcp": server}])
        with pytest.raises(InputError, match="--offline calls no one"):
            await outcomes([calling()], [{"mcp": server}], offline=True)
    assert set(heard) == {"abc123def456ghi789"}
    assert "401" in outcome.failure.message and heard[0] not in outcome.failure.message


async def test_an_outage_is_an_error_and_not_the_models_failed_step():
    async def serve(request):
        asked = await request.json() if request.method == "POST" else {}
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}
        result = {
            "initialize": {"protocolVersion": "2025-06-18", **about},
            "tools/list": {"tools": [{"name": "count", "inputSchema": {"type": "object"}}]},
        }.get(method := asked.get("method"))
        if result:
            return web.json_response({"jsonrpc": "2.0", "id": asked["id"], "result": result})
        return web.Response(status={"tools/call": 503, "server/discover": 400}.get(method, 202))

    async with RawTestServer(serve) as site:
        [outcome] = await outcomes([calling("count")], [{"mcp": {"url": str(site.make_url("/"))}}])
    assert "HTTP status 503" in outcome.failure.message
    assert results(outcome) == [None]
