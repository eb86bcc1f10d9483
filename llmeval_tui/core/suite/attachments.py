"""The files that a case names, itself or through the templates of `defaults`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from llmeval_tui.core.files.media import attach
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.attachment import Attachment, AttachmentError
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.suite.defaults import FillError, Variables
from llmeval_tui.core.suite.nested_values import opened_for, parsed
from llmeval_tui.core.suite.problems import Problem
from llmeval_tui.core.suite.template_errors import TemplateError
from llmeval_tui.core.suite.templates import is_template, template


class CaseFiles:
    """Reads one case's files, and gathers what is wrong with them."""

    def __init__(self, directory: Path, dataset: str | None) -> None:
        self._directory = directory
        self._dataset = dataset
        self._inline: dict[str, str] = {}
        self.problems: list[Problem] = []
        self.default_problems: list[Problem] = []
        """Of files that every case has. Their keys start from the suite."""

    def own(self, sources: Sequence[str], *keys: str | int) -> tuple[Attachment, ...]:
        if not sources:
            return ()
        places = ((source, (*keys, "attachments", n)) for n, source in enumerate(sources))
        return self._read(places, self.problems)

    def defaults(
        self, sources: Sequence[str], scope: Variables, *keys: str | int
    ) -> tuple[Attachment, ...]:
        """A template may give a list of paths. Raises FillError."""
        found: tuple[Attachment, ...] = ()
        for index, text in enumerate(sources):
            at = ("defaults", *keys, "attachments", index)
            if not is_template(text):
                found += self._read([(text, at)], self.default_problems)
                continue
            try:
                value = parsed(template(text).value(opened_for(text, scope)))
            except TemplateError as error:
                raise FillError(at, error) from None
            paths = value if isinstance(value, list) else [value]
            found += self._read(((as_text(path), ("vars",)) for path in paths), self.problems)
        return found

    def without_data(self, value: Json) -> Json:
        """A row's variables, with a digest in place of each file that they spell out."""
        if not self._inline:
            return value
        if isinstance(value, dict):
            return {name: self.without_data(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.without_data(item) for item in value]
        if isinstance(value, str):
            for data, sha256 in self._inline.items():
                value = value.replace(data, sha256)
        return value

    def _read(
        self, sources: Iterable[tuple[str, Keys]], problems: list[Problem]
    ) -> tuple[Attachment, ...]:
        found = []
        folders = [self._directory, *([Path(self._dataset).parent] if self._dataset else ())]
        for source, keys in sources:
            try:
                found.append(attach(source, folders))
            except AttachmentError as error:
                problems.append(Problem(keys, error.problem, error.fix))
            else:
                if source.startswith("data:"):
                    self._inline[source.partition(",")[2]] = found[-1].sha256
        return tuple(found)
