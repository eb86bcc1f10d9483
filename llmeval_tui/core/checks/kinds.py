"""Every kind of check. A new kind is one class, and one line in `_CLASSES`."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, TypeAlias, get_args

from pydantic import Field, PlainValidator, SerializeAsAny

from llmeval_tui.core.checks import (
    budgets,
    call_order,
    call_rules,
    command,
    confirmation,
    counts,
    golden,
    json_answers,
    json_fields,
    json_schema,
    judge,
    label,
    number,
    python,
    retrieval,
    similar,
    state,
    text,
    todo,
)
from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.model.strict import Json

_CLASSES: tuple[type[Check], ...] = (
    json_answers.JsonValid,
    json_answers.JsonEquals,
    text.Contains,
    text.NotContains,
    counts.WordCount,
    counts.CharacterCount,
    counts.ParagraphCount,
    text.Equals,
    text.StartsWith,
    text.EndsWith,
    text.ContainsAny,
    text.ContainsAll,
    text.Regex,
    number.Number,
    json_schema.JsonSchema,
    golden.Golden,
    budgets.Latency,
    budgets.Cost,
    budgets.MaxTokens,
    python.Python,
    call_rules.MaxSteps,
    call_rules.MaxToolCalls,
    call_rules.MustCall,
    call_rules.MustNotCall,
    call_order.CalledBefore,
    call_rules.NoLoop,
    call_rules.NoToolErrors,
    judge.Judge,
    todo.Todo,
    label.Label,
    retrieval.Retrieval,
    json_fields.JsonFields,
    similar.Similar,
    command.Command,
    confirmation.UserConfirms,
    state.StateEquals,
    state.StateUnchanged,
)

if TYPE_CHECKING:
    AnyCheck: TypeAlias = Check
else:
    AnyCheck = Annotated[reduce(or_, _CLASSES), Field(discriminator="kind")]

KINDS: Mapping[str, type[Check]] = {
    get_args(check.model_fields["kind"].annotation)[0]: check for check in _CLASSES
}
"""By name. The seven kinds of schema 1 come first, in an order that never changes."""


def _decoded(data: Json) -> Check:
    if data["kind"] not in KINDS:
        raise ValueError(f"this version has no check of the kind {data['kind']}")
    return KINDS[data["kind"]].model_validate(data)


StoredCheck: TypeAlias = Annotated[Check, PlainValidator(_decoded), SerializeAsAny()]
