"""Write the reference tables of docs/checks.md from the check classes."""

import argparse
import inspect
import json
import re
import sys
from pathlib import Path

from pydantic.fields import FieldInfo

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.kinds import KINDS

PAGE = Path(__file__).parent.parent / "docs" / "checks.md"
GENERATED = re.compile(r"(?<=<!-- generated: start -->\n).*(?=<!-- generated: end -->)", re.DOTALL)


def reference() -> str:
    kinds = [f"| [`{name}`](#{name}) | {summary(kind)} |" for name, kind in KINDS.items()]
    parts = [
        "\n".join(["| kind | passes when |", "|---|---|", *kinds]),
        "Every kind takes these fields:",
        table(Check.model_fields),
    ]
    for name, kind in KINDS.items():
        own = {
            key: field for key, field in kind.model_fields.items() if key not in Check.model_fields
        }
        parts += [f"### `{name}`", table(own)]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    only_check = parser.parse_args().check
    page = PAGE.read_text(encoding="utf-8")
    updated = GENERATED.sub(lambda _: reference(), page)
    if not only_check:
        PAGE.write_text(updated, encoding="utf-8")
    elif updated != page:
        sys.exit("docs/checks.md is out of date: run python scripts/check_reference.py")


if __name__ == "__main__":
    main()
