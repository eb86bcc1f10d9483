"""Every value of `spec.provider`, each with all that is known of it. `spec.kind` finds the entry.

An entry is data. It names its code, which is imported only when a run or a request needs it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from llmeval_tui.core.model.attachment import Takes
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.strict import Json


@dataclass(frozen=True, kw_only=True)
class ProviderKind:
    name: str
    answers: Literal["model", "script", "agent", "recording"]
    """A model or a script opens as a `Provider` for our tool loop, the others as a `Target`."""
    opens: str
    """`module:callable` under `core`, which is given the spec and the run's `Resources`."""
    settings: str = ""
    """The usual fields of a spec, which forms ask for. It cannot do without the first."""
    other_settings: str = ""
    example: str = ""
    """A value for that first field."""
    over_http: bool = False

    @property
    def honoured(self) -> set[str]:
        return {*self.settings.split(), *self.other_settings.split()}

    @property
    def runs_tools(self) -> bool:
        return self.answers in ("model", "script")

    @property
    def calls_no_one(self) -> bool:
        return self.answers in ("script", "recording")


@dataclass(frozen=True, kw_only=True)
class Quirks:
    """How a vendor's servers differ from others of their wire format."""

    hosts: tuple[str, ...] = ()
    """Endings of host names. These quirks hold there whichever provider a spec names."""
    key_header: str | None = None
    cap_field: str = "max_tokens"
    takes_json_schema: bool = True
    attachments: Takes = field(default_factory=Takes)


@dataclass(frozen=True, kw_only=True)
class Vendor(ProviderKind):
    """A server of models."""

    label: str
    base_url: str
    key_variable: str
    key_origin: str | None = None
    """The only server that is sent that key unasked, if it is not the one in `base_url`."""
    wire: str = "chat"
    """A module of `providers/wire`."""
    quirks: Quirks = Quirks()
    stands_for_others: bool = False
    """With a `base_url` it is any server of its format, and its quirks are not assumed."""
    own_settings: str = ""
    block: str = ""
    """What may be set under the vendor's own name in a spec."""
    block_field: str | None = None
    """Where the request takes that block, if not at its top."""
    always_sent: Mapping[str, Json] = field(default_factory=dict)
    nests_effort: bool = False
    prefix_cache: Literal["key", "marker"] | None = None
    reports_cost: bool = False
    thinks_by_budget: str | None = None
    """A pattern for the models that take a number of tokens instead of an effort."""

    answers: Literal["model"] = "model"
    opens: str = "targets.model_loop:open_model"
    settings: str = "model base_url api_key_env temperature max_output_tokens stream"
    other_settings: str = (
        "version requests_per_minute tokens_per_minute headers reasoning_effort cache_mode params"
    )
    over_http: bool = True

    @property
    def honoured(self) -> set[str]:
        return super().honoured | set(self.own_settings.split())


# Adaptive thinking came with 4.6: docs.aws.amazon.com/bedrock, "Adaptive thinking".
_CLAUDE_TO_4_5 = r"claude-(3|4-|[a-z]+-4(-[015](?!\d)|-\d{8}|@|$))"
_ANTHROPIC = Vendor(
    name="anthropic",
    label="Anthropic",
    example="claude-haiku-4-5",
    base_url="https://api.anthropic.com",
    key_variable="ANTHROPIC_API_KEY",
    wire="messages",
    quirks=Quirks(attachments=Takes(image_bytes=5 * MIB, image_side=8000, request_bytes=32 * MIB)),
    thinks_by_budget=_CLAUDE_TO_4_5,
)
PROVIDERS: dict[str, ProviderKind] = {
    "openai": Vendor(
        name="openai",
        label="OpenAI, or llama.cpp, vLLM and the like",
        example="gpt-5-mini",
        base_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        # Its reasoning models reject `max_tokens`; Ollama and DeepSeek ignore the new name.
        quirks=Quirks(hosts=("api.openai.com",), cap_field="max_completion_tokens"),
        stands_for_others=True,
        own_settings="api max_tokens_field",
        prefix_cache="key",
    ),
    "anthropic": _ANTHROPIC,
    "claude": _ANTHROPIC,
    "ollama": Vendor(
        name="ollama",
        label="Ollama",
        example="llama3.2",
        base_url="http://127.0.0.1:11434",
        key_variable="OLLAMA_API_KEY",
        key_origin="https://ollama.com",
        wire="ollama",
        quirks=Quirks(attachments=Takes(images="png jpeg webp", pdf=False)),
        own_settings="ollama",
    ),
    "openrouter": Vendor(
        name="openrouter",
        label="OpenRouter",
        example="meta-llama/llama-3.3-70b-instruct",
        base_url="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        own_settings="openrouter max_tokens_field",
        block="order only ignore allow_fallbacks require_parameters data_collection zdr "
        "quantizations sort max_price",
        block_field="provider",
        # Left to itself, it drops settings that a host lacks and cuts long prompts.
        always_sent={
            "provider": {"require_parameters": True},
            "plugins": [{"id": "context-compression", "enabled": False}],
        },
        nests_effort=True,
        prefix_cache="marker",
        reports_cost=True,
    ),
    "sglang": Vendor(
        name="sglang",
        label="SGLang",
        example="default",
        base_url="http://127.0.0.1:30000/v1",
        key_variable="SGLANG_API_KEY",
        own_settings="sglang max_tokens_field",
        block="top_k min_p min_tokens repetition_penalty regex ebnf stop_token_ids ignore_eos "
        "skip_special_tokens separate_reasoning chat_template_kwargs lora_path cache_salt priority",
    ),
    "scripted": ProviderKind(
        name="scripted",
        answers="script",
        opens="providers.scripted:Scripted",
        settings="replies",
        other_settings="reply_ms",
        example="[{text: Hello}]",
    ),
    "recorded": ProviderKind(
        name="recorded",
        answers="recording",
        opens="targets.recorded:Recorded",
        other_settings="column output_pointer",
    ),
    "python": ProviderKind(
        name="python",
        answers="agent",
        opens="targets.python_agent:PythonAgent",
        settings="entry python version",
        other_settings="env",
        example="agent.py:answer",
    ),
    "command": ProviderKind(
        name="command",
        answers="agent",
        opens="targets.command_agent:CommandAgent",
        settings="command version",
        other_settings="env",
        example="[python, agent.py]",
    ),
    "http": ProviderKind(
        name="http",
        answers="agent",
        opens="targets.http_agent:HttpAgent",
        settings="url headers body output_pointer steps_pointer",
        other_settings="version requests_per_minute",
        example="http://127.0.0.1:8000/answer",
        over_http=True,
    ),
}
VENDORS = {name: kind for name, kind in PROVIDERS.items() if isinstance(kind, Vendor)}
QUIRKS_BY_HOST = (
    *(vendor.quirks for vendor in VENDORS.values()),
    Quirks(hosts=(".azure.com",), key_header="api-key", cap_field="max_completion_tokens"),
    Quirks(hosts=("api.deepseek.com",), takes_json_schema=False),
)
