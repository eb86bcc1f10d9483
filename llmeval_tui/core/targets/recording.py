"""`step`, with which a Python agent records what it does. It imports only the standard library."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class RecordedStep:
    """A step under way. Set `result`, or `error` for a failure that raises nothing."""

    tool: str | None
    args: Any = None
    result: Any = None
    error: str | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    turn: int | None = None
    agent: str | None = None


listeners: list[Callable[[str, RecordedStep], None]] = []
"""Each is given a step's id and state as it starts and as it ends. Empty outside a run."""


@contextmanager
def step(
    tool: str | None, args: Any = None, *, turn: int | None = None, agent: str | None = None
) -> Iterator[RecordedStep]:
    """Time one call of `tool` or, with None, one model reply that calls no tool.

        with step("search", {"query": query}) as s:
            s.result = search(query)

    An exception marks the step as failed, and goes on its way. `turn` counts the model call that
    asked for the step, from 0, and `agent` names the agent or sub-agent that takes it.
    """
    step_id = os.urandom(8).hex()
    # The copy keeps what was asked for, should the tool change its arguments.
    recorded = RecordedStep(tool, dict(args) if isinstance(args, dict) else args)
    recorded.started_at, recorded.turn, recorded.agent = time.time(), turn, agent
    _announce(step_id, recorded)
    start = time.perf_counter()
    try:
        yield recorded
    except BaseException as error:
        recorded.error = describe(error)
        raise
    finally:
        recorded.elapsed_ms = (time.perf_counter() - start) * 1000
        _announce(step_id, recorded)


def describe(error: BaseException) -> str:
    """An exception as its type and its message."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def _announce(step_id: str, recorded: RecordedStep) -> None:
    for listener in listeners:
        listener(step_id, recorded)
