"""What can go wrong in a template."""

import re
from collections.abc import Mapping

from llmeval_tui.core.files.header import variable_name
from llmeval_tui.core.files.source import Line
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import quoted, suggest

LITERAL_BRACES = "For literal braces, wrap the text in {% raw %} and {% endraw %}."


class TemplateError(InputError):
    def __init__(self, message: str, fix: str = "", line: int = 1) -> None:
        super().__init__(message, fix, line)
        self.message = message
        self._fix = fix
        self._line = line

    def line_in(self, template: str) -> Line:
        return Line(self._line)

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

    def line_in(self, template: str) -> Line:
        use = re.search(rf"\{{[{{%][^{{}}]*\b{re.escape(self._name)}\b", template)
        return Line(template.count("\n", 0, use.end() if use else 0) + 1)

    def suggestion(self) -> str:
        """Worked out on demand, because one mistake can raise this for every row of a dataset."""
        return suggest(
            self._name,
            dict.fromkeys(variable_name(name) for name in self._known if name[:1] != "@"),
            "variables",
        )
