"""What makes two judges the same judge, and a judge kin to the model that it grades."""

import re
from collections.abc import Sequence

from llmeval_tui.core.judges.base import PROMPT_VERSION
from llmeval_tui.core.judges.rubric import Criterion, shares
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of

# Listed by what is left out, so that a new setting counts until it is known not to matter.
_NO_BEARING = {
    "api_key_env",
    "headers",
    "stream",
    "max_tokens_field",
    "cache_mode",
    "reuse_for_seconds",
    "prices",
    "max_input_tokens",
    "max_cost_usd",
    "daily_budget_usd",
    "requests_per_minute",
    "tokens_per_minute",
}

_FAMILIES = {
    "GPT": r"(?:chat)?gpt(?!-?(?:j|neox?|4all)\b)|o[1-9](?!\d)|codex",
    "Claude": r"claude|haiku|sonnet|opus(?=-\d)",
    "Gemini": r"gemini",
    "Gemma": r"(?:code|med)?gemma",
    "Llama": r"(?:code|tiny)?llama",
    "Qwen": r"(?:code)?qwen|qwq",
    "Mistral": r"(?:mis|mix|minis|codes|magis|devs|pix)tral",
    "DeepSeek": r"deepseek",
    "Phi": r"phi",
    "Grok": r"grok",
    "Command": r"command",
    "Nova": r"nova",
    "Kimi": r"kimi",
    "GLM": r"(?:chat)?glm",
    "Granite": r"granite",
    "SmolLM": r"smollm",
}


def judge_identity(spec: Spec, criteria_or_rubric: Sequence[Criterion] | str | None) -> str:
    """A digest of what can change the verdicts, under which a calibration is kept.

    Give a check's `criteria`, or the rubric (text or None) of a pairwise judge.
    """
    rubric: Json
    if criteria_or_rubric is None or isinstance(criteria_or_rubric, str):
        rubric = criteria_or_rubric or ""
    else:
        weighted = zip(criteria_or_rubric, shares(criteria_or_rubric), strict=True)
        rubric = [[item.criterion, str(share)] for item, share in weighted]
    return sha256_of({"prompt": PROMPT_VERSION, "spec": _settings(spec), "rubric": rubric})


def _settings(spec: Spec) -> dict[str, Json]:
    """The settings that bear on a verdict, each in one spelling."""
    settings = spec.model_dump(exclude=_NO_BEARING, exclude_defaults=True)
    # Ollama's `format` gives way to the verdict's schema, and `keep_alive_seconds` changes nothing.
    temperature = settings.pop("ollama", {}).get("temperature")
    if temperature is not None:
        settings.setdefault("temperature", temperature)
    settings["provider"] = spec.kind.name
    if spec.api == "chat":
        del settings["api"]
    if spec.base_url:
        settings["base_url"] = spec.base_url.rstrip("/")
    return settings


def same_family(judge: Spec, candidate: Spec) -> str | None:
    """The model family that both belong to, going by their names."""
    if judge.model is None or candidate.model is None:
        return None
    names = _name(judge.model), _name(candidate.model)
    for family, pattern in _FAMILIES.items():
        if all(re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z])", name) for name in names):
            return family
    first, second = (name.partition(":")[0] for name in names)
    return first if first == second else None


def _name(model: str) -> str:
    """Without the vendor or folder, and without the mark of an OpenAI fine-tune."""
    return model.casefold().rstrip("/").rpartition("/")[2].removeprefix("ft:")
