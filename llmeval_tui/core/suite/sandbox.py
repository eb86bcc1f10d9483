"""Templates that need Jinja. They run as the user types, so they are confined and repeatable."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined, UndefinedError, meta, nodes, pass_context
from jinja2.filters import do_format
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import excerpt, plain
from llmeval_tui.core.suite.template_errors import (
    LITERAL_BRACES,
    TemplateError,
    TemplateLimitError,
    UnknownVariableError,
)

_ONE_EXPRESSION = re.compile(r"\{\{(?![-+])((?:(?!\}\}).)*)(?<![-+])\}\}", re.DOTALL)
_TOO_LONG = f"the template's result is longer than the limit of {MAX_TEXT_BYTES // MIB} MiB"
_PADDING_METHODS = frozenset({"center", "expandtabs", "ljust", "rjust", "zfill"})
_PADDING_FILTERS = ("batch", "center", "indent", "slice", "tojson")
_FORMAT_WIDTH = re.compile(r"(?:%(?:\(\w*\))?[-+ #.]*|\{[^{}:]*:[^{}\d]*)(\d+)")
_TIME_LIMIT_S = 1
_DEADLINE = "@deadline"
"""Travels with the variables, under a name that no template can spell."""


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            return float(left) ** right
        if operator == "%":
            _check_format(left)
            return left % right
        for items, times in (left, right), (right, left):
            if isinstance(items, str | list | tuple) and len(items) * times > MAX_TEXT_BYTES:
                raise TemplateLimitError(_TOO_LONG)
        return left * right

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        _check_time(context)
        if getattr(function, "__name__", None) in _PADDING_METHODS:
            _check_widths((*args, *kwargs.values()))
        return super().call(context, function, *args, **kwargs)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # `{{ order.items }}` means the field, not the dictionary's method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if attribute in ("format", "format_map"):
            _check_format(obj)
        return super().getattr(obj, attribute)


def _check_widths(arguments: Iterable[Any]) -> None:
    """Padding is made in one step, so it is refused before it fills the memory."""
    if any(isinstance(each, int) and each > MAX_TEXT_BYTES for each in arguments):
        raise TemplateLimitError(_TOO_LONG)


def _check_format(text: Any) -> None:
    if isinstance(text, str):
        _check_widths(map(int, _FORMAT_WIDTH.findall(text)))


def _with_checked_widths(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def checked(value: Any, *args: Any, **kwargs: Any) -> Any:
        _check_widths((*args, *kwargs.values()))
        return function(value, *args, **kwargs)

    return checked


def _format(text: Any, *args: Any, **kwargs: Any) -> str:
    _check_format(text)
    return do_format(text, *args, **kwargs)


def _check_time(context: Context) -> None:
    """Only loops and calls can make a template run on, so each turn and each call comes here."""
    if time.thread_time() > context[_DEADLINE]:
        message = f"the template takes longer than the limit of {_TIME_LIMIT_S} s"
        raise TemplateLimitError(message, "Simplify its loops or macros.")


@pass_context
def _timed(context: Context, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _check_time(context)
        yield item


def _with_timed_loops(tree: nodes.Template) -> nodes.Template:
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = nodes.Filter(loop.iter, "_timed", [], [], None, None, lineno=loop.lineno)
    tree.set_environment(_ENVIRONMENT)
    return tree


def _data(value: Any) -> Json:
    """What an expression gave, once it is known to be JSON all the way down."""
    if isinstance(value, Undefined):
        str(value)  # Raises, except for an `if` with no `else`.
        return ""
    if isinstance(value, dict):
        return {str(key): _data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [_data(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    raise ValueError(f"it gives a {type(value).__name__}, not text or data")


_ENVIRONMENT = _Environment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    finalize=lambda value: as_text(_data(value)),
)
_ENVIRONMENT.globals.clear()
del _ENVIRONMENT.filters["random"]
_ENVIRONMENT.filters["_timed"] = _timed
# Jinja's own escapes <, > and ' for HTML, which a prompt should not show.
_ENVIRONMENT.filters["tojson"] = lambda value, indent=None: json.dumps(
    _data(value), ensure_ascii=False, indent=indent
)
_ENVIRONMENT.filters["format"] = _format
_ENVIRONMENT.filters |= {n: _with_checked_widths(_ENVIRONMENT.filters[n]) for n in _PADDING_FILTERS}


class Sandboxed:
    def __init__(self, text: str) -> None:
        try:
            self.names = frozenset(meta.find_undeclared_variables(_ENVIRONMENT.parse(text)))
            self._template = _ENVIRONMENT.from_string(_with_timed_loops(_ENVIRONMENT.parse(text)))
            whole = _ONE_EXPRESSION.fullmatch(text)
            self._expression = whole and _ENVIRONMENT.compile_expression(whole[1], False)
        except Exception as error:
            fix = f'Write the column "Best Answer" as {{{{ best_answer }}}}. {LITERAL_BRACES}'
            raise TemplateError(f"invalid template ({_reason(error)})", fix) from None

    def render(self, variables: Mapping[str, Json]) -> str:
        parts, length = [], 0
        with self._filling(variables) as scope:
            for part in self._template.generate(scope):
                parts.append(part)
                length += len(part)
                if length > MAX_TEXT_BYTES:
                    raise TemplateLimitError(_TOO_LONG)
        return "".join(parts)

    def value(self, variables: Mapping[str, Json]) -> Json:
        if not self._expression:
            return self.render(variables)
        with self._filling(variables) as scope:
            return _data(self._expression(scope))

    @contextmanager
    def _filling(self, variables: Mapping[str, Json]) -> Iterator[dict[str, Json]]:
        """Starts the clock, and puts any failure in the user's terms."""
        try:
            yield {**variables, _DEADLINE: time.thread_time() + _TIME_LIMIT_S}
        except TemplateLimitError:
            raise
        except Exception as error:  # An expression can raise whatever Python can.
            if isinstance(error, UndefinedError):
                for name in self.names - variables.keys():
                    if f"'{name}' is undefined" in str(error):
                        raise UnknownVariableError(name, variables) from None
            raise TemplateError(f"the template failed ({_reason(error)})") from None


def _reason(error: Exception) -> str:
    return plain(excerpt(str(error) or type(error).__name__, 120)).rstrip(".")
