"""Making one trial of a stored run a case of the open suite."""

import asyncio

from llmeval_tui.core.api.curating import propose_case
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.curate.screen import CurateScreen
from llmeval_tui.tui.paths import is_sample
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.workspace import Workspace


async def promote(workspace: Workspace, run: StoredRun, key: TrialKey) -> None:
    """Await it in a worker. The editor follows the file once that is written."""
    path = workspace.suite_path
    if path is None or is_sample(path):
        tell(workspace, "First open a suite of your own in the Suite tab, to add it to.", "warning")
        return
    if workspace.unsaved:
        tell(workspace, f"{path.name} has unsaved changes. Save them first.", "warning")
        return
    try:
        proposal = await asyncio.to_thread(propose_case, run, key, path)
    except LlmevalError as error:
        tell(workspace, error, "warning")
        return
    merged = await workspace.app.push_screen_wait(CurateScreen([proposal], path))
    if merged and merged.added:
        tell(workspace, f"Added {merged.added[0]} to {path.name}, as revision {merged.revision}.")
