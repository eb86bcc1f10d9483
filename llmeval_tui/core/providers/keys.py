"""Keys from the environment or a `.env` file, and their removal from what is kept."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.providers.base import CallError

REDACTED = "[redacted]"
VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
SECRET_NAME = re.compile(
    r"(key|token|secret|password|passwd|credentials?|auth|authorization|cookie)$", re.IGNORECASE
)
VENDOR_KEY = re.compile(r"\b(sk-|gsk_|xai-|hf_|gh[po]_|AIza)(?=[\w-]*[A-Z0-9])[\w-]{20,}")

_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-][\w+=/.-]{15,}")
_PLACEHOLDER = re.compile(r".{0,5}|[A-Za-z]{0,11}|[\d.]{0,11}")
"""Such as `EMPTY` or `1234`. Removing these would garble ordinary answers and numbers."""
_KEY_IN_URL = re.compile(rf"[?&]([\w-]+)={VARIABLE.pattern}|//[^/@:]*:{VARIABLE.pattern}@")
_LOGIN = re.compile(r"(?:^|//)([^/?#\s]*)@")
_HARMLESS_START = 8
"""Fewer characters than this say little more than whose key it is."""


class Keys:
    """The variables that a suite in `directory` can use. The environment prevails over `.env`."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / ".env"
        self._variables = _read_dotenv(self._path) | {k: v for k, v in os.environ.items() if v}
        self._names: str | None = None

    def spare(self, names: Iterable[str]) -> None:
        """Take the suite's names, once. A placeholder such as `lm-studio` may be among them, and
        what a suite says in the open is no secret.
        """
        if self._names is None:
            self._names = "\n".join(names)

    def get(self, name: str) -> str | None:
        """The key in a variable, which `scrub` removes from now on."""
        value = self._variables.get(name, "").strip()
        self.hide(value)
        return value or None

    def require(self, name: str) -> str:
        """Like `get`, but a missing key is a fatal `CallError`."""
        if (value := self.get(name)) is None:
            raise self._missing(name)
        return value

    def expand(self, text: str) -> str:
        """Fill in each `${NAME}`. A missing variable is a fatal `CallError`."""
        return VARIABLE.sub(lambda match: self._fill(match[1]), text)

    def expand_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        """What fills a header such as `Authorization` is a key, whatever its variable's name."""
        for name in _keys_in_headers(headers):
            self.get(name)
        return {header.lower(): self.expand(text) for header, text in headers.items()}

    def expand_url(self, url: str) -> str:
        """So is what fills a URL's password, or a query field such as `key`."""
        for name in _keys_in_url(url):
            self.get(name)
        expanded = self.expand(url)
        for secret in _login_in(expanded) if "//" in expanded else ():
            self.hide(secret)
        return expanded

    def settings_in(self, spec: Spec) -> dict[str, str]:
        """The values of the spec's variables, less those that are keys by their name or place."""
        url = spec.base_url or spec.url or ""
        named = {**spec.headers, **spec.env}
        keys = {*_keys_in_headers(named), *_keys_in_url(" ".join([url, *spec.env.values()]))}
        return {
            name: self._variables.get(name, "").strip()
            for name in VARIABLE.findall(to_json([url, named, spec.params, spec.body]))
            if name not in keys and not SECRET_NAME.search(name)
        }

    def environment(self, env: Mapping[str, str] | None = None) -> dict[str, str]:
        """The variables for a child process, with a suite's `env` filled in like headers."""
        for name in _keys_in_headers(env := env or {}):
            self.get(name)
        given = {name: self.expand_url(text) for name, text in env.items()}
        return {**os.environ, **self._variables, **given}

    def scrub(self, text: str) -> str:
        """Replace every known key, in plain text or in JSON, whole or cut short by an ellipsis."""
        for secret in self._secrets:
            if secret[:_HARMLESS_START] in text:
                text = text.replace(secret, REDACTED)
                text = _without_cut(secret, text)
        return text

    @cached_property
    def _secrets(self) -> list[str]:
        values = ((name, value.strip()) for name, value in self._variables.items())
        found = {
            value
            for name, value in values
            if VENDOR_KEY.match(value) or (SECRET_NAME.search(name) and looks_like_a_key(value))
        }
        proxies = [url for name, url in self._variables.items() if name.lower().endswith("_proxy")]
        logins = {secret for url in proxies for secret in _login_in(url)}
        return _spellings(found | {secret for secret in logins if not is_placeholder(secret)})

    def hide(self, value: str) -> None:
        """`scrub` removes this from now on."""
        if value in self._secrets or is_placeholder(value):
            return
        if looks_like_a_key(value) or value not in (self._names or ""):
            self._secrets = sorted({*self._secrets, *_spellings({value})}, key=len, reverse=True)

    def _fill(self, name: str) -> str:
        value = self._variables.get(name, "").strip()
        if not value:
            raise self._missing(name)
        # A tenant or a region may well be in a right answer, which must be stored as it was.
        if SECRET_NAME.search(name) or looks_like_a_key(value):
            self.hide(value)
        return value

    def _missing(self, name: str) -> CallError:
        return CallError(
            f"{name} is not set. Export it, or add a line {name}=... to {self._path}.",
            Category.INITIALIZATION_FAILED,
            fatal=True,
        )


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def looks_like_a_key(value: str) -> bool:
    return bool(_TOKEN.fullmatch(value))


def _keys_in_headers(headers: Mapping[str, str]) -> Iterator[str]:
    for header, text in headers.items():
        if SECRET_NAME.search(header):
            yield from VARIABLE.findall(text)


def _keys_in_url(url: str) -> Iterator[str]:
    for field, in_query, password in _KEY_IN_URL.findall(url):
        if password or SECRET_NAME.search(field):
            yield password or in_query


def _login_in(url: str) -> Iterator[str]:
    """A URL's password, and its login as Basic authentication spells it."""
    if found := _LOGIN.search(url):
        user, _, password = found[1].partition(":")
        login = unquote_to_bytes(utf8(f"{user}:{password}"))
        yield from (password, unquote(password), b64encode(login).decode())
        yield b64encode(login.decode(errors="replace").encode("latin-1", "replace")).decode()


def _without_cut(secret: str, text: str) -> str:
    for length in range(_HARMLESS_START, len(secret)):
        if secret[:length] not in text:
            break
        for ellipsis in ("…", r"\u2026"):
            text = text.replace(secret[:length] + ellipsis, REDACTED + ellipsis)
    return text


def _spellings(secrets: set[str]) -> list[str]:
    """As a server may echo each and as JSON writes that, longest first as one may hold another."""
    echoes = {
        echo
        for secret in secrets
        for echo in (secret, quote(utf8(secret), safe=""), secret.replace("/", r"\/"))
    }
    escaped = {json.dumps(echo)[1:-1] for echo in echoes}
    return sorted(echoes | escaped, key=len, reverse=True)


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        values = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return {name: value for name, value in values.items() if value is not None}
