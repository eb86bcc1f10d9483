"""What a run does not establish."""

from collections.abc import Iterator, Sequence
from operator import countOf

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.headline import subset_caveats
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.columns import column, where
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.text import counted, plain
from llmeval_tui.core.model.trial import shared_units
from llmeval_tui.core.stats.f1 import FEW_CASES
from llmeval_tui.core.stats.rates import wilson

_SMALL_SUITE = 30
_NO_THRESHOLD = "No check has a threshold, so no answer was passed or failed on its score."


def limitations(
    table: RunTable, candidates: Sequence[Candidate], sides: Sequence[ConfigurationResults]
) -> list[str]:
    """In order of weight: what is not real, what is missing, and what is only estimated."""
    info, only_measures = table.info, any(side.only_measures for side in sides)
    found = [
        *_simulated(info),
        *_missing(info, candidates),
        *_scores(candidates),
        *_critical_unguarded(table),
        *_retried(info),
        *_related(table),
        *([_NO_THRESHOLD] if only_measures else [*_unbarred(info, sides), *_sample(candidates)]),
        *_estimated(table),
        *map(plain, info.notes),
        "The results hold for these cases and checks, and may not carry over to other inputs.",
    ]
    return list(dict.fromkeys(found))


def _simulated(info: RunInfo) -> Iterator[str]:
    if info.mode == "fixture":
        yield "Answers, times and token counts are simulated from fixtures: no model was measured."
    elif scripted := [c.id for c in info.configurations if c.simulated]:
        yield f"The answers of {figures.names(scripted)} are simulated by a script, not measured."
    if judges := [judge.id for judge in info.judges if judge.simulated]:
        yield f"The verdicts of judge {figures.names(list(dict.fromkeys(judges)))} are simulated."


def _missing(info: RunInfo, candidates: Sequence[Candidate]) -> Iterator[str]:
    yield from subset_caveats(info.subset)
    if info.shard:
        yield (
            f"This is shard {info.shard[0]} of {info.shard[1]}, with only its share of the cases. "
            "Join the shards with `llmeval merge` before deciding."
        )
    if info.unread:
        yield f"{counted(info.unread, 'record')} of the input could not be read or graded."
    planned = sum(candidate.finished + candidate.pending for candidate in candidates)
    if pending := sum(candidate.pending for candidate in candidates):
        yield f"The run is partial: {pending:,} of {counted(planned, 'trial')} did not run yet."
    if errors := sum(candidate.errors for candidate in candidates):
        yield (
            f"{errors:,} of {counted(planned, 'trial')} ended in an error. "
            "Pass rates count an error as not passed."
        )
    for configuration_id, reason in info.stopped.items():
        yield f"{figures.name(configuration_id)} stopped before its last case: {plain(reason)}"
    if info.dropouts:
        saved = info.race.calls_saved if info.race else 0
        yield (
            f"{figures.names(list(info.dropouts))} dropped out of the race"
            + (f", which saved {counted(saved, 'call')}" if saved else "")
            + ". Each pass rate covers only the cases that its configuration ran, and its interval "
            "does not allow for the stop."
        )
    if stop := info.stop_without_race:
        yield (
            f"The run stopped early, after {counted(stop.cases, 'case')}. Pass rates cover only "
            "the cases run, and their own intervals do not allow for the stop."
        )


def _scores(candidates: Sequence[Candidate]) -> Iterator[str]:
    for check_id in dict.fromkeys(check_id for c in candidates for check_id in c.scores):
        name = figures.name(check_id)
        scores = [c.scores[check_id] for c in candidates if check_id in c.scores]
        if missing := sum(score.missing for score in scores):
            yield (
                f"{counted(missing, 'trial')} gave no score on {name}. Its means cover only the "
                "others, and may be too high or too low for that."
            )
        classes = (
            each for score in scores if score.macro_f1_interval for each in score.classes or ()
        )
        if any(0 < each.cases < FEW_CASES for each in classes):
            yield (
                f"Some classes of {name} have fewer than {FEW_CASES} cases, so the interval of "
                "its macro-F1 is rough."
            )


def _unbarred(info: RunInfo, sides: Sequence[ConfigurationResults]) -> Iterator[str]:
    barred = info.gate_in_force.min_mean.keys()
    if ids := sorted({name for side in sides for name in side.measuring} - barred):
        yield (
            f"With no threshold and no min_mean, even a score of 0 on {figures.names(ids)} "
            "fails neither a case nor the gate."
        )


def _critical_unguarded(table: RunTable) -> Iterator[str]:
    critical = table.critical_ids() if table.info.scored_checks else frozenset()
    rows = where(table.rows, "case_id", critical.__contains__) if critical else ()
    if ids := list(dict.fromkeys(row.case_id for row in rows if row.only_measures)):
        yield (
            f"No score could fail {counted(len(ids), 'critical case')} ({figures.names(ids)}): "
            "give a check a threshold."
        )


def _retried(info: RunInfo) -> Iterator[str]:
    for name, causes in info.retried.items():
        each = ", ".join(f"{n:,} {plain(cause).replace('_', ' ')}" for cause, n in causes.items())
        yield (
            f"{figures.name(name)} had {counted(sum(causes.values()), 'error')} ({each}) that "
            "resume tried again. Its figures count only each trial's last try."
        )


def _related(table: RunTable) -> Iterator[str]:
    if units := shared_units(table.cases):
        kinds = {bool(case.group) for case in table.cases if case.id in units}
        words = {True: "share a group", False: "are exact copies"}
        how = " or ".join(words[grouped] for grouped in sorted(kinds))
        yield (
            f"{len(units):,} of {counted(len(table.cases), 'case')} {how}, so intervals count "
            f"them as {len(set(units.values())):,}."
        )


def _sample(candidates: Sequence[Candidate]) -> Iterator[str]:
    cases = max((candidate.cases_total for candidate in candidates), default=0)
    if 0 < cases < _SMALL_SUITE:
        yield (
            f"With only {counted(cases, 'case')}, even a perfect score leaves room for a true "
            f"pass rate as low as {figures.rate(wilson(cases, cases)[0])}."
        )
    if flaky := {case_id for candidate in candidates for case_id in candidate.flaky}:
        yield f"{counted(len(flaky), 'case')} passed on some repeats and failed on others."


def _estimated(table: RunTable) -> Iterator[str]:
    info = table.info
    if reused := countOf(column(table.rows, "fresh"), False):
        yield f"{counted(reused, 'answer')} came from earlier runs, as did their times and costs."
    if listed := [c.id for c in info.configurations if c.listed_prices]:
        yield f"Costs of {figures.names(listed)} use listed prices, which may differ from yours."
    if sampled := sum(label.sampled for label in info.labels):
        yield (
            f"The corrected pass rates rest on the labels of {counted(sampled, 'trial')}. The "
            "gate, the selection and comparisons go by the judge's verdicts."
        )
    for judge in info.judges:
        name = figures.name(judge.id)
        if judge.calibration:
            yield f"Judge {name}: {plain(judge.calibration)}"
        elif not judge.simulated:
            yield f"Judge {name} is not calibrated: test it with `llmeval judge calibrate`."
