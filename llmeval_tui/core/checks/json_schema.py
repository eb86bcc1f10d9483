"""The check against a JSON Schema, in bounded time and without the network."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, TypeVar, cast

from pydantic import Field, field_serializer, field_validator

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.checks.base import Kind
from llmeval_tui.core.checks.files import read_if_present
from llmeval_tui.core.checks.json_answers import JsonCheck
from llmeval_tui.core.checks.patterns import TIMED_OUT
from llmeval_tui.core.checks.quoting import clipped
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import PASSED, Cause, Verdict

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

T = TypeVar("T")
Source: TypeAlias = dict[str, Json] | bool | str

_MISMATCH = "the answer does not fit the schema"
_FAULTS_SHOWN = 5
_REFERENCE = re.compile(r'"\$(?:ref|dynamicRef|recursiveRef)"')
_MULTIPLYING = re.compile(rf'{_REFERENCE.pattern}|"(?:unevaluated|pattern)\w*"')
"""Keywords by which a short schema can take any amount of work."""
_MAX_PLAIN_WORK = 10**7
"""Without those, the work is at most the schema's length times the answer's."""
_MAX_TRACED_NESTING = 6
"""Listing the faults under a recursive `anyOf` takes time exponential in the answer's nesting."""
_BACKTRACKING_BITS = 29
"""Backtracking steps times the answer's length stay below this power of two: about a second."""


class JsonSchema(JsonCheck):
    """The answer is strict JSON that fits a JSON Schema. Remote references are never fetched."""

    kind: Kind[Literal["json_schema"]]
    source: Source = Field(
        alias="schema", description="The schema, its JSON text, or the path of a JSON file."
    )

    pass_text = "the answer fits the schema"

    @field_validator("source")
    @classmethod
    def _compiles(cls, source: Source) -> Source:
        if (schema := _inline(source)) is not None:
            _canonical(schema)
        return source

    @field_serializer("source")
    def _keep_decimals(self, source: Source) -> Source:
        return exact_json.write(source) if exact_json.would_round(source) else source

    def bind(self, directory: Path) -> Self:
        if not isinstance(self.source, str) or _inline(self.source):
            return self
        path = directory / self.source
        if (text := read_if_present(path)) is None:
            raise ValueError(f"there is no schema file {path}")
        try:
            return self.model_copy(update={"source": _canonical(text)})
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def _test_value(self, value: Json, outcome: Outcome) -> Verdict:
        if (schema := _inline(self.source)) is None:
            return Verdict.error("the schema's file has not been read")
        schema, length = _canonical(schema), len(outcome.text)
        try:
            return _bounded(_verdict, schema, value, length, work=len(schema) * length)
        except (TimeoutError, MemoryError):
            return Verdict.error(_TOO_COSTLY)

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        return verdict if verdict.detail else super()._explain(verdict, outcome)

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return "JSON that fits the schema", self._observed(outcome)


_UNTRACED = Verdict.error(
    "a mismatch cannot be told from a pattern that gave up, so deep in the answer: "
    "write the schema's patterns without look-around or back-references"
)


_TOO_COSTLY = "the schema takes too much time or memory: simplify its references or patterns"


def _bounded(function: Callable[..., T], schema: str, *arguments: Json, work: int) -> T:
    """Calls `function` here if the schema is surely cheap, and otherwise under limits."""
    if work <= _MAX_PLAIN_WORK and _is_plain(schema):
        return function(schema, *arguments)
    from llmeval_tui.core.model import confined

    return cast(T, confined.call(f"{__name__}:{function.__name__}", schema, *arguments))


@lru_cache(maxsize=1024)
def _is_plain(schema: str) -> bool:
    return not _MULTIPLYING.search(schema)


def _verdict(schema: str, value: Json, length: int) -> Verdict:
    backtracks = 2 ** min(20, max(1, _BACKTRACKING_BITS - length.bit_length()))
    linear = _linear_validator(schema)
    validator = linear or _validator(schema, backtracks)
    try:
        if validator.is_valid(value):
            return PASSED
        if _REFERENCE.search(schema) and exact_json.nesting(value) > _MAX_TRACED_NESTING:
            return Verdict("failed", _MISMATCH) if linear else _UNTRACED
        return _from_faults(list(islice(validator.iter_errors(value), _FAULTS_SHOWN)))
    except UnicodeEncodeError:
        return Verdict("failed", "the answer holds a lone surrogate, such as half an emoji")


def _inline(source: Source) -> str | None:
    """The schema's JSON text, or None if `source` is a path."""
    if not isinstance(source, str):
        return exact_json.write(source)
    return source if source.lstrip().startswith("{") or source in ("true", "false") else None


@lru_cache(maxsize=1024)
def _canonical(schema: str) -> str:
    """The schema without its layout. Raises ValueError if it is unusable."""
    value, problem = exact_json.parse(schema)
    if problem:
        raise ValueError(f"the schema is not strict JSON: {problem}")
    if not isinstance(value, dict | bool):
        raise ValueError("the schema must be a JSON object")
    canonical = exact_json.write(value)
    try:
        _bounded(_compile, canonical, work=len(canonical))
    except (TimeoutError, MemoryError):
        raise ValueError(_TOO_COSTLY) from None
    return canonical


def _compile(schema: str) -> None:
    if not _linear_validator(schema):
        _validator(schema, backtracks=1)


@lru_cache(maxsize=1024)
def _linear_validator(schema: str) -> "Validator | None":
    """One whose patterns never backtrack, if the schema allows that."""
    try:
        return _validator(schema, backtracks=None)
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def _validator(schema: str, backtracks: int | None) -> "Validator":
    from jsonschema_rs import FancyRegexOptions, RegexOptions, ValidationError, validator_for

    engine = FancyRegexOptions(backtrack_limit=backtracks) if backtracks else RegexOptions()
    value = exact_json.parse(schema).value
    try:
        return validator_for(value, offline=True, validate_formats=True, pattern_options=engine)
    except ValidationError as error:
        if error.kind.name == "$ref":
            fix = "A reference must point within the schema, such as into its $defs"
            raise ValueError(f"{error.message}. {fix}") from None
        raise ValueError(f"not a JSON Schema: {_located(error)}") from None


def _from_faults(faults: "list[ValidationError]") -> Verdict:
    from jsonschema_rs import ValidationErrorKind

    if isinstance(faults[0].kind, ValidationErrorKind.BacktrackLimitExceeded):
        return TIMED_OUT
    keywords = ", ".join(dict.fromkeys(fault.kind.name for fault in faults))
    detail, causes = "\n".join(map(_located, faults)), tuple(dict.fromkeys(map(_cause, faults)))
    return Verdict("failed", f"{_MISMATCH} ({keywords})", detail, causes=causes)


def _cause(fault: "ValidationError") -> Cause:
    """Fields are named from the schema, since the answer's own keys would quote it."""
    from jsonschema_rs import ValidationErrorKind

    path = [str(key) for before, key in pairwise(fault.schema_path) if before == "properties"]
    if isinstance(fault.kind, ValidationErrorKind.Required):
        return Cause(f'the field "{".".join([*path, str(fault.kind.property)])}" is missing')
    subject = f'the field "{".".join(path)}"' if path else "the answer"
    return Cause(f"{subject} does not fit the schema ({fault.kind.name})")


def _located(fault: "ValidationError") -> str:
    place = "".join(f"/{key}" for key in fault.instance_path) or "the root"
    return f"at {place}: {clipped(fault.message)}"
