"""What came of calibrating a judge or of a pairwise contest, and each as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TypeAlias

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.calibration import Calibration, PairCalibration
from llmeval_tui.core.analysis.pairwise import WinRate
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.importers.golden_set import GoldenAnswer, GoldenPair
from llmeval_tui.core.judges.pairwise import Preference as Preference
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted, excerpt
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.run.judge_session import JudgeWork
from llmeval_tui.core.store.judgements import Sides

Preferences: TypeAlias = Mapping[tuple[str, int], Preference]
"""By case id and repeat."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibrated:
    calibration: Calibration | PairCalibration
    judge: JudgeWork
    check: Judge | None = None
    """What single answers were graded by."""
    answers: Sequence[tuple[GoldenAnswer, Verdict]] = ()
    """Verdicts are before negation."""
    pairs: Sequence[tuple[GoldenPair, Preference]] = ()
    unlabelled: int = 0
    stored: bool = False
    """Reports will quote its sentence."""
    notes: tuple[str, ...] = ()

    def exit_code(self, required: str | None) -> int:
        """A measurement is a gate only if a rating is `required`."""
        rating = self.calibration.rating
        unrated = rating == "unknown" and (required or self.calibration.errors)
        if self.judge.stopped or rating == "unreliable" or unrated:
            return 3
        return int(required is not None and rating not in ("good", required))


@dataclass(frozen=True, slots=True, kw_only=True)
class Pairwise:
    """B against A."""

    sides: Sides
    win_rate: WinRate
    sentence: str
    judge: JudgeWork
    rubric: str | None
    simulated: bool
    """The judge or a side's answers are scripted or fixtures."""
    notes: tuple[str, ...]

    @property
    def exit_code(self) -> int:
        return 3 if self.win_rate.errors_decide else int(self.win_rate.verdict == "worse")

    @property
    def facts(self) -> dict[str, str]:
        rate = self.win_rate
        interval = figures.interval(rate.interval)
        return {
            "B's win rate": f"{figures.rate(rate.rate)} (95% interval {interval})",
            "Pairs": f"{rate.wins:,} won by B, {rate.losses:,} by A, {rate.ties:,} tied"
            + (f", {rate.errors:,} without a verdict" if rate.errors else ""),
            "Order": f"changed the verdict on {rate.order_changed:,} of {rate.judged:,}",
            "Judge": judge_bill(self.judge),
            "Rubric": excerpt(self.rubric or "the default: more correct and more complete", 300),
        }


def judge_bill(work: JudgeWork) -> str:
    """`grader (gpt-5): 40 calls, 12 replies reused, $0.12 spent`."""
    name = figures.name(work.id) + (f" ({figures.name(work.model)})" if work.model else "")
    if work.simulated:
        return f"{name}: simulated by a script"
    reused = [f"{counted(work.reused, 'reply', 'replies')} reused"] if work.reused else []
    spent = "cost unknown" if work.spent_usd is None else f"{figures.dollars(work.spent_usd)} spent"
    return f"{name}: {', '.join([counted(work.calls, 'call'), *reused, spent])}"


def calibration_data(result: Calibrated, *, with_outputs: bool) -> Json:
    """Whatever may quote an answer is there only `with_outputs`."""
    items = [
        {"id": answer.id, "label": "pass" if answer.label else "fail", "score": verdict.observed}
        | ({"output": answer.output, "reason": verdict.explanation} if with_outputs else {})
        for answer, verdict in result.answers
    ]
    items += [
        {"id": pair.id, "label": pair.label, **_preference(preference, with_outputs)}
        for pair, preference in result.pairs
    ]
    return {
        **asdict(result.calibration),
        **({"threshold": result.check.threshold} if result.check else {}),
        "judge": asdict(result.judge),
        "unlabelled": result.unlabelled,
        "stored": result.stored,
        "notes": result.notes,
        "items": items,
    }


def pairwise_data(result: Pairwise, preferences: Preferences, *, with_outputs: bool) -> Json:
    return {
        **result.sides._asdict(),
        **asdict(result.win_rate),
        "sentence": result.sentence,
        "simulated": result.simulated,
        "judge": asdict(result.judge),
        "notes": result.notes,
        "pairs": [
            {"case_id": case_id, "repeat": repeat, **_preference(preference, with_outputs)}
            for (case_id, repeat), preference in preferences.items()
        ],
    }


def _preference(preference: Preference, with_outputs: bool) -> dict[str, Json]:
    choices = {"original": preference.original, "swapped": preference.swapped}
    return asdict(preference) if with_outputs else choices
