"""Checks that read the answer as JSON."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from llmeval_tui.core.checks import exact_json, json_values
from llmeval_tui.core.checks.answer import fenced, parsed
from llmeval_tui.core.checks.base import AnswerCheck, Check, Kind
from llmeval_tui.core.checks.exact_json import Parsed
from llmeval_tui.core.checks.quoting import clipped, quoted
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import PASSED, Cause, Verdict


class JsonCheck(AnswerCheck):
    """A check that fails unless the answer is strict JSON."""

    unfence: bool = Field(
        default=False, description="Look inside the answer's Markdown code fence, if it has one."
    )

    def _test_value(self, value: Json, outcome: Outcome) -> Verdict:
        raise NotImplementedError

    def _read(self, outcome: Outcome) -> Parsed:
        whole = parsed(outcome.text)
        if not whole.problem or (inside := fenced(outcome.text)) is None:
            return whole
        if self.unfence:
            return parsed(inside)
        return Parsed(problem="it has a Markdown code fence; set unfence: true to look inside")

    def _test(self, outcome: Outcome) -> Verdict:
        value, problem = self._read(outcome)
        if problem:
            return Verdict("failed", f"the answer is not strict JSON: {problem}")
        return self._test_value(value, outcome)

    def _observed(self, outcome: Outcome, pointer: str = "") -> str:
        value, problem = self._read(outcome)
        if problem:
            return f"{quoted(outcome.text)} ({problem})"
        try:
            return clipped(exact_json.write(json_values.find(value, pointer)))
        except LookupError:
            return f"nothing at {pointer} in {clipped(exact_json.write(value))}"


class JsonValid(JsonCheck):
    """The whole answer is one strict JSON value."""

    kind: Kind[Literal["json_valid"]]

    pass_text = "the answer is strict JSON"

    def _test_value(self, value: Json, outcome: Outcome) -> Verdict:
        return PASSED

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return "strict JSON", self._observed(outcome)


class ExpectsValue(Check):
    """A check that compares the JSON value at a pointer."""

    expected: Json = Field(default=None, description="Any JSON value, `null` included.")
    expected_json: str | None = Field(
        default=None, description="In place of `expected`: its JSON text, as a cell holds it."
    )
    pointer: Annotated[str, AfterValidator(json_values.valid_pointer)] = Field(
        default="", description="An RFC 6901 pointer, such as `/items/0`. Default: the root."
    )

    @model_validator(mode="after")
    def _expects_one_value(self) -> Self:
        if ("expected" in self.model_fields_set) == (self.expected_json is not None):
            raise ValueError("give either expected or expected_json")
        if problem := self._wanted().problem:
            raise ValueError(f"the expected value is not strict JSON: {problem}")
        return self

    @model_serializer(mode="wrap")
    def _keep_expected(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Json]:
        """Left to itself, pydantic would drop `expected: null` and round long decimals."""
        fields: dict[str, Json] = serialize(self)
        fields.pop("expected", None)
        if self.expected_json is not None:
            return fields
        if exact_json.would_round(self.expected):
            return fields | {"expected_json": exact_json.write(self.expected)}
        return fields | {"expected": self.expected}

    def _wanted(self) -> Parsed:
        text = self.expected_json
        return exact_json.parse(exact_json.write(self.expected) if text is None else text)

    def _place(self) -> str:
        return f" at {self.pointer}" if self.pointer else ""


class JsonEquals(ExpectsValue, JsonCheck):
    """The answer is strict JSON, and its value at `pointer` equals `expected`."""

    kind: Kind[Literal["json_equals"]]

    pass_text = "the JSON value equals the expected one"

    def _test_value(self, value: Json, outcome: Outcome) -> Verdict:
        try:
            found = json_values.find(value, self.pointer)
        except LookupError:
            return Verdict("failed", f"the answer has nothing at {self.pointer}")
        if json_values.equal(found, self._wanted().value):
            return PASSED
        reason = f"the JSON value{self._place()} differs from the expected one"
        cause = Cause.quoting(reason, *map(exact_json.write, (self._wanted().value, found)))
        return Verdict("failed", reason, causes=(cause,))

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        expected = clipped(exact_json.write(self._wanted().value))
        return expected + self._place(), self._observed(outcome, self.pointer)
