"""Where each model provider lives, and which wire format it speaks."""

from dataclasses import dataclass
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

from llmeval_tui.core.model.spec import Spec

WireName: TypeAlias = Literal["chat", "responses", "messages", "ollama"]


@dataclass(frozen=True, slots=True)
class Vendor:
    wire: WireName
    base_url: str
    key_variable: str
    key_origin: str
    """The only server that is sent the key in `key_variable` unasked."""


_ANTHROPIC = Vendor(
    "messages", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "https://api.anthropic.com"
)
VENDORS = {
    "openai": Vendor(
        "chat", "https://api.openai.com/v1", "OPENAI_API_KEY", "https://api.openai.com"
    ),
    "anthropic": _ANTHROPIC,
    "claude": _ANTHROPIC,
    "ollama": Vendor("ollama", "http://127.0.0.1:11434", "OLLAMA_API_KEY", "https://ollama.com"),
    "openrouter": Vendor(
        "chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "https://openrouter.ai"
    ),
    "sglang": Vendor(
        "chat", "http://127.0.0.1:30000/v1", "SGLANG_API_KEY", "http://127.0.0.1:30000"
    ),
}


def wire_of(spec: Spec) -> WireName:
    return spec.api or VENDORS[spec.provider].wire


def base_url_of(spec: Spec) -> str:
    return (spec.base_url or VENDORS[spec.provider].base_url).strip().rstrip("/")


def host_of(spec: Spec) -> str:
    return urlsplit(base_url_of(spec)).hostname or ""


def is_at_vendor(spec: Spec) -> bool:
    """Whether requests go to the provider's own server."""
    url = urlsplit(base_url_of(spec))
    return f"{url.scheme}://{url.netloc}".lower() == VENDORS[spec.provider].key_origin


def is_at_azure(spec: Spec) -> bool:
    return host_of(spec).endswith(".azure.com")
