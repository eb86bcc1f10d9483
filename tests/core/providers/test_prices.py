import pytest

from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.prices import estimate_tokens, pricer_for
from tests.support.wire import spec_for


def test_the_suites_prices_prevail_and_bill_cached_tokens_once():
    prices = {"input_per_million": 10, "cache_read_per_million": 1, "output_per_million": 20}
    pricer = pricer_for(spec_for("chat", model="gpt-4o", base_url=None, prices=prices))
    assert not pricer.listed
    assert pricer.cost_usd(Usage(1000, 100, 800, 0, 50)) == pytest.approx(4800 / 1e6)


def test_listed_price():
    pricer = pricer_for(spec_for("chat", model="gpt-4o", base_url=None))
    assert pricer.listed
    assert pricer.cost_usd(Usage(1000, 100, 500)) == pytest.approx(0.002875)


@pytest.mark.parametrize(
    ("provider", "model"), [("claude", "claude-sonnet-4-5"), ("openrouter", "openai/gpt-4o")]
)
def test_other_vendors_are_listed(provider, model):
    pricer = pricer_for(spec_for("chat", provider=provider, model=model, base_url=None))
    assert pricer.cost_usd(Usage(1000, 100, 200, 300)) > 0


@pytest.mark.parametrize(
    "fields",
    [
        {"model": "gpt-4o"},
        {"model": "gpt-4o", "base_url": "https://gateway.example/v1"},
        {"model": "no-such-model", "base_url": None},
        {"model": "gpt-4o", "base_url": None, "provider": "recorded"},
    ],
)
def test_unknown_price_is_not_zero(fields):
    assert pricer_for(spec_for("chat", **fields)) is None


def test_estimate():
    assert [estimate_tokens(text) for text in ("", "a", "abcde", "日本語\ud83d")] == [0, 1, 2, 3]
