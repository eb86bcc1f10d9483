"""The engine as a child process, so that a run at full speed never holds up the app.

It reads one order from standard input, and writes events to standard output, all as lines of JSON.
Closing its input stops the run, so it cannot outlive the app.
"""

import asyncio
import os
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.events import Aborted, Event
from llmeval_tui.core.model.memory import collect_less_often, short_pauses
from llmeval_tui.core.model.options import RunOptions

if TYPE_CHECKING:
    from llmeval_tui.core.api.running import PreparedRun


@dataclass(frozen=True, slots=True)
class Start:
    suite_path: str
    options: RunOptions
    pace_s: float = 0
    """How long each simulated answer takes to stream in."""
    type: Literal["start"] = "start"


@dataclass(frozen=True, slots=True)
class Resume:
    run_id: str
    max_cost: float | None = None
    type: Literal["resume"] = "resume"


@dataclass(frozen=True, slots=True)
class Rescore:
    run_id: str
    suite_path: str | None = None
    type: Literal["rescore"] = "rescore"


Order: TypeAlias = Start | Resume | Rescore

ORDERS: Codec[Order] = Codec(Order, compact=False)
EVENTS: Codec[Event] = Codec(Event, compact=False)


def main() -> None:
    collect_less_often()
    order = ORDERS.loads(sys.stdin.buffer.readline())
    try:
        launch = _prepare(order)
        with short_pauses():
            asyncio.run(_run(launch))
    except LlmevalError as error:
        _send(Aborted(str(error)))


def _prepare(order: Order) -> "PreparedRun":
    # Here, because the app imports this module for its orders and should not load the engine.
    from llmeval_tui.core.api import running
    from llmeval_tui.core.suite.load import load_suite

    match order:
        case Start(suite_path, options, pace_s):
            suite = load_suite(Path(suite_path), packed=True)
            return running.prepare_run(suite, options, pace_s=pace_s)
        case Resume(run_id, max_cost):
            return running.prepare_resume(run_id, max_cost=max_cost)
        case Rescore(run_id, suite_path):
            return running.prepare_rescore(run_id, Path(suite_path) if suite_path else None)


async def _run(launch: "PreparedRun") -> None:
    loop = asyncio.get_running_loop()
    run = loop.create_task(launch.go(_send))

    def stop_when_input_ends() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        with suppress(RuntimeError):  # The run has ended, and its loop with it.
            loop.call_soon_threadsafe(run.cancel)

    threading.Thread(target=stop_when_input_ends, daemon=True).start()
    with suppress(asyncio.CancelledError):
        await run


def _send(event: Event) -> None:
    with suppress(BrokenPipeError):  # The app is gone, and the closed input will stop the run.
        print(EVENTS.dumps(event), flush=True)


if __name__ == "__main__":
    main()
