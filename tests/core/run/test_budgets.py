import asyncio

import pytest

from llmeval_tui.core.api.running import estimate_run, prepare_resume
from llmeval_tui.core.api.runs import delete_run, report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import Completion
from llmeval_tui.core.run.overrides import Overrides
from tests.support.runs import DOLLAR_A_TOKEN, Echo, cases, hosted, run, suite_of


class DollarACall:
    """Slow enough that calls overlap."""

    def __init__(self, usage=None):
        self.calls = 0
        self.usage = Usage(10, 1) if usage is None else usage or None

    async def complete(self, request):
        self.calls += 1
        await asyncio.sleep(0.002)
        return Completion(text="question", usage=self.usage)


@pytest.mark.parametrize("spec", [{}, {"max_output_tokens": 1}, {"max_output_tokens": 3}])
async def test_the_cap_counts_calls_in_flight(spec):
    provider = DollarACall()
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, **spec)], cases(50))
    stored = await run(suite, providers={"a": provider}, max_cost=10, concurrency=32)
    assert provider.calls == stored.info.spent_usd == 11 - spec.get("max_output_tokens", 1)
    assert "--max-cost" in stored.info.stopped["a"]
    assert report_of(stored).decision.exit_code == 3


async def test_the_cap_covers_the_whole_run_across_resumes():
    provider = DollarACall()
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN)], cases(8))
    stored = await run(suite, providers={"a": provider}, max_cost=3)
    await prepare_resume(stored.id, overrides=Overrides({"a": provider})).go()
    assert provider.calls == 3
    await prepare_resume(stored.id, overrides=Overrides({"a": provider}), max_cost=8).go()
    assert (provider.calls, report_of(stored).decision.exit_code) == (8, 0)


async def test_a_server_that_reports_no_usage_still_meets_the_cap():
    provider = DollarACall(usage=False)
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN)], cases(50))
    stored = await run(suite, providers={"a": provider}, max_cost=10)
    assert 1 <= provider.calls <= 10
    assert stored.info.spent_usd is None


async def test_a_cap_is_refused_where_prices_are_unknown():
    with pytest.raises(InputError, match='prices of configuration "a" are unknown'):
        await run(suite_of([hosted("a")], cases(1)), max_cost=1)


async def test_the_daily_budget_spans_runs_even_deleted_ones():
    provider = DollarACall()
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, daily_budget_usd=5)], cases(3))
    delete_run((await run(suite, providers={"a": provider})).id)
    stored = await run(suite, providers={"a": provider})
    assert provider.calls == 5
    assert "daily_budget_usd" in stored.info.stopped["a"]


@pytest.mark.parametrize(
    "spec", [{"max_input_tokens": 1}, {"max_cost_usd": 4, "max_output_tokens": 5}]
)
async def test_a_call_past_its_own_limit_is_not_made(spec):
    provider = Echo()
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, **spec)], cases(2))
    stored = await run(suite, providers={"a": provider})
    assert not provider.asked
    assert [trial.error_category for trial in stored.trials()] == ["budget_exceeded"] * 2


def test_an_estimate_needs_no_key_and_counts_judges_apart():
    judge = hosted("j", prices=DOLLAR_A_TOKEN, max_output_tokens=2)
    configurations = [hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=5), hosted("b")]
    suite = suite_of(configurations, cases(4, {"kind": "judge"}), judges=[judge])
    estimate = estimate_run(suite, RunOptions(repeats=3, limit=2))
    assert (estimate.calls, estimate.judge_calls, estimate.cost_usd) == (12, 12, None)
    assert [(c.cost_usd, c.judge_usd) for c in estimate.configurations] == [(30, 12), (None, 12)]


async def test_estimated_costs_still_count_after_a_resume():
    provider = DollarACall(usage=False)
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, max_output_tokens=2)], cases(20))
    stored = await run(suite, providers={"a": provider}, max_cost=9)
    before = provider.calls
    await prepare_resume(stored.id, overrides=Overrides({"a": provider})).go()
    assert 0 < before == provider.calls


@pytest.mark.parametrize(("daily_usd", "capped"), [(100, ("a",)), (1, ())])
async def test_a_run_knows_whether_its_cap_stopped_it(daily_usd, capped):
    suite = suite_of([hosted("a", prices=DOLLAR_A_TOKEN, daily_budget_usd=daily_usd)], cases(5))
    stored = await run(suite, providers={"a": DollarACall()}, max_cost=3)
    assert (list(stored.info.stopped), stored.info.capped) == (["a"], capped)
    await prepare_resume(stored.id, overrides=Overrides({"a": DollarACall()}), max_cost=50).go()
    assert stored.info.capped == ()
