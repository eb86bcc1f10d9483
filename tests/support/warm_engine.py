"""The app's engine as a fork of a process that has imported it, which saves a second a run.

`tests/test_worker.py` starts the engine afresh, as the app does.
"""

import asyncio
import multiprocessing
import os
import sys
from multiprocessing import forkserver

from llmeval_tui import worker

_COMMAND = (sys.executable, "-P", "-m", "llmeval_tui.worker")
_IMPORTED = [
    "llmeval_tui.worker",
    "llmeval_tui.core.api.running",
    "llmeval_tui.core.suite.load",
    "llmeval_tui.core.providers.aiohttp_transport",
]


def install(patch):
    if sys.platform != "linux":
        return
    forkserver.set_forkserver_preload(_IMPORTED)
    forkserver.ensure_running()  # Now, since it needs the standard error that an app replaces.
    start_afresh = asyncio.create_subprocess_exec

    async def start(*command, **options):
        if command != _COMMAND:
            return await start_afresh(*command, **options)
        engine = _Engine()
        engine.stdout = await _reader(engine.stdout, options["limit"])
        engine.stderr = await _reader(engine.stderr, options["limit"])
        return engine

    patch.setattr(asyncio, "create_subprocess_exec", start)


class _Engine:
    """As much of `asyncio.subprocess.Process` as the app uses."""

    def __init__(self):
        context = multiprocessing.get_context("forkserver")
        (stdin, orders), (self.stdout, stdout), (self.stderr, stderr) = (
            context.Pipe(duplex=False) for _ in range(3)
        )
        with stdin, stdout, stderr, orders:
            arguments = dict(os.environ), stdin, stdout, stderr
            self._process = context.Process(target=_work, args=arguments)
            self._process.start()
            self.stdin = os.fdopen(os.dup(orders.fileno()), "wb", buffering=0)
        self.pid, self.kill = self._process.pid, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    async def wait(self):
        while self.returncode is None:
            await asyncio.sleep(0.01)
        return self.returncode


async def _reader(pipe, limit):
    reader, loop = asyncio.StreamReader(limit), asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
    return reader


def _work(environment, *pipes):
    os.environ.clear()
    os.environ.update(environment)
    for number, pipe in enumerate(pipes):
        with pipe:
            os.dup2(pipe.fileno(), number)
    sys.stdin = os.fdopen(0)
    worker.main()
