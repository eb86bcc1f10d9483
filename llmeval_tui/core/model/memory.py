"""Garbage collection, in a process that llmeval has to itself."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 20_000


def collect_less_often() -> None:
    """Python's default walks its young objects every few trials, and finds almost no garbage."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # Or it would walk every object again as the process ends.


@contextmanager
def short_pauses() -> Iterator[None]:
    """Collections skip what exists now, such as the suite, or they would be timed as latency."""
    gc.freeze()
    try:
        yield
    finally:
        gc.collect()
        gc.unfreeze()
