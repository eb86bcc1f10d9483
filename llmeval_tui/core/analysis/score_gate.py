"""Whether one configuration meets the gate's bars on scores, whatever the missing ones are."""

from collections.abc import Iterator, Sequence

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.case_scores import CaseScores
from llmeval_tui.core.analysis.classes import Classification
from llmeval_tui.core.analysis.decision import Decision
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.run import Gate
from llmeval_tui.core.model.text import counted

_ROUNDING = 1e-9


def score_decisions(side: ConfigurationResults, gate: Gate, z: float) -> Iterator[Decision]:
    """One for each bar. A confident gate tests the lower limit at `z`."""
    level = z if gate.confident else None
    for check_id, bar in gate.min_mean.items():
        yield _decide(side, check_id, "mean", bar, _mean_bounds(side, check_id, level), level)
    for check_id, bar in gate.min_macro_f1.items():
        bounds = Classification(side, check_id).bounds(level) if check_id in side.scores else None
        yield _decide(side, check_id, "macro-F1", bar, bounds, level)


def missing_scores(scores: Sequence[CaseScores]) -> str:
    """`3 missing scores`, and how to get them where a resume would not. Empty if none is."""
    missing, skipped = sum(each.missing for each in scores), any(each.skipped for each in scores)
    advice = " (a judge with `always: true` also scores failed answers)" if skipped else ""
    return counted(missing, "missing score") + advice if missing else ""


def _mean_bounds(
    side: ConfigurationResults, check_id: str, z: float | None
) -> tuple[float, float] | None:
    """On the check's scale."""
    if (scores := side.scores.get(check_id)) is None:
        return None
    samples = list(map(side.mean_score, scores.bounds()))
    worst, best = (scores.check.on_scale(s.interval(z)[0] if z else s.mean) for s in samples)
    return (worst, best) if samples[0].cases else None


def _decide(
    side: ConfigurationResults,
    check_id: str,
    figure: str,
    bar: float,
    bounds: tuple[float, float] | None,
    z: float | None,
) -> Decision:
    subject = f"{side.name}'s {figure} on {figures.name(check_id)}"
    if bounds is None:
        need = "scores" if figure == "mean" else "cases of two classes"
        return Decision("undecided", f"{subject} is unknown, as this run has no {need} for it.")
    (worst, best), missing = bounds, side.scores[check_id].missing
    if worst < bar - _ROUNDING <= best:
        gap = missing_scores([side.scores[check_id]])
        return Decision("undecided", f"Whether {subject} reaches {bar:g} depends on {gap}.")
    met = worst >= bar - _ROUNDING
    limit = ("at least " if met else "at most ") if missing else ""
    value = limit + figures.score_beside(worst if met else best, bar)
    finding = f"{subject} is {value}{' at the low end of its interval' if z else ''}"
    if met:
        return Decision("holds", f"{finding}, which meets the gate of {bar:g}.")
    return Decision("fails", f"{finding}, below the gate of {bar:g}.")
