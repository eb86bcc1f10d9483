import asyncio
import time

from textual.app import App

from llmeval_tui.tui import late_imports
from llmeval_tui.tui.app import LlmevalApp
from tests.support.app import until


async def test_the_tabs_not_yet_seen_are_imported_while_the_app_is_idle(monkeypatch, tmp_path):
    imported = []
    monkeypatch.setattr(late_imports, "_PAUSE_S", 0.01)
    monkeypatch.setattr(late_imports, "tab_class", imported.append)
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await until(pilot, lambda: len(imported) == 4)
    assert imported == ["run", "results", "compare", "history"]


async def test_nothing_is_imported_while_keys_keep_coming(monkeypatch):
    imported = []
    monkeypatch.setattr(late_imports, "_PAUSE_S", 0.05)
    monkeypatch.setattr(late_imports, "tab_class", imported.append)
    async with App().run_test() as pilot:
        imports, end = late_imports.IdleImports(pilot.app, ["run"]), time.monotonic() + 0.2
        while time.monotonic() < end:
            imports.postpone()
            await asyncio.sleep(0)
        assert not imported
        await until(pilot, lambda: imported == ["run"])
