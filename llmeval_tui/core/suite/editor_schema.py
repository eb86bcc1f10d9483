"""The JSON Schema of a suite file, for editors."""

from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.schema import SuiteFile

_TEMPLATE = {"type": "string", "pattern": r"\{[{%]"}


def json_schema() -> dict[str, Json]:
    schema = SuiteFile.model_json_schema()
    definitions = schema["$defs"]
    templated = []
    for check in KINDS.values():
        name = f"Default{check.__name__}"
        definitions[name] = _with_templates(definitions[check.__name__])
        templated.append({"$ref": f"#/$defs/{name}"})
    definitions["Defaults"]["properties"]["checks"]["items"] = {"oneOf": templated}
    schema["properties"]["$schema"] = {"type": "string", "description": "For your editor."}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _with_templates(check: dict[str, Json]) -> dict[str, Json]:
    properties = {
        name: field
        if name in ("kind", "id")
        else {"anyOf": [field, _TEMPLATE], "description": field.get("description", "")}
        for name, field in check["properties"].items()
    }
    return {**check, "properties": properties}
