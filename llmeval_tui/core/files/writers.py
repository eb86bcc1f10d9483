"""Values as YAML or JSON text that the readers give back unchanged."""

import json
import re
import sys
from typing import Any

import yaml

from llmeval_tui.core.files.yaml_reader import Unquoted, plain_scalar
from llmeval_tui.core.model.strict import ExactNumber, Json

_NEEDS_ESCAPES = re.compile("[\r\x85\u2028\u2029]")


class OneLine(dict[str, Json]):
    """A mapping that YAML has in braces, on one line, even within block style."""


class OneLineList(list[Json]):
    """Likewise for a list, in brackets."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if _NEEDS_ESCAPES.search(text) or isinstance(plain_scalar(text), Unquoted):
            style = '"'
        elif "\n" in text:
            as_block = not self.default_flow_style and text.strip() == text.removesuffix("\n") != ""
            style = "|" if as_block else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_one_line(self, mapping: OneLine) -> yaml.MappingNode:
        return self.represent_mapping("tag:yaml.org,2002:map", mapping, flow_style=True)

    def represent_one_line_list(self, items: OneLineList) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)

    def represent_exact(self, number: ExactNumber) -> yaml.ScalarNode:
        # Under the tag that PyYAML would infer, it writes the number bare.
        tag = self.resolve(yaml.ScalarNode, number.text, (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, number.text)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(OneLine, _Dumper.represent_one_line)
_Dumper.add_representer(OneLineList, _Dumper.represent_one_line_list)
_Dumper.add_representer(ExactNumber, _Dumper.represent_exact)


def to_yaml(data: Json) -> str:
    """In block style, with keys in their order and text of several lines as a `|` block."""
    return _dump(data, flow=False).removesuffix("\n...\n").removesuffix("\n") + "\n"


def to_flow_yaml(data: Json) -> str:
    """On one line, and fit to stand inside brackets."""
    return _dump([data], flow=True).rstrip("\n")[1:-1]


def to_json(data: Json, indent: str | None = None) -> str:
    """Like `json.dumps`, but an ExactNumber keeps its digits."""
    if isinstance(data, ExactNumber):
        return data.text
    if isinstance(data, dict) and data:
        parts = [f"{to_json(key)}: {to_json(item, indent)}" for key, item in data.items()]
        return _bracketed("{", parts, "}", indent)
    if isinstance(data, list | tuple) and data:
        return _bracketed("[", [to_json(item, indent) for item in data], "]", indent)
    return json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _bracketed(opening: str, parts: list[str], closing: str, indent: str | None) -> str:
    if indent is None:
        return opening + ", ".join(parts) + closing
    body = ("\n" + ",\n".join(parts)).replace("\n", "\n" + indent)
    return f"{opening}{body}\n{closing}"


def _dump(data: Json, *, flow: bool) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=sys.maxsize,
    )
