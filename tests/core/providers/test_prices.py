import genai_prices
import pytest

from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.prices import estimate_tokens, pricer_for
from tests.support.wire import Canned, chat_reply, spec_for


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


def listed(model, provider, context=None, **counts):
    usage = genai_prices.Usage(input_tokens=1000, output_tokens=100, **counts)
    price = genai_prices.calc_price(usage, model, provider_id=provider, price_context=context)
    return pytest.approx(float(price.total_price))


@pytest.mark.parametrize("served", ["priority", "flex", "default"])
async def test_the_price_is_that_of_the_tier_that_served(monkeypatch, served):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    spec = spec_for("chat", model="gpt-5", base_url=None, params={"service_tier": "priority"})
    reply = chat_reply(usage={"prompt_tokens": 1000, "completion_tokens": 100})
    cost = (await Canned(reply | {"service_tier": served}).ask(spec)).cost_usd
    assert cost == listed("gpt-5", "openai", {"service_tier": served})
    assert (cost == listed("gpt-5", "openai")) == (served == "default")


def test_an_estimate_is_for_the_tier_that_is_asked_for_and_unknown_if_that_is_not_listed():
    params = {"service_tier": "priority"}
    pricer = pricer_for(spec_for("chat", model="gpt-5", base_url=None, params=params))
    assert pricer.cost_usd(Usage(1000, 100)) == listed("gpt-5", "openai", params)
    assert pricer_for(spec_for("chat", model="gpt-4", base_url=None, params=params)) is None


async def test_claudes_speed_long_cache_and_searches_are_priced(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    usage = {
        "input_tokens": 200,
        "output_tokens": 100,
        "speed": "fast",
        "cache_creation_input_tokens": 800,
        "cache_creation": {"ephemeral_1h_input_tokens": 800},
        "server_tool_use": {"web_search_requests": 2},
    }
    spec = spec_for("messages", model="claude-opus-4-8", base_url=None)
    reply = await Canned({"content": [], "stop_reason": "end_turn", "usage": usage}).ask(spec)
    counts = {"cache_write_tokens": 800, "cache_write_1h_tokens": 800, "web_searches": 2}
    assert reply.cost_usd == listed(spec.model, "anthropic", {"speed": "fast"}, **counts)
    assert reply.cost_usd > 2 * pricer_for(spec).cost_usd(reply.usage)
