"""The user's Python values as JSON."""

import dataclasses
import enum
import json
from collections.abc import Mapping, Set
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from llmeval_tui.core.targets.recording import RecordedStep


def to_json(value: Any) -> str:
    """Raises TypeError for an object with no meaning as data, which must not be graded as text."""
    return json.dumps(value, default=_as_data)


def step_fields(step: RecordedStep) -> dict[str, Any]:
    """Recording never fails the agent: what is not data is kept as its `repr`."""
    return {field.name: _loosely(getattr(step, field.name)) for field in dataclasses.fields(step)}


def _as_data(value: Any) -> Any:
    if isinstance(value, RecordedStep):
        return step_fields(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("model_dump", "tolist", "isoformat"):  # pydantic, NumPy, dates
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Decimal | PurePath | UUID):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} is not JSON")


def _as_data_or_repr(value: Any) -> Any:
    try:
        return _as_data(value)
    except TypeError:
        return repr(value)


def _loosely(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, default=_as_data_or_repr))
    except Exception:
        return repr(value)
