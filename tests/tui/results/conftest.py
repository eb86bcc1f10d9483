from contextlib import asynccontextmanager

import pytest

from llmeval_tui.tui.app import LlmevalApp
from tests.support.app import sees


@pytest.fixture
def results(tmp_path):
    """Opens the app on the Results tab, which finds the latest run by itself."""

    @asynccontextmanager
    async def opened(size=(80, 24), showing="Configurations"):
        app = LlmevalApp(tmp_path)
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            app.workspace.show("results")
            await sees(pilot, showing)
            yield pilot

    return opened
