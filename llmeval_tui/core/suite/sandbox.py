"""Templates that need Jinja: repeatable, and with no reach beyond their variables.

This module runs in the child process of `confined`, which bounds its time and memory.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, UndefinedError, meta, nodes
from jinja2.filters import do_format, make_attrgetter
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from llmeval_tui.core.files.text_stream import too_large
from llmeval_tui.core.model.limits import MAX_NESTING, MAX_TEXT_BYTES, too_deep
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import excerpt, plain
from llmeval_tui.core.suite.template_errors import LITERAL_BRACES, TemplateError

_ONE_EXPRESSION = re.compile(r"\{\{(?![-+])((?:(?!\}\}).)*)(?<![-+])\}\}", re.DOTALL)
_TEXT_FILTERS = (
    *("capitalize", "center", "e", "escape", "forceescape", "indent", "lower", "safe"),
    *("string", "striptags", "title", "trim", "truncate", "upper", "urlize", "wordcount"),
    "wordwrap",
)
"""Those that take their value as text, which Jinja would spell as Python does."""


def names_in(text: str) -> frozenset[str]:
    """The variables that a template reads. Raises TemplateError if it is invalid."""
    try:
        _compiled(text)
        return frozenset(meta.find_undeclared_variables(_ENVIRONMENT.parse(text)))
    except MemoryError:
        raise
    except Exception as error:
        fix = f'Write the column "Best Answer" as {{{{ best_answer }}}}. {LITERAL_BRACES}'
        line = getattr(error, "lineno", None) or 1
        raise TemplateError(f"invalid template ({_reason(error)})", fix, line) from None


def render(text: str, variables: Mapping[str, Json]) -> str:
    """Raises TemplateError, NameError for an unknown variable, or MemoryError for too much text."""
    parts, length = [], 0
    with _explained(text, variables):
        for part in _compiled(text).generate(variables):
            parts.append(part)
            if (length := length + len(part)) > MAX_TEXT_BYTES:
                raise MemoryError
    if too_large(result := "".join(parts)):
        raise MemoryError
    return result


def value(text: str, variables: Mapping[str, Json]) -> Json:
    """Like `render`, but a template that is one `{{ … }}` gives its value as it is."""
    if not (whole := _ONE_EXPRESSION.fullmatch(text)):
        return render(text, variables)
    with _explained(text, variables):
        module: Any = _compiled(f"{{% set result = ({whole[1]}) %}}").make_module({**variables})
        result = _data(module.result)
        if too_deep(result):
            raise ValueError(f"it gives data nested more than {MAX_NESTING} deep")
        if too_large(as_text(result)):
            raise MemoryError
    return result


@contextmanager
def _explained(text: str, variables: Mapping[str, Json]) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # An expression can raise whatever Python can.
        if isinstance(error, UndefinedError):
            for name in names_in(text) - variables.keys():
                if f"'{name}' is undefined" in str(error):
                    raise NameError(name) from None
        raise TemplateError(f"the template failed ({_reason(error)})") from None


def _reason(error: Exception) -> str:
    return plain(excerpt(str(error) or type(error).__name__, 120)).rstrip(".")


@lru_cache(maxsize=1024)
def _compiled(text: str) -> Template:
    tree = _ENVIRONMENT.parse(text)
    for joined in list(tree.find_all(nodes.Concat)):
        joined.nodes = [
            nodes.Filter(part, "string", [], [], None, None, lineno=part.lineno)
            for part in joined.nodes
        ]
    tree.set_environment(_ENVIRONMENT)
    return _ENVIRONMENT.from_string(tree)


def _data(value: Any) -> Json:
    """What an expression gave, once it is known to be JSON all the way down."""
    if isinstance(value, Undefined):
        str(value)  # Raises, except for an `if` with no `else`.
        return ""
    if isinstance(value, dict):
        return {str(key): _data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [_data(item) for item in value]
    if isinstance(value, str):
        return "".join([value, ""])  # Not Jinja's own kind of text, which the parent cannot load.
    if isinstance(value, int | float | None):
        return value
    raise ValueError(f"it gives a {type(value).__name__}, not text or data")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_text(_data(value))


class _Spelt:
    """A value that `%` and `format` can still reach into or count with, but spell as JSON."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def __format__(self, layout: str) -> str:
        is_numeric = layout[-1:].isalpha() and not layout.endswith("s")
        return super().__format__(layout) if is_numeric else format(self.text, layout)


_SPELT = {
    kind: type(kind.__name__, (_Spelt, base), {})
    for kind, base in {list: list, dict: dict, bool: int}.items()
}


def _for_formatting(value: Any) -> Any:
    data = content = _data(value)
    if isinstance(data, dict):
        content = {key: _for_formatting(item) for key, item in data.items()}
    elif isinstance(data, list):
        content = map(_for_formatting, data)
    elif not isinstance(data, bool):
        return "" if data is None else data
    spelt = _SPELT[type(data)](content)
    spelt.text = as_text(data)
    return spelt


def _formatting(function: Callable[..., str]) -> Callable[..., str]:
    return lambda *args, **kwargs: function(
        *map(_for_formatting, args), **{name: _for_formatting(v) for name, v in kwargs.items()}
    )


def _on_text(function: Callable[..., Any]) -> Callable[..., Any]:
    place = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def on_text(*args: Any, **kwargs: Any) -> Any:
        return function(*args[:place], _text(args[place]), *args[place + 1 :], **kwargs)

    return on_text


def _join(items: Iterable[Any], d: Any = "", attribute: str | int | None = None) -> str:
    """The parameters have Jinja's names."""
    if attribute is not None:
        items = map(make_attrgetter(_ENVIRONMENT, attribute), items)
    return _text(d).join(map(_text, items))


def _replace(value: Any, old: Any, new: Any, count: int | None = None) -> str:
    return _text(value).replace(_text(old), _text(new), -1 if count is None else count)


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"**", "%"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            return float(left) ** right
        if not isinstance(left, str):
            return left % right
        if isinstance(right, tuple):
            return left % tuple(map(_for_formatting, right))
        return left % _for_formatting(right)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        method = super().wrap_str_format(value)
        return method and _formatting(method)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # `{{ order.items }}` means the field, not the dictionary's method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


_ENVIRONMENT = _Environment(undefined=StrictUndefined, keep_trailing_newline=True, finalize=_text)
_ENVIRONMENT.globals.clear()
del _ENVIRONMENT.filters["random"]
_ENVIRONMENT.filters |= {name: _on_text(_ENVIRONMENT.filters[name]) for name in _TEXT_FILTERS}
_ENVIRONMENT.filters |= {
    "format": _formatting(do_format),
    "join": _join,
    "pprint": _text,
    "replace": _replace,
    # Jinja's own escapes <, > and ' for HTML, which a prompt should not show.
    "tojson": lambda value, indent=None: json.dumps(
        _data(value), ensure_ascii=False, indent=indent
    ),
}
