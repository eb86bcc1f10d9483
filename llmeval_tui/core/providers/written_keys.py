"""Finding keys that are written into a spec, where they would be committed and stored."""

import re
from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import parse_qsl

from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.keys import (
    SECRET_NAME,
    VARIABLE,
    VENDOR_KEY,
    is_placeholder,
    looks_like_a_key,
)

FieldPath: TypeAlias = tuple[str | int, ...]

# Narrower than SECRET_NAME: a body has fields such as `prompt_cache_key` and `eos_token`.
_SECRET_FIELD = re.compile(
    r"(.*(api.?key|(access|auth|api).?token|secret|password)|token|authorization)", re.IGNORECASE
)
_SIGNATURE = re.compile(r"^(code|sig)$|signature$", re.IGNORECASE)
_SHORTEST_SIGNATURE = 16
_URL_PASSWORD = re.compile(r"//[^/@:]*:([^/@]+)@")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def written_keys(spec: Spec) -> Iterator[FieldPath]:
    """The place of each value that looks like a key."""
    name = spec.api_key_env
    if name and (VENDOR_KEY.search(name) or not _VARIABLE_NAME.fullmatch(name)):
        yield ("api_key_env",)
    for field, url in (("base_url", spec.base_url), ("url", spec.url)):
        if url and _url_has_key(url):
            yield (field,)
    for header, value in spec.headers.items():
        secret = SECRET_NAME.search(header) and header.lower() != "idempotency-key"
        if VENDOR_KEY.search(value) or (secret and _is_literal(value)):
            yield ("headers", header)
    yield from (("env", name) for name, value in spec.env.items() if _holds_key(name, value))
    for field in ("params", "body", "command"):
        yield from _keys_in(getattr(spec, field), (field,))


def is_key_field(name: str, value: str) -> bool:
    """Whether a URL's query field holds a key. `code` does at Azure Functions, but not as `US`."""
    signed = _SIGNATURE.search(name) and len(value) >= _SHORTEST_SIGNATURE
    return bool(signed or SECRET_NAME.search(name))


def _keys_in(value: Json, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _keys_in(item, (*path, name))
    elif isinstance(value, str):
        secret = _SECRET_FIELD.fullmatch(str(path[-1]))
        if VENDOR_KEY.search(value) or (secret and _is_literal(value)):
            yield path


def _holds_key(variable: str, value: str) -> bool:
    """Clients of local servers want some key, so `OPENAI_API_KEY: unused` must be allowed."""
    if _SECRET_FIELD.fullmatch(variable):
        return _is_literal(value) and not is_placeholder(value)
    return _url_has_key(value) or bool(SECRET_NAME.search(variable) and looks_like_a_key(value))


def _url_has_key(url: str) -> bool:
    query = parse_qsl(url.partition("?")[2])
    secrets = [value for name, value in query if is_key_field(name, value)]
    secrets += _URL_PASSWORD.findall(url)
    return bool(VENDOR_KEY.search(url)) or any(map(_is_literal, secrets))


def _is_literal(value: str) -> bool:
    return bool(value.strip()) and not VARIABLE.search(value) and "{{" not in value
