"""Reading a reply's bytes within a limit, however it is compressed."""

import zlib
from collections.abc import AsyncIterable, AsyncIterator

from llmeval_tui.core.model.limits import MAX_REPLY_BYTES, MIB
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.providers.base import CallError

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_MOST_LAYERS = 3


def decoded(chunks: AsyncIterable[bytes], content_encoding: str) -> AsyncIterator[bytes]:
    """We ask for no compression, but some gateways compress anyway.

    httpx inflates each chunk whole, so with it a few kilobytes could take gigabytes.
    """
    if not content_encoding:
        return _bounded(chunks)
    layers = content_encoding.lower().replace(",", " ").replace("identity", "").split()
    if len(layers) > _MOST_LAYERS or not {*layers} <= {"gzip", "x-gzip", "deflate"}:
        raise CallError(f"The reply's compression cannot be read: {excerpt(content_encoding)}.")
    bounded = _bounded(chunks)
    for _ in layers:
        bounded = _bounded(_inflated(bounded))
    return bounded


async def _bounded(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise CallError(f"The reply is over the limit of {MAX_REPLY_BYTES // MIB} MiB.")
        yield chunk


async def _inflated(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        async for chunk in chunks:
            while piece := inflater.decompress(chunk, MIB):
                yield piece
                chunk = inflater.unconsumed_tail
            if inflater.unused_data:
                raise zlib.error("more follows its end")
        if not inflater.eof:
            raise zlib.error("it ends early")
    except zlib.error as error:
        raise CallError(f"The compressed reply is damaged: {error}.", retryable=True) from None
