"""Comparing and addressing JSON values by JSON's rules, in which `true` is not `1`."""

import re
from collections.abc import Callable, Hashable
from decimal import Decimal
from itertools import repeat
from typing import TypeAlias

from llmeval_tui.core.model.strict import Json

Same: TypeAlias = Callable[[Json, Json], bool]

_NUMBER = re.compile(r" *[+-]?[0-9]+(\.[0-9]+)? *")
_POINTER = re.compile(r"(?:/(?:[^~/]|~[01])*)*")
_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


def identity(value: Json) -> Hashable:
    """A key that two values share just when they are equal. A float stands for how it prints."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(identity, value))
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, float):
        return Decimal(float.__repr__(value))
    scalar: Hashable = value
    return scalar


def equal(left: Json, right: Json) -> bool:
    """Numbers compare as decimals. The order of keys is free; the order of items is not."""
    return identity(left) == identity(right)


def spelt_alike(left: Json, right: Json) -> bool:
    """Equal, or one is a text that spells the other, as `"7"` does `7` and `"TRUE"` does `true`."""
    if isinstance(left, str) == isinstance(right, str):
        return equal(left, right)
    text, value = (left, right) if isinstance(left, str) else (right, left)
    if isinstance(value, bool):
        return text.strip().lower() == str(value).lower()
    return bool(_NUMBER.fullmatch(text)) and Decimal(text) == identity(value)


def includes(args: Json, subset: Json, same: Same = equal) -> bool:
    """Whether `args` has all that `subset` has. Objects may have more keys, at any depth.

    Arrays match item by item. A `subset` of None or `{}` asks for nothing, so anything has it.
    """
    return subset is None or subset == {} or _includes(args, subset, same)


def _includes(value: Json, part: Json, same: Same) -> bool:
    if isinstance(part, dict):
        return isinstance(value, dict) and all(
            key in value and _includes(value[key], item, same) for key, item in part.items()
        )
    if isinstance(part, list | tuple):
        return (
            isinstance(value, list | tuple)
            and len(value) == len(part)
            and all(map(_includes, value, part, repeat(same)))
        )
    return same(value, part)


def valid_pointer(pointer: str) -> str:
    """Return `pointer`, or raise ValueError if it is not an RFC 6901 pointer."""
    if not _POINTER.fullmatch(pointer):
        raise ValueError(
            "a JSON pointer looks like /items/0/name: it starts with a slash, "
            "and within a key ~ is written ~0 and / is written ~1"
        )
    return pointer


def find(value: Json, pointer: str) -> Json:
    """The value at an RFC 6901 pointer. Raises LookupError if there is none."""
    if not _POINTER.fullmatch(pointer):
        raise LookupError(f"{pointer} is not a JSON pointer")
    for token in pointer.split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
            value = value[int(key)]
        else:
            raise LookupError(f"nothing at {pointer}")
    return value
