import pytest

from llmeval_tui.core.api.curating import Destination, propose_cases
from llmeval_tui.core.api.traces import TranscriptFields, prepare_check
from llmeval_tui.core.suite.load import load_suite
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.curate.app import CurateApp
from llmeval_tui.tui.review.screen import ReviewScreen
from tests.support.app import sees, until
from tests.support.spans import write_lines
from tests.support.transcripts import RULES, SUITE, transcript


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)
    return tmp_path / "suite.yaml"


@pytest.fixture
def launch(tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    chats = write_lines(
        tmp_path / "chats.jsonl",
        transcript("Close kit@corp.test [/bold] \x1b[2J", "delete"),
        transcript("Find teapots", "search", "search", "search"),
        transcript("Erase everything", "delete"),
    )
    return prepare_check([chats], tmp_path / "rules.yaml", TranscriptFields(), on_problem=print)


@pytest.fixture
async def app(launch, suite):
    curation = await propose_cases(launch, Destination(suite), limit=20, mask=True)
    return CurateApp(curation.proposals, suite)


async def test_traces_become_cases_by_accepting_editing_and_skipping(app, suite):
    async with app.run_test(size=(160, 48)) as pilot:
        await sees(pilot, "✗ confirm-first: delete lacks an earlier successful confirm")
        await sees(pilot, "k…@corp.test → person1@example.com")
        await sees(pilot, "[/bold]")
        await pilot.press("w", "a", "e")
        await sees(pilot, "Checks of find-teapots")
        app.focused.insert("- {kind: contain, text: teapot}")
        await pilot.press("ctrl+s")
        await sees(pilot, 'Did you mean "contains"?')
        app.focused.text = app.focused.text.replace("contain,", "contains,")
        await pilot.press("ctrl+s")
        await sees(pilot, "2 accepted")
        await pilot.press("s")
        await sees(pilot, "2 accepted · 1 skipped · 0 open")
        assert suite.read_text() == SUITE
        await pilot.press("w")
        await until(pilot, lambda: app.merged)
    _, closing, finding = load_suite(suite).cases
    assert closing.input == "Close person1@example.com [/bold] \x1b[2J"
    assert [check.id for check in finding.checks] == ["confirm-first", "no-loops", "contains"]
    assert app.merged.revision == "r10"


async def test_quitting_asks_about_accepted_cases(app, suite):
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(pilot, "3 open")
        await pilot.press("A", "ctrl+q")
        await sees(pilot, "3 accepted cases not yet added")
        await pilot.click("#discard")
    assert (app.merged, suite.read_text()) == (None, SUITE)


async def test_a_suite_broken_meanwhile_loses_no_decision(app, suite):
    async with app.run_test(size=(80, 24), notifications=True) as pilot:
        await sees(pilot, "3 open")
        suite.write_text(SUITE + "nonsense: 1\n")
        await pilot.press("a", "w")
        await sees(pilot, "nonsense")
        suite.write_text(SUITE)
        await pilot.press("w")
        await until(pilot, lambda: app.merged)
    assert len(load_suite(suite).cases) == 2


async def test_a_trace_of_a_stored_run_is_promoted_to_the_open_suite_once(launch, suite):
    run = await launch.go()
    app = LlmevalApp(suite)
    async with app.run_test(size=(120, 36), notifications=True) as pilot:
        await until(pilot, lambda: app.workspace.suite)
        await app.push_screen(ReviewScreen(run))
        await sees(pilot, "1 of 3")
        await pilot.press("a")
        await sees(pilot, "To be added")
        await pilot.press("a", "w")
        await until(pilot, lambda: len(app.workspace.suite.cases) == 2)
        await pilot.press("a")
        await sees(pilot, "already has a case")
    assert load_suite(suite).cases[1].source.startswith("trace chats-")


async def test_a_run_of_traces_opens_in_results(launch, suite):
    run = await launch.go()
    app = LlmevalApp(suite)
    async with app.run_test(size=(160, 48)) as pilot:
        app.workspace.open_run(run.id)
        await pilot.press("3")
        await sees(pilot, "chats-2")
        await sees(pilot, "failed 3 of 3 cases")
