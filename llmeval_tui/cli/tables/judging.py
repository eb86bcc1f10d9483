"""A calibration and a pairwise result: first in plain words, then the figures and the mistakes."""

from collections.abc import Mapping, Sequence

from llmeval_tui.cli.tables.page import COLOURS, SIGNS, Page, styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.calibration import Agreement, Calibration, PairCalibration
from llmeval_tui.core.importers.golden_set import GoldenAnswer, GoldenPair
from llmeval_tui.core.model.text import counted, excerpt
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.reports.excerpts import clip
from llmeval_tui.core.reports.judge_results import (
    Calibrated,
    Pairwise,
    Preference,
    Preferences,
    judge_bill,
)

_Entry = tuple[str, Mapping[str, str]]
"""A title, and texts by their labels."""

_STATUSES = {0: "holds", 1: "fails", 3: "undecided"}
_SHOWN = 5
_EXCERPT_SIZE = 400


def print_calibration(result: Calibrated, with_outputs: bool) -> None:
    page, calibration = Page(), result.calibration
    page.heading("Calibration", judge_bill(result.judge))
    status = result.exit_code(required="fair")
    _add_verdict(page, calibration.sentence, status, result.judge.simulated)
    if isinstance(calibration, Calibration):
        _add_answers(page, calibration, result.answers, with_outputs)
    else:
        _add_pairs(page, calibration, result.pairs, with_outputs)
    notes = list(result.notes)
    if result.unlabelled:
        notes.append(f"Passed over {counted(result.unlabelled, 'row')} without a label.")
    if result.stored:
        notes.append("Later results from this judge and rubric will quote this calibration.")
    _finish(page, notes, result.judge.stopped)


def print_pairwise(result: Pairwise, preferences: Preferences, with_outputs: bool) -> None:
    page, sides = Page(), result.sides
    page.heading(
        "Pairwise",
        f"A {sides.run_a}:{sides.configuration_a} · B {sides.run_b}:{sides.configuration_b}",
    )
    clear = result.win_rate.verdict != "inconclusive"
    _add_verdict(page, result.sentence, result.exit_code if clear else 3, result.simulated)
    page.gap()
    page.fields(result.facts)
    for title, scores in (("Won by A", (0, 0.25)), ("Won by B", (0.75, 1)), ("No verdict", [None])):
        entries = [
            (f"{case_id}, repeat {repeat + 1}" if repeat else case_id, _reasons(preference))
            for (case_id, repeat), preference in preferences.items()
            if preference.score in scores
        ]
        _add_entries(page, title, entries, with_outputs)
    _finish(page, result.notes, result.judge.stopped)


def _add_verdict(page: Page, sentence: str, exit_code: int, simulated: bool) -> None:
    status = _STATUSES[exit_code]
    page.gap()
    style = f"bold {COLOURS[status]}"
    page.text(styled(sentence, style), indent=0, lead=styled(f"{SIGNS[status]} ", style))
    if simulated:
        page.text(styled("Simulated: figures from fixtures or scripts measure no model.", "yellow"))


def _add_answers(
    page: Page,
    calibration: Calibration,
    answers: Sequence[tuple[GoldenAnswer, Verdict]],
    with_outputs: bool,
) -> None:
    _add_agreements(page, {"Judge and labels": calibration.agreement})
    if calibration.suggestion:
        page.gap()
        page.text(calibration.suggestion.sentence)
    texts = {
        answer.id: {"input": answer.input, "answer": answer.output, "judge": verdict.explanation}
        for answer, verdict in answers
    }
    for title, ids in (
        ("False passes", calibration.false_passes),
        ("False fails", calibration.false_fails),
        ("No verdict", calibration.errors),
    ):
        _add_entries(page, title, [(id, texts[id]) for id in ids], with_outputs)


def _add_pairs(
    page: Page,
    calibration: PairCalibration,
    pairs: Sequence[tuple[GoldenPair, Preference]],
    with_outputs: bool,
) -> None:
    agreements = {
        "Both orders, a split as a tie": calibration.agreement,
        "Original order": calibration.original,
        "Swapped order": calibration.swapped,
        "Where the orders agree": calibration.consistent,
        "One order with the other": calibration.between_orders,
    }
    _add_agreements(page, agreements)
    texts = {
        pair.id: {"input": pair.input, "label": pair.label, **_reasons(preference)}
        for pair, preference in pairs
    }
    groups = {"Disagreements": calibration.disagreements, "No verdict": calibration.errors}
    for title, ids in groups.items():
        _add_entries(page, title, [(id, texts[id]) for id in ids], with_outputs)


def _add_agreements(page: Page, agreements: Mapping[str, Agreement]) -> None:
    """With the confusion table of the first."""
    main = next(iter(agreements.values()))
    if not main.total:
        return
    page.heading("Agreement")
    rows = [
        (
            name,
            f"{each.agreed:,}/{each.total:,}",
            figures.rate(each.rate),
            figures.interval(each.interval),
            figures.kappa(each.kappa),
        )
        for name, each in agreements.items()
    ]
    page.table(("", "Agreed", "Rate", "95% interval", "Kappa"), rows)
    page.gap()
    page.table(
        ("", *(f"Judge: {kind}" for kind in main.confusion)),
        [(f"Label: {k}", *(f"{n:,}" for n in row.values())) for k, row in main.confusion.items()],
    )


def _reasons(preference: Preference) -> dict[str, str]:
    if preference.error:
        return {"why": preference.error}
    return {
        "a as (a)": f"{preference.original}: {preference.original_reason}",
        "b as (a)": f"{preference.swapped}: {preference.swapped_reason}",
    }


def _add_entries(page: Page, title: str, entries: Sequence[_Entry], in_full: bool) -> None:
    if not entries:
        return
    shown = entries if in_full else entries[:_SHOWN]
    more = f", the first {_SHOWN} here; --with-outputs shows all" if shown != entries else ""
    page.heading(title, f"{len(entries):,}{more}")
    for name, texts in shown:
        page.gap()
        page.text(styled(excerpt(name), "bold"))
        page.fields({k: v if in_full else clip(v, _EXCERPT_SIZE) for k, v in texts.items()})


def _finish(page: Page, notes: Sequence[str], stopped: str | None) -> None:
    if stopped:
        page.heading("Stopped")
        page.text(styled(stopped, "yellow"))
        page.text("The replies so far are kept. To go on, give the command again.")
    if notes:
        page.heading("Notes")
        page.bullets(notes)
    page.print()
