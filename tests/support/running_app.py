"""The app open on a suite, for tests of starting and watching runs."""

import json
from contextlib import asynccontextmanager

from llmeval_tui.tui.app import LlmevalApp
from tests.support.app import sees, until


def write_suite(directory, configurations, cases, **fields):
    path = directory / "suite.json"
    data = {"id": "test", "configurations": configurations, "cases": cases, **fields}
    path.write_text(json.dumps(data, indent=1))
    return path


@asynccontextmanager
async def at_run_form(path, size=(120, 40)):
    app = LlmevalApp(path)
    async with app.run_test(size=size, notifications=True) as pilot:
        await until(pilot, lambda: app.workspace.suite)
        await pilot.press("2")
        await sees(pilot, "Tokens in")
        yield pilot


async def landed(pilot, trials=1):
    """Wait until so many trials of the run that is going on are stored."""
    workspace = pilot.app.workspace
    await until(
        pilot, lambda: (live := workspace.live) and live.progress and live.progress.done >= trials
    )


def engine_of(app):
    return app.workspace._engine._process
