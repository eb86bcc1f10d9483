from dataclasses import replace

from llmeval_tui.core.analysis import breakdown
from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.trial import CheckMark
from tests.support.run_tables import run_table

MARKS = {
    "passed": (CheckMark("json", "json_valid", "passed"), CheckMark("loop", "no_loop", "passed")),
    "failed": (
        CheckMark("json", "json_valid", "passed"),
        CheckMark("loop", "no_loop", "failed", 2),
    ),
    "error": (
        CheckMark("json", "json_valid", "not_evaluated"),
        CheckMark("loop", "no_loop", "not_evaluated"),
    ),
}


def sides():
    table = run_table({"a": "PFFE", "b": "PPFP"})
    tags = [("x",), ("x", "y"), ("y",), ("z",)]
    cases = [case._replace(tags=own) for case, own in zip(table.cases, tags, strict=True)]
    cases[0] = cases[0]._replace(complexity="complex")
    rows = [row._replace(checks=MARKS[row.status]) for row in table.rows]
    return ConfigurationResults.each(replace(table, cases=cases, rows=rows))


def rates(groups):
    return [(group.name, group.pass_rate, group.unscored) for group in groups]


def test_rates():
    a, _ = sides()
    assert rates(breakdown.rates_by_tag(a)) == [("x", 0.5, 0), ("y", 0, 0), ("z", None, 1)]
    assert rates(breakdown.rates_by_complexity(a)) == [("complex", 1, 0), ("simple", 0, 1)]
    assert rates(breakdown.rates_by_check(a)) == [("json", 1, 1), ("loop", 1 / 3, 1)]


def test_differences_cover_the_paired_cases():
    def listed(groups):
        return [(group.name, group.cases, group.estimate.difference) for group in groups]

    assert listed(breakdown.differences_by_tag(*sides())) == [("x", 2, 0.5), ("y", 2, 0.5)]
    assert listed(breakdown.differences_by_check(*sides())) == [("json", 3, 0), ("loop", 3, 1 / 3)]


def test_violations_by_rule():
    assert breakdown.violations_by_rule(sides()[0]) == [
        breakdown.RuleViolations("loop", "no_loop", violations=4, trials=2, cases=("c1", "c2"))
    ]


def test_the_frontier_keeps_twins_and_leaves_out_the_unknown():
    drawn = {"cheap": "PF", "twin": "PF", "dear": "PF", "best": "PP", "unpriced": "PP"}
    costs = {"dear": 0.02, "best": 0.05, "unpriced": None}
    table = run_table(drawn, rows={name: {"cost_usd": usd} for name, usd in costs.items()})
    candidates = summarise(table).candidates
    points = {p.configuration_id: p.on_frontier for p in breakdown.frontier(candidates, "cost")}
    assert points == {"cheap": True, "twin": True, "dear": False, "best": True}
    fastest = [p for p in breakdown.frontier(candidates, "latency") if p.on_frontier]
    assert [point.configuration_id for point in fastest] == ["best", "unpriced"]
