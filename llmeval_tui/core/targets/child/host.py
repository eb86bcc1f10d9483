"""The process that calls the user's Python. It trades lines of JSON with the engine.

    {"copy": [modules]}   answered by {"copies": bool}; if true, it then only forks
    {"module", "name", …} answered by {"started"}, any {"event"}, then one of {"value"},
                          {"raised"}, {"quit"} or {"unsendable"}

Either may be answered by {"unusable": message}. A copy first says {"pid"}. Events are sent only
for an agent, which a request marks with "agent": true. `agent_record.py` reads them. With
"lends_state", a function that has a `state` parameter is given the latest "state" that a request
brought, and the reply brings it back.
"""

import atexit
import dataclasses
import enum
import inspect
import json
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Set
from decimal import Decimal
from functools import cached_property
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, BinaryIO
from uuid import UUID

from llmeval_tui.core.targets import recording
from llmeval_tui.core.targets.child.entries import (
    Entries,
    EntryError,
    frames_of,
    takes_state,
    with_case,
)
from llmeval_tui.core.targets.child.hooks import frameworks
from llmeval_tui.core.targets.recording import RecordedStep

if TYPE_CHECKING:
    import asyncio


class CallServer:
    def __init__(self, requests: BinaryIO, replies: BinaryIO, control: int) -> None:
        self._requests = requests
        self._replies = replies
        self._control = control
        self._entries = Entries(Path.cwd())
        self._writing = threading.Lock()
        self._state: dict[str, Any] | None = None

    def serve(self) -> None:
        while line := self._requests.readline():
            request = json.loads(line)
            try:
                if "copy" not in request:
                    self._call(request)
                elif not self._become_copy(request["copy"], request["agent"]):
                    return
            except EntryError as error:
                self._send({"unusable": str(error), **vars(error)})

    def _send(self, message: dict[str, Any]) -> None:
        line = to_json(message).encode() + b"\n"
        with self._writing:
            self._replies.write(line)
            self._replies.flush()

    def _become_copy(self, modules: list[str], agent: bool) -> bool:
        """Import, then fork for each trial. True in each copy; False here, once work is over."""
        import socket

        from llmeval_tui.core.targets.child import forking

        control = socket.socket(fileno=self._control)
        control.set_inheritable(False)
        before = forking.open_descriptors()
        for module in modules:
            self._entries.module(module)
        if agent:
            frameworks.import_ahead()
        copies = forking.can_copy(before)
        self._send({"copies": copies})
        if not copies or not (channel := forking.fork_on_request(control)):
            return False
        self._requests.close()
        self._replies.close()
        self._requests, self._replies = channel.makefile("rb"), channel.makefile("wb")
        self._send({"pid": os.getpid()})
        return True

    @cached_property
    def _loop(self) -> "asyncio.AbstractEventLoop":
        """One loop for all calls, so that what one of them opens the next can use."""
        import asyncio

        loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
        return loop

    def _call(self, request: dict[str, Any]) -> None:
        if folder := request["folder"]:
            os.chdir(folder)
            os.environ["PWD"] = folder
            if request["case"] is not None and not request["agent"]:  # A check.
                self._entries.import_first_from(folder)
        function = self._entries.function(request["module"], request["name"])
        args, keywords = request["args"], request["keywords"]
        if "state" in request:
            self._hold_state(request["state"])
        if lends := request.get("lends_state") and takes_state(function):
            keywords = keywords | {"state": self._state}
            if request["case"] is not None:  # Or a change made through the case would be lost.
                request["case"]["state"] = self._state
        if request["case"] is not None:
            args, keywords = with_case(function, args[0], keywords, request["case"])
        if inspect.iscoroutinefunction(function):
            _ = self._loop  # Set up before the clock starts.
        recording.listeners[:] = [self._send_step] if request["agent"] else []
        if request["agent"]:
            frameworks.record_to(self._send_event)
        self._send({"started": True})
        started_at, start = time.time(), time.perf_counter()
        caller = os.getpid()
        unknown = lends and self._state is None
        reply = self._outcome_of(_no_state if unknown else lambda: function(*args, **keywords))
        if lends:
            reply["state"] = self._state
        if os.getpid() != caller:  # The function forked, and only the original may answer.
            os._exit(0)
        timing = {"started_at": started_at, "elapsed_ms": (time.perf_counter() - start) * 1000}
        try:
            self._send(reply | timing)
        except (TypeError, ValueError, RecursionError) as error:
            self._send({"unsendable": str(error)})

    def _hold_state(self, state: dict[str, Any] | None) -> None:
        """In the same dict if nothing has changed, since an agent may have kept hold of it."""
        if self._state is None or json.loads(to_json(self._state)) != state:
            self._state = state

    def _outcome_of(self, call: Callable[[], Any]) -> dict[str, Any]:
        try:
            value = call()
            if inspect.isawaitable(value):
                value = self._loop.run_until_complete(_awaited(value))
        except SystemExit as error:
            return {"quit": repr(error.code)}
        except BaseException as error:
            raised = {"summary": recording.describe(error), "frames": frames_of(error)}
            return {"raised": raised | {"kind": type(error).__name__}}
        return {"value": value}

    def _send_step(self, step_id: str, step: recording.RecordedStep) -> None:
        self._send({"event": "step", "id": step_id, "fields": step_fields(step)})

    def _send_event(self, kind: str, subject: str, fields: dict[str, Any]) -> None:
        fields = {name: _loosely(value) for name, value in fields.items()}
        self._send({"event": kind, "id": subject, "fields": fields})


def _no_state() -> None:
    raise LookupError("the final state is unknown, since the candidate did not take or report it")


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def main(control: int) -> None:
    # The standard streams become ours alone, so `print` and `input` cannot touch the exchange.
    host = CallServer(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), control)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", encoding="utf-8", errors="replace")
    del sys.argv[1:]
    try:
        host.serve()
    finally:
        # Clients flush their traces at exit. The rest of a shutdown is slow, and waits on threads.
        atexit._run_exitfuncs()
        os._exit(0)


def to_json(value: Any) -> str:
    """Raises TypeError for an object with no meaning as data, which must not be graded as text."""
    return json.dumps(value, default=_as_data)


def step_fields(step: RecordedStep) -> dict[str, Any]:
    """Recording never fails the agent: what is not data is kept as its `repr`."""
    return {field.name: _loosely(getattr(step, field.name)) for field in dataclasses.fields(step)}


def _as_data(value: Any) -> Any:
    if isinstance(value, RecordedStep):
        return step_fields(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("model_dump", "tolist", "isoformat"):  # pydantic, NumPy, dates
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Decimal | PurePath | UUID):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} is not JSON")


def _as_data_or_repr(value: Any) -> Any:
    try:
        return _as_data(value)
    except TypeError:
        return repr(value)


def _loosely(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, default=_as_data_or_repr))
    except Exception:
        return repr(value)
