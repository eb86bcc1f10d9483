"""Storing a stream of answers in groups that are bounded in number and in size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from llmeval_tui.core.store.records import Answer

T = TypeVar("T")

_MOST_ITEMS = 500
_MOST_CHARACTERS = 4_000_000


def in_batches(items: Iterable[T], answer_of: Callable[[T], object]) -> Iterator[list[T]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += _size(answer) if isinstance(answer := answer_of(item), Answer) else 0
        if len(batch) == _MOST_ITEMS or size > _MOST_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(answer: Answer) -> int:
    outcome = answer.outcome
    parts = (outcome.reasoning, outcome.steps, outcome.retrieved, answer.prompt)
    return len(outcome.text) + sum(len(str(part)) for part in parts if part)
