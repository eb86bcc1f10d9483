import re
from dataclasses import replace

import pytest

from llmeval_tui.core.api.runs import find_run, list_runs, report_of
from llmeval_tui.core.api.samples import default_suite_path, tour_suite_path
from llmeval_tui.core.model.events import CheckTally, ConfigurationProgress, Progress, RecentFailure
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.run.drawing import check_bar, duration
from llmeval_tui.tui.run.feed import RecentFailures
from llmeval_tui.tui.suite.setup import SetupDialog
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.workspace import Live
from llmeval_tui.worker import Start
from tests.support.app import screen_text, sees, until
from tests.support.running_app import at_run_form, landed, write_suite
from tests.support.runs import DOLLAR_A_TOKEN, cases, hosted, run, scripted, served

NASTY = "[/bold]\x1b[2J"


def going(failures, configurations=1, name="a"):
    """A run in which so many trials have failed."""
    each = ConfigurationProgress(
        id=name,
        total=900,
        passed=0,
        failed=failures,
        errors=0,
        pass_rate=0,
        pass_interval=(0, 0.2),
        checks=(CheckTally(name, 0, failures, 0),),
        p50_ms=410,
        recent_ms=(400, 420),
        cost_usd=None,
        stopped=None,
    )
    latest = range(failures)[::-1][:50]
    progress = Progress(
        total=900,
        done=failures,
        elapsed_s=1,
        per_second=30,
        retrying=2,
        spent_usd=0.41,
        max_cost_usd=2,
        configurations=(each,) * configurations,
        in_flight=(),
        recent_failures=tuple(
            RecentFailure(TrialKey(f"case-{n}", name), "failed", name, name) for n in latest
        ),
    )
    info = RunInfo(id="0", created_at=0, suite_id="test")
    return Live(Start("", RunOptions()), info, progress)


def test_one_failure_in_thousands_still_shows_on_its_bar():
    assert check_bar(CheckTally("x", 5000, 1, 1), 10).plain == "■■■■■■■■×·"


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.2, "<1 s"), (59.7, "1 min 00 s"), (7800, "2 h 10 min")]
)
def test_durations(seconds, words):
    assert duration(seconds) == words


async def test_the_app_and_headless_mode_give_the_same_report():
    async with at_run_form(default_suite_path(), size=(80, 24)) as pilot:
        await pilot.press("r")
        await sees(pilot, "careful is selected")
        ours = pilot.app.workspace.opened.report
        await sees(pilot, "What goes wrong most")
        await pilot.press("enter")
        await sees(pilot, "1 case on quick")
        await pilot.press("enter")
        await until(pilot, lambda: isinstance(pilot.app.screen, TrialScreen))
        await pilot.press("escape", "escape", "n")
        await sees(pilot, "12 simulated calls")
    theirs = report_of(await run(load_suite(default_suite_path()), fixtures=True))

    def findings(report):
        candidates = [replace(c, mean_reuse_ms=None) for c in report.candidates]
        headlines = [comparison.headline for comparison in report.comparisons]
        return candidates, headlines, report.selection, report.decision, report.limitations

    assert findings(ours) == findings(theirs)


async def test_a_stopped_run_resumes_with_a_key(tmp_path, start_mock):
    path = write_suite(tmp_path, [served("a", start_mock(latency_ms=100))], cases(15))
    async with at_run_form(path, size=(80, 24)) as pilot:
        await pilot.press("r")
        await landed(pilot)
        await sees(pilot, "In flight")
        await pilot.press("s")
        await sees(pilot, "No verdict")
        await pilot.press("u")
        await sees(pilot, "The gate holds")
    assert [(r.info.status, r.done) for r in list_runs()] == [("finished", 15)]


async def test_a_run_that_its_cap_stopped_asks_for_a_higher_one(tmp_path, start_mock):
    priced = served("a", start_mock(), prices=DOLLAR_A_TOKEN, max_output_tokens=10)
    async with at_run_form(write_suite(tmp_path, [priced], cases(10))) as pilot:
        pilot.app.query_one("RunForm #cap").value = "12"
        await sees(pilot, "may reach the cap")
        await pilot.press("r")
        await sees(pilot, "No verdict")
        await pilot.press("u")
        await sees(pilot, "The spend cap of $12.00 stopped this run")
        await pilot.press(*"500", "enter")
        await sees(pilot, "The gate holds")
        assert "of $500.00" in screen_text(pilot.app)
    assert find_run("latest").options.max_cost == 500


async def test_a_missing_key_shows_its_fix(tmp_path, start_mock):
    keyless = served("a", start_mock(), api_key_env="ABSENT_API_KEY")
    async with at_run_form(write_suite(tmp_path, [keyless], cases(5)), (80, 24)) as pilot:
        await pilot.press("r")
        await sees(pilot, "No verdict")
        await sees(pilot, "! ABSENT_API_KEY is not set. Export it")


async def test_a_run_that_cannot_start_says_why(tmp_path):
    async with at_run_form(write_suite(tmp_path, [hosted("a")], cases(1))) as pilot:
        pilot.app.workspace.start(Start(str(tmp_path / "suite.json"), RunOptions(fixtures=True)))
        await sees(pilot, "needs a fixture for every pair")
        await pilot.press("n")
        await sees(pilot, "Estimate")


async def test_the_tour_ends_with_a_comparison_and_an_offer():
    async with at_run_form(tour_suite_path(), size=(80, 24)) as pilot:
        pilot.app.workspace.start(Start(str(tour_suite_path()), RunOptions(), pace_s=0.01))
        await sees(pilot, "v2 is worse than v1")
        assert "simulated" in screen_text(pilot.app)
        [offer] = [b for b in pilot.app.query("Ending Button") if b.name == "set_up"]
        await pilot.click(offer)
        await until(pilot, lambda: isinstance(pilot.app.screen, SetupDialog))


async def test_failures_are_followed_until_the_user_takes_the_cursor(tmp_path):
    path = write_suite(tmp_path, [scripted("a", "x")], cases(1))
    async with at_run_form(path, size=(80, 24)) as pilot:
        workspace, feed = pilot.app.workspace, pilot.app.query_one(RecentFailures)
        workspace.live = going(30)
        await sees(pilot, "case-29")
        assert "30/900 done · 30/s · 29 s left · 2 retrying · $0.41 of $2.00" in screen_text(
            pilot.app
        )
        workspace.live = going(40)
        await sees(pilot, "case-39")
        await pilot.press("up")
        held = feed.scroll_y
        workspace.live = going(200)
        await sees(pilot, "90 listed; Results has all")
        assert (feed.keys[feed.row].case_id, feed.scroll_y) == ("case-38", held)
        await pilot.press("end", "1")
        workspace.live = going(210)
        await pilot.pause(0.5)
        assert feed.count == 90, "nothing is painted while hidden"
        await pilot.press("2")
        await sees(pilot, "case-209")


async def test_a_hundred_configurations_with_awkward_names_fit(tmp_path):
    path = write_suite(tmp_path, [scripted("a", "x")], cases(1))
    async with at_run_form(path, size=(80, 24)) as pilot:
        pilot.app.workspace.live = going(3, configurations=100, name=NASTY + "long" * 50)
        await sees(pilot, "p50 410 ms")
        await sees(pilot, "Failures 300")
        text = screen_text(pilot.app)
    assert "╭─ [/bold]\ufffd[2J" in text
    assert "cost unknown" in text and "In flight" in text
    assert "\x1b" not in text


async def test_a_race_shows_who_dropped_out_and_when(tmp_path):
    sides = [scripted("poor", "no"), scripted("good", "question")]
    path = write_suite(tmp_path, sides, cases(40), objective="pass_rate")
    async with at_run_form(path) as pilot:
        await pilot.click("#stop-early")
        await pilot.press("r")
        await sees(pilot, "poor dropped out after 8 cases, beaten by good.")
        await sees(pilot, "Dropped out after 8 cases")
        await pilot.press("o")
        await sees(pilot, "after 8")
        assert not re.search(r"could be +unknown", screen_text(pilot.app))
