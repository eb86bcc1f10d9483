"""Questions to settle before an order goes to the engine. Await these in a worker."""

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.dialogs import Ask
from llmeval_tui.tui.wording import in_the_apps_words
from llmeval_tui.tui.workspace import Workspace
from llmeval_tui.worker import Resume


async def edits_are_settled(workspace: Workspace) -> bool:
    """The engine reads the file, so unsaved edits would silently be left out."""
    return await workspace.edits_are_settled("Run", "Run the saved file")


async def resume(workspace: Workspace, info: RunInfo, cap_usd: float | None) -> None:
    """Where `cap_usd` stopped the run, it would do so again, so a higher one is asked for."""
    if cap_usd is None or not info.capped:
        workspace.start(Resume(info.id))
        return
    question = (
        f"The spend cap of {figures.dollars(cap_usd)} stopped this run. "
        "How many dollars may it spend in all?"
    )
    answer = await workspace.app.push_screen_wait(Ask("Resume", question, f"{cap_usd * 2 or 1:g}"))
    try:
        higher = RunOptions(max_cost=dollars_in(answer or "")).max_cost
    except InputError as error:
        tell(workspace, in_the_apps_words(error), "error")
        return
    if higher is not None and higher <= cap_usd:
        tell(workspace, f"Give a cap above {figures.dollars(cap_usd)} to go on.", "warning")
    elif higher is not None:
        workspace.start(Resume(info.id, higher))


def dollars_in(text: str) -> float | None:
    try:
        return float(text.replace("$", "")) if text.strip() else None
    except ValueError:
        raise InputError(f'The spend cap is in dollars, such as 2.50, not "{text}".') from None
