"""A model provider as a spec."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.model.strict import Json


class _Service(NamedTuple):
    provider: str
    base_url: str = ""
    key_variable: str = ""


_GOOGLE_PATH = "/v1beta/openai"
"""Google's OpenAI-compatible API. Its address in a promptfoo configuration has no path."""
_SERVICES = {
    "openai": _Service("openai"),
    "anthropic": _Service("anthropic"),
    "ollama": _Service("ollama"),
    "openrouter": _Service("openrouter"),
    "groq": _Service("openai", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "deepseek": _Service("openai", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "mistral": _Service("openai", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "togetherai": _Service("openai", "https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": _Service("openai", "https://api.x.ai/v1", "XAI_API_KEY"),
    "google": _Service(
        "openai", f"https://generativelanguage.googleapis.com{_GOOGLE_PATH}", "GOOGLE_API_KEY"
    ),
}
_ID = re.compile(r"(\w+)(?::(chat|messages|responses|completion)(?=:|$))?:?(.*)", re.DOTALL)
_NO_CHAT = re.compile(
    r"(embeddings?|image|video|moderation|realtime|live|assistant|agents|transcription|tts):"
    r"|codex-sdk|claude-(agent-sdk|code)"
)
_SETS_ITS_OWN_TEMPERATURE = re.compile(r"o\d|gpt-[5-9]|claude-(\w+-[5-9]|opus-4-[7-9])")
_FIELDS = {
    "temperature": "temperature",
    "reasoning_effort": "reasoning_effort",
    **dict.fromkeys(
        ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"],
        "max_output_tokens",
    ),
    "num_predict": "max_output_tokens",
    "apiKeyEnvar": "api_key_env",
}
_SAMPLING = ("top_p", "top_k", "seed", "stop", "presence_penalty", "frequency_penalty")
_OLLAMA_OPTIONS = (*_SAMPLING, "num_ctx", "min_p", "repeat_penalty")
_PARAMS = (*_SAMPLING, "response_format", "stop_sequences", "logit_bias", "thinking", "reasoning")
_OLLAMA_PARAMS = ("think", "format", "keep_alive")


def model_spec(
    provider_id: str, settings: dict[str, Json], environment: Mapping[str, Json]
) -> dict[str, Json]:
    """Takes what it uses out of `settings`. Raises UnsupportedError."""
    match = _ID.fullmatch(provider_id)
    if not match or match[1] not in _SERVICES or _NO_CHAT.match(match[3]):
        raise UnsupportedError(
            "no provider does the same; write it as a python, command or http agent"
        )
    if settings.keys() & {"tools", "functions", "mcp"}:
        raise UnsupportedError("it offers tools, whose calls promptfoo grades as the answer")
    vendor, api, model = match.groups()
    service = _SERVICES[vendor]
    spec: dict[str, Json] = {
        "provider": service.provider,
        "model": model or settings.pop("model", None),
        "api": "responses" if api == "responses" else None,
        "base_url": _base_url(vendor, settings, environment) or service.base_url or None,
        "api_key_env": service.key_variable or None,
    }
    spec |= {field: settings.pop(name) for name, field in _FIELDS.items() if name in settings}
    spec["params"] = _params(vendor, settings) or None
    spec["prices"] = _prices(settings)
    if not settings.pop("omitDefaults", False) and _defaults_to_zero(vendor, spec):
        spec.setdefault("temperature", 0)
    return {name: value for name, value in spec.items() if value is not None}


def _base_url(vendor: str, settings: dict[str, Json], environment: Mapping[str, Json]) -> Json:
    prefix = vendor.upper()
    is_google = vendor == "google"
    if host := settings.pop("apiHost", None) or environment.get(f"{prefix}_API_HOST"):
        return f"https://{host}{_GOOGLE_PATH if is_google else '/v1'}"
    url = (
        settings.pop("apiBaseUrl", None)
        or environment.get(f"{prefix}_API_BASE_URL")
        or environment.get(f"{prefix}_BASE_URL")
    )
    return f"{url}".rstrip("/") + _GOOGLE_PATH if url and is_google else url


def _params(vendor: str, settings: dict[str, Json]) -> dict[str, Json]:
    def taken(names: tuple[str, ...]) -> dict[str, Json]:
        return {name: settings.pop(name) for name in names if name in settings}

    if vendor == "ollama":
        options = taken(_OLLAMA_OPTIONS)
        params = taken(_OLLAMA_PARAMS) | ({"options": options} if options else {})
    else:
        params = taken(_PARAMS)
    if isinstance(settings.get("passthrough"), dict):
        params |= settings.pop("passthrough")
    return params


def _prices(settings: dict[str, Json]) -> Json:
    per_token: list[Json] = [
        settings.get(name, settings.get("cost")) for name in ("inputCost", "outputCost")
    ]
    if not all(isinstance(price, int | float) for price in per_token):
        return None
    for name in ("cost", "inputCost", "outputCost"):
        settings.pop(name, None)
    sides = zip(("input_per_million", "output_per_million"), per_token, strict=True)
    return {side: round(price * 1_000_000, 9) for side, price in sides}


def _defaults_to_zero(vendor: str, spec: Mapping[str, Json]) -> bool:
    """Whether promptfoo sends a temperature of 0 when none is set."""
    model = str(spec["model"]).rpartition("/")[2]
    clashing = {"temperature", "thinking", *(["top_p"] if vendor == "anthropic" else [])}
    return not (
        vendor in ("ollama", "google")
        or _SETS_ITS_OWN_TEMPERATURE.match(model)
        or clashing.intersection(spec["params"] or ())
    )
