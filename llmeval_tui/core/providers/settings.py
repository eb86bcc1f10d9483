"""What a spec must and may say for its provider, and where it points. Calls nothing."""

import ipaddress
import re
from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import urlsplit

from llmeval_tui.core.model.spec import MODEL_PROVIDERS, Spec
from llmeval_tui.core.providers.keys import VARIABLE
from llmeval_tui.core.providers.vendors import base_url_of, wire_of
from llmeval_tui.core.providers.written_keys import FieldPath, written_keys

Problem: TypeAlias = tuple[FieldPath, str, str]
"""A place in the spec, what is wrong there, and the fix."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EVERYWHERE = _names(
    "provider model prices max_context_bytes max_input_tokens reuse_for_seconds max_cost_usd "
    "daily_budget_usd"
)
_SERVER = _names("version requests_per_minute")
_MODEL = _SERVER | _names(
    "base_url api_key_env headers stream temperature reasoning_effort max_output_tokens "
    "cache_mode params tokens_per_minute"
)
_HONOURED = {
    "openai": _MODEL | {"api", "max_tokens_field"},
    "anthropic": _MODEL,
    "claude": _MODEL,
    "ollama": _MODEL | {"ollama"},
    "openrouter": _MODEL | {"openrouter", "max_tokens_field"},
    "sglang": _MODEL | {"sglang", "max_tokens_field"},
    "scripted": _names("replies reply_ms"),
    "recorded": _names(""),
    "python": _names("version entry"),
    "command": _names("version command"),
    "http": _SERVER | _names("url headers body output_pointer steps_pointer"),
}
_REQUIRED = {
    **dict.fromkeys(MODEL_PROVIDERS, ("model", "model: the-name-at-your-provider")),
    "scripted": ("replies", "replies: [{text: Hello}]"),
    "python": ("entry", "entry: agent.py:answer"),
    "command": ("command", "command: [python, agent.py]"),
    "http": ("url", "url: http://127.0.0.1:8000/answer"),
}
_BLOCK_SETTINGS = {
    "openrouter": _names(
        "order only ignore allow_fallbacks require_parameters data_collection zdr quantizations "
        "sort max_price"
    ),
    "sglang": _names(
        "top_k min_p min_tokens repetition_penalty regex ebnf stop_token_ids ignore_eos "
        "skip_special_tokens separate_reasoning chat_template_kwargs lora_path cache_salt priority"
    ),
}
_OWN_PARAMS = _names("model messages input instructions system stream n")
_PARAMS_OF_FIELD = {
    "temperature": _names("temperature"),
    "reasoning_effort": _names("reasoning_effort think"),
    "max_output_tokens": _names("max_tokens max_completion_tokens max_output_tokens num_predict"),
}
_OLLAMA_PARAMS = _names(
    "options think format keep_alive tools logprobs top_logprobs truncate shift"
)
_ENTRY = re.compile(r".+:[^\W\d][\w.]*")


def spec_problems(spec: Spec) -> list[Problem]:
    """Everything that would keep `spec` from working, or one of its settings from counting."""
    problems = [*_missing(spec), *_unhonoured(spec), *_written_keys(spec), *_malformed(spec)]
    if spec.provider in MODEL_PROVIDERS:
        problems += [*_blocks(spec), *_params(spec), *_conflicts(spec)]
    return problems


def endpoint_of(spec: Spec) -> str:
    """What answers `spec`. Specs with the same endpoint share its concurrency and rate limits."""
    if spec.provider in MODEL_PROVIDERS:
        return base_url_of(spec)
    return spec.url or f"{spec.provider}:{spec.entry or ' '.join(spec.command)}".rstrip(":")


def is_local(spec: Spec) -> bool:
    """Whether `spec` names a server on this machine or a private network."""
    host = _host(endpoint_of(spec))
    if host is None:
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))


def _host(url: str) -> str | None:
    """The host of a well-formed web address that spells it out."""
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return None
    return parts.hostname if valid and not re.search(r"[\s$]", parts.hostname or "") else None


def _is_set(spec: Spec, field: str) -> bool:
    """Schema 1 files spell an absent setting as its zero value."""
    value = getattr(spec, field)
    if field == "ollama" and value:
        return any(value.model_dump().values())
    if field in _BLOCK_SETTINGS and value:
        return any(value.values())
    if field in ("temperature", "body", "reply_ms"):
        return value is not None
    return bool(value) and value != Spec.model_fields[field].default


def _missing(spec: Spec) -> Iterator[Problem]:
    if spec.provider in _REQUIRED:
        field, example = _REQUIRED[spec.provider]
        if not getattr(spec, field):
            yield (), f'provider "{spec.provider}" needs "{field}"', f"Add it, as in {example}"


def _unhonoured(spec: Spec) -> Iterator[Problem]:
    for field in sorted(spec.model_fields_set - _EVERYWHERE - _HONOURED[spec.provider]):
        if _is_set(spec, field):
            owners = ", ".join(name for name, fields in _HONOURED.items() if field in fields)
            message = f'"{field}" has no effect with provider "{spec.provider}"'
            yield (field,), message, f"Remove it. It is a setting of: {owners}."


def _written_keys(spec: Spec) -> Iterator[Problem]:
    for path in written_keys(spec):
        use = {
            "api_key_env": "give only the variable's name here",
            "command": "have the program read it from there",
        }.get(str(path[0]), "write ${NAME} here")
        fix = f"Put the key in an environment variable or in .env, and {use}."
        yield path, f'a key is written in "{path[0]}"', fix


def _malformed(spec: Spec) -> Iterator[Problem]:
    fix = "Write it in full, as in http://127.0.0.1:8080/v1"
    if spec.base_url and not _host(spec.base_url):
        yield ("base_url",), '"base_url" is not an http or https address with a fixed host', fix
    if spec.url and not VARIABLE.match(spec.url) and not _host(VARIABLE.sub("1", spec.url)):
        yield ("url",), '"url" is not an http or https address', fix
    if spec.entry and not _ENTRY.fullmatch(spec.entry):
        yield ("entry",), '"entry" names no function', "Write module:function or file.py:function."
    for field in ("output_pointer", "steps_pointer"):
        if (pointer := getattr(spec, field)) and not pointer.startswith("/"):
            yield (field,), f'"{field}" is not a JSON pointer', "Write it as in /choices/0/text"
    for index, reply in enumerate(spec.replies):
        if reply.text is None and not reply.tool_calls:
            yield ("replies", index), "this reply is empty", 'Give it "text" or "tool_calls".'


def _blocks(spec: Spec) -> Iterator[Problem]:
    if known := _BLOCK_SETTINGS.get(spec.provider):
        for name, value in (getattr(spec, spec.provider) or {}).items():
            if value and name not in known:
                fix = f'Use "params" for other request fields. Known: {", ".join(sorted(known))}.'
                yield (spec.provider, name), f'"{spec.provider}.{name}" cannot be honoured', fix


def _params(spec: Spec) -> Iterator[Problem]:
    for name in spec.params:
        if name in _OWN_PARAMS:
            message = f'"params" cannot set "{name}"'
            yield ("params", name), message, "Remove it: the spec, the case or --repeats sets it."
        elif spec.provider == "ollama" and name not in _OLLAMA_PARAMS:
            fix = f"Write params: {{options: {{{name}: ...}}}}"
            yield ("params", name), f'Ollama would ignore "{name}" here', fix
    options = spec.params.get("options")
    given = {*spec.params, *(options if isinstance(options, dict) else ())}
    for field, names in _PARAMS_OF_FIELD.items():
        if _is_set(spec, field) and names & given:
            yield (field,), f'"{field}" is also set in "params"', "Keep one of the two."


def _conflicts(spec: Spec) -> Iterator[Problem]:
    if spec.max_tokens_field and spec.provider == "openai" and wire_of(spec) == "responses":
        yield ("max_tokens_field",), '"max_tokens_field" has no effect on Responses', "Remove it."
    if spec.provider != "ollama" or spec.ollama is None:
        return
    if len({spec.temperature, spec.ollama.temperature} - {None}) > 1:
        yield ("ollama", "temperature"), "the temperature is set twice", "Keep one of the two."
    wanted = spec.ollama.format
    if wanted and wanted != "json" and not isinstance(wanted, dict):
        yield ("ollama", "format"), "Ollama has no such format", 'Write "json" or a JSON Schema.'
