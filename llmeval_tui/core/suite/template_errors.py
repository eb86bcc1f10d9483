"""What can go wrong in a template."""

from collections.abc import Mapping

from llmeval_tui.core.files.header import variable_name
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import quoted, suggest

LITERAL_BRACES = "For literal braces, wrap the text in {% raw %} and {% endraw %}."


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
        return suggest(
            self._name,
            dict.fromkeys(variable_name(name) for name in self._known if name[:1] != "@"),
            "variables",
        )
