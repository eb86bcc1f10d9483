"""Strict JSON, read and written without rounding a number."""

import json
from decimal import Decimal
from typing import NamedTuple, NoReturn

from llmeval_tui.core.model.limits import MAX_NESTING
from llmeval_tui.core.model.strict import ExactNumber, Json

_MAX_NUMBER_LENGTH = 256
_MAX_EXPONENT = 1000
_TOO_DEEP = f"it nests deeper than {MAX_NESTING}"


class Parsed(NamedTuple):
    value: Json = None
    """Numbers with a fraction or an exponent are Decimals."""
    problem: str | None = None
    """Why the text is not strict JSON, in words that quote none of it."""


def parse(text: str) -> Parsed:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        fault = error.msg.lower().removesuffix(" at")
        return Parsed(problem=f"{fault} at line {error.lineno}, column {error.colno}")
    except ValueError as error:
        return Parsed(problem=str(error))
    except RecursionError:
        return Parsed(problem=_TOO_DEEP)
    return Parsed(problem=_TOO_DEEP) if nesting(value) > MAX_NESTING else Parsed(value)


def write(value: Json) -> str:
    """JSON text with its keys in order, and each number as it was spelt."""
    if isinstance(value, dict):
        pairs = (f"{_scalar(key)}: {write(value[key])}" for key in sorted(value))
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(write, value))}]"
    if isinstance(value, ExactNumber):
        return value.text
    return str(value) if type(value) in (int, Decimal) else _scalar(value)


def would_round(value: Json) -> bool:
    """Whether `value` holds a number that a float, and so ordinary JSON code, would change."""
    if isinstance(value, (dict, list, tuple)):
        return any(map(would_round, value.values() if isinstance(value, dict) else value))
    return isinstance(value, ExactNumber) and Decimal(value.text) != Decimal(float.__repr__(value))


def nesting(value: Json) -> int:
    """How many arrays and objects lie within one another."""
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, (dict, list))]:
        depth += 1
        level = [
            item
            for container in containers
            for item in (container.values() if isinstance(container, dict) else container)
        ]
    return depth


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def _short(number: str) -> str:
    if len(number) > _MAX_NUMBER_LENGTH:
        raise ValueError(f"a number is longer than {_MAX_NUMBER_LENGTH} characters")
    return number


def _decimal(number: str) -> Decimal:
    exponent = _short(number).lower().partition("e")[2]
    if exponent and abs(int(exponent)) > _MAX_EXPONENT:
        raise ValueError(f"a number's exponent is past ±{_MAX_EXPONENT}")
    return Decimal(number)


def _constant(_: str) -> NoReturn:
    raise ValueError("NaN and Infinity are not JSON")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=lambda number: int(_short(number)),
    parse_float=_decimal,
    parse_constant=_constant,
)
_scalar = json.JSONEncoder(ensure_ascii=False).encode
