"""Calling users' Python in other processes, where a crash or a hang harms only one trial."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from llmeval_tui.core.model.state import State
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets import hosts
from llmeval_tui.core.targets.failures import cannot_start, timed_out
from llmeval_tui.core.targets.hosts import ForkServer, Host, HostEnded, NewHost
from llmeval_tui.core.targets.interpreter import Interpreter

MIN_IMPORT_TIMEOUT_S = 30
"""A tight timeout for calls must not fail a heavy import."""

OnEvent: TypeAlias = Callable[[dict[str, Json]], None]
"""Is given what an agent is seen to do, as `child/host.py` sends it."""


@dataclass(frozen=True, slots=True)
class Raised:
    summary: str
    """The exception's type and message."""
    frames: str
    kind: str
    """The name of its class."""

    def __str__(self) -> str:
        return f"{self.summary}\n{self.frames}".rstrip()


@dataclass(frozen=True, slots=True)
class Called:
    """What a function returned or raised, and its own time, without imports or start-up."""

    value: Json
    raised: Raised | None
    started_at: float
    elapsed_ms: float


@dataclass(slots=True)
class LentState:
    """A trial's state, for functions that have a `state` parameter. A call updates it."""

    value: State | None
    """None if it is unknown, so that a function that asks for it fails."""
    taken: bool = False


class UserCode:
    """The Python that one suite names. Nothing starts until a session calls something."""

    def __init__(
        self,
        directory: Path,
        environment: Mapping[str, str],
        timeout_s: float,
        python: str | None = None,
    ) -> None:
        self._interpreter = Interpreter(directory, environment, python)
        self.timeout_s = timeout_s
        self.import_timeout_s = max(timeout_s, MIN_IMPORT_TIMEOUT_S)
        self.unusable: dict[str, str] = {}
        """Why an entry cannot be called, kept so that no later trial waits to learn it again."""
        # One fork server for each set of modules, so that two versions of an agent never meet.
        self._fork_servers: dict[tuple[str, ...], asyncio.Task[ForkServer | None]] = {}
        self._variants: dict[Hashable, UserCode] = {}

    def using(self, python: str | None, environment: Mapping[str, str] | None = None) -> "UserCode":
        """The same code in another interpreter or with other variables. It is closed with this."""
        own = self._interpreter
        if environment == own.environment:
            environment = None
        if python == own.python and environment is None:
            return self
        key = python, environment and frozenset(environment.items())
        if key not in self._variants:
            variables = environment or own.environment
            self._variants[key] = UserCode(own.directory, variables, self.timeout_s, python)
        return self._variants[key]

    @asynccontextmanager
    async def session(self, *entries: str, folder: str | None = None) -> AsyncIterator["Session"]:
        """Fresh module state, shared by the calls within.

        The modules of `entries`, and that of the first call, are imported once for all sessions.
        Any other is imported by each session that calls it. So are all of them in a trial's own
        `folder`, since a module may note its working directory as it is imported.
        """
        session = Session(self, entries, folder)
        try:
            yield session
        except BaseException:
            await session.kill()
            raise
        await session.close()

    async def aclose(self) -> None:
        starts = list(self._fork_servers.values())
        self._fork_servers.clear()
        for start in starts:
            start.cancel()
        started = await asyncio.gather(*starts, return_exceptions=True)
        await asyncio.gather(*(each.close() for each in started if isinstance(each, ForkServer)))
        await asyncio.gather(*(variant.aclose() for variant in self._variants.values()))

    async def start_host(self, modules: tuple[str, ...], agent: bool) -> Host:
        fork_server = await self._fork_server(modules, agent) if hosts.CAN_FORK else None
        if fork_server and fork_server.alive:
            return await fork_server.copy()
        return await NewHost.start(self._interpreter)

    async def _fork_server(self, modules: tuple[str, ...], agent: bool) -> ForkServer | None:
        if modules not in self._fork_servers:
            start = ForkServer.start(self._interpreter, modules, agent=agent)
            self._fork_servers[modules] = asyncio.create_task(start)
        # Other trials wait for the same import, so cancelling this one must not end it.
        return await asyncio.shield(self._fork_servers[modules])


class Session:
    """One process. After a crash or a hang, the next call gets another."""

    def __init__(self, code: UserCode, entries: tuple[str, ...], folder: str | None = None) -> None:
        self._code = code
        self._entries = entries
        self._folder = folder
        self._host: Host | None = None
        self._turn = asyncio.Lock()
        self._state: State | None = None
        """What the process holds, which need not be sent again."""
        self._elsewhere: dict[str, Session] = {}

    def using(self, python: str | None) -> "Session":
        """For calls in another interpreter, a session that ends with this one."""
        if python is None:
            return self
        return self._elsewhere.setdefault(
            python, Session(self._code.using(python), (), self._folder)
        )

    async def call(
        self,
        entry: str,
        *args: Json,
        keywords: Mapping[str, Json] | None = None,
        case: Json = None,
        on_event: OnEvent | None = None,
        state: LentState | None = None,
    ) -> Called:
        """Raises `CallError` unless the function returns or raises. Calls take turns.

        `case` follows the one argument, if the function has a place for it. With `on_event` the
        function is an agent, whose `step`s and frameworks are recorded.
        """
        module, name = _split(entry)
        request: dict[str, Json] = {
            "module": module,
            "name": name,
            "args": args,
            "keywords": keywords or {},
        }
        async with self._turn:
            if entry in self._code.unusable:
                raise cannot_start(self._code.unusable[entry])
            if state:
                request["lends_state"] = True
                if not self._host or state.value is None or state.value is not self._state:
                    request["state"] = self._state = state.value
            try:
                host = await self._begin(entry, request | {"case": case, "agent": bool(on_event)})
                return await self._finish(entry, host, on_event, state)
            except BaseException as error:
                if isinstance(error, CallError) and error.failure.fatal:
                    self._code.unusable[entry] = str(error)
                await self._kill_own()
                raise

    async def close(self) -> None:
        host, self._host = self._host, None
        if host:
            await host.close()
        for session in self._elsewhere.values():
            await session.close()

    async def kill(self) -> None:
        await self._kill_own()
        for session in self._elsewhere.values():
            await session.kill()

    async def _kill_own(self) -> None:
        host, self._host = self._host, None
        if host:
            await host.kill()

    async def _begin(self, entry: str, request: Json) -> Host:
        """Send the request, and wait out the import."""
        used = self._host is not None
        try:
            async with asyncio.timeout(self._code.import_timeout_s):
                if not self._host:
                    modules = dict.fromkeys(_split(each)[0] for each in (*self._entries, entry))
                    ahead = () if self._folder else tuple(modules)
                    self._host = await self._code.start_host(ahead, request["agent"])
                self._host.send(request | {"folder": self._folder})
                while "started" not in await self._host.receive():
                    pass  # A late step, from a thread that an earlier call left running.
                return self._host
        except TimeoutError:
            message = (
                f"Importing {entry} took over {self._code.import_timeout_s:g} s. Move what it does "
                'as a script under `if __name__ == "__main__":`, or raise run.timeout.'
            )
        except HostEnded as ended:
            message = f"While importing {entry}, Python {ended} Import it by hand to see why."
        except OSError as error:
            raise CallError(f"Python could not be started for {entry}: {error}.") from None
        # In a process that has been used, an earlier call may be to blame.
        raise CallError(message) if used else cannot_start(message)

    async def _finish(
        self, entry: str, host: Host, on_event: OnEvent | None, state: LentState | None
    ) -> Called:
        try:
            async with asyncio.timeout(self._code.timeout_s):
                while "event" in (reply := await host.receive()):
                    if on_event:
                        on_event(reply)
        except TimeoutError:
            raise timed_out(entry, self._code.timeout_s) from None
        except HostEnded as ended:
            raise CallError(f"{entry} did not return: its process {ended}") from None
        if "quit" in reply:
            raise CallError(f"{entry} did not return: it called sys.exit({reply['quit']}).")
        if "unsendable" in reply:
            raise CallError(
                f"{entry} returned {'or stored ' if state else ''}what cannot be read: "
                f"{reply['unsendable']}. Return text, numbers, lists and dicts."
            )
        if state and "state" in reply:
            state.value = self._state = reply["state"]
            state.taken = True
        raised = Raised(**reply["raised"]) if "raised" in reply else None
        return Called(reply.get("value"), raised, reply["started_at"], reply["elapsed_ms"])


def _split(entry: str) -> tuple[str, str]:
    module, _, name = (part.strip() for part in entry.rpartition(":"))
    if not module or not name:
        raise cannot_start(f'"{entry}" is no entry. Write module:function or file.py:function.')
    return module, name
