"""A loaded suite: valid, with defaults applied, datasets read and referenced files inlined."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from llmeval_tui.core.checks.kinds import StoredCheck
from llmeval_tui.core.checks.scored import scored_checks
from llmeval_tui.core.files.header import plain_name
from llmeval_tui.core.model.attachment import Attachment, Turn, by_digest
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.model.prompt import Message, RecordedResult, SimulatedUser
from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.run import OBJECTIVES
from llmeval_tui.core.model.state import State
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.workspace import Workspace
from llmeval_tui.core.suite.schema import Configuration, ContextItem, Fixture, SuiteSettings


class VariableDigests(NamedTuple):
    """Of a case's variables. The first two also cover its judges."""

    read: str
    """Those that are read, so that an edit to a column of notes leaves the case paired."""
    every: str
    """All of them, so that a prompt that reads one more or one fewer leaves it paired."""
    answers: str
    """Those that hold recorded answers."""


@record
class Case:
    """Each field is part of the case's identity, unless `identity.py` lists it as a label."""

    id: str
    input: str
    checks: tuple[StoredCheck, ...]
    """Each has an id that is unique within the case."""
    instructions: str = ""
    messages: tuple[Message, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    context: tuple[ContextItem, ...] = ()
    variables: Mapping[str, Json] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    critical: bool = False
    complexity: str = "simple"
    output: str | None = None
    tool_results: tuple[RecordedResult, ...] = ()
    workspace: Workspace | None = None
    source: str | None = None
    fixtures: Mapping[str, Fixture] | None = None
    turns: tuple[Message, ...] = ()
    """What the user says after the input. Their checks are among the case's, with a `turn`."""
    user: SimulatedUser | None = None
    state: State | None = None
    group: str = ""
    own_text_digest: str | None = None
    """Of its input and instructions before `defaults` wrapped them, if it did."""
    has_examples: bool = False
    """Its `messages` are the same fixed turns as every case's, and so are part of the prompt."""
    dependencies_sha256: str | None = None
    """Set by a run: of its judges, and of the variables that are read but fill no field here."""
    variable_digests: VariableDigests | None = None
    """Set by a run."""

    @property
    def parts(self) -> tuple[Turn, ...]:
        """What may have attachments, in the order in which it is sent."""
        return (*self.messages, self, *self.turns)


_DERIVED = {"own_text_digest", "has_examples", "variable_digests"}
CASES: Codec[Case] = Codec(Case)
SETTINGS: Codec[SuiteSettings] = Codec(SuiteSettings)


@dataclass(frozen=True)
class Suite:
    settings: SuiteSettings
    cases: Sequence[Case]
    """A tuple, unless the suite is held only to be run, when they are `PackedCases`."""
    directory: Path
    """What relative paths, Python entries and `.env` are looked up from."""
    path: Path | None = None
    files: tuple[Path, ...] = ()
    """The suite's file and its datasets, which no export may replace."""
    filled_in: frozenset[str] = frozenset()
    """The variables that `defaults` has filled into the cases."""
    warnings: tuple[Diagnostic, ...] = ()
    """What may be a mistake, such as a column that looks meant for the cases and is not used."""

    @property
    def answer_columns(self) -> set[str]:
        """The variables that hold recorded answers, under each of their names."""
        named = {each.spec.column for each in self.configurations if each.spec.column}
        return named | set(map(plain_name, named))

    @property
    def id(self) -> str:
        return self.settings.id

    @property
    def configurations(self) -> list[Configuration]:
        return self.settings.configurations

    @cached_property
    def objectives(self) -> tuple[str, ...]:
        """What a run of it can select by."""
        scored = scored_checks(check for case in self.cases for check in case.checks)
        return *OBJECTIVES, *(f"score:{check.id}" for check in scored)

    @cached_property
    def sha256(self) -> str:
        """Of the canonical form, which layout, comments and the file's format do not change."""
        digest = hashlib.sha256(sha256_of(SETTINGS.to_data(self.settings)).encode())
        for case in self.cases:
            digest.update(sha256_of(by_digest(CASES.to_data(case, _DERIVED))).encode())
        return digest.hexdigest()
