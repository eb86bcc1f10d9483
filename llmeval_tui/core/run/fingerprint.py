"""What makes two requests the same request. Checks, prices, budgets and keys play no part."""

import hashlib
from collections.abc import Sequence

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.content import set_fields
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.providers.addresses import endpoint_of
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.overrides import OWN_PROVIDER
from llmeval_tui.core.targets import simulated_user

# Listed by what is left out, so that a new setting counts until it is known not to matter.
_NOT_SENT = {
    "api_key_env",
    "daily_budget_usd",
    "max_context_bytes",
    "max_cost_usd",
    "max_input_tokens",
    "prices",
    "requests_per_minute",
    "reuse_for_seconds",
    "tokens_per_minute",
}
# These have fixed places in the digest, which stored answers are found by. Any other field of a
# prompt, a turn or a tool result counts whenever it is set, and needs no line here.
_PLACED = frozenset(
    {"instructions", "input", "messages", "response_schema"}
    | {"max_steps", "tool_results", "case_id", "variables", "recorded_output"}
)
_PLACED_IN_TURN = frozenset({"role", "content"})
_PLACED_IN_RESULT = frozenset({"tool", "args", "result", "error"})
_ONLY_REPORTED = frozenset({"context_kept", "context_left_out"})
"""The context that is sent is in the instructions and the input."""
_NOT_OTHER = _PLACED | _ONLY_REPORTED
_VARIABLES_DIGITS = 16
"""A fingerprint's last digits, which stand for the values of the spec's `${NAME}`s."""


def same_in_suite(one: str, other: str) -> bool:
    """Whether two fingerprints agree in all that the suite says, whatever filled its variables."""
    return one[:-_VARIABLES_DIGITS] == other[:-_VARIABLES_DIGITS]


class Fingerprinter:
    """Digests the settings once, and then each prompt."""

    def __init__(self, spec: Spec, tools: Sequence[Tool], mode: str, job: Job) -> None:
        variables = job.keys.settings_in(spec)
        for tool in tools:
            variables |= job.keys.settings_in(tool.mcp.as_spec) if tool.mcp else {}
        self._ending = sha256_of(variables)[:_VARIABLES_DIGITS] if variables else ""
        self._job = job
        self._is_agent = spec.kind.answers == "agent" or mode == OWN_PROVIDER
        self._is_recorded = spec.kind.answers == "recording"
        self._has_tools = bool(tools)
        self._settings = sha256_of(
            {
                "mode": mode,
                "endpoint": endpoint_of(spec),
                "spec": spec.model_dump(exclude=_NOT_SENT, exclude_defaults=True),
                "tools": [tool.model_dump(exclude_defaults=True) for tool in tools],
                # Two projects may each have an `agent.py` at version 1.
                "suite": job.suite.id if self._is_agent else None,
            }
        )

    def __call__(self, prompt: Prompt, *scope: str | int) -> str:
        """`scope` tells apart requests that are alike but must not share an answer."""
        parts: list[Json] = [self._settings, scope, prompt.instructions, prompt.input]
        turns = [(m.role, m.content, *_other_fields(m, _PLACED_IN_TURN)) for m in prompt.messages]
        parts += [turns, prompt.response_schema]
        if self._has_tools:
            results = [
                (r.tool, r.args, r.result, r.error, *_other_fields(r, _PLACED_IN_RESULT))
                for r in prompt.tool_results
            ]
            parts += [prompt.max_steps, results]
        if self._is_agent:
            parts += [prompt.max_steps, prompt.case_id, sorted(prompt.variables.items())]
        if self._is_recorded:
            parts.append(prompt.recorded_output)
        parts += _other_fields(prompt, _NOT_OTHER)
        ending = self._ending
        if prompt.dialogue and (played := prompt.dialogue.user):
            [user] = (u.spec for u in self._job.suite.settings.users if u.id == played.model)
            settings = user.model_dump(exclude=_NOT_SENT, exclude_defaults=True)
            parts.append(sha256_of([simulated_user.INSTRUCTIONS, settings]))
            if variables := self._job.keys.settings_in(user):
                ending = sha256_of([ending, variables])[:_VARIABLES_DIGITS]
        digest = hashlib.sha256(to_json(parts).encode()).hexdigest()
        return digest[: len(digest) - len(ending)] + ending


def _other_fields(record: object, placed: frozenset[str]) -> list[Json]:
    return [others] if (others := set_fields(record, placed)) else []
