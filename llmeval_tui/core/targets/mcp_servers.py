"""One trial's connection to an MCP server. Importing this needs the `mcp` extra, and is slow."""

# mypy: disable-error-code="import-not-found"

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from time import perf_counter, time
from typing import Any

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.message import SessionMessage

from llmeval_tui.core.model.limits import too_deep
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json, text_or_json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.tool import McpServer, Tool
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import timed_out, too_much_output
from llmeval_tui.core.targets.processes import Process, start_command
from llmeval_tui.core.targets.recording import describe
from llmeval_tui.core.targets.reports import parsed

_MOST_PAGES = 1000
_EXIT_GRACE_S = 2

# The library logs what it also raises, which would be drawn over the app.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class McpConnection:
    """The client lives in a task of its own, since it cancels its task when a server fails."""

    def __init__(self, server: McpServer, resources: Resources, folder: str | None) -> None:
        self.tools: list[Tool] = []
        self.who = f"The MCP server {excerpt(server.label)}"
        self._server = server
        self._resources = resources
        self._folder = folder
        self._process: Process | None = None
        self._fault: BaseException | None = None
        self._http_status = 200
        """Of the last request."""
        self._client: Client | None = None
        self._ready, self._over = asyncio.Event(), asyncio.Event()

    async def __aenter__(self) -> "McpConnection":
        """Raises CallError unless the server has listed its tools."""
        self._holding = asyncio.create_task(self._hold())
        timeout_s = self._resources.code.import_timeout_s
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ready.wait(), timeout_s)
            if not self._ready.is_set():
                raise timed_out(f"{self.who}, in starting and listing its tools,", timeout_s)
            if not self._client:
                raise await self._lost()
        except BaseException:
            await self._close(0)
            raise
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        await self._close(0 if failure else _EXIT_GRACE_S)

    async def call(self, step: Step) -> Step:
        """The step with what the server made of it. Raises CallError if it dies or hangs."""
        assert self._client and step.tool
        started_at, start, result, error = time(), perf_counter(), None, None
        try:
            async with asyncio.timeout(self._resources.timeout_s):
                reply = await self._client.call_tool(step.tool, step.args)
            result = _result_of(reply)
            if reply.is_error:
                result, error = None, text_or_json(result) or "failed"
        except TimeoutError:
            raise timed_out(f"The MCP tool {step.tool}", self._resources.timeout_s) from None
        except Exception as fault:
            # Only an objection to the call is the model's doing. An outage must not fail a rule.
            gone = isinstance(fault, ConnectionClosedError | SessionNotFoundError)
            if gone or self._http_status > 400 or not isinstance(fault, MCPError):
                raise await self._lost(fault) from None
            error = fault.message or "failed"
        elapsed_ms = (perf_counter() - start) * 1000
        return replace(
            step, result=result, error=error, started_at=started_at, elapsed_ms=elapsed_ms
        )

    async def _hold(self) -> None:
        transport = self._over_http() if self._server.url else self._over_stdio()
        try:
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                self.tools, self._client = await _listed(client), client
                self._ready.set()
                await self._over.wait()
        except Exception as fault:
            self._fault = self._fault or fault
        finally:
            self._ready.set()

    async def _close(self, grace_s: float) -> None:
        self._over.set()
        try:
            await asyncio.wait([self._holding], timeout=grace_s)
            if self._process and grace_s:
                self._process.stdin.write_eof()
                await self._process.exit_within(grace_s)
        finally:
            self._holding.cancel()
            if self._process:
                await self._process.kill()
            await asyncio.wait([self._holding], timeout=_EXIT_GRACE_S)

    async def _lost(self, seen: BaseException | None = None) -> CallError:
        fault = self._fault or seen
        while isinstance(fault, BaseExceptionGroup):
            fault = fault.exceptions[0]
        if isinstance(fault, CallError):
            return fault
        if self._process and isinstance(fault, ConnectionClosedError | None):
            await self._process.exit_within(1)
            return CallError(f"{self.who} {self._process.ending()}")
        if self._http_status >= 400:
            fix = "Check its url and headers." if self._http_status < 429 else "Resume later."
            return CallError(f"{self.who} answered with HTTP status {self._http_status}. {fix}")
        why = describe(fault.__cause__ or fault) if fault else "it closed the connection"
        return CallError(f"{self.who} failed: {excerpt(why, 500)}")

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        keys = self._resources.keys
        url, headers = keys.expand_url(self._server.url or ""), self._server.headers

        async def note(response: Any) -> None:
            if response.request.method == "POST":
                self._http_status = response.status_code

        async with (
            httpx2.AsyncClient(
                headers=keys.expand_headers(headers), timeout=None, event_hooks={"response": [note]}
            ) as http,
            streamable_http_client(url, http_client=http, keep_open_on_network_error=True) as ends,
        ):
            yield ends

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        """Not the library's own, whose server would outlive an engine that is killed."""
        environment = self._resources.keys.environment(self._server.env)
        process = self._process = await start_command(
            self._server.command, self._resources.directory, environment, self._folder
        )
        received, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

        async def read() -> None:
            with received, suppress(anyio.BrokenResourceError):
                while line := await self._next_line(process):
                    with suppress(ValueError):  # Servers do print to their standard output.
                        message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                        await received.send(SessionMessage(message))

        async def write() -> None:
            async for each in to_send:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                process.stdin.write(line.encode() + b"\n")

        with received, incoming, outgoing, to_send:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()

    async def _next_line(self, process: Process) -> bytes:
        try:
            return await process.stdout.readline()
        except ValueError:
            self._fault = too_much_output(self.who)
            return b""


async def _listed(client: Client) -> list[Tool]:
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += [
            Tool(name=each.name, description=each.description or "", parameters=each.input_schema)
            for each in page.tools
        ]
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools goes on past {_MOST_PAGES:,} pages")


def _result_of(reply: types.CallToolResult) -> Json:
    """What the server wrote for a model, as data where it gave the same as data."""
    text, data = "\n".join(map(_text_of, reply.content)), reply.structured_content
    if data is not None and not too_deep(data) and (not text or parsed(text) == data):
        return data
    return text


def _text_of(block: types.ContentBlock) -> str:
    if isinstance(block, types.ResourceLink):
        return str(block.uri)
    part = block.resource if isinstance(block, types.EmbeddedResource) else block
    return str(getattr(part, "text", f"[{block.type}, which is not shown]"))
