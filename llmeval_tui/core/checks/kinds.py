"""Every kind of check. A new kind is one class, and one line in `AnyCheck`."""

from collections.abc import Mapping
from typing import Annotated, TypeAlias, get_args

from pydantic import Field

from llmeval_tui.core.checks import (
    budgets,
    call_order,
    call_rules,
    counts,
    golden,
    json_answers,
    json_schema,
    judge,
    number,
    python,
    text,
    todo,
)
from llmeval_tui.core.checks.base import Check

AnyCheck: TypeAlias = Annotated[
    json_answers.JsonValid
    | json_answers.JsonEquals
    | text.Contains
    | text.NotContains
    | counts.WordCount
    | counts.CharacterCount
    | counts.ParagraphCount
    | text.Equals
    | text.StartsWith
    | text.EndsWith
    | text.ContainsAny
    | text.ContainsAll
    | text.Regex
    | number.Number
    | json_schema.JsonSchema
    | golden.Golden
    | budgets.Latency
    | budgets.Cost
    | python.Python
    | call_rules.MaxSteps
    | call_rules.MaxToolCalls
    | call_rules.MustCall
    | call_rules.MustNotCall
    | call_order.CalledBefore
    | call_rules.NoLoop
    | call_rules.NoToolErrors
    | judge.Judge
    | todo.Todo,
    Field(discriminator="kind"),
]

KINDS: Mapping[str, type[Check]] = {
    get_args(check.model_fields["kind"].annotation)[0]: check
    for check in get_args(get_args(AnyCheck)[0])
}
"""By name. The seven kinds of schema 1 come first, in an order that never changes."""
