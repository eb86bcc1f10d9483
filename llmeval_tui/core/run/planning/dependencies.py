"""What a case's prompt and checks depend on besides its own fields, so that pairing sees an edit.

Which configurations a run is narrowed to plays no part, and neither does a variable that nothing
reads, such as a column of notes.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from llmeval_tui.core.files.folders import digest_of, list_folder
from llmeval_tui.core.judges.identity import judge_identity
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.record import changed
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of, short_digest
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.suite.compatibility import body_omits, body_variables, takes_all_variables
from llmeval_tui.core.suite.identity import OWN_TEXT
from llmeval_tui.core.suite.row_fields import PLAIN_FIELDS
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, VariableDigests
from llmeval_tui.core.suite.templates import template


class Dependencies:
    def __init__(self, whole: Job) -> None:
        suite = whole.suite
        self._directory = suite.directory
        self._folders: dict[str, str] = {}
        self._models = {j.id: judge_identity(j.spec, None) for j in suite.settings.graders}
        self._users = {u.id: judge_identity(u.spec, None) for u in suite.settings.users}
        self._filled_in, self._answers = suite.filled_in - OWN_TEXT, suite.answer_columns
        self._not_data = {*PLAIN_FIELDS, *self._answers}
        self._named = {name for each in suite.configurations for name in _names_in(each)}
        self._reads_all = bool(whole.overrides.targets) or any(
            map(takes_all_variables, suite.configurations)
        )

    def pin(self, case: Case) -> Case:
        """The case with its `variable_digests`, and its `dependencies_sha256` if it has any."""
        needs = [check.needs() for check in case.checks]
        models = [self._models[name] for each in needs for name in each.models.values()]
        models += [self._users[case.user.model]] if case.user else []
        models += [self._content_of(each.files) for each in needs if each.files]
        if workspace := case.workspace:
            workspace = replace(workspace, sha256=self._content_of(workspace.path))
        filled = case.variables.keys() & self._filled_in
        read = others = case.variables.keys() - self._not_data - filled
        if others and not (self._reads_all or any(each.variables for each in needs)):
            read = others & self._named

        def digest(names: Iterable[str], of: Callable[[Json], str] = short_digest) -> str:
            variables = {name: case.variables[name] for name in names}
            return of([models, variables]) if models or variables else ""

        as_read = digest(filled | read)
        return changed(
            case,
            workspace=workspace,
            dependencies_sha256=digest(read, sha256_of) or None,
            variable_digests=VariableDigests(
                read=as_read,
                every=as_read if read == others else digest(filled | others),
                answers=digest(case.variables.keys() & self._answers),
            ),
        )

    def _content_of(self, path: str) -> str:
        if path not in self._folders:
            try:
                self._folders[path] = digest_of(list_folder(self._directory / path))
            except OSError as error:
                raise InputError(f"{self._directory / path} cannot be copied: {error}.") from None
        return self._folders[path]


def _names_in(configuration: Configuration) -> set[str]:
    variant = configuration.prompt
    texts = (variant.instructions, variant.input) if variant else ()
    names = {name for text in texts if text for name in template(text).names}
    if configuration.spec.body is not None and not body_omits(configuration.spec, "attachments"):
        names.add("attachments")  # For a case without files, a variable of that name is sent.
    return names | body_variables(configuration.spec).keys()
