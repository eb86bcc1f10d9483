"""Starting the processes that host users' Python: new ones, or copies of one that has imported."""

import asyncio
import json
import os
import socket
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from llmeval_tui.core.model.limits import MAX_REPLY_BYTES
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.failures import (
    cannot_start,
    too_much_output,
)
from llmeval_tui.core.targets.interpreter import Interpreter
from llmeval_tui.core.targets.processes import Group, Process, ending

# macOS has fork, but its system libraries crash in the copy: looking up a proxy is enough.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"

_EXIT_GRACE_S = 2


class HostEnded(Exception):
    """The process is gone. The message says how, and ends a sentence that names it."""


class Host(ABC):
    """The engine's end of one process. `child/host.py` describes the exchange."""

    def __init__(
        self,
        replies: asyncio.StreamReader,
        requests: asyncio.WriteTransport,
        interpreter: Interpreter,
    ) -> None:
        self.interpreter = interpreter
        self._replies = replies
        self._requests = requests
        self._received_bytes = 0

    def send(self, request: Json) -> None:
        self._received_bytes = 0
        self._requests.write(json.dumps(request).encode() + b"\n")

    async def receive(self) -> dict[str, Json]:
        try:
            line = await self._replies.readuntil()
            self._received_bytes += len(line)
            reply: dict[str, Json] = json.loads(line, parse_constant=str)
        except asyncio.LimitOverrunError:
            raise too_much_output("The Python code") from None
        except RecursionError:
            raise CallError("The Python code sent a value that is nested too deeply.") from None
        except (asyncio.IncompleteReadError, OSError, ValueError):
            raise HostEnded(self._ending()) from None
        if self._received_bytes > MAX_REPLY_BYTES:
            raise too_much_output("The Python code")
        if "exited" in reply:
            raise HostEnded(ending(reply["exited"]))
        if "unusable" in reply:
            message = reply["unusable"]
            if reply.get("missing_module"):
                message += f" {self.interpreter.advice_for_missing_module()}"
            raise cannot_start(f"{message}\n{reply.get('frames', '')}".rstrip())
        return reply

    async def close(self) -> None:
        """Give it a moment to run its exit handlers, then end whatever is left."""
        try:
            with suppress(TimeoutError, OSError):
                async with asyncio.timeout(_EXIT_GRACE_S):
                    self._requests.write_eof()
                    while await self._replies.read(1 << 16):
                        pass
        finally:
            await self.kill()

    @abstractmethod
    async def kill(self) -> None:
        """End it now, with all that it started."""

    def _ending(self) -> str:
        return ending(None)


class NewHost(Host):
    """A new interpreter. Not `multiprocessing`, which would run the caller's script again."""

    def __init__(self, process: Process, interpreter: Interpreter) -> None:
        super().__init__(process.stdout, process.stdin, interpreter)
        self.process = process

    @classmethod
    async def start(cls, interpreter: Interpreter, control: int = -1) -> Self:
        command, environment = interpreter.command(control)
        inherited = [control] if control >= 0 else []
        return cls(
            await Process.start(command, interpreter.directory, environment, inherited), interpreter
        )

    async def kill(self) -> None:
        await self.process.kill()

    def _ending(self) -> str:
        return self.process.ending()


class ForkedHost(Host):
    """A fork of a `ForkServer`."""

    def __init__(
        self, replies: asyncio.StreamReader, writer: asyncio.StreamWriter, interpreter: Interpreter
    ) -> None:
        super().__init__(replies, writer.transport, interpreter)
        self._writer = writer  # Dropping it would close the socket.
        self._group: Group | None = None

    async def greet(self) -> None:
        self._group = Group((await self.receive())["pid"])

    async def kill(self) -> None:
        if self._group:
            self._group.kill()
        self._requests.abort()


class ForkServer:
    """A process that has imported some modules and called nothing, from which trials are forked."""

    def __init__(self, host: NewHost, control: socket.socket) -> None:
        self._host = host
        self._control = control
        self._queue = asyncio.Semaphore(16)  # Few enough requests to fit the socket's buffer.

    @classmethod
    async def start(
        cls, interpreter: Interpreter, modules: Sequence[str], *, agent: bool
    ) -> Self | None:
        """None where importing these modules leaves a process that is not safe to copy."""
        control, theirs = socket.socketpair()
        host, fork_server = None, None
        try:
            with theirs:
                host = await NewHost.start(interpreter, theirs.fileno())
            host.send({"copy": modules, "agent": agent})
            if (await host.receive())["copies"]:
                fork_server = cls(host, control)
            else:
                await host.close()
            return fork_server
        finally:
            if not fork_server:
                control.close()
                if host:
                    await host.kill()

    @property
    def alive(self) -> bool:
        return self._host.process.status is None

    async def copy(self) -> Host:
        async with self._queue:
            ours, theirs = socket.socketpair()
            with theirs:
                streams = await asyncio.open_unix_connection(sock=ours, limit=MAX_REPLY_BYTES)
                host = ForkedHost(*streams, self._host.interpreter)
                try:
                    socket.send_fds(self._control, [b"."], [theirs.fileno()])
                    theirs.close()
                    await host.greet()
                except BaseException:
                    await host.kill()
                    raise
            return host

    async def close(self) -> None:
        self._control.close()
        await self._host.close()
