"""Every value of `spec.provider`, each with all that is known of it. `spec.kind` finds the entry.

An entry is data. It names its code, which is imported only when a run or a request needs it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
    takes_stream_options: bool = True
    attachments: Takes = field(default_factory=Takes)


@dataclass(frozen=True, kw_only=True)
class Vendor(ProviderKind):
    """A server of models."""

    label: str
    base_url: str
    """It may name the spec's `{region}`. Empty if each user has an address of their own."""
    regional_urls: Mapping[str, str] = field(default_factory=dict)
    """For the regions that `base_url` does not fit. The first is the default region."""
    default_path: str = ""
    """Added to a `base_url` that has no path."""
    needs: str = ""
    """The fields that a spec must have besides `model`. `a|b` is either."""
    key_variables: tuple[str, ...]
    """The first that is set holds the key."""
    key_origin: str | None = None
    """A pattern for the only servers that are sent that key unasked, if not that of `base_url`."""
    login: str | None = None
    """The entry of `cloud_logins.LOGINS` that is used where there is no key."""
    names_in_traces: tuple[str, ...] = ()
    """Where traces have others than `name`. The first is OpenTelemetry's, which exports use."""
    tested_with: str = "OpenAI's schema only"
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
    priced_by_reply: bool = False
    """`model` is a name of the user's choosing, and only a reply says which model it is."""
    embeds: bool = True
    """Where its wire format can."""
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

    @property
    def usual_fields(self) -> list[str]:
        """Those that a short form asks for."""
        needed = (name for name in self.needs.replace("|", " ").split() if name != "base_url")
        return ["model", *needed, "base_url"]


# Adaptive thinking came with 4.6: docs.aws.amazon.com/bedrock, "Adaptive thinking".
_CLAUDE_TO_4_5 = r"claude-(3|4-|[a-z]+-4(-[015](?!\d)|-\d{8}|@|$))"
_ANTHROPIC = Vendor(
    name="anthropic",
    label="Anthropic",
    example="claude-haiku-4-5",
    base_url="https://api.anthropic.com",
    key_variables=("ANTHROPIC_API_KEY",),
    wire="messages",
    quirks=Quirks(attachments=Takes(image_bytes=5 * MIB, image_side=8000, request_bytes=32 * MIB)),
    thinks_by_budget=_CLAUDE_TO_4_5,
    tested_with="Anthropic's SDK types, and llama.cpp in its place",
)
_GEMINI = Vendor(
    name="gemini",
    label="Gemini",
    example="gemini-2.5-flash",
    base_url="https://generativelanguage.googleapis.com",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),  # In the order of google-genai.
    names_in_traces=("gcp.gemini", "google"),
    wire="gemini",
    quirks=Quirks(attachments=Takes(images="png jpeg webp", request_bytes=20 * MIB)),
    thinks_by_budget=r"gemini-2\.5",
    tested_with="Google's SDK types, and recorded replies",
)
_NO_PDF = Takes(pdf=False)
_PHOTOS = Takes(images="png jpeg", pdf=False)


def _compatible(name: str, label: str, base_url: str, example: str, **more: Json) -> Vendor:
    """A server of Chat Completions, with a key in `NAME_API_KEY`."""
    usual: dict[str, Json] = {
        "key_variables": (f"{name.upper()}_API_KEY",),
        "own_settings": "max_tokens_field",
        "quirks": Quirks(attachments=_NO_PDF),
    }
    return Vendor(name=name, label=label, base_url=base_url, example=example, **usual | more)


PROVIDERS: dict[str, ProviderKind] = {
    "openai": Vendor(
        name="openai",
        label="OpenAI, or a server like it",
        example="gpt-5-mini",
        base_url="https://api.openai.com/v1",
        key_variables=("OPENAI_API_KEY",),
        # Its reasoning models reject `max_tokens`; Ollama and DeepSeek ignore the new name.
        quirks=Quirks(hosts=("api.openai.com",), cap_field="max_completion_tokens"),
        stands_for_others=True,
        own_settings="api max_tokens_field",
        prefix_cache="key",
        tested_with="OpenAI's schema, and llama.cpp in its place",
    ),
    "anthropic": _ANTHROPIC,
    "claude": _ANTHROPIC,
    "ollama": Vendor(
        name="ollama",
        label="Ollama",
        example="llama3.2",
        base_url="http://127.0.0.1:11434",
        key_variables=("OLLAMA_API_KEY",),
        key_origin=r"https://ollama\.com",
        tested_with="a running Ollama",
        wire="ollama",
        quirks=Quirks(attachments=Takes(images="png jpeg webp", pdf=False)),
        own_settings="ollama",
    ),
    "openrouter": Vendor(
        name="openrouter",
        label="OpenRouter",
        example="meta-llama/llama-3.3-70b-instruct",
        base_url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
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
        key_variables=("SGLANG_API_KEY",),
        own_settings="sglang max_tokens_field",
        block="top_k min_p min_tokens repetition_penalty regex ebnf stop_token_ids ignore_eos "
        "skip_special_tokens separate_reasoning chat_template_kwargs lora_path cache_salt priority",
    ),
    "azure": Vendor(
        name="azure",
        label="Azure OpenAI",
        example="gpt-5-mini",
        base_url="",
        default_path="/openai/v1",
        needs="base_url",
        key_variables=("AZURE_OPENAI_API_KEY",),
        key_origin=r"https://[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us)",
        # The openai SDK's lib/azure.py; pydantic-ai's providers/azure.py for the lack of PDFs.
        quirks=Quirks(
            hosts=(".azure.com",),
            key_header="api-key",
            cap_field="max_completion_tokens",
            attachments=_NO_PDF,
        ),
        own_settings="api max_tokens_field",
        prefix_cache="key",
        priced_by_reply=True,
        names_in_traces=("azure.ai.openai",),
    ),
    "gemini": _GEMINI,
    "vertex": replace(
        _GEMINI,
        name="vertex",
        label="Gemini on Vertex AI",
        # The hosts of google-genai's _api_client.py.
        base_url="https://{region}-aiplatform.googleapis.com",
        regional_urls={
            "global": "https://aiplatform.googleapis.com",
            "us": "https://aiplatform.us.rep.googleapis.com",
            "eu": "https://aiplatform.eu.rep.googleapis.com",
        },
        needs="project",
        key_variables=(),
        key_origin=r"https://[\w.-]*aiplatform[\w.-]*\.googleapis\.com",
        login="gcp",
        names_in_traces=("gcp.vertex_ai",),
        wire="vertex",
        settings="model project region temperature max_output_tokens stream",
        own_settings="base_url api_key_env",
    ),
    "bedrock": Vendor(
        name="bedrock",
        label="Amazon Bedrock",
        example="us.amazon.nova-micro-v1:0",
        base_url="https://bedrock-runtime.{region}.amazonaws.com",
        needs="region|base_url",
        key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
        key_origin=r"https://([\w-]+\.)?bedrock-runtime(-fips)?\.[a-z]+(-[a-z]+)+-\d+(\.vpce)?"
        r"\.amazonaws\.com",
        login="aws",
        names_in_traces=("aws.bedrock",),
        wire="converse",
        # The limits are those of botocore's service model.
        quirks=Quirks(
            attachments=Takes(
                image_bytes=3_750_000,
                image_side=8000,
                pdf_bytes=4_500_000,
                images_a_turn=20,
                pdfs_a_turn=5,
            )
        ),
        thinks_by_budget=_CLAUDE_TO_4_5,
        settings="model region base_url api_key_env temperature max_output_tokens stream",
        tested_with="botocore's service model, and recorded replies",
    ),
    "groq": _compatible(
        "groq",
        "Groq",
        "https://api.groq.com/openai/v1",
        "llama-3.3-70b-versatile",
        default_path="/openai/v1",
        # Only a few of its models take a schema, and all take `json_object`.
        quirks=Quirks(takes_json_schema=False, attachments=_NO_PDF),
        embeds=False,
    ),
    "mistral": _compatible(
        "mistral",
        "Mistral",
        "https://api.mistral.ai/v1",
        "mistral-small-latest",
        default_path="/v1",
        names_in_traces=("mistral_ai", "mistralai"),
        # It refuses fields that it does not know, and counts a stream's tokens unasked.
        quirks=Quirks(takes_stream_options=False, attachments=_NO_PDF),
    ),
    "deepseek": _compatible(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        "deepseek-chat",
        quirks=Quirks(
            hosts=("api.deepseek.com",),
            takes_json_schema=False,
            attachments=Takes(images="", pdf=False),
        ),
        embeds=False,
    ),
    "together": _compatible(
        "together", "Together", "https://api.together.xyz/v1", "openai/gpt-oss-120b"
    ),
    "xai": _compatible(
        "xai",
        "xAI",
        "https://api.x.ai/v1",
        "grok-4",
        names_in_traces=("x_ai",),
        quirks=Quirks(attachments=_PHOTOS),
        embeds=False,
    ),
    "vllm": _compatible("vllm", "vLLM", "http://127.0.0.1:8000/v1", "Qwen/Qwen3-8B"),
    "llamacpp": _compatible(
        "llamacpp",
        "llama.cpp",
        "http://127.0.0.1:8080/v1",
        "default",
        key_variables=("LLAMA_API_KEY",),  # The variable that its server reads.
        quirks=Quirks(attachments=Takes(images="png jpeg gif", pdf=False)),
        tested_with="a running llama.cpp",
    ),
    "lmstudio": _compatible(
        "lmstudio",
        "LM Studio",
        "http://127.0.0.1:1234/v1",
        "qwen/qwen3-8b",
        quirks=Quirks(attachments=_PHOTOS),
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
QUIRKS_BY_HOST = tuple(vendor.quirks for vendor in VENDORS.values())
