"""Write the reference tables of docs/checks.md from the check classes."""

import inspect
import json

from pydantic.fields import FieldInfo

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.kinds import KINDS
from scripts.generated_docs import update

SHARED = ("extract", "agent")
"""Fields of many kinds, which are described once."""


def reference() -> str:
    kinds = dict(sorted(KINDS.items()))
    rows = [f"| [`{name}`](#{name}) | {summary(kind)} |" for name, kind in kinds.items()]
    fields = {key: field for kind in kinds.values() for key, field in kind.model_fields.items()}
    parts = [
        "\n".join(["| kind | passes when |", "|---|---|", *rows]),
        "Every kind takes these fields:",
        table(Check.model_fields),
        "Many kinds take one of these, and say so below:",
        table({key: fields[key] for key in SHARED}),
    ]
    for name, kind in kinds.items():
        own = {
            key: field for key, field in kind.model_fields.items() if key not in Check.model_fields
        }
        shared = [f"It also takes `{key}`." for key in SHARED if own.pop(key, None)]
        parts += [f"### `{name}`", table(own), *shared]
    return "\n\n".join(parts) + "\n"


def summary(kind: type[Check]) -> str:
    return " ".join(inspect.cleandoc(kind.__doc__ or "").split())


def table(fields: dict[str, FieldInfo]) -> str:
    required_first = sorted(fields.items(), key=lambda item: not item[1].is_required())
    rows = [
        f"| `{field.alias or name}` | {default(field)} | {field.description} |"
        for name, field in required_first
    ]
    return "\n".join(["| field | default | meaning |", "|---|---|---|", *rows])


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return "" if field.default in (None, "") else f"`{json.dumps(field.default)}`"


if __name__ == "__main__":
    update("checks.md", reference())
