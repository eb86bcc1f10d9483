"""Where a spec points, and what follows from that. Calls nothing."""

import ipaddress
import re
from functools import lru_cache
from urllib.parse import urlsplit

from llmeval_tui.core.model.providers import QUIRKS_BY_HOST, VENDORS, Quirks, Vendor
from llmeval_tui.core.model.spec import Spec


def endpoint_of(spec: Spec) -> str:
    """What answers `spec`. Specs with the same endpoint share its concurrency and rate limits."""
    if isinstance(spec.kind, Vendor):
        return (spec.base_url or spec.kind.base_url).strip().rstrip("/")
    return spec.url or f"{spec.provider}:{spec.entry or ' '.join(spec.command)}".rstrip(":")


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
    host = host_of(endpoint_of(spec))
    if host is None:
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))


def is_at_vendor(spec: Spec) -> bool:
    """Whether requests go to the provider's own server."""
    vendor = spec.kind
    return isinstance(vendor, Vendor) and (
        urlsplit(endpoint_of(spec).lower())[:2]
        == urlsplit(vendor.key_origin or vendor.base_url)[:2]
    )


def required_key(spec: Spec) -> str | None:
    """The variable that must hold a key for `spec` to be called, if one must."""
    hosted = is_at_vendor(spec) and not is_local(spec)
    return spec.api_key_env or (VENDORS[spec.provider].key_variable if hosted else None)


def quirks_of(spec: Spec) -> Quirks:
    host, vendor = host_of(endpoint_of(spec)) or "", VENDORS[spec.provider]
    usual = Quirks() if vendor.stands_for_others else vendor.quirks
    return next((quirks for quirks in QUIRKS_BY_HOST if host.endswith(quirks.hosts)), usual)
