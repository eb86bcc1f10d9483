"""The app's end of the engine's child process."""

import asyncio
import sys
from collections.abc import AsyncIterator
from subprocess import PIPE

from llmeval_tui.core.model.events import Aborted, Event, Finished
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.worker import EVENTS, ORDERS, Order

_GRACE_S = 5


class EngineProcess:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._process: asyncio.subprocess.Process | None = None
        self._stopping = False

    async def events(self) -> AsyncIterator[Event]:
        """Runs the order. The last event is always `Finished` or `Aborted`.

        However the iteration ends, the process ends with it and its run can be resumed.
        """
        process = self._process = await asyncio.create_subprocess_exec(
            # -P keeps a file such as json.py in the user's folder from replacing a module.
            *(sys.executable, "-P", "-m", "llmeval_tui.worker"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            limit=64 * MIB,
        )
        assert process.stdin and process.stdout and process.stderr
        complaints = asyncio.create_task(process.stderr.read())
        event = None
        try:
            process.stdin.write(ORDERS.dumps(self._order).encode() + b"\n")
            if self._stopping:
                self.stop()
            async for line in process.stdout:
                if line.endswith(b"\n"):
                    yield (event := EVENTS.loads(line))
        finally:
            await self.ended()
            said = (await complaints).decode(errors="replace").strip().rpartition("\n")[2]
        if not isinstance(event, Finished | Aborted):
            yield Aborted(
                f"The engine ended unexpectedly (status {process.returncode}). {said} "
                "What had finished is stored: resume the run from History."
            )

    def stop(self) -> None:
        """Ask the run to stop. Its last events still arrive."""
        self._stopping = True
        if self._process and self._process.stdin:
            self._process.stdin.close()

    async def ended(self) -> None:
        """Stop the run and wait for its process, which is killed if it takes too long."""
        self.stop()
        if (process := self._process) is None:
            return
        try:
            await asyncio.wait_for(process.wait(), _GRACE_S)
        except TimeoutError:
            process.kill()
            await process.wait()
