"""Scores as tables of plain text: the means, and then by class, by confusion and by field."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.scores import ScoreSummary
from llmeval_tui.core.model.text import counted

_ROWS = 10
_GRID_LABELS = 16


class Table(NamedTuple):
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many of the first columns hold names, not figures."""


class Grid(NamedTuple):
    """A confusion table. Its columns start with the rows' labels, in their order."""

    given: Sequence[str]
    rows: Sequence[tuple[str, Sequence[int]]]


_Scores = Mapping[str, Mapping[str, ScoreSummary]]
"""By check id, and then by configuration id."""
_Column = Mapping[str, tuple[float, str]]
"""By the name of a row, how weak one configuration is there, and its cell."""


def score_tables(candidates: Sequence[Candidate]) -> list[Table]:
    by_check = {
        check_id: {
            c.configuration_id: c.scores[check_id] for c in candidates if check_id in c.scores
        }
        for check_id in dict.fromkeys(check_id for c in candidates for check_id in c.scores)
    }
    return [_means(by_check), *_weakest(by_check)] if by_check else []


def score_changes(comparison: Comparison) -> dict[str, str]:
    """Each score's difference, by label."""
    lines = {}
    for check_id, score in comparison.scores.items():
        name, (a, b) = figures.name(check_id), score.shown_means
        verdict = score.verdict if score.settled else "unsettled"
        lacking = f"; a score is missing in {counted(score.left_out, 'case')}" * bool(
            score.left_out
        )
        lines[f"Mean on {name}"] = (
            f"{a} → {b}, {verdict}: {score.shown_difference} (95% range {score.shown_interval}, "
            f"p {figures.p_value(score.p_value)}){lacking}"
        )
        if f1 := score.macro_f1:
            limits = " to ".join(map(figures.score_change, f1.interval))
            lines[f"Macro-F1 on {name}"] = (
                f"{f1.verdict}: {figures.score_change(f1.difference)} (95% range {limits}, "
                f"p {figures.p_value(f1.p_value)})"
            )
    return lines


def confusion_grid(score: ScoreSummary) -> Grid | None:
    """None without labels, or with too many to draw."""
    counts = {(each.expected, each.given): each.trials for each in score.confusion or ()}
    expected = sorted({label for label, _ in counts})
    others = sorted({given for _, given in counts} - {*expected}, key=lambda x: (x is None, x))
    if not 0 < len(expected) + len(others) <= _GRID_LABELS:
        return None
    given = [*expected, *others]
    return Grid(
        [figures.name(label or "(no label)") for label in given],
        [(figures.name(row), [counts.get((row, each), 0) for each in given]) for row in expected],
    )


def _means(by_check: _Scores) -> Table:
    rows = [
        {
            "Check": figures.name(check_id)
            + (" ({} to {})".format(*s.scale) * (s.scale != (0, 1))),
            "Configuration": figures.name(name),
            "Mean": s.shown_mean,
            "95% range": s.shown_interval,
            "Cases": f"{s.cases:,}",
            "Missing": f"{s.missing:,}" if s.missing else "",
            "Macro-F1": s.shown_macro_f1,
        }
        for check_id, scores in by_check.items()
        for name, s in scores.items()
    ]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return Table("Scores", "", headings, [[row[h] for h in headings] for row in rows], names=2)


def _weakest(by_check: _Scores) -> Iterator[Table]:
    """Each has a column for a configuration, and only the weakest rows."""
    for check_id, scores in by_check.items():
        for heading, what, absent, column_of in (
            ("Class", "precision / recall", "", _classes),
            ("Confusion", "trials, as expected → given", "0", _confusions),
            ("Field", "trials right", "", _fields),
        ):
            columns = list(map(column_of, scores.values()))
            cells = sorted((-cell[0], name) for each in columns for name, cell in each.items())
            names = list(dict.fromkeys(name for _, name in cells))
            if names:
                yield Table(
                    f"{figures.name(check_id)} by {heading.lower()}",
                    what + (f"; the worst {_ROWS} of {len(names):,}" if len(names) > _ROWS else ""),
                    [heading, *map(figures.name, scores)],
                    [
                        [n, *(each.get(n, (0, absent))[1] for each in columns)]
                        for n in names[:_ROWS]
                    ],
                )


def _classes(score: ScoreSummary) -> _Column:
    return {
        figures.name(each.label): (
            1 - each.f1,
            " / ".join(
                "–" if x is None else figures.rate(x) for x in (each.precision, each.recall)
            ),
        )
        for each in score.classes or ()
        if each.f1 is not None
    }


def _confusions(score: ScoreSummary) -> _Column:
    return {
        f"{figures.name(each.expected)} → {figures.name(each.given or '(no label)')}": (
            each.trials,
            f"{each.trials:,}",
        )
        for each in score.confusion or ()
        if each.given != each.expected
    }


def _fields(score: ScoreSummary) -> _Column:
    return {
        figures.name(each.name): (each.wrong, f"{each.right:,} of {each.right + each.wrong:,}")
        for each in score.fields or ()
    }
