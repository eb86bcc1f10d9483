"""Write the pictures in docs/images, by taking the app's tour with a store of its own."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from textual.pilot import Pilot

from llmeval_tui.tui.app import LlmevalApp

IMAGES = Path(__file__).parent.parent / "docs" / "images"
RUN_SIZE, SIZE = (132, 26), (144, 42)
TRIALS_BEFORE_THE_PICTURE = 32


async def until(pilot: Pilot[None], condition: Callable[[], object]) -> None:
    async with asyncio.timeout(60):
        while not condition():
            await pilot.pause(0.05)


async def save(pilot: Pilot[None], name: str) -> None:
    await pilot.pause(0.7)  # For panes to fill, and for answers to stream in part of the way.
    (IMAGES / f"{name}.svg").write_text(pilot.app.export_screenshot(simplify=True), "utf-8")


async def take_the_tour(folder: Path) -> None:
    app = LlmevalApp(folder)
    workspace = app.workspace

    def trials_done() -> int:
        return workspace.live.progress.done if workspace.live and workspace.live.progress else 0

    async with app.run_test(size=RUN_SIZE) as pilot:
        await until(pilot, lambda: app.query("Welcome OptionList:focus"))
        await pilot.press("enter")
        await until(pilot, lambda: trials_done() >= TRIALS_BEFORE_THE_PICTURE)
        await save(pilot, "run")
        await until(pilot, lambda: workspace.opened and workspace.opened.info.status == "finished")
        await pilot.resize_terminal(*SIZE)
        await pilot.press("3")
        await until(pilot, lambda: app.query("SummaryView.-failures"))
        await save(pilot, "results")
        await pilot.press("4")
        await until(pilot, lambda: app.query("CompareTab .-has-case"))
        await save(pilot, "compare")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LLMEVAL_HOME"] = folder
        os.environ.pop("NO_COLOR", None)
        asyncio.run(take_the_tour(Path(folder)))


if __name__ == "__main__":
    main()
