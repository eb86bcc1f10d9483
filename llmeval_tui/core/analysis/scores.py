"""What one configuration's scores come to."""

from collections import Counter
from dataclasses import dataclass, replace

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.classes import ClassFigures, Classification, Confusion
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.columns import column
from llmeval_tui.core.model.score import histogram, on_scale


@dataclass(frozen=True, slots=True)
class FieldFigures:
    """In how many trials one field of an extraction was right, and wrong."""

    name: str
    right: int
    wrong: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoreSummary:
    """Of one check. Scores are from 0 to 1 here, whatever scale the check has."""

    mean: float | None
    """Of the scores that are known, with every case weighing the same. None if none is."""
    interval: tuple[float, float]
    cases: int
    """Those that have a score."""
    missing: int
    """Trials that have no score: they errored, did not run, or were not scored."""
    scale: tuple[int, int]
    histogram: tuple[int, ...]
    """How many cases score in each tenth of the scale."""
    macro_f1: float | None = None
    macro_f1_interval: tuple[float, float] | None = None
    classes: tuple[ClassFigures, ...] | None = None
    confusion: tuple[Confusion, ...] | None = None
    fields: tuple[FieldFigures, ...] | None = None
    """The one that is most often wrong comes first."""

    @property
    def shown_mean(self) -> str:
        return figures.score(None if self.mean is None else on_scale(self.mean, self.scale))

    @property
    def shown_interval(self) -> str:
        low, high = (on_scale(limit, self.scale) for limit in self.interval)
        return figures.score_interval((low, high))

    @property
    def shown_macro_f1(self) -> str:
        """With its interval. Empty if there is none."""
        limits = self.macro_f1_interval
        return (
            f"{figures.score(self.macro_f1)} ({figures.score_interval(limits)})" if limits else ""
        )


def summarise_scores(side: ConfigurationResults) -> dict[str, ScoreSummary]:
    """By check id, for the checks that the run's cases have."""
    summaries = {check_id: _summary(side, check_id) for check_id in side.scores}
    return {check_id: each for check_id, each in summaries.items() if each.cases or each.missing}


def _summary(side: ConfigurationResults, check_id: str) -> ScoreSummary:
    scores = side.scores[check_id]
    means = scores.means()
    sample = side.mean_score(means)
    summary = ScoreSummary(
        mean=sample.mean if sample.cases else None,
        interval=sample.interval(),
        cases=sample.cases,
        missing=scores.missing,
        scale=scores.check.scale,
        histogram=histogram(means.values()),
        fields=_fields(side, check_id) or None,
    )
    if not scores.check.labels:
        return summary
    labels = Classification(side, check_id)
    summary = replace(summary, classes=labels.classes(), confusion=labels.confusion())
    f1 = labels.macro_f1()
    return replace(summary, macro_f1=f1.value, macro_f1_interval=f1.interval) if f1 else summary


def _fields(side: ConfigurationResults, check_id: str) -> tuple[FieldFigures, ...]:
    right, wrong = Counter[str](), Counter[str]()
    for marks in column(side.rows, "scored"):
        for name, scoring in marks:
            if name == check_id and (scoring.right_fields or scoring.wrong_fields):
                right.update(scoring.right_fields)
                wrong.update(scoring.wrong_fields)
    fields = (FieldFigures(name, right[name], wrong[name]) for name in right + wrong)
    return tuple(sorted(fields, key=lambda field: (-field.wrong, field.name)))
