"""An assertion that passes or fails, as the check that gives its verdict."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from llmeval_tui.core.importers.promptfoo.files import IS_CODE, is_reference, loaded, parse_data
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.importers.promptfoo.patterns import to_pattern
from llmeval_tui.core.importers.promptfoo.schema import Assertion
from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.templates import texts_in

CheckData: TypeAlias = dict[str, Json]

_DRAFT = "https://json-schema.org/draft/2019-09/schema"
"""promptfoo reads draft 7, but like this one it checks `uuid` and what stands beside a `$ref`."""
_FORMATS = re.compile(
    r"date|time|date-time|duration|email|hostname|ipv[46]|uri(-reference|-template)?|uuid|regex"
    r"|(relative-)?json-pointer|float|double|password|binary"
)
"""Those that both tools check, or that neither does."""
_LIST_ITEM = re.compile(r'"((?:[^"\\]|\\.|"")*)"\s*(?:,|$)|([^,\s][^,]*)', re.DOTALL)


def filled_value(assertion: Assertion, folder: Path, fill: Callable[[str], str]) -> Json:
    """With files read and templates filled, in a text or a list but no deeper, as in promptfoo."""

    def filled(value: Json) -> Json:
        if is_reference(value):
            return loaded(value, folder)
        if isinstance(value, str) and value.startswith("package:"):
            raise UnsupportedError(IS_CODE)
        return fill(value) if isinstance(value, str) else value

    value = assertion.value
    return [filled(item) for item in value] if isinstance(value, list) else filled(value)


def to_check(assertion: Assertion, value: Json) -> CheckData:
    """A `python` check's entry is only a function's name. Raises UnsupportedError."""
    if assertion.type == "contains-json" and not value:  # Its negation would pass too much.
        return {"id": assertion.type, "kind": "python", "entry": "contains_json"}
    check = _check(assertion.name, value, assertion.threshold)
    if assertion.negated and check["kind"] == "contains":
        return check | {"kind": "not_contains"}
    return check | {"negate": True} if assertion.negated else check


def difference(check: CheckData) -> str:
    """How the check's verdict may differ from the assertion's, if ordinary answers can show it."""
    if check["kind"] == "judge":
        return "a judge scores it with llmeval's own prompt, so the same threshold may differ"
    if check["kind"] == "character_count":
        return "an emoji counts as one character, where JavaScript counts two"
    if check["kind"] == "cost":
        return "prices come from llmeval's list, and an unknown cost is not evaluated"
    if check.get("entry", "").endswith(":rouge_n"):
        return "unusual quotation marks and contractions may be split into other tokens"
    if check.get("entry", "").endswith(":contains_json"):
        return "the object must be strict JSON, where promptfoo also takes YAML"
    if check.get("ignore_case") and any(t.casefold() != t.lower() for _, t in texts_in(check)):
        return "case is ignored by Unicode folding, so ß also matches ss"
    return ""


def _check(name: str, value: Json, threshold: float | None) -> CheckData:
    folding = {"ignore_case": True} if name.startswith("icontains") else {}
    match name:
        case "contains" | "icontains":
            return {"kind": "contains", "text": text_of(value), **folding}
        case "contains-any" | "contains-all" | "icontains-any" | "icontains-all":
            return {"kind": f"contains_{name[-3:]}", "texts": _texts(value), **folding}
        case "equals" if isinstance(value, dict | list):
            return {"kind": "json_equals", "expected": value}
        case "equals" | "starts-with":
            return {"kind": name.replace("-", "_"), "text": text_of(value), "trim": False}
        case "regex":
            return {"kind": "regex", "pattern": to_pattern(text_of(value))}
        case "is-json":
            return _json_check(value)
        case "word-count":
            return _word_count(value)
        case "cost":
            return {"kind": "cost", "max_usd": _limit(threshold)}
        case "latency":
            return {"kind": "latency", "max_ms": _limit(threshold)}
        case "levenshtein":
            args = {
                "reference": text_of(value),
                "most": _limit(5.0 if threshold is None else threshold),
            }
            return {"id": name, "kind": "python", "entry": name, "args": args}
    raise UnsupportedError("no check does the same")


def text_of(value: Json) -> str:
    if value is None or isinstance(value, dict | list):
        raise UnsupportedError("its value is not text")
    return as_text(value)


def _texts(value: Json) -> list[str]:
    if isinstance(value, list):
        return [text_of(item) for item in value]
    return [
        bare.strip() or re.sub(r'\\(["\\])|"(")', r"\1\2", in_quotes)
        for in_quotes, bare in _LIST_ITEM.findall(text_of(value))
    ]


def _limit(threshold: float | None) -> float:
    if threshold is None:
        raise UnsupportedError("it has no threshold")
    return int(threshold) if threshold.is_integer() else threshold


def _json_check(schema: Json) -> CheckData:
    if not schema:
        return {"kind": "json_valid"}
    try:
        schema = parse_data(schema, "schema") if isinstance(schema, str) else schema
    except SuiteError:
        schema = None
    if not isinstance(schema, dict):
        raise UnsupportedError("its value is not a JSON Schema")
    for keys, text in texts_in(schema):
        if keys[-1] == "format" and not _FORMATS.fullmatch(text):
            raise UnsupportedError(f"its schema's format {quoted(text)} is not checked here")
    if "draft-07" in as_text(schema.get("$schema", "draft-07")):
        schema = schema | {"$schema": _DRAFT}
    return {"kind": "json_schema", "schema": schema}


def _word_count(value: Json) -> CheckData:
    if isinstance(value, dict):
        return {"kind": "word_count", **{key: value[key] for key in ("min", "max") if key in value}}
    if not text_of(value).strip().isdecimal():
        raise UnsupportedError("its value is not a count")
    return {"kind": "word_count", "min": int(value), "max": int(value)}
