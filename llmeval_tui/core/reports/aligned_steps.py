"""Two trials' steps beside each other, in words, for the terminal and the reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from llmeval_tui.core.analysis.trajectories import align
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.reports.excerpts import Section
from llmeval_tui.core.reports.steps import STEPS_SHOWN, StepLine, step_lines

FIRST = "▼ first difference"


class StepRow(NamedTuple):
    a: StepLine | None
    b: StepLine | None
    differs: bool
    first: bool


@dataclass(frozen=True, slots=True)
class AlignedSteps:
    sentence: str
    """Where they part. Empty if that is unknown."""
    rows: Sequence[StepRow]
    total: int

    @property
    def note(self) -> str:
        part = f"{len(self.rows)} of " if len(self.rows) < self.total else ""
        return part + counted(self.total, "step")

    def lines(self) -> Iterator[tuple[str, StepLine | None]]:
        """In one column: each step after its side, or `FIRST`. A shared step comes once."""
        for row in self.rows:
            if row.first:
                yield FIRST, None
            if row.differs:
                yield from ((side, line) for side, line in (("A", row.a), ("B", row.b)) if line)
            else:
                yield " ", row.b

    def section(self) -> Section:
        text = (
            f"{side} {line.text}".replace("\n", "\n  ") if line else side
            for side, line in self.lines()
        )
        return Section(
            "Trajectories", "\n".join([self.sentence, *text]).lstrip("\n"), "steps", self.note
        )


def aligned_steps(a: Trial, b: Trial) -> AlignedSteps | None:
    """Of long trajectories, the steps that broke a rule and those near the first difference."""
    if (alignment := align(a.outcome, b.outcome)) is None:
        return None
    left, right = step_lines(a), step_lines(b)
    rows = [
        StepRow(
            left[x.number - 1] if x else None,
            right[y.number - 1] if y else None,
            differs is not None,
            at == alignment.first,
        )
        for at, (x, y, differs) in enumerate(alignment.pairs)
    ]

    def rank(at: int) -> tuple[bool, bool, int]:
        broken = any(line and line.violations for line in (rows[at].a, rows[at].b))
        return not rows[at].first, not broken, abs(at - (alignment.first or 0))

    shown = sorted(sorted(range(len(rows)), key=rank)[:STEPS_SHOWN])
    sentence = alignment.difference.sentence() if alignment.difference else ""
    return AlignedSteps(sentence, [rows[at] for at in shown], len(rows))
