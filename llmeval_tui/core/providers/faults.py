"""What a server's error means: the model failed, try again, give up on this trial, or stop asking.

The error's code decides, then its wording where the status allows that meaning, then the status.
"""

import json
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.providers.base import Bill, CallError
from llmeval_tui.core.providers.error_bodies import ErrorBody, retry_after_s

CUT_OFF_FIX = "Raise max_output_tokens, or lower reasoning_effort."
OVERFLOW_FIX = "Shorten the prompt, or give the model a larger context."
PROXY_FIX = "The proxy wants a login. Write it as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT."
_SETTING_FIX = (
    "Change or remove that setting, or choose a model that has it. "
    "To leave out a field that llmeval adds, set it to null in the spec's params."
)
_KEY_FIX = "Check the key, and that api_key_env or the headers name its variable."
_MODEL_FIX = "Check the model's name, and that this server has it (for Ollama: ollama pull)."
_QUOTA_FIX = "The quota or credit is spent. Raise it, then resume the run."
_URL_FIX = "Check the URL. The base_url of an OpenAI-compatible server usually ends in /v1."


@dataclass(frozen=True, slots=True)
class _Meaning:
    category: Category
    statuses: Container[int]
    """Those with which the wording is believed."""
    codes: str
    wording: str
    fix: str = ""

    @property
    def fatal(self) -> bool:
        return self.category in (Category.QUOTA_EXHAUSTED, Category.INITIALIZATION_FAILED)


_SETUP, _OUR_FAULT = Category.INITIALIZATION_FAILED, range(400, 429)
_MEANINGS = (
    # First, since these messages quote the model: Groq, Ollama, llama.cpp and Bedrock.
    _Meaning(
        Category.MALFORMED,
        (400, 422, 424, 500),
        r"tool_use_failed|json_validate_failed|output_parse_failed|malformed_(function|tool|model).*",
        r"(error parsing|failed to parse|invalid) tool.call(?!s|.id)|failed to parse input at pos"
        r"|model produced invalid sequence",
    ),
    _Meaning(
        Category.INCOMPLETE,
        (400,),
        r"max_tokens_exceeded",
        r"output limit was reached|max\w* (completion )?tokens (was )?reached",
        CUT_OFF_FIX,
    ),
    _Meaning(
        Category.QUOTA_EXHAUSTED,
        (400, 403, 429),
        r"insufficient_(quota|balance|credits?)|credit_balance.*|.*(spend|usage)_limit_.*"
        r"|billing_(error|hard_limit_reached|not_active)|.*PerDay.*",
        r"insufficient.(quota|balance|credits)|credit.balance|API usage limits|RequestsPerDay"
        r"|(spend|spending|usage).limit.(exceeded|reached)|used all available credits",
        _QUOTA_FIX,
    ),
    _Meaning(
        Category.CONTEXT_OVERFLOW,
        (400, 422, 424, 500),
        r".*context_(length|size|window).*|request_too_large|string_above_max_length",
        r"context.(length|size|window|limit)|(prompt|input)( is|s)? too (long|large)"
        r"|input token count|max(imum)? (prompt|input|sequence|model) (length|tokens)"
        r"|too many (input )?tokens|reduce the length of|tokens \+ .max_new_tokens",
        OVERFLOW_FIX,
    ),
    _Meaning(
        Category.REFUSED,
        (400, 403),
        r"content_filter.*|\w+_policy|.*policy_?violation|moderation_blocked",
        r"content.(filter|management policy|policy)|(input|prompt) was flagged|for safety reasons",
    ),
    _Meaning(
        _SETUP,
        _OUR_FAULT,
        r"invalid_api_key|API_KEY_INVALID|authentication_error",
        r"API.key.(not.valid|invalid|expired)|valid API key|incorrect API key",
        _KEY_FIX,
    ),
    _Meaning(
        _SETUP,
        _OUR_FAULT,
        r"model_(not_found|decommissioned)|invalid_model|DeploymentNotFound",
        r"not a valid model|(invalid|unknown) model|model (identifier is invalid|not (found|exist))"
        r"|on-demand throughput",
        _MODEL_FIX,
    ),
    _Meaning(_SETUP, _OUR_FAULT, r"unsupported_country.*", r"location is not supported"),
    _Meaning(
        _SETUP,
        _OUR_FAULT,
        r"unsupported_(parameter|value)|unknown_parameter",
        r"unsupported.(parameter|value)|does(n't| not) support|unknown.parameter"
        r"|thinking.(level|budget).{0,30}(not supported|invalid)|only works in thinking mode"
        r"|maximum tokens you requested exceeds the model limit",
        _SETTING_FIX,
    ),
)
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "validationException": 400,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "throttlingException": 429,
}
"""For an error inside a reply or a stream, which has no status of its own."""
_QUOTATION = re.compile(r"""(?<!\w)(['"`])(?=[^'"`\s]*\s).*?\1(?!\w)""", re.DOTALL)
_LIMIT_AND_REQUESTED = re.compile(r"Limit:? (\d{1,15}),(?: Used \d+,)? Requested:? ~?(\d{1,15})")
_OUR_MISTAKE = re.compile(r"json\.exception|' is required")
"""llama.cpp answers some bad requests with a 500."""
_CONVERSATION = re.compile(r"\b(messages|input|contents|system|instructions)\b[.\[]")
_FIELD_NAME = re.compile(r"""^\w+|(?<=['"`])\w+(?=['"`.\[])|\b[a-z]+[_A-Z]\w+|\btemperature\b""")


class RejectedError(CallError):
    """A request was refused for a reason that may be its case, or a setting of every case."""

    def __init__(self, heading: str, body: ErrorBody) -> None:
        super().__init__(heading)
        named = [] if _CONVERSATION.search(body.message) else _FIELD_NAME.findall(body.message)
        self.blames = {re.split(r"[.\[]", place)[0] for place in body.places} or set(named)
        """What may be names of the request's fields."""

    def as_bad_setting(self) -> CallError:
        return CallError(f"{self} {_SETTING_FIX}", _SETUP, fatal=True)


def refused_request(server: str, status: int, headers: Mapping[str, str], raw: bytes) -> CallError:
    """The error for a reply whose status is not a success."""
    text = raw.decode(errors="replace")
    body = ErrorBody().read(text)
    if (wait_s := retry_after_s(headers)) is not None:
        body.wait_s = wait_s
    said = _sentence(body, text)
    if "location" in headers and status < 400:
        said = f"a redirect to {excerpt(headers['location'], 200)}, which is not followed."
    error = _classify(f"{server} answered {status}: {said}", status, body)
    advice = headers.get("x-should-retry")
    if advice == "false" or (advice and error.failure.category is Category.RUN_FAILED):
        error.retryable = advice == "true"
    return error


def reported_error(error: Json) -> CallError:
    """The error for a failure that a server reports inside a successful reply or a stream."""
    body = ErrorBody().read(error)
    named = (_STATUS_OF_CODE[code] for code in body.codes if code in _STATUS_OF_CODE)
    heading = f"The provider failed while answering: {_sentence(body, json.dumps(error))}"
    return _classify(heading, body.status or next(named, 500), body)


def _classify(heading: str, status: int, body: ErrorBody) -> CallError:
    limit = _LIMIT_AND_REQUESTED.search(body.message)
    if (limit and int(limit[2]) > int(limit[1])) or (
        status == 429 and "request too large" in body.message.lower()
    ):
        fix = "It alone is over the rate limit: shorten it, or lower max_output_tokens."
        return CallError(f"{heading} {fix}", Category.RATE_LIMITED)
    if meaning := _meaning_of(status, body):
        error = CallError(f"{heading} {meaning.fix}".strip(), meaning.category, fatal=meaning.fatal)
        if meaning.category in (Category.MALFORMED, Category.INCOMPLETE):
            error.bill = Bill()
        return error
    return _by_status(heading, status, body)


def _meaning_of(status: int, body: ErrorBody) -> _Meaning | None:
    for meaning in _MEANINGS:
        coded = any(re.fullmatch(meaning.codes, code[:200], re.I) for code in body.codes)
        if coded and (meaning.fatal or status not in (401, 404, 407)):
            return meaning
    # What a message quotes is someone else's words, which must not stop a configuration.
    unquoted = _QUOTATION.sub("", body.message)
    for meaning in _MEANINGS:
        said = unquoted if meaning.fatal else body.message
        if status in meaning.statuses and re.search(meaning.wording, said, re.I):
            return meaning
    return None


def _by_status(heading: str, status: int, body: ErrorBody) -> CallError:
    if status == 402 and body.wait_s is None:
        return CallError(f"{heading} {_QUOTA_FIX}", Category.QUOTA_EXHAUSTED, fatal=True)
    if status in (402, 429):
        message = f"{heading} Lower --concurrency or set requests_per_minute."
        return CallError(message, Category.RATE_LIMITED, retryable=True, retry_after_s=body.wait_s)
    if status == 413:
        return CallError(f"{heading} {OVERFLOW_FIX}", Category.CONTEXT_OVERFLOW)
    if status in (408, 409, 424, 498) or status >= 500:
        hopeless = status in (501, 505) or _OUR_MISTAKE.search(body.message)
        return CallError(heading, retryable=not hopeless, retry_after_s=body.wait_s)
    at_404 = _MODEL_FIX if "model" in body.message.lower() else _URL_FIX
    fixes = {401: _KEY_FIX, 403: _KEY_FIX, 404: at_404, 405: _URL_FIX, 407: PROXY_FIX}
    if fix := fixes.get(status, _URL_FIX if status < 400 else None):
        return CallError(f"{heading} {fix}", _SETUP, fatal=True)
    return RejectedError(heading, body)


def _sentence(body: ErrorBody, whole: str) -> str:
    said = ": ".join(dict.fromkeys(message.strip().rstrip(".") for message in body.messages))
    unnamed = ", ".join(place for place in body.places if place not in said)
    said = f"{said} ({unnamed})" if said and unnamed else said
    return (excerpt(said or whole, 500).rstrip(".") or "no reason given") + "."
