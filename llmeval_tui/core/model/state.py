"""A trial's state, which its tools and agent change and its checks read, and how it changed."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal, TypeAlias

from llmeval_tui.core.model.strict import Json

State: TypeAlias = dict[str, Json]


@dataclass(frozen=True, slots=True)
class StateChange:
    pointer: str
    kind: Literal["changed", "added", "removed"]
    before: Json = None
    after: Json = None


def changes(before: Json, after: Json, pointer: str = "") -> Iterator[StateChange]:
    """The smallest parts that differ. Lists are compared by position."""
    if isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            below = f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
            if key not in after:
                yield StateChange(below, "removed", before=before[key])
            elif key not in before:
                yield StateChange(below, "added", after=after[key])
            else:
                yield from changes(before[key], after[key], below)
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield StateChange(pointer, "changed", before, after)


def undone(state: State, made: Sequence[StateChange]) -> State:
    """The state as it was before the changes, which `changes` gave in one call."""
    state = deepcopy(state) if made else state
    # What was added to a list goes from its end, and what was removed returns in its order.
    added = [change for change in reversed(made) if change.kind == "added"]
    for change in (*added, *(change for change in made if change.kind != "added")):
        *path, last = (
            part.replace("~1", "/").replace("~0", "~") for part in change.pointer.split("/")[1:]
        )
        holder: Json = state
        for part in path:
            holder = holder[int(part) if isinstance(holder, list) else part]
        key = int(last) if isinstance(holder, list) else last
        if change.kind == "added":
            del holder[key]
        elif change.kind == "removed" and isinstance(holder, list):
            holder.append(change.before)
        else:
            holder[key] = change.before
    return state
