"""What a traced model call cost: as its span records, or else at listed prices."""

from functools import lru_cache

from llmeval_tui.core.model.limits import MAX_TOKENS
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.step import ModelCall
from llmeval_tui.core.providers.prices import Pricer, pricer_for
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.values import first, name_of, parsed

_ADDRESSES = {
    name: vendor.base_url
    for vendor in VENDORS.values()
    if vendor.base_url.startswith("https://") and "{region}" not in vendor.base_url
    for name in (vendor.name, *vendor.names_in_traces)
}
"""Of the vendors that have one public address, which only picks a price list."""
_TIER_KEYS = ("openai.response.service_tier", "gen_ai.openai.response.service_tier")


def recorded_cost(span: Span) -> float | None:
    cost = parsed(first(span.attributes, "llm.cost.total", "gen_ai.usage.cost", "operation.cost"))
    return float(cost) if isinstance(cost, int | float) and 0 <= cost <= MAX_TOKENS else None


def call_cost(span: Span, call: ModelCall) -> float | None:
    if (cost := recorded_cost(span)) is not None:
        return cost
    attributes = span.attributes
    provider = first(attributes, "gen_ai.provider.name", "llm.provider", "gen_ai.system")
    # Any server can speak through OpenAI's client, so an address says more than a provider.
    address = name_of(first(attributes, "server.address", "gen_ai.openai.api_base"))
    address = address or _ADDRESSES.get(str(provider).lower())
    standard = first(attributes, *_TIER_KEYS) in (None, "default")
    usage = call.usage
    if not (address and call.model and usage and standard) or usage.uncached_input_tokens < 0:
        return None
    pricer = _listed(address, call.model)
    return pricer.cost_usd(usage) if pricer else None


@lru_cache(maxsize=256)
def _listed(address: str, model: str) -> Pricer | None:
    url = address if "://" in address else f"https://{address}/v1"
    try:
        return pricer_for(Spec(provider="openai", model=model, base_url=url))
    except ValueError:
        return None
