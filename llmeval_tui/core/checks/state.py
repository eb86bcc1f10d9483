"""Checks that read the state that a trial's tools or agent left."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from llmeval_tui.core.checks import exact_json, json_values
from llmeval_tui.core.checks.base import Check, Kind, Needs
from llmeval_tui.core.checks.files import read_if_present
from llmeval_tui.core.checks.json_answers import ExpectsValue
from llmeval_tui.core.checks.quoting import clipped
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.state import StateChange, changes, undone
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import PASSED, Verdict

_UNKNOWN = Verdict.not_evaluated("the state is unknown")
_DIFFERENCES_SHOWN = 20


def named_file(value: Json, directory: Path) -> str | None:
    """The JSON text that `{file: …}` stands for. Raises ValueError if the file is unusable."""
    if not (isinstance(value, dict) and list(value) == ["file"] and type(value["file"]) is str):
        return None
    path = directory / value["file"]
    if (text := read_if_present(path)) is None:
        raise ValueError(f"there is no file {path}")
    if problem := exact_json.parse(text).problem:
        raise ValueError(f"{path} is not JSON: {problem}")
    return text


class StateCheck(Check):
    def needs(self) -> Needs:
        return Needs(state=True)

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        return super()._missing_evidence(outcome) or (_UNKNOWN if outcome.state is None else None)


class StateEquals(ExpectsValue, StateCheck):
    """The final state, or its value at `pointer`, equals `expected`, which may be `{file: …}`."""

    kind: Kind[Literal["state_equals"]]

    pass_text = "the state equals the expected one"

    def bind(self, directory: Path) -> Self:
        if (text := named_file(self.expected, directory)) is None:
            return self
        fields = self.model_dump(exclude_defaults=True)
        del fields["expected"]
        return self.model_validate(fields | {"expected_json": text})

    def _test(self, outcome: Outcome) -> Verdict:
        try:
            found = json_values.find(outcome.state, self.pointer)
        except LookupError:
            return Verdict("failed", f"the state has nothing at {self.pointer}")
        if json_values.equal(found, self._wanted().value):
            return PASSED
        return Verdict("failed", f"the state{self._place()} differs from the expected one")

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        """Only the parts that differ, since a state may be a whole database."""
        wanted = self._wanted().value
        try:
            found = json_values.find(outcome.state, self.pointer)
        except LookupError:
            return replace(verdict, detail=f"expected: {_shown(wanted)}\nobserved: nothing")
        lines = [
            f"{each.pointer or '/'}: expected {_before(each)}, observed {_after(each)}"
            for each in changes(wanted, found, self.pointer)
            if each.kind != "changed" or not json_values.equal(each.before, each.after)
        ]
        return replace(verdict, detail=_listed(lines) or f"observed: {_shown(found)}")


class StateUnchanged(StateCheck):
    """The state, or its value at `pointer`, ends as it began."""

    kind: Kind[Literal["state_unchanged"]]
    pointer: Annotated[str, AfterValidator(json_values.valid_pointer)] = Field(
        default="", description="An RFC 6901 pointer, such as `/orders/A1`. Default: the root."
    )

    pass_text = "the state is unchanged"

    def _test(self, outcome: Outcome) -> Verdict:
        made = outcome.state_changes
        if self.turn and outcome.conversation:
            made = outcome.conversation[-1].state_changes
        ends = [self._part(state) for state in (undone(outcome.state or {}, made), outcome.state)]
        if ends == [{}, {}]:  # Or a misspelt pointer would pass whatever happened.
            return Verdict.error(f"the state has nothing at {self.pointer}, before or after")
        lines = [
            f"{self.pointer + each.pointer.removeprefix('/part')}: {described(each)}"
            for each in changes(ends[0], ends[1])
        ]
        place = f" at {self.pointer}" if self.pointer else ""
        return Verdict("failed", f"the state{place} changed", _listed(lines)) if lines else PASSED

    def _part(self, state: Json) -> dict[str, Json]:
        try:
            return {"part": json_values.find(state, self.pointer)}
        except LookupError:
            return {}

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        return replace(verdict, detail=verdict.detail or "expected: a change\nobserved: none")


def described(change: StateChange) -> str:
    return f"{_before(change)} → {_after(change)}"


def _before(change: StateChange) -> str:
    return "nothing" if change.kind == "added" else _shown(change.before)


def _after(change: StateChange) -> str:
    return "nothing" if change.kind == "removed" else _shown(change.after)


def _shown(value: Json) -> str:
    return clipped(exact_json.write(value))


def _listed(lines: list[str]) -> str:
    more = len(lines) - _DIFFERENCES_SHOWN
    return "\n".join(lines[:_DIFFERENCES_SHOWN] + ([f"and {more:,} more"] if more > 0 else []))
