"""The `spec` of a configuration or a judge: who answers, and with which settings."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from llmeval_tui.core.model.providers import PROVIDERS, VENDORS, ProviderKind
from llmeval_tui.core.model.strict import Json, Name, Strict
from llmeval_tui.core.model.usage import Prices

if TYPE_CHECKING:
    ProviderName = str
else:
    ProviderName = Literal[*PROVIDERS]
MODEL_PROVIDERS = VENDORS


class OllamaSettings(Strict):
    """Settings of Ollama's native API."""

    format: Json = Field(default=None, description="`json`, or a JSON Schema for the answer.")
    temperature: float | None = Field(default=None, ge=0, description="As `spec.temperature`.")
    keep_alive_seconds: int | None = Field(
        default=None, description="How long the model stays loaded."
    )


class ScriptedCall(Strict):
    """A tool call in a scripted reply."""

    name: Name = Field(description="The tool.")
    args: dict[str, Json] = Field(default={}, description="Its arguments.")


class ScriptedReply(Strict):
    """One prepared reply: text, or tool calls."""

    text: str | None = Field(default=None, description="The reply's text.")
    tool_calls: list[ScriptedCall] = Field(default=[], description="Calls made in one turn.")
    when: str | None = Field(
        default=None, description="Use this reply only for inputs that contain this text."
    )


class Spec(Strict):
    """Who answers, and how. Only what is set is sent."""

    provider: ProviderName = Field(description="Where answers come from.")
    model: Name | None = Field(default=None, description="The model, as its provider names it.")

    api: Literal["chat", "responses"] | None = Field(
        default=None, description="`openai`, `azure`: Chat Completions (the default) or Responses."
    )
    base_url: Name | None = Field(
        default=None, description="Another server, written as for the vendor's SDK."
    )
    region: Name | None = Field(default=None, description="`bedrock`, `vertex`: the region.")
    project: Name | None = Field(default=None, description="`vertex`: the Google Cloud project.")
    api_key_env: Name | None = Field(
        default=None, description="The environment variable that holds the key."
    )
    stream: bool = Field(default=False, description="Stream the answer, and time its first token.")
    temperature: float | None = Field(default=None, ge=0, description="Sampling temperature.")
    reasoning_effort: str | None = Field(default=None, description="Such as `low` or `high`.")
    max_output_tokens: int | None = Field(
        default=None, ge=0, description="Caps the answer, reasoning included."
    )
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = Field(
        default=None, description="The name that a Chat Completions server wants for that cap."
    )
    cache_mode: Literal["default", "prefix"] = Field(
        default="default", description="`prefix` asks the provider to cache the instructions."
    )
    params: dict[str, Json] = Field(default={}, description="Further fields of the request body.")
    ollama: OllamaSettings | None = Field(default=None, description="Ollama's own settings.")
    openrouter: dict[str, Json] | None = Field(default=None, description="OpenRouter's routing.")
    sglang: dict[str, Json] | None = Field(default=None, description="SGLang's own settings.")

    max_context_bytes: int | None = Field(
        default=None, ge=0, description="Caps the rendered context items."
    )
    max_input_tokens: int | None = Field(
        default=None, ge=0, description="A longer prompt is a `budget_exceeded` error."
    )
    reuse_for_seconds: int | None = Field(
        default=None, ge=0, description="How long `--reuse` may take an answer; 0 for never."
    )
    prices: Prices | None = Field(default=None, description="Default: the model's listed prices.")
    max_cost_usd: float | None = Field(
        default=None, ge=0, description="A call that could cost more is not made."
    )
    daily_budget_usd: float | None = Field(
        default=None, ge=0, description="Stop when the store's spend for the UTC day reaches this."
    )
    requests_per_minute: int | None = Field(default=None, gt=0, description="Paces the endpoint.")
    tokens_per_minute: int | None = Field(default=None, gt=0, description="Paces the endpoint.")

    replies: list[ScriptedReply] = Field(
        default=[], description="`scripted`: the replies, in order, fresh for each trial."
    )
    reply_ms: float | None = Field(
        default=None, ge=0, description="`scripted`: the simulated time of each reply."
    )
    entry: Name | None = Field(
        default=None, description="`python`: `module:function` or `file.py:function`."
    )
    command: list[str] = Field(default=[], description="`command`: the program and its arguments.")
    python: Name | None = Field(
        default=None, description="`python`: your interpreter, such as `.venv/bin/python`."
    )
    env: dict[str, str] = Field(
        default={}, description="`python`, `command`: environment variables. May use `${NAME}`."
    )
    url: Name | None = Field(default=None, description="`http`: where to POST.")
    headers: dict[str, str] = Field(
        default={}, description="Request headers. `${NAME}` is an environment variable."
    )
    body: Json = Field(
        default=None, description="`http`: the JSON body, with `{{ input }}` and other variables."
    )
    output_pointer: str | None = Field(
        default=None, description="`http`, `recorded`: a JSON pointer to the answer."
    )
    column: Name | None = Field(
        default=None, description="`recorded`: the column with the answers. Default: `output`."
    )
    steps_pointer: str | None = Field(
        default=None, description="`http`: a JSON pointer to the steps."
    )
    version: Name | None = Field(
        default=None, description="Your agent's version. Without it, answers are never reused."
    )

    # Schema 1 allows these only when empty: the prompt comes from the case.
    task: Literal[""] | None = None
    revision: Literal[""] | None = None
    instructions: Literal[""] | None = None
    input: Literal[""] | None = None
    context: list[Json] | None = Field(default=None, max_length=0)

    @property
    def kind(self) -> ProviderKind:
        return PROVIDERS[self.provider]
