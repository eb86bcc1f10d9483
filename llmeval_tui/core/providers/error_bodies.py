"""The parts of a server's error, whatever shape its vendor gives them."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz

from llmeval_tui.core.model.strict import Json

_CODES = ("code", "type", "status", "error_code", "error_type", "reason", "quotaId", "__type")
_INNER = ("error", "innererror", "errors", "detail", "details", "violations", "fieldViolations")
_MESSAGES = ("message", "Message", "msg", "error", "detail", "raw")
_DEEPEST = 12
_LONGEST_MESSAGE = 4000
_WAIT = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s|seconds?)\b", re.I)


@dataclass(slots=True)
class ErrorBody:
    """Only fields that a server writes are read. Others can hold the model's words or the case's,
    such as Groq's `failed_generation` and OpenRouter's `flagged_input`.
    """

    codes: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    """The fields of the request that it blames."""
    status: int | None = None
    wait_s: float | None = None

    @property
    def message(self) -> str:
        return " ".join(self.messages)

    def read(self, value: Json, depth: int = 0) -> "ErrorBody":
        if depth > _DEEPEST:
            return self
        if isinstance(value, str):
            self._read_text(value, depth)
        elif isinstance(value, list):
            for item in value[:20]:
                self.read(item, depth + 1)
        elif isinstance(value, dict):
            self._read_fields(value)
            for name in dict.fromkeys((*_MESSAGES, *_INNER, "metadata")):
                inner = value.get(name)
                if name in _MESSAGES or not isinstance(inner, str):
                    self.read(inner, depth + 1)
                else:
                    self.codes.append(inner)
        return self

    def _read_fields(self, fields: dict[str, Json]) -> None:
        self.codes += [code for name in _CODES if isinstance(code := fields.get(name), str)]
        if self.status is None and re.fullmatch(r"[45]\d\d", str(fields.get("code"))):
            self.status = int(fields["code"])
        place = fields.get("param") or fields.get("field") or fields.get("loc")
        if isinstance(place, list):
            place = ".".join(str(part) for part in place if part != "body")
        if place and isinstance(place, str):
            self.places.append(place)
        self.wait_s = _seconds(str(fields.get("retryDelay")).removesuffix("s")) or self.wait_s

    def _read_text(self, text: str, depth: int) -> None:
        """A gateway passes on its upstream's error as JSON within a string."""
        known = len(self.messages) + len(self.codes)
        if text.lstrip()[:1] in ("{", "["):
            with suppress(ValueError, RecursionError):
                self.read(json.loads(text), depth + 1)
                if depth == 0 or len(self.messages) + len(self.codes) > known:
                    return
        self.messages += [text[:_LONGEST_MESSAGE]] if text.strip() else []
        if self.wait_s is None and (wait := _WAIT.search(text, 0, _LONGEST_MESSAGE)):
            self.wait_s = _seconds(wait[1], 0.001 if wait[2] == "ms" else 1)


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (wait_s := _seconds(headers.get(name, ""), unit_s)) is not None:
            return wait_s
    if date := parsedate_tz(headers.get("retry-after", "")):
        with suppress(ValueError, OverflowError):
            return max(mktime_tz(date) - time.time(), 0)
    return None


def _seconds(text: str, unit_s: float = 1) -> float | None:
    with suppress(ValueError):
        if math.isfinite(wait_s := float(text) * unit_s):
            return max(wait_s, 0)
    return None
