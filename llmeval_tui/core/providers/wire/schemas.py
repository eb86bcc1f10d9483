"""A JSON Schema for the answer, fitted to what each provider's structured output accepts."""

import copy
from collections.abc import Iterator

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.wire.base import Fields

_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


def openai_schema(schema: Json) -> Fields:
    """Strict where OpenAI allows it: every object is closed and all its properties required."""
    strict = all(
        part.get("additionalProperties") is False
        and set(part.get("required", ())) == set(part.get("properties", ()))
        for part in _parts(schema)
        if part.get("type") == "object"
    )
    return {"name": "answer", "schema": schema, "strict": strict}


def anthropic_schema(schema: Json) -> Json:
    """Anthropic rejects open objects and bounds, so bounds are described instead."""
    schema = copy.deepcopy(schema)
    for part in _parts(schema):
        if bounds := {name: part.pop(name) for name in _BOUNDS if name in part}:
            part["description"] = f"{part.get('description', '')} {to_json(bounds)}".strip()
        if part.get("type") == "object":
            part.setdefault("additionalProperties", False)
    return schema


def _parts(schema: Json) -> Iterator[Fields]:
    if not isinstance(schema, dict):
        return
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for part in (*named, schema.get("items"), *schema.get("anyOf", ()), *schema.get("allOf", ())):
        yield from _parts(part)
