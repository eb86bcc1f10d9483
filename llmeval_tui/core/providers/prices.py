"""What tokens cost, and a guess at how many a text has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.providers import VENDORS, Vendor
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.addresses import endpoint_of, is_local
from llmeval_tui.core.providers.attachments import attachment_tokens
from llmeval_tui.core.providers.base import Bill, Completion, Request

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_BYTES_PER_TOKEN = 4
_DEARER = ("priority", "fast", "ultrafast")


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
    if isinstance(spec.kind, Vendor) and spec.kind.priced_by_reply:
        return None
    listing, terms = _listing_for(spec, spec.model), _terms_asked(spec)
    if listing is None or not _has_terms(listing, terms):
        return None
    return Pricer(lambda usage: _price(listing, usage, terms), listed=True)


def billed_usd(spec: Spec, bill: Bill) -> float | None:
    """As its server reported, or as listed for the terms that it was served on.

    None also where the suite has prices, which are applied to the usage afresh on every reading.
    """
    vendor = VENDORS[spec.provider]
    if spec.prices is not None:
        return None
    if vendor.reports_cost and bill.cost_usd is not None:
        return bill.cost_usd
    listing = _listing_for(spec, bill.model if vendor.priced_by_reply else spec.model)
    if listing is None or bill.usage is None:
        return None
    terms = _terms_asked(spec) | {name: term for name, term in bill.terms.items() if term}
    if not _has_terms(listing, terms):
        return None
    counts = {name: count for name, count in bill.counts.items() if count}
    return _price(listing, bill.usage, terms, **counts)


def listed_cost_usd(provider: str | None, model: str | None, usage: Usage | None) -> float | None:
    """For a call that an agent made itself, of which only these names are known."""
    listing = _listing(model, provider_id=provider) if provider and model else None
    return _price(listing, usage, {}) if listing and usage else None


def _terms_asked(spec: Spec) -> dict[str, Json]:
    params = spec.params
    tier = params.get("service_tier") or params.get("serviceTier")
    terms = {"service_tier": tier.get("type") if isinstance(tier, dict) else tier}
    return {name: term for name, term in (terms | {"speed": params.get("speed")}).items() if term}


def _has_terms(listing: "PriceCalculation", terms: Mapping[str, Json]) -> bool:
    """A dearer tier that the list lacks is unknown, rather than the standard price."""
    sample = Usage(1, 1)
    dearer = {name: term for name, term in terms.items() if term in _DEARER}
    return not dearer or _price(listing, sample, dearer) != _price(listing, sample, {})


def _listing_for(spec: Spec, model: str | None) -> "PriceCalculation | None":
    if not isinstance(spec.kind, Vendor) or model is None or is_local(spec):
        return None
    # The host decides: the same model costs something else, or nothing, on another server.
    return _listing(model, provider_api_url=endpoint_of(spec))


@lru_cache(maxsize=256)
def _listing(model: str, **where: Json) -> "PriceCalculation | None":
    import genai_prices

    sample = genai_prices.Usage(input_tokens=1, output_tokens=1)
    try:
        listing = genai_prices.calc_price(sample, model, **where)
    except LookupError:
        return None
    return listing if listing.total_price or model.endswith(":free") else None


def _price(
    listing: "PriceCalculation", usage: Usage, terms: Mapping[str, Json], **counts: int
) -> float:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        **counts,
    )
    price = listing.model.calc_price(tokens, listing.provider, price_context=terms or None)
    return float(price.total_price)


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
    files = attached(turn for turn in request.turns if isinstance(turn, Message))
    return estimate_tokens("".join(parts)) + attachment_tokens(files)
