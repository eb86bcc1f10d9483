"""A streamed reply, from chunks of bytes cut anywhere to the whole reply."""

import json
import time
from codecs import BOM_UTF8

from llmeval_tui.core.model.codec import from_json
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.providers.wire.base import Fields, Wire
from llmeval_tui.core.providers.wire.frames import take_events


class Stream:
    """Reads server-sent events, JSON lines or binary frames. Create it as the request is sent."""

    def __init__(self, wire: Wire, on_text: OnText | None) -> None:
        self.first_token_ms: float | None = None
        self._started = time.perf_counter()
        self._joiner = wire.joiner()
        self._on_line = self._sse_line if wire.framing == "sse" else self._event
        self._has_frames = wire.framing == "frames"
        self._on_text = on_text
        self._unfinished = bytearray()
        self._data: list[bytes] = []
        self._name = b""
        self._error: Json = None

    def feed(self, chunk: bytes) -> bool:
        """Take a chunk, and say whether the stream is over."""
        if self._has_frames:
            self._unfinished += chunk
            for event in take_events(self._unfinished):
                self._add(event)
            return self._joiner.ended
        head, line_end, tail = chunk.rpartition(b"\n")
        if line_end:
            lines = (bytes(self._unfinished) + head).removeprefix(BOM_UTF8).split(b"\n")
            self._unfinished.clear()
            for line in lines:
                self._on_line(line.strip())
        self._unfinished += tail
        return self._joiner.ended

    def reply(self) -> Fields:
        """The whole reply, once the server has no more to send."""
        try:
            self.feed(b"" if self._has_frames else b"\n\n")
        except json.JSONDecodeError:
            reply = None
        else:
            reply = self._joiner.reply()
        if self._error:
            return {**(reply or {}), "error": self._error}
        if reply is None:
            raise CallError("The stream ended before the answer did.", retryable=True)
        return reply

    def _sse_line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            self._data.append(line[5:].lstrip())
        elif line.startswith(b"event:"):
            self._name = line[6:].lstrip()
        elif not line:
            data, name, self._data, self._name = b"\n".join(self._data), self._name, [], b""
            if name != b"ping":
                self._event(data)

    def _event(self, data: bytes) -> None:
        if not data or self._joiner.ended:
            return
        if data == b"[DONE]":
            self._joiner.ended = True
            return
        self._add(from_json(data.decode(errors="replace")))

    def _add(self, event: Fields) -> None:
        if event.get("error") or "error" in (event.get("type"), event.get("object")):
            self._error, self._joiner.ended = event.get("error") or event, True
            return
        piece = self._joiner.add(event)
        if piece is not None and self.first_token_ms is None:
            self.first_token_ms = (time.perf_counter() - self._started) * 1000
        if piece and self._on_text:
            self._on_text(piece)
