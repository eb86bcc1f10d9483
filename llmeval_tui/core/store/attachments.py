"""The store's copies of attachments: each file once, under its digest, beside the database."""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from llmeval_tui.core.model.attachment import FOLDER, Attachment, AttachmentError
from llmeval_tui.core.store.database import Database

_IN_LABEL = re.compile(r'"sha256":"(\w{64})"')


def keep(database: Database, run: int, attachments: Iterable[Attachment]) -> None:
    """One that is not on this machine, as a report's may not be, is only named."""
    distinct = {each.sha256: each for each in attachments}
    if database.path is None or not distinct:
        return
    with database.transaction() as connection:  # First, so that no `sweep` takes a new copy.
        rows = ((run, sha256) for sha256 in distinct)
        connection.executemany("INSERT OR IGNORE INTO attachments VALUES (?, ?)", rows)
    folder = database.path.parent / FOLDER
    with database.explained():
        folder.mkdir(exist_ok=True)
        for each in distinct.values():
            with suppress(AttachmentError):
                _copy(each, folder / each.file_name)


def sweep(database: Database) -> int:
    """Delete the files that no run and no label has. Returns their bytes."""
    if database.path is None or not (folder := database.path.parent / FOLDER).is_dir():
        return 0
    freed = 0
    with database.transaction():
        used = {sha256 for (sha256,) in database.query("SELECT DISTINCT sha256 FROM attachments")}
        for (body,) in database.query("SELECT body FROM labels WHERE instr(body, 'sha256')"):
            used.update(_IN_LABEL.findall(body))
        for path in folder.iterdir():
            if path.name.partition(".")[0] not in used:
                freed += path.stat().st_size
                path.unlink()
    return freed


def _copy(attachment: Attachment, path: Path) -> None:
    if path.exists() and path.stat().st_size == attachment.size:
        return
    draft = path.with_suffix(f".{secrets.token_hex(4)}.tmp")
    try:
        draft.write_bytes(attachment.read())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
