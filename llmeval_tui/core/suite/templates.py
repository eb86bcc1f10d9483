"""Templates: filled once, so that what a variable holds is never read as a template."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted, suggest

if TYPE_CHECKING:
    from llmeval_tui.core.suite.sandbox import Sandboxed

PLAIN_VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
LITERAL_BRACES = "For literal braces, wrap the text in {% raw %} and {% endraw %}."
_SYNTAX = re.compile(r"\{[{%#]")


class TemplateError(InputError):
    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message, fix)
        self.message = message
        self._fix = fix

    def __str__(self) -> str:
        return f"{self.message}. {self.suggestion()}".rstrip()

    def suggestion(self) -> str:
        return self._fix


class TemplateLimitError(TemplateError):
    """The template takes too long, or gives too much."""


class UnknownVariableError(TemplateError):
    def __init__(self, name: str, known: Mapping[str, Json]) -> None:
        super().__init__(f"unknown variable {quoted(name)}")
        self._name = name
        self._known = known

    def suggestion(self) -> str:
        """Worked out on demand, because one mistake can raise this for every row of a dataset."""
        return suggest(self._name, self._known, "variables")


class Template:
    """Raises TemplateError. Jinja is loaded only for more than text and plain `{{ name }}`."""

    def __init__(self, text: str) -> None:
        self._parts = PLAIN_VARIABLE.split(text)
        self._sandboxed: Sandboxed | None = None
        self.names = frozenset(self._parts[1::2])
        if any(map(is_template, self._parts[::2])):
            from llmeval_tui.core.suite import sandbox

            self._sandboxed = sandbox.Sandboxed(text)
            self.names = self._sandboxed.names

    def render(self, variables: Mapping[str, Json]) -> str:
        if self._sandboxed:
            return self._sandboxed.render(variables)
        parts = self._parts.copy()
        for index in range(1, len(parts), 2):
            parts[index] = as_text(_look_up(parts[index], variables))
        return "".join(parts)

    def value(self, variables: Mapping[str, Json]) -> Json:
        """Like `render`, but a template that is one `{{ … }}` gives its value as it is."""
        if self._sandboxed:
            return self._sandboxed.value(variables)
        match self._parts:
            case ["", name, ""]:
                return _look_up(name, variables)
        return self.render(variables)


@lru_cache(maxsize=1024)
def template(text: str) -> Template:
    return Template(text)


def is_template(text: str) -> bool:
    return _SYNTAX.search(text) is not None


def as_text(value: Json) -> str:
    """A variable as it appears in text: lists, objects, numbers and booleans are JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, ExactNumber):
        return value.text
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def texts_in(value: Json, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Every piece of text in a JSON value, with the way to it."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*keys, key))


def _look_up(name: str, variables: Mapping[str, Json]) -> Json:
    if name not in variables:
        raise UnknownVariableError(name, variables)
    return variables[name]
