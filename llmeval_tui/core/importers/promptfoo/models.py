"""A model provider as a spec. Addresses and key variables are left to the table of providers."""

import re
from collections.abc import Mapping

from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.model.providers import VENDORS, Vendor
from llmeval_tui.core.model.strict import Json, as_text

_OUR_NAMES = {
    "azureopenai": "azure",
    "google": "gemini",
    "palm": "gemini",
    "llama": "llamacpp",
    "togetherai": "together",
}
DIFFERENCES = {
    "azure": "it is called through the v1 API, which takes no apiVersion",
    "bedrock": "it is called through Converse, whatever API promptfoo used",
    "vertex": "it uses your Google Cloud login, and the region is global unless one is named",
    "llamacpp": "the prompt goes through the model's chat template, where promptfoo sends it raw",
}
ID = re.compile(
    r"(\w+)(?::(chat|messages|responses|completion|converse|embeddings?)(?=:|$))?:?(.*)", re.DOTALL
)
_NO_CHAT = re.compile(
    r"(image|video|moderation|realtime|live|assistant|agents?|foundry-agent|kb|knowledge-base"
    r"|transcription|tts|voice):|codex-sdk|claude-(agent-sdk|code)"
)
_SETS_ITS_OWN_TEMPERATURE = re.compile(
    r"([\w-]+\.)*(o\d|gpt-[5-9]|claude-(\w+-[5-9]|opus-4-[7-9]))"
)
_FIELDS = {
    "temperature": "temperature",
    "reasoning_effort": "reasoning_effort",
    **dict.fromkeys(
        ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"],
        "max_output_tokens",
    ),
    **dict.fromkeys(
        ["num_predict", "n_predict", "maxTokens", "max_new_tokens", "max_gen_len"],
        "max_output_tokens",
    ),
    "apiKeyEnvar": "api_key_env",
}
_SAMPLING = "top_p top_k seed stop presence_penalty frequency_penalty"
_PARAMS = {
    # For each wire format, the settings that go into each part of a request. "" is its top.
    "chat": {"": f"{_SAMPLING} response_format logit_bias thinking reasoning"},
    "responses": {"": "top_p reasoning"},
    "messages": {"": "top_p top_k stop_sequences thinking"},
    "ollama": {
        "": "think format keep_alive",
        "options": f"{_SAMPLING} num_ctx min_p repeat_penalty",
    },
    "gemini": {"": "safetySettings", "generationConfig": "topP topK stopSequences"},
    "converse": {
        "inferenceConfig": "topP stopSequences",
        "additionalModelRequestFields": "thinking top_k",
    },
}
_PARAMS["vertex"] = _PARAMS["gemini"]


def model_spec(
    provider_id: str, settings: dict[str, Json], environment: Mapping[str, Json], *, embeds: bool
) -> dict[str, Json]:
    """Takes what it uses out of `settings`. Raises UnsupportedError."""
    match = ID.fullmatch(provider_id)
    vendor = VENDORS.get(_OUR_NAMES.get(match[1], match[1])) if match else None
    if not match or not vendor or _NO_CHAT.match(match[3]):
        raise UnsupportedError(
            "no provider does the same; write it as a python, command or http agent"
        )
    prefix, api, model = match.groups("")
    if api.startswith("embedding") != embeds or (embeds and not _can_embed(vendor)):
        raise UnsupportedError(f"it gives no {'embeddings here' if embeds else 'text'}")
    if settings.keys() & {"tools", "functions", "mcp", "toolConfig"}:
        raise UnsupportedError("it offers tools, whose calls promptfoo grades as the answer")
    if vendor.name == "vertex" and not embeds and not model.startswith("gemini"):
        raise UnsupportedError("of the models on Vertex AI, only Gemini can be called")
    spec: dict[str, Json] = {
        "provider": vendor.name,
        "model": model or settings.pop("model", vendor.example if prefix == "llama" else None),
        "api": "responses" if api == "responses" else None,
        "base_url": _base_url(prefix, vendor, settings, environment),
        **_cloud(vendor, settings, environment),
    }
    spec |= {field: settings.pop(name) for name, field in _FIELDS.items() if name in settings}
    spec["params"] = _params(spec["api"] or vendor.wire, settings) or None
    spec["prices"] = _prices(settings)
    if not settings.pop("omitDefaults", embeds) and _defaults_to_zero(spec):
        spec.setdefault("temperature", 0)
    return {name: value for name, value in spec.items() if value is not None}


def _can_embed(vendor: Vendor) -> bool:
    return vendor.embeds and vendor.wire not in ("messages", "converse")


def _first(environment: Mapping[str, Json], *names: str) -> Json:
    return next(filter(None, map(environment.get, names)), None)


def _base_url(
    prefix: str, vendor: Vendor, settings: dict[str, Json], environment: Mapping[str, Json]
) -> Json:
    stems = ["AZURE", "AZURE_OPENAI"] if vendor.name == "azure" else [prefix.upper()]
    host, url = settings.pop("apiHost", None), settings.pop("apiBaseUrl", None)
    if not (host or url):
        host = _first(environment, *(f"{stem}_API_HOST" for stem in stems))
        url = _first(environment, *(f"{s}{api}_BASE_URL" for s in stems for api in ("_API", "")))
    if host:
        origin = host if "://" in as_text(host) else f"https://{host}"
        return f"{origin}/v1" if vendor.wire == "chat" and not vendor.default_path else origin
    return f"{as_text(url).rstrip('/')}/v1" if url and prefix == "llama" else url


def _cloud(
    vendor: Vendor, settings: dict[str, Json], environment: Mapping[str, Json]
) -> dict[str, Json]:
    """Where a cloud's model runs. The settings of its other APIs take our usual form."""
    match vendor.name:
        case "azure":
            settings.pop("apiVersion", None)
            if settings.pop("isReasoningModel", False):
                settings["omitDefaults"] = True
        case "vertex":
            project = _first(environment, "VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
            return {
                "project": settings.pop("projectId", project),
                "region": settings.pop("region", environment.get("VERTEX_REGION")),
            }
        case "bedrock":
            settings.pop("anthropic_version", None)
            for block in ("interfaceConfig", "inferenceConfig", "textGenerationConfig"):
                if isinstance(settings.get(block), dict):
                    settings |= settings.pop(block)
            for theirs, ours in ("top_p", "topP"), ("stop", "stopSequences"):
                if theirs in settings:
                    settings[ours] = settings.pop(theirs)
            region = environment.get("AWS_BEDROCK_REGION") or "us-east-1"
            return {"region": settings.pop("region", region)}
    return {}


def _params(wire: str, settings: dict[str, Json]) -> dict[str, Json]:
    params: dict[str, Json] = {}
    for part, names in _PARAMS[wire].items():
        taken = {name: settings.pop(name) for name in names.split() if name in settings}
        if part == "generationConfig" and isinstance(settings.get(part), dict):
            taken |= settings.pop(part)
        params |= {part: taken} if part and taken else taken
    if wire == "responses" and isinstance(settings.get("response_format"), dict):
        params["text"] = {"format": _text_format(settings.pop("response_format"))}
    if isinstance(settings.get("passthrough"), dict):
        params |= settings.pop("passthrough")
    return params


def _text_format(written: dict[str, Json]) -> Json:
    """A `response_format`, as the Responses API takes it."""
    if written.get("type") != "json_schema":
        return written
    inner = written.get("json_schema")
    given = written | inner if isinstance(inner, dict) else written
    name = given.get("name", "response_schema")
    return {"type": "json_schema", "name": name, "schema": given.get("schema"), "strict": True}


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


def _defaults_to_zero(spec: Mapping[str, Json]) -> bool:
    """Whether promptfoo sends a temperature of 0 when none is set."""
    model, params = str(spec["model"]).rpartition("/")[2], spec["params"] or {}
    clashing = {"temperature", "thinking", "inferenceConfig", "additionalModelRequestFields"}
    return not (
        spec["provider"] in ("ollama", "gemini", "vertex", "llamacpp")
        or _SETS_ITS_OWN_TEMPERATURE.match(model)
        or clashing.intersection(params)
        or (spec["provider"] == "anthropic" and "top_p" in params)
    )
