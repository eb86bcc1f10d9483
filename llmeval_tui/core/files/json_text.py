"""Writing a JSON object whose lists are too long to hold at once."""

import json
from collections.abc import Iterator, Mapping
from typing import TextIO

import pydantic_core

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.strict import Json


def known(**fields: Json) -> dict[str, Json]:
    """The fields without those that are None: what is unknown is absent."""
    return {name: value for name, value in fields.items() if value is not None}


def json_line(value: Json) -> str:
    """ASCII, so that it is safe in a terminal. A tool's NaN, which JSON lacks, becomes text."""
    try:
        return pydantic_core.to_json(value, ensure_ascii=True, inf_nan_mode="strings").decode()
    except ValueError:  # It is the faster encoder, but refuses half an emoji and deep nesting.
        return to_json(json.loads(to_json(value), parse_constant=str))


def write_object(fields: Mapping[str, Json], stream: TextIO, margin: str = "") -> None:
    """A field a line. An iterator is written as a list with an item a line, which diffs well."""
    inner = f"{margin}  "
    for index, (name, value) in enumerate(fields.items()):
        stream.write(f"{',' if index else '{'}\n{inner}{to_json(name)}: ")
        if isinstance(value, Iterator):
            _write_list(value, stream, inner)
        elif isinstance(value, dict) and value:
            write_object(value, stream, inner)
        else:
            stream.write(json_line(value))
    stream.write(f"\n{margin}}}" if margin else "\n}\n")


def _write_list(items: Iterator[Json], stream: TextIO, margin: str) -> None:
    stream.write("[")
    separator = ""
    for item in items:
        stream.write(f"{separator}\n{margin}  {json_line(item)}")
        separator = ","
    stream.write(f"\n{margin}]" if separator else "]")
