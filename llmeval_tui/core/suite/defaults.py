"""A suite's `defaults`: templates that are checked once and then filled for every case."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.check_lists import CheckBuilder, validate_check, with_ids
from llmeval_tui.core.suite.nested_values import opened_for
from llmeval_tui.core.suite.problems import InvalidError, Problem, Problems
from llmeval_tui.core.suite.schema import Defaults
from llmeval_tui.core.suite.shapes import ANY, CHECK, Shape, quoted_number, whole_number
from llmeval_tui.core.suite.template_errors import TemplateError
from llmeval_tui.core.suite.templates import is_template, template, texts_in

Variables: TypeAlias = Mapping[str, Json]

_TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "1", "1.0", "x"], True),
    **dict.fromkeys(["false", "no", "n", "0", "0.0"], False),
}


class FillError(Exception):
    """The template at `keys` cannot be filled with one case's variables."""

    def __init__(self, keys: Keys, cause: TemplateError) -> None:
        self.keys = keys
        self.cause = cause


def render(text: str, variables: Variables, keys: Keys) -> str:
    try:
        return template(text).render(opened_for(text, variables))
    except TemplateError as error:
        raise FillError((*keys, error.line_in(text)), error) from None


def template_names(value: Json, keys: Keys, problems: Problems) -> set[str] | None:
    """The variables of all the templates in `value`, or None if one is not a valid template."""
    names: set[str] = set()
    valid = True
    for at, text in texts_in(value, keys):
        try:
            names |= template(text).names
        except TemplateError as error:
            problems.add((*at, error.line_in(text)), error.message, error.suggestion())
            valid = False
    return names if valid else None


def truth_of(cell: str) -> bool | None:
    """What a spreadsheet's cell says, if it says yes or no."""
    return _TRUTH.get(cell.strip().lower())


class DefaultChecks:
    """Those that are invalid whatever the case are reported once, and then left out."""

    def __init__(self, defaults: Defaults, builder: CheckBuilder, problems: Problems) -> None:
        keys = ("defaults", "checks")
        items = with_ids(defaults.checks, keys, problems)
        self.ids = [str(data["id"]) for data in items]
        self.entries: list[Check | CheckTemplate] = []
        for index, data in enumerate(items):
            try:
                if any(is_template(text) for _, text in texts_in(data)):
                    self.entries.append(CheckTemplate(data, (*keys, index), builder))
                else:
                    self.entries.append(builder.build(data))
            except InvalidError as error:
                problems.add_under((*keys, index), error.problems)


class CheckTemplate:
    """A default check that uses variables. Raises InvalidError if no values could make it valid."""

    def __init__(self, data: dict[str, Json], keys: Keys, builder: CheckBuilder) -> None:
        self.keys = keys
        self._data = data
        self._builder = builder
        self._templates = {at: text for at, text in texts_in(data) if is_template(text)}
        self._fields = {str(at[0]): CHECK.child(data, at[0]) for at in self._templates}
        self._searched_for = KINDS.get(str(data.get("kind")), Check).searched_for
        if lasting := list(self._lasting_problems()):
            raise InvalidError(*lasting)

    def fill(self, variables: Variables) -> Check:
        """Raises FillError or InvalidError."""
        data = self._data.copy()
        for name, shape in self._fields.items():
            searched = name in self._searched_for
            data[name] = _filled(data[name], shape, variables, (*self.keys, name), searched)
        return self._builder.build(data)

    def describe(self, problem: Problem) -> str:
        """The problem of a filled check, with the template that the value came through."""
        text = self._templates.get(problem.keys)
        origin = "" if text is None else f", filled from {quoted(text)}"
        return f"in the default check {quoted(self._data['id'])}{origin}, {problem.message}"

    def _lasting_problems(self) -> Iterator[Problem]:
        if "id" in self._fields:
            yield Problem(("id",), "a check's id cannot be a template", "Give it a fixed id.")
        try:
            validate_check(self._data)
        except InvalidError as error:
            yield from filter(self._is_lasting, error.problems)

    def _is_lasting(self, problem: Problem) -> bool:
        if not problem.keys:
            # A missing field comes with a fix. A rule across fields has to wait for the values.
            return bool(problem.fix)
        return problem.at_key or problem.keys[0] == "kind" or problem.keys[0] not in self._fields


def _filled(
    value: Json, shape: Shape, variables: Variables, keys: Keys, searched: bool = False
) -> Json:
    if isinstance(value, dict):
        return {
            key: _filled(item, shape.child(value, key), variables, (*keys, key))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [
            _filled(item, shape.child(value, index), variables, (*keys, index), searched)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, str) or not is_template(value):
        return value
    try:
        filled = template(value).value(opened_for(value, variables))
    except TemplateError as error:
        raise FillError((*keys, error.line_in(value)), error) from None
    if searched and isinstance(filled, list) and not shape.items:
        message = f"{quoted(value)} is a list, which cannot be looked for as one text"
        fix = f"Use {{kind: contains_any, texts: {quoted(value)}}}, with negate: true to forbid."
        raise InvalidError(Problem((), message, fix))
    if searched and as_text(filled).strip() and _adds_nothing(value, variables):
        message = f"{quoted(value)} is filled with nothing, so it would match too much"
        raise InvalidError(Problem((), message, "Fill the cell, or remove the row."))
    return _converted(filled, shape)


def _adds_nothing(text: str, variables: Variables) -> bool:
    """Whether a template of text and plain variables has only blank ones."""
    if template(text).needs_jinja:
        return False
    return not any(as_text(variables[name]).strip() for name in template(text).names)


def _converted(value: Json, shape: Shape) -> Json:
    """A variable's value as the field wants it, where that is beyond doubt."""
    if value is None and shape is not ANY:
        return ""  # As an empty cell is. Null would lift a bound unnoticed.
    if isinstance(value, list) and shape.items:
        return value if shape is ANY else [_converted(item, shape.items) for item in value]
    if isinstance(value, dict) and (shape.values or shape.model):
        return value
    if str in shape.scalars:
        return value if shape.accepts(value) else as_text(value)
    if bool in shape.scalars and (truth := truth_of(as_text(value))) is not None:
        return truth
    return quoted_number(value, shape) if isinstance(value, str) else whole_number(value, shape)
