"""Pass and fail labels. Each belongs to an answer, not to a run, and holds its own copy of it."""

from dataclasses import dataclass
from typing import NamedTuple

from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.workspace import FileChange
from llmeval_tui.core.store.database import Database


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """What was asked and answered, with all that a judge would be shown."""

    case_id: str
    input: str
    output: str
    instructions: str = ""
    messages: tuple[Message, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    steps: tuple[Step, ...] | None = None
    file_changes: tuple[FileChange, ...] | None = None
    context: str = ""
    reference: str = ""

    @property
    def id(self) -> str:
        """The same wherever this prompt got this answer by these steps, whatever the checks."""
        turns = [(turn.role, turn.content) for turn in self.messages]
        steps = [(step.tool, step.args, step.result, step.error) for step in self.steps or ()]
        attached = (*(turn.attachments for turn in self.messages), self.attachments)
        files = [each.sha256 for turn in attached for each in turn]
        changes = [(each.path, each.action, each.content) for each in self.file_changes or ()]
        digest = sha256_of(
            [self.instructions, turns, self.input, steps, self.output, *files, *changes]
        )
        return f"{self.case_id}-{digest[:8]}"


_EXCHANGES: Codec[Exchange] = Codec(Exchange)


class Label(NamedTuple):
    exchange: Exchange
    passes: bool
    shuffle: str | None
    """The seed of the shuffled order that asked for it. None if it was chosen in any other way."""


class Labels:
    """One suite's labels."""

    def __init__(self, database: Database, suite_id: str) -> None:
        self._database = database
        self._suite_id = suite_id

    def all(self) -> list[Label]:
        sql = "SELECT body, passes, shuffle FROM labels WHERE suite_id = ? ORDER BY rowid"
        found = self._database.query(sql, (self._suite_id,))
        return [Label(_EXCHANGES.loads(body), bool(passes), seed) for body, passes, seed in found]

    def give(self, label: Label) -> None:
        exchange, passes, shuffle = label
        values = self._suite_id, exchange.id, passes, _EXCHANGES.dumps(exchange), shuffle
        with self._database.transaction() as connection:
            connection.execute("REPLACE INTO labels VALUES (?, ?, ?, ?, ?)", values)

    def clear(self, exchange: Exchange) -> None:
        with self._database.transaction() as connection:
            sql = "DELETE FROM labels WHERE suite_id = ? AND id = ?"
            connection.execute(sql, (self._suite_id, exchange.id))


def labelled_suites(database: Database) -> list[str]:
    return [name for (name,) in database.query("SELECT DISTINCT suite_id FROM labels")]
