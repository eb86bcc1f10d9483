"""The views of a run that has scores."""

from llmeval_tui.core.api.public import load_suite
from llmeval_tui.core.api.samples import samples_directory
from tests.support.app import screen_text, sees
from tests.support.runs import run


async def test_from_the_heat_map_to_the_cases_of_a_cell(results):
    await run(load_suite(samples_directory() / "classifier.yaml"))
    async with results(showing="0.925 (0.801–0.974)") as pilot:
        await pilot.press("h")
        await sees(pilot, "intent · new · macro-F1 0.926")
        await pilot.press("o")
        await sees(pilot, "expected returns → given billing")
        assert "4 of its 10 trials · recall 40% · precision 100%" in screen_text(pilot.app)
        await pilot.press("enter")
        await sees(pilot, "The lamp came broken")
        assert "1 of 4" in screen_text(pilot.app)
        await pilot.press("escape", "n")
        await sees(pilot, "2 of its 10 trials")


async def test_from_a_mean_to_the_passages_of_its_lowest_score(results):
    await run(load_suite(samples_directory() / "rag" / "suite.yaml"))
    async with results(size=(100, 30)) as pilot:
        assert "Heatmap" not in screen_text(pilot.app)
        await pilot.press("h", "a", "down", "down")
        await sees(pilot, "Lowest first: ndcg · word-stems")
        await pilot.press("enter", "enter")
        await sees(pilot, "✓ 2 of 2 relevant")
        text = screen_text(pilot.app)
        assert "score 0.920" in text and "✓ 1. [" in text and "✓ 2. [" not in text
        await pilot.press("escape", "o")
        await sees(pilot, "Highest first")
