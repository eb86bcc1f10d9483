"""The check for extraction, which gives credit for each field that is right."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, field_serializer, model_validator

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.checks.answer import composed, folded, trimmed
from llmeval_tui.core.checks.base import IgnoreCase, Kind
from llmeval_tui.core.checks.json_answers import JsonCheck
from llmeval_tui.core.checks.quoting import clipped, quoted
from llmeval_tui.core.checks.scored import ThresholdCheck
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.score import Scoring
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import Cause, Verdict

_ABSENT = object()
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "": None}


class JsonFields(ThresholdCheck, JsonCheck):
    """The answer's JSON has the `expected` fields. The score is the share that are right."""

    kind: Kind[Literal["json_fields"]]
    expected: dict[str, Json] | str = Field(
        description="An object, or its JSON text. Each value within nested objects is a field."
    )
    ignore_case: IgnoreCase = False
    tolerance: float = Field(
        default=0, ge=0, description="The largest difference between numbers that is right."
    )
    any_order: bool = Field(default=False, description="The items of a list may come in any order.")

    @model_validator(mode="after")
    def _expects_fields(self) -> Self:
        self._fields()
        return self

    @field_serializer("expected")
    def _keep_decimals(self, expected: dict[str, Json] | str) -> dict[str, Json] | str:
        return exact_json.write(expected) if exact_json.would_round(expected) else expected

    def _fields(self) -> list[tuple[tuple[str, ...], Json]]:
        text = self.expected if isinstance(self.expected, str) else exact_json.write(self.expected)
        value, problem = exact_json.parse(text)
        if problem:
            raise ValueError(f"the expected value is not strict JSON: {problem}")
        if not isinstance(value, dict) or not value:
            raise ValueError("expected must be an object with at least one field")
        return list(_leaves(value, ()))

    def _unanswered(self, *, wrong: bool) -> Scoring:
        names = tuple(".".join(path) for path, _ in self._fields()) if wrong else ()
        return replace(self._scoring, wrong_fields=names)

    def _test(self, outcome: Outcome) -> Verdict:
        answer, problem = self._read(outcome)
        if problem:
            detail = f"the answer is not strict JSON: {problem}\n{quoted(outcome.text)}"
            verdict = self._scored(0.0, detail, self._unanswered(wrong=True))
            return _because(verdict, [Cause("the answer is not strict JSON")])
        right, wrong, lines, causes = [], [], [], []
        for path, expected in self._fields():
            name, found = ".".join(path), _at(answer, path)
            if self._is_right(expected, found):
                right.append(name)
            else:
                wrong.append(name)
                lines.append(f"{name}: expected {_shown(expected)}, observed {_shown(found)}")
                fault = "missing" if found is _ABSENT else "wrong"
                causes.append(Cause(f'the field "{name}" is {fault}'))
        scoring = replace(self._scoring, right_fields=tuple(right), wrong_fields=tuple(wrong))
        score = len(right) / (len(right) + len(wrong))
        return _because(self._scored(score, "\n".join(lines), scoring), causes)

    def _is_right(self, expected: Json, found: Json) -> bool:
        if isinstance(expected, str):
            if isinstance(found, str):
                spelling = folded if self.ignore_case else composed
                return spelling(trimmed(expected)) == spelling(trimmed(found))
            expected = _spelt_by(expected)
        if isinstance(expected, dict):
            return isinstance(found, dict) and all(
                self._is_right(item, found.get(key, _ABSENT)) for key, item in expected.items()
            )
        if isinstance(expected, list):
            if not isinstance(found, list) or len(found) != len(expected):
                return False
            in_order = all(map(self._is_right, expected, found))
            return in_order or (self.any_order and self._can_be_paired(expected, found))
        if {type(expected), type(found)} <= {int, Decimal}:
            return bool(abs(expected - found) <= Decimal(str(self.tolerance)))
        return expected is found

    def _can_be_paired(self, expected: list[Json], found: list[Json]) -> bool:
        """Within a tolerance an item can fit several, so an earlier choice may have to give way."""
        fits = [[at for at, x in enumerate(found) if self._is_right(item, x)] for item in expected]
        owners: dict[int, int] = {}

        def place(item: int, tried: set[int]) -> bool:
            for at in sorted(fits[item], key=owners.__contains__):
                if at not in tried:
                    tried.add(at)
                    if at not in owners or place(owners[at], tried):
                        owners[at] = item
                        return True
            return False

        return all(place(item, set()) for item in range(len(expected)))


def _because(verdict: Verdict, causes: list[Cause]) -> Verdict:
    return verdict if verdict.passed else replace(verdict, causes=tuple(causes))


def _leaves(value: Json, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Json]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    else:
        yield path, value


def _at(value: Json, path: tuple[str, ...]) -> Json:
    for key in path:
        value = value.get(key, _ABSENT) if isinstance(value, dict) else _ABSENT
    return value


def _spelt_by(cell: str) -> Json:
    """A table's cell is text, even where it stands for a number, a truth value or a list."""
    text = trimmed(cell)
    if _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text)
    if text.startswith(("[", "{")) and not (parsed := exact_json.parse(text)).problem:
        return parsed.value
    return _WORDS.get(text.lower(), cell)


def _shown(value: Json) -> str:
    return "nothing" if value is _ABSENT else clipped(exact_json.write(value))
