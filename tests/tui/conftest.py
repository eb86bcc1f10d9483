"""What every test of the app needs."""

from contextlib import asynccontextmanager

import pytest
from textual.app import App

from tests.support import textual_shortcuts, warm_engine


@pytest.fixture(autouse=True)
def _repeats_no_work(monkeypatch):
    textual_shortcuts.install(monkeypatch)
    warm_engine.install(monkeypatch)


@pytest.fixture(autouse=True)
def _ends_as_quitting_does(monkeypatch):
    """Quitting cancels the workers before the widgets go, and `run_test` does the reverse."""
    run_test = App.run_test

    @asynccontextmanager
    async def cancelling_first(app, **options):
        async with run_test(app, **options) as pilot:
            try:
                yield pilot
            finally:
                app.workers.cancel_all()

    monkeypatch.setattr(App, "run_test", cancelling_first)
