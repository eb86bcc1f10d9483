"""An embedding model as a provider, so that it has the keys, retries, prices and caps of any call.

It answers with the cosine of two texts' vectors, which is all that a run needs to keep.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.providers import VENDORS, Vendor
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError, Completion, Reply, Request
from llmeval_tui.core.providers.connect import Remote
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.providers.wire.base import Fields, Problem, wire_of

_FOR_GENERATING = (
    *("api", "stream", "temperature", "reasoning_effort", "max_output_tokens", "max_tokens_field"),
    *("cache_mode", "max_context_bytes", "ollama", "sglang"),
)


class Embedder:
    """A request's turns are the two texts."""

    def __init__(self, spec: Spec, keys: Keys, http: Http) -> None:
        wire = wire_of(spec)
        api = wire.embeddings
        assert api

        def write(request: Request) -> Fields:
            return api.write(spec, [t.content for t in request.turns if isinstance(t, Message)])

        def read(reply: Fields) -> Reply:
            return Reply(echo=api.read(reply))

        wire = replace(wire, path=api.path, write=write, read=read, bill=api.bill)
        self._remote = Remote(spec, keys, http, wire)

    async def complete(self, request: Request) -> Completion:
        reply = await self._remote.complete(request)
        return replace(reply, text=repr(_cosine(reply.echo)), echo=None)


def embedder_problems(spec: Spec) -> Iterator[Problem]:
    """What keeps a spec that is sound for a model from serving as an embedder."""
    for field in _FOR_GENERATING:
        if getattr(spec, field) != Spec.model_fields[field].default:
            yield (field,), f'"{field}" has no effect on an embedder', "Remove it."
    if not embeds(spec.provider):
        fix = f"Use one of: {', '.join(filter(embeds, VENDORS))}."
        yield ("provider",), f'provider "{spec.provider}" gives no embeddings', fix


def embeds(provider: str) -> bool:
    spec = Spec(provider=provider)
    return isinstance(spec.kind, Vendor) and spec.kind.embeds and bool(wire_of(spec).embeddings)


def _cosine(vectors: Sequence[Json]) -> float:
    try:
        first, second = vectors
        product = math.fsum(x * y for x, y in zip(first, second, strict=True))
        if math.isfinite(cosine := product / math.hypot(*first) / math.hypot(*second)):
            return cosine
    except (ArithmeticError, TypeError, ValueError):
        pass
    raise CallError(
        "The reply does not hold one usable vector for each text. Check that the model is an "
        "embedding model."
    )
