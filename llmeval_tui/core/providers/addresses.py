"""Where a spec points, and what follows from that. Calls nothing."""

import ipaddress
import re
from functools import lru_cache
from urllib.parse import urlsplit

from llmeval_tui.core.model.providers import QUIRKS_BY_HOST, VENDORS, Quirks, Vendor
from llmeval_tui.core.model.spec import Spec

_KEY_HEADERS = frozenset({"authorization", "x-api-key", "api-key", "x-goog-api-key"})


def endpoint_of(spec: Spec) -> str:
    """What answers `spec`. Specs with the same endpoint share its concurrency and rate limits."""
    if isinstance(vendor := spec.kind, Vendor):
        if spec.base_url:
            return spec.base_url.strip().rstrip("/")
        region = region_of(spec)
        return vendor.regional_urls.get(region) or vendor.base_url.format(region=region)
    return spec.url or f"{spec.provider}:{spec.entry or ' '.join(spec.command)}".rstrip(":")


def region_of(spec: Spec) -> str:
    return spec.region or next(iter(VENDORS[spec.provider].regional_urls), "")


@lru_cache(maxsize=256)
def host_of(url: str) -> str | None:
    """The host of a well-formed web address that spells it out."""
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return None
    return parts.hostname if valid and not re.search(r"[\s$]", parts.hostname or "") else None


def is_local(spec: Spec) -> bool:
    """Whether `spec` names a server on this machine or a private network."""
    return _is_local_host(host_of(endpoint_of(spec)))


@lru_cache(maxsize=256)
def _is_local_host(host: str | None) -> bool:
    if host is None:
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))


def is_at_vendor(spec: Spec) -> bool:
    """Whether requests go to the provider's own server."""
    vendor = spec.kind
    if not isinstance(vendor, Vendor):
        return False
    origin = _origin_of(endpoint_of(spec))
    return bool(re.fullmatch(vendor.key_origin or re.escape(_origin_of(vendor.base_url)), origin))


def _origin_of(url: str) -> str:
    return "://".join(urlsplit(url.lower())[:2])


def has_key_header(spec: Spec) -> bool:
    """Whether the spec's own `headers` carry a key."""
    return not _KEY_HEADERS.isdisjoint(map(str.lower, spec.headers or ()))


def key_variables(spec: Spec) -> tuple[str, ...]:
    """Those that may hold the spec's key. The first that is set does."""
    if spec.api_key_env:
        return (spec.api_key_env,)
    return VENDORS[spec.provider].key_variables if is_at_vendor(spec) else ()


def required_key(spec: Spec) -> str | None:
    """The variable that is asked for if `spec` cannot be called without a key."""
    hosted = is_at_vendor(spec) and not is_local(spec) and not VENDORS[spec.provider].login
    return spec.api_key_env or (key_variables(spec)[-1] if hosted else None)


def quirks_of(spec: Spec) -> Quirks:
    host, vendor = host_of(endpoint_of(spec)) or "", VENDORS[spec.provider]
    usual = Quirks() if vendor.stands_for_others else vendor.quirks
    return next((quirks for quirks in QUIRKS_BY_HOST if host.endswith(quirks.hosts)), usual)
