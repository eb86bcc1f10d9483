"""Templates: filled once, so that what a variable holds is never read as a template."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.suite.template_errors import TemplateLimitError, UnknownVariableError

PLAIN_VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
_SYNTAX = re.compile(r"\{[{%#]")
_TOO_LONG = f"the template's result is longer than the limit of {MAX_TEXT_BYTES // MIB} MiB"


class Template:
    """Raises TemplateError. Jinja is used only for more than text and plain `{{ name }}`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._parts = PLAIN_VARIABLE.split(text)
        self.needs_jinja = any(map(is_template, self._parts[::2]))
        self.names: frozenset[str] = (
            _in_sandbox("names_in", text) if self.needs_jinja else frozenset(self._parts[1::2])
        )

    def render(self, variables: Mapping[str, Json]) -> str:
        if self.needs_jinja:
            return str(self._filled("render", variables))
        parts, length = self._parts.copy(), 0
        for index in range(1, len(parts), 2):
            parts[index] = as_text(_look_up(parts[index], variables))
            if (length := length + len(parts[index])) > MAX_TEXT_BYTES:
                raise TemplateLimitError(_TOO_LONG)
        return "".join(parts)

    def value(self, variables: Mapping[str, Json]) -> Json:
        """Like `render`, but a template that is one `{{ … }}` gives its value as it is."""
        if self.needs_jinja:
            return self._filled("value", variables)
        match self._parts:
            case ["", name, ""]:
                return _look_up(name, variables)
        return self.render(variables)

    def _filled(self, function: str, variables: Mapping[str, Json]) -> Json:
        read = {name: variables[name] for name in self.names if name in variables}
        try:
            return _in_sandbox(function, self._text, read)
        except NameError as error:
            raise UnknownVariableError(str(error), variables) from None


def _in_sandbox(function: str, *arguments: Json) -> Json:
    from llmeval_tui.core.model import confined

    try:
        return confined.call(f"llmeval_tui.core.suite.sandbox:{function}", *arguments)
    except TimeoutError:
        message = f"the template takes longer than the limit of {confined.MAX_CPU_S:g} s"
        raise TemplateLimitError(message, "Simplify its loops or macros.") from None
    except MemoryError:
        message = f"{_TOO_LONG}, or takes more than {confined.MAX_MEMORY_BYTES // MIB} MiB to make"
        raise TemplateLimitError(message) from None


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
