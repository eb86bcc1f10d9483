"""Child processes that lead their own group, and never outlive the engine."""

import asyncio
import atexit
import functools
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal, Self, cast

from llmeval_tui.core.model.limits import MAX_REPLY_BYTES
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.child import reaper
from llmeval_tui.core.targets.failures import cannot_start

_STDERR_KEPT_BYTES = 2000
_FIRST_WORD = re.compile(r"\A\S*")

# Apart from the terminal's group, children do not hear Ctrl-C: the engine ends them.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


@functools.cache
def _reaper_input() -> IO[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", reaper.__file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **_OWN_GROUP,
    )

    @atexit.register
    def finish() -> None:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=1)

    assert process.stdin
    return process.stdin


def tell_reaper(sign: Literal["+", "-", "?"], held: int | str) -> None:
    """Add a process group or a folder to what is cleared away after the engine, or take it off."""
    with suppress(OSError):
        _reaper_input().write(f"{sign}{json.dumps(held)}\n".encode())


class Group:
    """A process group, which the reaper ends if the engine does not."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._alive = True
        tell_reaper("+", pid)

    def kill(self) -> None:
        if self._alive:
            self._alive = False
            reaper.kill_group(self._pid)
            tell_reaper("-", self._pid)


class Process(asyncio.SubprocessProtocol):
    """Unlike asyncio's own, its exit is seen even while something it started holds its pipes."""

    def __init__(self) -> None:
        self.stdout = asyncio.StreamReader(MAX_REPLY_BYTES)
        self.started_at = time.time()
        self.elapsed_ms: float | None = None
        self._start = time.perf_counter()
        self._stderr_end = b""
        self._exited = asyncio.Event()

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        directory: Path,
        environment: Mapping[str, str],
        pass_fds: Sequence[int] = (),
        first: Callable[[], None] | None = None,
    ) -> Self:
        """`first` is called in the new process, before it becomes the program."""
        _reaper_input()
        _, process = await asyncio.get_running_loop().subprocess_exec(
            cls,
            *command,
            cwd=directory,
            env=environment,
            pass_fds=pass_fds,
            preexec_fn=first,
            **_OWN_GROUP,
        )
        return process

    @property
    def stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    @property
    def status(self) -> int | None:
        return self._transport.get_returncode()

    def ending(self) -> str:
        """How it ended and its last words, to follow its name."""
        return f"{ending(self.status)}\n{self.last_words()}".rstrip()

    def last_words(self) -> str:
        return last_words(self._stderr_end, _STDERR_KEPT_BYTES)

    async def exit_within(self, seconds: float) -> None:
        """Give it that long to end by itself."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), seconds)

    async def kill(self) -> None:
        self._group.kill()
        try:
            await self._exited.wait()
        finally:
            self._close_pipes()

    def _close_pipes(self) -> None:
        if self.stdin.get_write_buffer_size():
            self.stdin.abort()
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._group = Group(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self.stdout.feed_data(data)
        else:
            self._stderr_end = (self._stderr_end + data)[-_STDERR_KEPT_BYTES:]

    def process_exited(self) -> None:
        self.elapsed_ms = (time.perf_counter() - self._start) * 1000
        self._group.kill()
        self._exited.set()
        # A daemon that has left the group may keep the pipes open for ever.
        asyncio.get_running_loop().call_later(1, self._close_pipes)

    def connection_lost(self, exc: Exception | None) -> None:
        self.stdout.feed_eof()


async def start_command(
    command: Sequence[str],
    directory: Path,
    environment: Mapping[str, str],
    folder: str | None = None,
) -> Process:
    """Start a command that the suite in `directory` names. Raises CallError.

    In a trial's `folder`, a word that names a file beside the suite and none there still means it.
    """
    if folder:
        command = [_from_suite(word, directory, folder, at == 0) for at, word in enumerate(command)]
        environment = {**environment, "PWD": folder}
    # It names itself to the reaper: the engine learns its id late, and may be killed by then.
    first = None if sys.platform == "win32" else lambda: tell_reaper("+", os.getpid())
    try:
        return await Process.start(command, Path(folder or directory), environment, first=first)
    except OSError as error:
        tell_reaper("?", 0)
        message = f"{command[0]} cannot be started: {error.strerror}."
        if error.filename != command[0]:  # Not the program: the machine is short.
            raise CallError(f"{message} Try a lower --concurrency.") from None
        raise cannot_start(
            f"{message} Name an executable on PATH or from {directory}, and give "
            "each argument as an item of its own: [python, agent.py]."
        ) from None


def _from_suite(word: str, directory: Path, folder: str, is_program: bool) -> str:
    if is_program and Path(word).name == word:  # It is looked for on PATH.
        return word
    with suppress(OSError):  # Such as a script too long to be a name.
        if (directory / word).is_file() and not Path(folder, word).exists():
            return str(directory / word)
    return word


def last_words(end: bytes, kept_bytes: int) -> str:
    """The end of a program's output, of which `kept_bytes` at most were kept."""
    said = end.decode(errors="replace").rstrip()
    # A key that lost its start would not be scrubbed.
    return _FIRST_WORD.sub("…", said) if len(end) == kept_bytes else said


def ending(status: int | None) -> str:
    """How a process ended, as the rest of a sentence that names it."""
    if status is None:
        return "ended."
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})."
    return f"exited with status {status}."
