import os
import sys

import pytest
from textual.app import App

from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from tests.support.app import screen_text, sees, until
from tests.support.attachments import PDF, RED
from tests.support.runs import cases, run, scripted, suite_of


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in viewer is a shell script")
async def test_a_trial_shows_its_picture_and_opens_it_outside(tmp_path, monkeypatch, home):
    for name in "open", "xdg-open":
        (tmp_path / name).write_text(f'#!/bin/sh\ncp "$1" "{tmp_path}/opened.${{1##*.}}"\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "scan.sh").write_bytes(RED)
    (tmp_path / "gone.pdf").write_bytes(PDF)
    first, second = cases(2)
    asked = [first | {"attachments": ["scan.sh"]}, second | {"attachments": ["gone.pdf"]}]
    stored = await run(suite_of([scripted("a", "no")], asked, tmp_path))
    for path in tmp_path / "scan.sh", tmp_path / "gone.pdf", *home.glob("attachments/*.pdf"):
        path.unlink()
    app = App()
    async with app.run_test(size=(80, 40)) as pilot:
        app.push_screen(TrialScreen(stored, [TrialKey("c0", "a"), TrialKey("c1", "a")]))
        await sees(pilot, "scan.sh (40 × 30, 1 kB)")
        rows = [n for n, line in enumerate(screen_text(app).split("\n")) if "▄" * 40 in line]
        assert len(rows) == 15
        assert app.screen.get_style_at(10, rows[0]).color.triplet == (255, 0, 0)
        await pilot.press("o")
        await until(pilot, lambda: app._notifications)
        assert (tmp_path / "opened.png").read_bytes() == RED
        await pilot.press("n")
        await sees(pilot, "The file is not on this machine")
