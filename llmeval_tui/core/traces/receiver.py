"""An OTLP/HTTP receiver that writes the spans it is sent to a JSON Lines file."""

import asyncio
import os
import secrets
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from llmeval_tui.core.files.json_reader import RepeatedName
from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.extras import missing_extra
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.otlp import TRACES_PATH, decode_spans
from llmeval_tui.core.traces.records import MAX_RECORD_BYTES
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.values import RECORDS

_JSON = "application/json"
_PROTOBUF = "application/x-protobuf"
_ENCODINGS = ("identity", "gzip", "deflate")
_SHUTDOWN_SECONDS = 5


class SpanFile:
    def __init__(self, directory_or_file: Path) -> None:
        """A path that ends in .jsonl or .json is appended to. Any other gets a new file in it."""
        path = directory_or_file
        try:
            if path.is_dir() or not (path.is_file() or path.suffix in (".jsonl", ".json")):
                stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
                path /= f"traces-{stamp}-{secrets.token_hex(2)}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            self._created = not path.exists()
            self._file = open(path, "a+b", buffering=0, opener=_private)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot write {path}: {str(error.strerror).lower()}.") from None
        self.path = path
        self._lock = threading.Lock()
        _sync_folder(path.parent)
        self._file.seek(0)
        if self._file.readline(1024).strip() in (b"{", b"["):
            self._file.close()
            raise InputError(f"cannot add to {path}: it is not JSON Lines. Name another file.")

    def append(self, line: bytes) -> None:
        """Raises OSError, and leaves the file as it was, if the line cannot be made durable."""
        with self._lock:
            size = self._file.seek(0, os.SEEK_END)
            self._file.seek(max(size - 1, 0))
            # A line that a crash cut short must not swallow this one.
            start = b"" if self._file.read(1) in (b"", b"\n") else b"\n"
            unwritten = memoryview(start + line + b"\n")
            try:
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
                os.fsync(self._file.fileno())
            except OSError:
                self._file.truncate(size)
                raise

    def close(self) -> None:
        """A new file that nothing was written to is removed."""
        with self._lock:
            unused = self._created and not self._file.seek(0, os.SEEK_END)
            self._file.close()
            if unused:
                self.path.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    """Traces hold what customers said, so only their owner may read them."""
    return os.open(path, flags, 0o600)


def _sync_folder(folder: Path) -> None:
    """Make a new file's name durable, on the systems where a folder can be opened."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@dataclass(frozen=True, slots=True)
class Received:
    """One request's spans, now on disk."""

    path: Path
    spans: int
    trace_ids: frozenset[str]


@asynccontextmanager
async def receiving(
    directory_or_file: Path | str,
    *,
    host: str = "127.0.0.1",
    port: int = 4318,
    max_body_bytes: int = 64 * MIB,
    on_received: Callable[[Received], None] | None = None,
) -> AsyncIterator[str]:
    """Receive spans while the block runs. Gives the URL to send them to, path included.

    Port 0 takes any free port. `max_body_bytes` applies after decompression.
    """
    if max_body_bytes < 1:
        raise InputError("the body limit must be at least 1 byte.")
    _require_protobuf()
    with closing(SpanFile(Path(directory_or_file))) as span_file:
        app = web.Application()
        app.router.add_post(TRACES_PATH, _Handler(span_file, max_body_bytes, on_received).export)
        app.router.add_route("*", "/{path:.*}", _elsewhere)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS)
        await runner.setup()
        try:
            yield await _listen(runner, host, port)
        finally:
            await runner.cleanup()


def _require_protobuf() -> None:
    try:
        import llmeval_tui.core.traces.protobuf  # noqa: F401
    except ImportError:
        raise InputError(missing_extra("serve", "Receiving traces")) from None


async def _listen(runner: web.AppRunner, host: str, port: int) -> str:
    try:
        await web.TCPSite(runner, host, port).start()
    except (OSError, OverflowError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot listen on {host} port {port}: {reason}. Choose another host or port."
        ) from None
    address, bound_port = runner.addresses[0][:2]
    name = f"[{address}]" if ":" in address else address
    return f"http://{name}:{bound_port}{TRACES_PATH}"


@dataclass(frozen=True, slots=True)
class _Handler:
    span_file: SpanFile
    max_body_bytes: int
    on_received: Callable[[Received], None] | None

    async def export(self, request: web.Request) -> web.Response:
        if request.content_type not in (_JSON, _PROTOBUF):
            return _refusal(request, 415, f"send {_PROTOBUF} or {_JSON}")
        if request.headers.get("Content-Encoding", "identity").lower() not in _ENCODINGS:
            return _refusal(request, 415, "compress with gzip or deflate, or not at all")
        try:
            body = await self._body(request)
            received = await asyncio.to_thread(self._store, body, request.content_type)
        except _TooLarge as error:
            return _refusal(request, 413, f"{error}: send smaller batches")
        except Unreadable as error:
            return _refusal(request, 400, f"{error}. {error.fix}".strip())
        except OSError as error:
            return _refusal(request, 503, f"the spans could not be written: {error.strerror}")
        if received.spans and self.on_received:
            self.on_received(received)
        empty = b"{}" if request.content_type == _JSON else b""
        return web.Response(body=empty, content_type=request.content_type)

    async def _body(self, request: web.Request) -> bytes:
        """aiohttp decompresses as the body is read, so the limit is on what comes out."""
        body = bytearray()
        try:
            async for chunk in request.content.iter_any():
                body += chunk
                if len(body) > self.max_body_bytes:
                    raise _TooLarge(self.max_body_bytes)
        except (web.RequestPayloadError, ConnectionError):
            raise Unreadable("the body is cut short or not compressed as it says") from None
        return bytes(body)

    def _store(self, body: bytes, content_type: str) -> Received:
        from llmeval_tui.core.traces.protobuf import decode_request

        export = _decode_json(body) if content_type == _JSON else decode_request(body)
        spans = decode_spans(export)
        if spans:
            line = to_json(export).encode()
            if len(line) >= MAX_RECORD_BYTES:
                raise _TooLarge(MAX_RECORD_BYTES)
            self.span_file.append(line)
        return Received(self.span_file.path, len(spans), frozenset(span.trace_id for span in spans))


class _TooLarge(Exception):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the request is larger than the limit of {limit:,} bytes")


def _decode_json(body: bytes) -> Json:
    try:
        export = RECORDS.decode(body.decode("utf-8-sig"))
    except RepeatedName as error:
        raise Unreadable(str(error), error.fix) from None
    except (ValueError, RecursionError):
        raise Unreadable("the body is not valid JSON") from None
    if not isinstance(export, dict) or (export and "resourceSpans" not in export):
        raise Unreadable('the body is not OTLP: it has no "resourceSpans"')
    return export


async def _elsewhere(request: web.Request) -> web.Response:
    status = 405 if request.path == TRACES_PATH else 404
    return _refusal(request, status, f"only traces are received: POST them to {TRACES_PATH}")


def _refusal(request: web.Request, status: int, message: str) -> web.Response:
    from llmeval_tui.core.traces.protobuf import encode_status

    if request.content_type == _PROTOBUF:
        return web.Response(status=status, body=encode_status(message), content_type=_PROTOBUF)
    return web.json_response({"message": message}, status=status)
