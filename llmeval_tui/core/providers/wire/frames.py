"""Amazon's binary event stream, so that a Bedrock API key needs none of Amazon's libraries.

A frame is its length, its headers' length, a checksum, the headers, the payload and a checksum.
"""

import json
import struct
from collections.abc import Iterator
from zlib import crc32

from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.providers.wire.base import Fields

_PRELUDE = struct.Struct(">III")
_CHECKSUM = 4
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""By a header's type. Bytes and text give their own size."""


def take_events(buffer: bytearray) -> Iterator[Fields]:
    """Each whole frame as `{its type: its payload}` or `{"error": …}`. They leave the buffer."""
    while len(buffer) >= _PRELUDE.size:
        length, headers_length, checksum = _PRELUDE.unpack_from(buffer)
        _verify(buffer[: _PRELUDE.size - _CHECKSUM], checksum)
        if len(buffer) < length:
            return
        frame, checksum = buffer[: length - _CHECKSUM], int.from_bytes(buffer[:length][-_CHECKSUM:])
        _verify(frame, checksum)
        del buffer[:length]
        start = _PRELUDE.size + headers_length
        headers = dict(_headers(frame[_PRELUDE.size : start]))
        payload = json.loads(frame[start:].decode(errors="replace") or "{}")
        if headers.get(":message-type", "event") == "event":
            yield {headers[":event-type"]: payload}
        else:
            kind = headers.get(":exception-type") or headers.get(":error-code")
            yield {"error": {"type": kind, "message": headers.get(":error-message"), **payload}}


def _verify(content: bytearray, checksum: int) -> None:
    if len(content) < _PRELUDE.size - _CHECKSUM or crc32(content) != checksum:
        raise CallError("The stream is damaged, or is not Bedrock's.", retryable=True)


def _headers(rest: bytearray) -> Iterator[tuple[str, str]]:
    while rest:
        name, kind, rest = rest[1 : 1 + rest[0]], rest[1 + rest[0]], rest[2 + rest[0] :]
        if (size := _FIXED_SIZES.get(kind)) is None:
            size, rest = int.from_bytes(rest[:2]), rest[2:]
        yield name.decode(), rest[:size].decode(errors="replace")
        rest = rest[size:]
