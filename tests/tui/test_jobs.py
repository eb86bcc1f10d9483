"""Whole jobs, by keys alone. review/ has calibrating a judge, and curate/ has traces to cases."""

import json

from llmeval_tui.tui.app import LlmevalApp
from tests.support.app import screen_text, sees, until
from tests.support.running_app import write_suite
from tests.support.runs import served


async def test_pick_the_cheapest_configuration_for_a_spreadsheet(tmp_path, start_mock):
    rows = [f"Ticket {n} is for {team},{team}" for n, team in enumerate(["billing", "returns"] * 5)]
    (tmp_path / "tickets.csv").write_text("\n".join(["Ticket,Team", *rows]))
    server = start_mock()

    def priced(name, usd, **fields):
        prices = {"input_per_million": usd, "output_per_million": usd}
        return served(name, server, prices=prices) | fields

    write_suite(
        tmp_path,
        [priced("dear", 50), priced("cheap", 2), priced("wrong", 1, prompt={"input": "No idea."})],
        [],
        objective="priced_cost",
        datasets=[{"path": "tickets.csv"}],
        defaults={"input": "{{ ticket }}", "checks": [{"kind": "contains", "text": "{{ team }}"}]},
    )
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await sees(pilot, "Ticket 0 is for billing")
        await pilot.press("r")
        await sees(pilot, "30 calls · about $")
        await pilot.press("r")
        await sees(pilot, "The gate holds")
        await pilot.press("o")
        await sees(pilot, "★ Use cheap.")
        await pilot.press("end", "enter")
        await sees(pilot, "No idea.")


async def test_gate_an_agent_from_a_first_launch(tmp_path, monkeypatch):
    monkeypatch.setattr("llmeval_tui.tui.suite.tab.TOUR_PACE_S", 0.01)
    async with LlmevalApp(tmp_path).run_test() as pilot:
        await sees(pilot, "Take the tour")
        await pilot.press("enter")
        await sees(pilot, "✗ The gate fails. v2 failed 5 critical cases")
        await pilot.press("3")
        await sees(pilot, "◆ delete_account lacks an earlier")
        assert screen_text(pilot.app).count("v2 failed 5 critical cases") == 1
        await pilot.press("down", "enter")
        await sees(pilot, "step 1: delete_account lacks an earlier successful ask_to_confirm")
        await pilot.press("escape", "4")
        await sees(pilot, "B is worse")
        await pilot.press("e", "down", "down", "enter", "enter")
        await until(pilot, lambda: list(tmp_path.glob("llmeval-comparison-*.json")))
    [exported] = tmp_path.glob("llmeval-comparison-*.json")
    assert '"verdict": "worse"' in json.dumps(json.loads(exported.read_text()))
