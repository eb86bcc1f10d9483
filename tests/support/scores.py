"""Runs and suites that have scores."""

from dataclasses import replace

from llmeval_tui.core.model.score import ScoreInfo, ScoreMark, Scoring
from llmeval_tui.core.model.trial import CheckMark
from tests.support.run_tables import run_table


def score_table(sides, scale=(0, 1), **info):
    """A check `s` that only measures, from a score or a tuple of repeats for each case.

    None is an error.
    """
    cases = {name: [x if type(x) is tuple else (x,) for x in side] for name, side in sides.items()}
    drawn = {
        name: " ".join("".join("E" if x is None else "P" for x in case) for case in side) + " "
        for name, side in cases.items()
    }
    table = run_table(
        drawn, scored_checks=(ScoreInfo(id="s", kind="similar", scale=scale),), **info
    )
    scores = (x for side in cases.values() for case in side for x in case)
    rows = [
        _scored(row, x, Scoring(only_measures=True))
        for row, x in zip(table.rows, scores, strict=True)
    ]
    return replace(table, rows=rows)


def label_table(pairs, **info):
    """A check `s` from each case's expected and given label. `...` is an error."""
    drawn = "".join("E" if given is ... else "PF"[given != truth] for truth, given in pairs)
    check = ScoreInfo(id="s", kind="label", labels=tuple({truth for truth, _ in pairs}))
    table = run_table({"a": drawn}, scored_checks=(check,), **info)
    rows = [
        _scored(row, None, Scoring(expected=truth))
        if given is ...
        else _scored(row, float(given == truth), Scoring(expected=truth, given=given))
        for row, (truth, given) in zip(table.rows, pairs, strict=True)
    ]
    return replace(table, rows=rows)


def _scored(row, score, scoring):
    mark = CheckMark("s", "similar", row.status)
    return row._replace(checks=(mark,), scored=(ScoreMark("s", scoring),), scores=(score,))
