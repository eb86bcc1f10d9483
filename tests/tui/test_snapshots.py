"""The main screens, as pictures. After a deliberate change: pytest --snapshot-update."""

import asyncio
import shutil
from datetime import datetime
from types import SimpleNamespace

import pytest

from llmeval_tui.core.api.samples import tour_suite_path
from llmeval_tui.core.model.events import (
    CallInProgress,
    CheckTally,
    ConfigurationProgress,
    Progress,
    RecentFailure,
)
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.run.planning import describe
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.workspace import Live
from llmeval_tui.worker import Start
from tests.support.app import sees, settled
from tests.support.runs import run

SMALL, LARGE = (80, 24), (160, 48)


@pytest.fixture(autouse=True)
def in_colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def suite(tmp_path):
    return tmp_path / shutil.copy(tour_suite_path(), tmp_path)


@pytest.fixture
def stored(suite, monkeypatch):
    """A run with a fixed id, made at noon in whatever zone this is."""
    noon = datetime(2024, 5, 3, 12).timestamp()
    monkeypatch.setattr(describe, "time", SimpleNamespace(time=lambda: noon))
    monkeypatch.setattr(describe, "new_run_id", lambda: "5eed1234")
    asyncio.run(run(load_suite(suite)))


def steps(*pairs):
    """Each is a key to press, or None, and the text that it brings up."""

    async def follow(pilot):
        pilot.app.animation_level = "none"
        for key, text in pairs:
            await pilot.press(*[key] if key else [])
            await sees(pilot, text)
            await settled(pilot)

    return follow


OPEN = (None, "Instructions")
RESULTS = ("3", "did not pass")
SCREENS = {
    "suite": (LARGE, []),
    "suite-small": (SMALL, []),
    "run-form": (SMALL, [("2", "Tokens in")]),
    "results-small": (SMALL, [RESULTS]),
    "results-light": ((140, 40), [("ctrl+t", "Cases"), RESULTS, (None, "Checks")]),
    "cases": (SMALL, [RESULTS, ("c", "24 cases")]),
    "violations": (SMALL, [RESULTS, ("v", "called_before")]),
    "compare": (LARGE, [("4", "Input")]),
    "compare-small": (SMALL, [("4", "Cases that differ")]),
    "history": (SMALL, [("5", "The gate fails")]),
}


@pytest.mark.parametrize("name", SCREENS)
def test_screen(snap_compare, suite, stored, name):
    size, keys = SCREENS[name]
    assert snap_compare(LlmevalApp(suite), terminal_size=size, run_before=steps(OPEN, *keys))


def test_welcome(snap_compare, tmp_path):
    assert snap_compare(LlmevalApp(tmp_path), run_before=steps((None, "Take the tour")))


def test_a_run_in_progress(snap_compare, suite):
    def configuration(name, failed, interval, cost_usd):
        return ConfigurationProgress(
            id=name,
            total=300,
            passed=200 - failed,
            failed=failed,
            errors=0,
            pass_rate=1 - failed / 200,
            pass_interval=interval,
            checks=(CheckTally("is-json", 200, 0, 0), CheckTally("team", 200 - failed, failed, 0)),
            p50_ms=410,
            recent_ms=(300, 420, 900, 410, 150, 380, 640),
            cost_usd=cost_usd,
            stopped=None,
        )

    progress = Progress(
        total=600,
        done=400,
        elapsed_s=10,
        per_second=40,
        retrying=2,
        spent_usd=0.41,
        max_cost_usd=2,
        configurations=(
            configuration("small", 18, (0.86, 0.94), 0.04),
            configuration("large", 6, (0.94, 0.99), 0.37),
        ),
        in_flight=(
            CallInProgress(TrialKey("refund-17", "large"), 1200, "Your refund was sent on"),
        ),
        recent_failures=(
            RecentFailure(TrialKey("late-parcel", "small"), "failed", "team", "lacks shipping"),
        ),
    )

    async def watch(pilot):
        await steps(OPEN, ("2", "Tokens in"))(pilot)
        info = RunInfo(id="5eed1234", created_at=0, suite_id="tickets")
        pilot.app.workspace.live = Live(Start("", RunOptions()), info, progress)
        await steps((None, "lacks shipping"))(pilot)

    assert snap_compare(LlmevalApp(suite), run_before=watch)
