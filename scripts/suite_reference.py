"""Write the field tables of docs/suites.md from the models: python -m scripts.suite_reference"""

import json

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from llmeval_tui.core.model.run import Gate
from llmeval_tui.core.model.spec import OllamaSettings, Spec
from llmeval_tui.core.model.usage import Prices
from llmeval_tui.core.suite import schema
from llmeval_tui.core.suite.shapes import Shape
from scripts.generated_docs import update

SECTIONS: dict[str, type[BaseModel]] = {
    "The suite": schema.SuiteFile,
    "`run`": schema.RunSettings,
    "`gate`": Gate,
    "A configuration": schema.Configuration,
    "`prompt`": schema.PromptVariant,
    "`spec`": Spec,
    "`prices`": Prices,
    "`ollama`": OllamaSettings,
    "A judge": schema.JudgeSpec,
    "An embedder": schema.EmbedderSpec,
    "`defaults`": schema.Defaults,
    "A dataset": schema.Dataset,
    "A case": schema.CaseEntry,
    "A turn in `messages`": schema.EarlierTurn,
    "A context item": schema.ContextItem,
    "An item of `tool_results`": schema.CaseToolResult,
    "A fixture": schema.Fixture,
    "A fixture's `response`": schema.FixtureResponse,
    "A fixture's `usage`": schema.FixtureUsage,
}


def section(title: str, model: type[BaseModel]) -> str:
    rows = [f"### {title}", "", "| field | default | meaning |", "|---|---|---|"]
    shapes = Shape(model=model).fields({})
    for name, field in model.model_fields.items():
        if field.description:
            name = field.alias or name
            choices = [f"`{choice}`" for choice in shapes[name].choices]
            one_of = f" One of {', '.join(choices)}." if len(choices) > 1 else ""
            rows.append(f"| `{name}` | {default(field)} | {field.description}{one_of} |")
    return "\n".join(rows)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    empty = field.default_factory or field.default in (None, "", [], {})
    return "" if empty else f"`{json.dumps(field.default)}`"


def reference() -> str:
    return "\n\n".join(section(title, model) for title, model in SECTIONS.items()) + "\n"


if __name__ == "__main__":
    update("suites.md", reference())
