"""What tokens cost, and a guess at how many a text has."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.addresses import endpoint_of, is_local
from llmeval_tui.core.providers.base import Completion, Request

_BYTES_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Pricer:
    cost_usd: Callable[[Usage], float]
    """The cost of one call. Listed rates can depend on a call's size, so price each apart."""
    listed: bool
    """The prices come from a public list, not from the suite."""


def pricer_for(spec: Spec) -> Pricer | None:
    """The suite's prices, else the listed ones of a hosted model, else None for unknown."""
    if spec.prices is not None:
        return Pricer(spec.prices.cost_usd, listed=False)
    if spec.kind.answers != "model" or spec.model is None or is_local(spec):
        return None
    return _listed_pricer(spec.model, provider_api_url=endpoint_of(spec))


def listed_cost_usd(provider: str | None, model: str | None, usage: Usage | None) -> float | None:
    """For a call that an agent made itself, of which only these names are known."""
    pricer = _listed_pricer(model, provider_id=provider) if provider and model else None
    return pricer.cost_usd(usage) if pricer and usage else None


@lru_cache(maxsize=256)
def _listed_pricer(model: str, **where: Any) -> Pricer | None:
    import genai_prices

    sample = genai_prices.Usage(input_tokens=1, output_tokens=1)
    try:
        # The host decides: the same model costs something else, or nothing, on another server.
        listing = genai_prices.calc_price(sample, model, **where)
    except LookupError:
        return None
    if not listing.total_price and not model.endswith(":free"):
        return None

    def cost_usd(usage: Usage) -> float:
        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        return float(listing.model.calc_price(tokens, listing.provider).total_price)

    return Pricer(cost_usd, listed=True)


def estimate_tokens(text: str) -> int:
    """A rough count for any tokenizer: one token per four bytes."""
    return -(-len(utf8(text)) // _BYTES_PER_TOKEN)


def estimate_prompt_tokens(request: Request) -> int:
    """The same for all that a request sends."""
    parts = [request.instructions]
    for turn in request.turns:
        if isinstance(turn, Completion):
            parts += [turn.text, *(to_json(call.arguments) for call in turn.tool_calls)]
        else:
            parts.append(turn.content)
    parts += [tool.name + tool.description + to_json(tool.parameters) for tool in request.tools]
    return estimate_tokens("".join(parts))
