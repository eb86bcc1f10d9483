"""The rows of a Parquet file as JSON values, a batch at a time."""

import math
from collections.abc import Collection, Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.files.header import plain_name
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.extras import require_extra
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted

_BATCH = 256
_FRAME_INDEX = "__index_level_"


def parquet_objects(path: Path, wanted: Collection[str]) -> Iterator[tuple[int, dict[str, Json]]]:
    """Each with its number from 1. A column of bytes is passed over, unless it is `wanted`."""
    require_extra("parquet", "Reading Parquet", "pyarrow")
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as stream, ParquetFile(stream) as file:
            columns = [field.name for field in file.schema_arrow if _is_read(path, field, wanted)]
            if len(set(columns)) < len(columns):
                raise ValueError("two columns have the same name")
            number = 0
            for batch in file.iter_batches(_BATCH, columns=columns):
                values = [_values(batch.column(name)) for name in columns]
                for row in zip(*values, strict=True):
                    number += 1
                    yield number, dict(zip(columns, map(_as_json, row), strict=True))
    except (OSError, ValueError, KeyError, pyarrow.ArrowException) as error:
        raise unreadable(path, error) from None


def _is_read(path: Path, field: Any, wanted: Collection[str]) -> bool:
    if not _holds_bytes(field.type):
        return not field.name.startswith(_FRAME_INDEX)
    if plain_name(field.name) in wanted:
        raise InputError(f"the column {quoted(field.name)} of {path} holds bytes, not text.")
    return False


def _holds_bytes(kind: Any) -> bool:
    inner = (kind.field(index).type for index in range(kind.num_fields))
    return any(map(_holds_bytes, inner)) if kind.num_fields else "binary" in str(kind)


def _values(column: Any) -> list[Any]:
    if column.type == "float32":  # Widened as it is, 0.1 would become 0.10000000149.
        column = column.cast("string").cast("float64")
    return list(column.to_pylist(maps_as_pydicts="strict"))


def _as_json(value: object) -> Json:
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, dict):
        return {str(name): _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, Decimal):
        return ExactNumber(format(value, "f"))
    return value.isoformat() if isinstance(value, date | time) else str(value)
