from dataclasses import replace

import pytest

from llmeval_tui.core.api.runs import open_run
from llmeval_tui.tui.results.plot import draw
from tests.support.runs import cases, run, scripted, suite_of


@pytest.fixture
async def report_with():
    await run(suite_of([scripted("a", "question")], cases(1)))
    report = open_run("latest").report

    def build(*points):
        candidates = tuple(
            replace(
                report.candidates[0],
                configuration_id=name,
                pass_rate=rate,
                pass_interval=(rate * 0.9, min(1, rate + 0.05)),
                estimated_usd=usd,
            )
            for name, rate, usd in points
        )
        return replace(report, candidates=candidates, selection=None)

    return build


def test_the_frontier_is_marked_and_an_unknown_cost_is_listed(report_with):
    report = report_with(("cheap", 0.6, 1), ("poor", 0.5, 3), ("good", 0.9, 4), ("local", 1, None))
    lines = [line.plain for line in draw(report, "cost", 76, 20)]
    text = "\n".join(lines)
    assert all(label in text for label in ("● cheap 60%", "○ poor 50%", "● good 90%"))
    assert lines[-1] == "Not plotted, for an unknown cost or pass rate: local."
    assert text.count("local") == 1


@pytest.mark.parametrize("size", [(0, 0), (30, 7), (76, 18), (196, 44)])
def test_a_crowd_stays_inside(report_with, size):
    report = report_with(*((f"界-{n}", n / 99, 1.1**n) for n in range(100)))
    lines = list(draw(report, "cost", *size))
    assert len(lines) <= size[1]
    assert all(line.cell_length <= size[0] for line in lines)
