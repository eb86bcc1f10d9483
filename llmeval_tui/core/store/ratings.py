"""Each judge's latest rating, as the sentence that reports quote, and the labels behind it."""

import json
import time
from collections.abc import Iterable

from llmeval_tui.core.store.database import Database

_LISTED = "identity IN (SELECT value FROM json_each(?))"


def calibrations(database: Database, identities: Iterable[str]) -> dict[str, str | None]:
    """By identity, for the judges that were ever rated. None where the rating is withdrawn."""
    sql = f"SELECT identity, sentence FROM calibrations WHERE {_LISTED}"
    found = database.query(sql, (json.dumps(list(identities)),))
    return {identity: sentence or None for identity, sentence in found}


def keep(database: Database, identity: str, sentence: str, label_ids: Iterable[str]) -> None:
    """`label_ids` are the stored labels that it rests on, of which a golden set has none."""
    values = identity, time.time(), sentence, json.dumps(list(label_ids))
    with database.transaction() as connection:
        connection.execute("REPLACE INTO calibrations VALUES (?, ?, ?, ?)", values)


def withdraw(database: Database, label_id: str, identities: Iterable[str]) -> None:
    """Withdraw the ratings that rest on a label.

    One that does not say what it rests on goes too, if it is of one of these judges. The row stays,
    so that the runs which quoted it stop doing so.
    """
    with database.transaction() as connection:
        connection.execute(
            "UPDATE calibrations SET sentence = ''"
            f" WHERE ? IN (SELECT value FROM json_each(labels)) OR (labels IS NULL AND {_LISTED})",
            (label_id, json.dumps(list(identities))),
        )
