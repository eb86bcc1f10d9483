"""A test's variables as the values that reach its prompt."""

import json
import math
import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path

from llmeval_tui.core.importers.promptfoo import nunjucks
from llmeval_tui.core.importers.promptfoo.files import (
    FILE,
    data_of,
    is_reference,
    paths_of,
    text_of,
)
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.importers.promptfoo.keys import HOLDS_A_KEY
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.providers.keys import VENDOR_KEY
from llmeval_tui.core.suite.templates import PLAIN_VARIABLE, is_template, template

MAX_COMBINATIONS = 10_000

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_PLAIN_REPLACEMENTS = 5
_UNCLOSED_TAG = re.compile(r"(\{%[^%]*|\{\{[^}]*|\{#[^#]*)$", re.MULTILINE)
_KEY_NAME = re.compile(r"api.?key|(access|auth|api|bearer).?token", re.IGNORECASE)


def combinations(variables: Mapping[str, Json], folder: Path, place: str) -> list[dict[str, Json]]:
    """One for each choice from a list of texts, or from the files of a glob."""
    choices = [_choices(value, folder) for value in variables.values()]
    if math.prod(map(len, choices)) > MAX_COMBINATIONS:
        raise InputError(
            f"{place}: its lists multiply to more than {MAX_COMBINATIONS:,} cases. "
            "Shorten them, or set options.disableVarExpansion."
        )
    return [dict(zip(variables, values, strict=True)) for values in product(*choices)]


def pictures_in(variables: Mapping[str, Json], folder: Path) -> dict[str, Path]:
    return {
        name: folder / value.removeprefix(FILE)
        for name, value in variables.items()
        if is_reference(value) and value.lower().endswith(_PICTURES)
    }


def resolved(variables: Mapping[str, Json], folder: Path) -> tuple[dict[str, Json], dict[str, str]]:
    """With files read and templates filled. Those that cannot be are blank, each with a reason."""
    values: dict[str, Json] = {}
    reasons = {}
    for name, value in variables.items():
        try:
            values[name] = _read(name, value, folder)
        except UnsupportedError as error:
            values[name], reasons[name] = "", str(error)
    for name, value in values.items():
        try:
            values[name] = _filled(value, values) if isinstance(value, str) else value
        except UnsupportedError as error:
            values[name], reasons[name] = "", str(error)
    return values, reasons


def _choices(value: Json, folder: Path) -> list[Json]:
    if isinstance(value, list) and value and isinstance(value[0], str):
        return value
    if is_reference(value) and "*" in value:
        try:
            return [f"{FILE}{path.absolute()}" for path in paths_of(value, folder)]
        except UnsupportedError:
            return [value]  # Reported when it is read.
    return [value]


def _read(name: str, value: Json, folder: Path) -> Json:
    if is_reference(value) or (isinstance(value, str) and value.startswith("package:")):
        value = _file_text(paths_of(value, folder)[0])
    text = as_text(value)
    if VENDOR_KEY.search(text) or (text and _KEY_NAME.search(name)):
        raise UnsupportedError(HOLDS_A_KEY)
    return value.removesuffix("\n") if isinstance(value, str) else value


def _file_text(path: Path) -> str:
    if path.suffix in (".yaml", ".yml"):
        return json.dumps(data_of(path), ensure_ascii=False, separators=(",", ":"))
    try:
        if path.suffix.lower() not in (".pdf", ".svg"):
            return text_of(path).strip()
    except SuiteError:
        pass
    raise UnsupportedError("its file is not UTF-8 text")


def _filled(text: str, values: Mapping[str, Json]) -> str:
    """As in promptfoo: plain variables first, up to an unknown one, which makes the rest data."""
    for _ in range(_PLAIN_REPLACEMENTS):
        match = PLAIN_VARIABLE.search(text)
        if match and match[1] in values:
            text = text.replace(match[0], nunjucks.render(match[0], values), 1)
    if not is_template(text) or _UNCLOSED_TAG.search(text):
        return text
    jinja = nunjucks.to_jinja(text)
    return nunjucks.render(jinja, values) if template(jinja).names <= values.keys() else text
