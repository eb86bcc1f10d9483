"""Templates: filled once, so that what a variable holds is never read as a template."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.suite.template_errors import UnknownVariableError

if TYPE_CHECKING:
    from llmeval_tui.core.suite.sandbox import Sandboxed

PLAIN_VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
_SYNTAX = re.compile(r"\{[{%#]")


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
