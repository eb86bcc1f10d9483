"""What a server's error means: try again, give up on this trial, or stop asking."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.providers.base import CallError

OVERFLOW_FIX = "Shorten the prompt, or give the model a larger context."

_QUOTA = re.compile(
    r"insufficient_quota|credit.balance|(spend|usage)_limit_(exceeded|reached)|API usage limits"
    r"|RequestsPerDay"
)
_OVERFLOW = re.compile(r"context.(length|size|window)|prompt is too long|input token count", re.I)
_FILTERED = re.compile(
    r"content.filter|content_policy_violation|(input|prompt) was flagged|for safety reasons"
)
_BAD_KEY = re.compile(r"API.key.(not.valid|invalid)|valid API key", re.I)
_BAD_MODEL = re.compile(r"model_not_found|not a valid model|(invalid|unknown) model", re.I)
_BAD_SETTING = re.compile(r"unsupported.(parameter|value)|does not support|unknown_parameter", re.I)
_OUR_MISTAKE = re.compile(r"json\.exception|' is required")
"""llama.cpp answers some bad requests with a 500."""

_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
}


def refused_request(server: str, status: int, headers: Mapping[str, str], body: bytes) -> CallError:
    """The error for a reply whose status is not a success."""
    text = body.decode(errors="replace")
    try:
        said = _message_in(json.loads(text))
    except (ValueError, RecursionError):
        said = text
    if "location" in headers and status < 400:
        said = f"a redirect to {headers['location']}, which is not followed"
    heading = f"{server} answered {status}: {_sentence(said)}"
    error = _classify(heading, status, text, _retry_after_s(headers))
    if not error.failure.fatal and (advice := headers.get("x-should-retry")):
        error.retryable = advice == "true"
    return error


def reported_error(error: Json) -> CallError:
    """The error for a failure that a server reports inside a successful reply or a stream."""
    fields = error if isinstance(error, dict) else {}
    code, kind = fields.get("code"), fields.get("type")
    named = _STATUS_OF_TYPE.get(str(code)) or _STATUS_OF_TYPE.get(str(kind), 500)
    heading = f"The provider failed while answering: {_sentence(_message_in(error))}"
    return _classify(heading, code if isinstance(code, int) else named, json.dumps(error), None)


def _classify(heading: str, status: int, text: str, wait_s: float | None) -> CallError:
    if (status in (400, 403, 429) and _QUOTA.search(text)) or (status == 402 and wait_s is None):
        fix = "The quota or credit is spent. Raise it, then resume the run."
        return CallError(f"{heading} {fix}", Category.QUOTA_EXHAUSTED, fatal=True)
    if status in (402, 429):
        fix = "Lower --concurrency or set requests_per_minute."
        return CallError(
            f"{heading} {fix}", Category.RATE_LIMITED, retryable=True, retry_after_s=wait_s
        )
    if status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(text)):
        return CallError(f"{heading} {OVERFLOW_FIX}", Category.CONTEXT_OVERFLOW)
    if status in (400, 403) and _FILTERED.search(text):
        return CallError(heading, Category.REFUSED)
    if status in (408, 409) or status >= 500:
        return CallError(heading, retryable=not _OUR_MISTAKE.search(text), retry_after_s=wait_s)
    if setup := _setup_fix(status, text):
        return CallError(f"{heading} {setup}", Category.INITIALIZATION_FAILED, fatal=True)
    return CallError(heading)


def _setup_fix(status: int, text: str) -> str | None:
    """The fix, if the fault is in the configuration and so would meet every case."""
    if status in (401, 403) or _BAD_KEY.search(text):
        return "Check the key, and that api_key_env or the headers name its variable."
    if _BAD_MODEL.search(text) or (status == 404 and "model" in text.lower()):
        return "Check the model's name, and that this server has it (for Ollama: ollama pull)."
    if status in (404, 405) or status < 400:
        return "Check the URL. The base_url of an OpenAI-compatible server usually ends in /v1."
    if _BAD_SETTING.search(text):
        return "Remove that setting, or choose a model that has it."
    return None


def _message_in(error: Json) -> str:
    match error:
        case str():
            return error
        case [inner] | {"message": str(inner)} | {"error": inner} | {"detail": inner}:
            return _message_in(inner)
    return json.dumps(error)


def _sentence(said: str) -> str:
    return (excerpt(said, 500).rstrip(".") or "no reason given") + "."


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait_s := float(headers[name]) * unit_s):
                return max(wait_s, 0)
    if date := parsedate_tz(headers.get("retry-after", "")):
        with suppress(ValueError, OverflowError):
            return max(mktime_tz(date) - time.time(), 0)
    return None
