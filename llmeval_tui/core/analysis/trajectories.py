"""Two trajectories of one case, step beside step, and where they first part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple, TypeAlias

from llmeval_tui.core.analysis.figures import name
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json

Difference: TypeAlias = Literal["action", "arguments", "outcome", "result"]

_DEEPEST = 4
_MOST_MATCHED = 200
"""Steps after the first difference. Matching takes cubic time at worst, so more pair by place."""


class Placed(NamedTuple):
    number: int
    """Counted from 1, as violations are."""
    step: Step


class StepPair(NamedTuple):
    a: Placed | None
    b: Placed | None
    differs: Difference | None


class FirstDifference(NamedTuple):
    """Cases with equal ones are a group. It names tools and agents, and quotes nothing."""

    step: int | None
    """None where every step is alike."""
    a: str
    b: str

    def sentence(self, cases: int | None = None) -> str:
        """`3 first differ at step 3: A called find_order, B called refund`."""
        if self.step is None:
            lead = "Both take" if cases is None else f"{cases:,} take{'s' * (cases == 1)}"
            return f"{lead} the same steps" + ("" if cases is None else " on both sides")
        lead = "They first differ" if cases is None else f"{cases:,} first differ"
        return f"{lead}{'s' * (cases == 1)} at step {self.step}: A {self.a}, B {self.b}"


@dataclass(frozen=True, slots=True)
class Alignment:
    pairs: Sequence[StepPair]
    first: int | None
    """The index of the pair at which they part."""
    difference: FirstDifference | None
    """None where steps may be missing, so that any gap could be the record's."""


def align(a: Outcome, b: Outcome) -> Alignment | None:
    """None unless both trajectories are known, and one of them calls a tool."""
    if a.steps is None or b.steps is None or not any(s.tool for s in (*a.steps, *b.steps)):
        return None
    # Agents are compared only where both sides have several, so that a renamed one is no change.
    by_agent = all(len({step.agent for step in steps}) > 1 for steps in (a.steps, b.steps))
    left, right = _in_matching_order(a.steps, b.steps)
    pairs = list(_pairs(left, right, by_agent))
    if a.steps_incomplete or b.steps_incomplete:
        return Alignment(pairs, None, None)
    # A result may differ by a time or an id alone, so it counts only if the agents act alike.
    differing = [at for at, pair in enumerate(pairs) if pair.differs]
    first = min(differing, key=lambda at: pairs[at].differs == "result", default=None)
    if first is None:
        return Alignment(pairs, None, FirstDifference(None, "", ""))
    sides = (next(filter(None, (pair[side] for pair in pairs[first:])), None) for side in (0, 1))
    x, y = (placed.step if isinstance(placed, Placed) else None for placed in sides)
    return Alignment(pairs, first, FirstDifference(first + 1, *_worded(x, y, pairs[first].differs)))


def depths(steps: Sequence[Step]) -> list[int]:
    """How far to indent each step. An agent is one deeper than the agent that acted before it."""
    known: dict[str | None, int] = {}
    found: list[int] = []
    for step in steps:
        if step.agent is not None and step.agent not in known:
            known[step.agent] = min(found[-1] + 1, _DEEPEST) if known else 0
        found.append(known.get(step.agent, 0))
    return found


def _in_matching_order(a: Sequence[Step], b: Sequence[Step]) -> tuple[list[Placed], list[Placed]]:
    """The calls of one turn have no order, so each side's follow the other's where they can."""
    left, right = ([Placed(*each) for each in enumerate(steps, 1)] for steps in (a, b))
    right = _following(right, left)
    return _following(left, right), right


def _following(side: list[Placed], guide: list[Placed]) -> list[Placed]:
    ordered: list[Placed] = []
    for (turn, _), steps in groupby(side, lambda each: (each.step.turn, each.step.agent)):
        together = list(steps)
        if turn is not None and 1 < len(together) <= _MOST_MATCHED:
            beside = [each.step for each in guide[len(ordered) : len(ordered) + len(together)]]
            together = _beside(together, beside)
        ordered += together
    return ordered


def _beside(free: list[Placed], guide: list[Step]) -> list[Placed]:
    """Equal calls take their places first, then calls of the same tool, then the rest."""
    places: dict[int, Placed] = {}
    for likeness in (lambda step: (step.tool, step.args), lambda step: step.tool):
        for at, step in enumerate(guide):
            alike = (each for each in free if likeness(each.step) == likeness(step))
            if at not in places and (found := next(alike, None)):
                places[at] = free.pop(free.index(found))
    ordered = [places.get(at) or free.pop(0) for at in range(len(guide))]
    return ordered + free


def _pairs(a: list[Placed], b: list[Placed], by_agent: bool) -> Iterator[StepPair]:
    left, right = ([(p.step.tool, by_agent and p.step.agent) for p in side] for side in (a, b))
    # The shared start is paired by place, or a longer match further on could hide it.
    start = next((at for at, (x, y) in enumerate(zip_longest(left, right)) if x != y), len(left))
    end = start + _MOST_MATCHED
    matcher = SequenceMatcher(None, left[start:end], right[start:end], autojunk=False)
    blocks = [(range(start), range(start))]
    for _, i, j, k, m in matcher.get_opcodes():
        blocks.append((range(start + i, start + j), range(start + k, start + m)))
    blocks.append((range(end, len(a)), range(end, len(b))))
    for block in blocks:
        for x, y in zip_longest(*block):
            if x is None or y is None or left[x] != right[y]:
                yield StepPair(None if x is None else a[x], None if y is None else b[y], "action")
            else:
                yield StepPair(a[x], b[y], _difference(a[x].step, b[y].step))


def _difference(a: Step, b: Step) -> Difference | None:
    if a.tool is None:
        return None  # Two replies are compared as answers, and not as steps.
    if _unlike(a.args, b.args):
        return "arguments"
    if _ending(a) != _ending(b):
        return "outcome"
    return "result" if _unlike(a.result, b.result) else None


def _unlike(a: Json, b: Json) -> bool:
    """What was not recorded differs from nothing."""
    return a is not None and b is not None and a != b


def _ending(step: Step) -> str:
    return "which was not run" if step.not_run else "which failed" * (step.error is not None)


def _worded(a: Step | None, b: Step | None, differs: Difference | None) -> tuple[str, str]:
    if a is None or b is None or differs == "action":
        named = bool(a and b and a.tool == b.tool)
        return _action(a, named), _action(b, named)
    called = _action(a, False)
    if differs == "arguments":
        return called, "called it with other arguments"
    if differs == "result":
        return called, "got another result from it"
    before, after = (_ending(step) or "which succeeded" for step in (a, b))
    return f"{called} ({before})", f"{called} ({after})"


def _action(step: Step | None, with_agent: bool) -> str:
    if step is None:
        return "stopped"
    action = f"called {name(step.tool)}" if step.tool else "answered"
    return f"{action} as {name(step.agent or 'an unnamed agent')}" if with_agent else action
