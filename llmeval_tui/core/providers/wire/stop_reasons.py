"""What a model's reason for stopping means. Gateways pass on one another's words, so one list
serves every wire format.
"""

from typing import Literal, TypeAlias

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError

Finish: TypeAlias = Literal["complete", "truncated", "refused", "malformed", "paused"]

FOR_A_TOOL = ("tool_calls", "tool_call", "tool_use", "function_call")
_WORDS: dict[Finish, str] = {
    "complete": "stop stopped end eos eos_token eot end_turn end_of_turn endoftext stop_sequence "
    f"stop_word complete completed finish finished {' '.join(FOR_A_TOOL)}",
    "truncated": "length model_length max_length max_tokens max_output_tokens max_messages "
    "token_limit time_limit continuation model_context_window_exceeded "
    "reasoning_deadline_exceeded repetition",
    "refused": "content_filter content_filtered refusal guardrail_intervened safety recitation "
    "blocklist prohibited_content spii model_armor language sensitive error_toxic image_safety "
    "image_prohibited_content image_recitation",
    "malformed": "function_call_filter malformed_function_call malformed_response "
    "malformed_model_output malformed_tool_use unexpected_tool_call too_many_tool_calls "
    "schema_enforcement_failed",
    "paused": "pause_turn",
}
_MEANINGS = {word: finish for finish, words in _WORDS.items() for word in words.split()}


def lasting_reason(earlier: Json, later: Json) -> Json:
    """Of two in one stream. A plain stop does not undo a cut, a block or a reason not known."""
    ends_well = not earlier or _MEANINGS.get(_word(earlier)) == "complete"
    return (later or earlier) if ends_well else earlier


def finish_of(reason: Json) -> Finish:
    """A reason that is not known is never taken for success."""
    if (word := _word(reason)) not in _MEANINGS:
        raise CallError(f"The model stopped for a reason that gives no answer: {to_json(reason)}.")
    return _MEANINGS[word]


def _word(reason: Json) -> str:
    # Gemini's compatible API writes `content_filter: PROHIBITED_CONTENT`.
    return str(reason).partition(":")[0].strip().lower().replace("-", "_")
