"""Credentials that Amazon's and Google's own libraries find, for those who have no API key.

Making a login finds its credentials, so that this wait is never a model's latency.
"""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.extras import require_extra
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.providers import Vendor
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.addresses import (
    endpoint_of,
    has_key_header,
    is_at_vendor,
    key_variables,
)
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.providers.keys import Keys

_REGION_IN_HOST = re.compile(r"bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.")
_GOOGLE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class Login(Protocol):
    async def headers(self, url: str, body: bytes) -> dict[str, str]:
        """Those that vouch for this request. Raises a fatal `CallError`."""
        ...


class Aws:
    """Signature Version 4."""

    extra = ("aws", "Bedrock without AWS_BEARER_TOKEN_BEDROCK", "botocore")
    _FIX = "Set AWS_BEARER_TOKEN_BEDROCK to an API key, or log in as for the aws command."

    def __init__(self, spec: Spec, keys: Keys) -> None:
        from botocore.credentials import EnvProvider
        from botocore.session import Session

        in_host = _REGION_IN_HOST.search(endpoint_of(spec))
        self._keys, self._region = keys, spec.region or (in_host and in_host[1])
        if not self._region:
            raise _unusable('A signature needs a region. Add "region" to the spec.')
        variables = keys.environment()
        with _failing_as("AWS", self._FIX):
            self._credentials = (
                EnvProvider(variables).load()
                or Session(profile=variables.get("AWS_PROFILE")).get_credentials()
            )
            if self._credentials is None:
                raise LookupError("none were found")
            self._credentials.get_frozen_credentials()

    async def headers(self, url: str, body: bytes) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        with _failing_as("AWS", self._FIX):
            credentials = await asyncio.to_thread(self._credentials.get_frozen_credentials)
        for secret in filter(None, credentials):
            self._keys.hide(secret)
        request = AWSRequest("POST", url, data=body)
        SigV4Auth(credentials, "bedrock", self._region).add_auth(request)
        return {name.lower(): value for name, value in request.headers.items()}


class Google:
    """Application Default Credentials."""

    extra = ("gcp", "Vertex AI without an API key", "google.auth", "requests")
    _FIX = "Run `gcloud auth application-default login`, or export GOOGLE_APPLICATION_CREDENTIALS."

    def __init__(self, spec: Spec, keys: Keys) -> None:
        import google.auth
        from google.auth.transport.requests import Request

        self._keys, self._transport, self._refreshing = keys, Request(), asyncio.Lock()
        with _failing_as("Google", self._FIX):
            self._credentials, _ = google.auth.default(_GOOGLE_SCOPES)
            self._credentials.refresh(self._transport)

    async def headers(self, url: str, body: bytes) -> dict[str, str]:
        async with self._refreshing:
            if not self._credentials.valid:
                with _failing_as("Google", self._FIX):
                    await asyncio.to_thread(self._credentials.refresh, self._transport)
        self._keys.hide(self._credentials.token)
        headers: dict[str, str] = {}
        self._credentials.apply(headers)
        return headers


LOGINS: dict[str, type[Aws | Google]] = {"aws": Aws, "gcp": Google}


def login_for(spec: Spec, keys: Keys) -> Callable[[Spec, Keys], Login] | None:
    """The login of a spec that has no key. Raises InputError if its extra is missing.

    A token goes only to the vendor. A signature also goes where `region` asks for one.
    """
    name = spec.kind.login if isinstance(spec.kind, Vendor) else None
    if not name or not (is_at_vendor(spec) or (name == "aws" and spec.region)):
        return None
    if has_key_header(spec) or spec.api_key_env or any(map(keys.get, key_variables(spec))):
        return None
    require_extra(*LOGINS[name].extra)
    return LOGINS[name]


def log_in(spec: Spec, keys: Keys) -> Login | None:
    try:
        login = login_for(spec, keys)
    except InputError as error:  # On a cluster's worker, which nothing checks beforehand.
        raise _unusable(str(error)) from None
    return login(spec, keys) if login else None


@contextmanager
def _failing_as(cloud: str, fix: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each source of credentials fails in ways of its own.
        raise _unusable(
            f"Cannot get {cloud} credentials: {str(error).rstrip('.')}. {fix}"
        ) from None


def _unusable(message: str) -> CallError:
    return CallError(message, Category.INITIALIZATION_FAILED, fatal=True)
