"""Nunjucks templates as Jinja. A plain `{{ name }}` is the same in both; the rest is close."""

import json
import re
from collections.abc import Callable, Mapping

from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.suite.template_errors import TemplateError
from llmeval_tui.core.suite.templates import PLAIN_VARIABLE, is_template, template

DIALECT = "its Nunjucks expressions are read as Jinja, so compare the text that they give"

_PARSED = "_parsed"
_TAG = re.compile(r"(\{%-?\s*raw.*?endraw\s*-?%\})|\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_WORD = re.compile(r"""'[^']*'|"[^"]*"|[.|]\s*\w+|\w+""")
_SPELLINGS = [
    (re.compile(r"\((\w+)\s*\|\s*load\)|(?<![\w.])(\w+)\s*\|\s*load\b"), rf"\1\2{_PARSED}"),
    (re.compile(r"\|\s*dump\b"), "| tojson"),
    (re.compile(r"([=!]=)="), r"\1"),
    (re.compile(r"^(\{%-?\s*)elseif\b"), r"\1elif"),
]
_NAME_OR_FIELD = re.compile(r"\{\{\s*(\w+(?:\.\w+|\[[^\]]+\])*)\s*\}\}")
_LIST_JOINED = r"{{ \1 if \1 is string or \1 is mapping or \1 is not sequence else \1|join(',') }}"
_PROMPTFOO_NAMES = {
    "env": "it reads the environment, which a template here cannot",
    "_conversation": "it reads earlier answers, and cases here are independent",
}


def to_jinja(text: str) -> str:
    """Raises UnsupportedError."""
    jinja = _in_tags(text, _respelt)
    try:
        names = template(jinja).names
    except TemplateError as error:
        raise UnsupportedError(error.message) from None
    for name, reason in _PROMPTFOO_NAMES.items():
        if name in names and name not in PLAIN_VARIABLE.findall(jinja):
            raise UnsupportedError(reason)
    return jinja


def is_plain(text: str) -> bool:
    return not is_template(PLAIN_VARIABLE.sub("", text))


def renamed(jinja: str, names: Mapping[str, str]) -> str:
    return _in_tags(jinja, lambda tag: _WORD.sub(lambda word: names.get(word[0], word[0]), tag))


def parsed_variables(jinja: str, variables: Mapping[str, Json]) -> dict[str, Json]:
    """The values that stand for `name | load`."""
    parsed = {}
    for name in sorted(template(jinja).names - variables.keys()):
        if (source := name.removesuffix(_PARSED)) in variables:
            try:
                parsed[name] = json.loads(as_text(variables[source]))
            except ValueError:
                raise UnsupportedError(f'it loads "{source}", which is not JSON') from None
    return parsed


def missing_variables(jinja: str, variables: Mapping[str, Json]) -> dict[str, Json]:
    """Those that Nunjucks would leave blank, as blanks."""
    optional = re.findall(r"(\w+)\s*\|\s*(?:default|d)\b", jinja)
    return dict.fromkeys(sorted(template(jinja).names.difference(variables, optional)), "")


def render(jinja: str, variables: Mapping[str, Json]) -> str:
    """What Nunjucks would give. Raises UnsupportedError."""
    scope = {**variables, **parsed_variables(jinja, variables)}
    scope |= missing_variables(jinja, scope)
    if is_plain(jinja):
        scope = {name: _as_javascript(scope[name]) for name in template(jinja).names}
    else:
        jinja = _in_tags(jinja, lambda tag: _NAME_OR_FIELD.sub(_LIST_JOINED, tag))
    try:
        return template(jinja).render(scope)
    except TemplateError as error:
        raise UnsupportedError(error.message) from None


def _as_javascript(value: Json) -> str:
    return ",".join(map(_as_javascript, value)) if isinstance(value, list) else as_text(value)


def _in_tags(text: str, change: Callable[[str], str]) -> str:
    return _TAG.sub(lambda tag: tag[1] or change(tag[0]), text)


def _respelt(tag: str) -> str:
    for pattern, replacement in _SPELLINGS:
        tag = pattern.sub(replacement, tag)
    return PLAIN_VARIABLE.sub(r"{{ \1 }}", tag)
