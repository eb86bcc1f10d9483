"""Work whose cost a user's file decides, done in a child process that the system keeps in bounds.

No check inside a process can stop one long step, such as a huge multiplication or a call into a
compiled library. The child is started on first use, and serves one call at a time.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.limits import MIB

MAX_CPU_S = 1.0
MAX_MEMORY_BYTES = 256 * MIB

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
_TIMED_OUT = -signal.SIGPROF if hasattr(signal, "SIGPROF") else 1
"""The child's exit status."""


def call(function: str, *arguments: object) -> Any:
    """What `module:name` returns or raises. Past a limit, raises TimeoutError or MemoryError."""
    request = pickle.dumps((function, arguments, MAX_CPU_S))
    child = _child_of(os.getpid())
    with child.lock:
        if child.process:
            # It may have been ended since, or be full of what earlier calls left behind.
            with suppress(MemoryError):
                return child.ask(request)
        return child.ask(request)


class _Child:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        atexit.register(self._end)

    def ask(self, request: bytes) -> Any:
        try:
            value, error = pickle.loads(self._exchange(request))
        except (EOFError, BrokenPipeError):
            # Compiled code aborts when it is refused memory or runs out of stack.
            raise TimeoutError if self._end(wait=True) == _TIMED_OUT else MemoryError from None
        except BaseException:
            self._end()  # Or the next call would be given this one's reply.
            raise
        if isinstance(error, MemoryError):
            self._end()
        if error:
            raise error
        return value

    def _exchange(self, request: bytes) -> bytes:
        process = self.process or self._start()
        assert process.stdin and process.stdout
        _send(process.stdin, request)
        return _receive(process.stdout)

    def _start(self) -> "subprocess.Popen[bytes]":
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            assert self.process.stdout
            _receive(self.process.stdout)
        except (OSError, EOFError) as error:
            raise LlmevalError(f"A child process cannot be started: {error}.") from None
        return self.process

    def _end(self, *, wait: bool = False) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        with suppress(BrokenPipeError), process:
            if not wait:
                process.kill()
        return process.wait()


@cache
def _child_of(pid: int) -> _Child:
    """By process, because a forked copy must not share its parent's pipes."""
    return _Child()


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    head = pipe.read(8)
    message = pipe.read(size := int.from_bytes(head))
    if not head or len(message) < size:
        raise EOFError("it ended without a reply")
    return message


def _serve() -> None:
    """In the child, until its parent has gone."""
    if hasattr(signal, "SIGPROF"):
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    _send(sys.stdout.buffer, b"")
    while request := _receive(sys.stdin.buffer):
        try:
            name, arguments, seconds = pickle.loads(request)
            function = _loaded(name)
            _end_after(seconds)
            reply = pickle.dumps((function(*arguments), None))
        except Exception as error:
            reply = pickle.dumps((None, error))
        _end_after(0)
        _send(sys.stdout.buffer, reply)


@cache
def _loaded(function: str) -> Callable[..., object]:
    module, name = function.split(":")
    found: Callable[..., object] = getattr(import_module(module), name)
    _limit_memory()
    return found


@cache
def _limit_memory() -> None:
    """Elsewhere than on Linux, only the time limit bounds the memory."""
    if sys.platform == "linux":
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + MAX_MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _end_after(seconds: float) -> None:
    """Of CPU time, so that a busy machine changes no result. Zero stops the clock."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()
