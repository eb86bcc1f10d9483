"""The fields of a record that the user names, such as its messages, its case and its outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.values import parsed

_OUTCOMES = {
    **dict.fromkeys(("true", "1", "1.0", "yes", "pass", "passed", "success"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "fail", "failed", "failure"), False),
}
_NO_VALUE = ("", "None", "null", "undefined", "nan")
"""As loggers write a missing id. It must not join the traces of strangers."""


@dataclass(frozen=True, slots=True)
class TranscriptFields:
    """Keys of a transcript's row, where `info.task` reaches into an object.

    For spans, all but `messages` name attributes of a span or of its resource.
    """

    messages: str = "messages"
    case: str | None = None
    outcome: str | None = None
    configuration: str | None = None
    conversation: str | None = None

    def case_of(self, row: Mapping[str, Json]) -> str | None:
        return None if self.case is None else _name(row, self.case, "case")

    def configuration_of(self, row: Mapping[str, Json]) -> str | None:
        key = self.configuration
        return None if key is None else _name(row, key, "configuration")

    def conversation_of(self, row: Mapping[str, Json]) -> str | None:
        """None for a trace that belongs to no conversation."""
        key = self.conversation
        if key is None or str(_value(row, key)).strip() in _NO_VALUE:
            return None
        return _name(row, key, "conversation")

    def outcome_of(self, row: Mapping[str, Json]) -> bool | None:
        """One trace of a conversation may hold the outcome for all."""
        if self.outcome is None or (
            _value(row, self.outcome) is None and self.conversation_of(row)
        ):
            return None
        value = required(row, self.outcome, "--outcome")
        passed = _OUTCOMES.get(str(value).strip().lower())
        if passed is None:
            raise Unreadable(
                f"{quoted(self.outcome)} is {quoted(value)}, which is neither a pass nor a fail",
                "Write true or false, 1 or 0, or pass or fail.",
            )
        return passed


def required(row: Mapping[str, Json], key: str, flag: str) -> Json:
    """The value under the key that `flag` names."""
    value = _value(row, key)
    if value is None:
        others = (name for name in row if name != key)
        fix = f"{suggest(key, others, 'keys')} Name the right one with {flag}."
        raise Unreadable(f"there is no value for {quoted(key)}", fix)
    return value


def _value(row: Mapping[str, Json], key: str) -> Json:
    value = row.get(key)
    if value is None:
        value = row
        for name in key.split("."):
            value = parsed(value) if isinstance(value, str) else value
            value = value.get(name) if isinstance(value, Mapping) else None
    return None if isinstance(value, float) and math.isnan(value) else value


def _name(row: Mapping[str, Json], key: str, of: str) -> str:
    value = required(row, key, f"--{of}")
    if isinstance(value, dict | list) or not str(value).strip():
        raise Unreadable(f"{quoted(key)} must be text or a number to name a {of}")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A data frame writes 7 as 7.0.
    elif isinstance(value, ExactNumber):
        value = value.text
    return str(value).strip().encode(errors="replace").decode()
