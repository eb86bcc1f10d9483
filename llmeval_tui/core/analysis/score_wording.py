"""A comparison of scores in words that need no statistics."""

from collections.abc import Iterator, Mapping

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.score_comparison import ScoreDifference
from llmeval_tui.core.stats.normal import Z95

_Scores = Mapping[str, ScoreDifference]


def surely(scores: _Scores, verdict: str) -> list[str]:
    """The ids of the checks with this verdict, however the missing scores turn out."""
    return [name for name, score in scores.items() if score.settled and score.verdict == verdict]


def lower_f1(scores: _Scores) -> list[str]:
    """The ids of the checks whose macro-F1 surely fell, which a steady accuracy can hide."""
    return [name for name, s in scores.items() if s.macro_f1 and s.macro_f1.verdict == "worse"]


def means_named(scores: _Scores, check_ids: list[str]) -> str:
    """`tone (0.712 against 0.801)`, or only the names of several."""
    if len(check_ids) > 1:
        return figures.names(check_ids)
    a, b = scores[check_ids[0]].shown_means
    return f"{figures.name(check_ids[0])} ({b} against {a})"


def with_scores(on_passes: str, pairing: Pairing, scores: _Scores, only_measured: bool) -> str:
    """The headline. A pass rate that could not fall is not worth a word."""
    a, b = pairing.names
    found = [
        f"surely {word} on {means_named(scores, ids)}"
        for verdict, word in (("worse", "lower"), ("better", "higher"))
        if (ids := surely(scores, verdict))
    ]
    if not only_measured:
        means = f" Its mean is {', and '.join(found)}." if found else ""
        hidden = [name for name in lower_f1(scores) if scores[name].verdict != "worse"]
        f1 = f" Its macro-F1 is surely lower on {figures.names(hidden)}." if hidden else ""
        return on_passes + means + f1
    if found:
        return f"Against {a}, the mean of {b} is {', and '.join(found)}."
    checks = means_named(scores, list(scores))
    return f"Cannot tell whether {b} scores higher or lower than {a} on {checks}."


def score_caveats(pairing: Pairing, scores: _Scores) -> Iterator[str]:
    now = pairing.b.scores
    if new := [name for name in now if name not in pairing.a.scores]:
        yield f"The baseline has no scores on {figures.names(new)}, so no mean is compared there."
    small = [
        name
        for name, score in scores.items()
        if 0 < abs(score.difference or 0) * score.cases <= Z95**2 and not now[name].check.labels
    ]
    if small:
        yield (
            f"On {figures.names(small)} there is no verdict until the changes add up to four "
            "whole cases, since one rare collapse could undo less."
        )
