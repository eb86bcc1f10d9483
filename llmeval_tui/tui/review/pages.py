"""What the Review screen's panes say, as lines of a given width."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from textual.content import Content

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.calibration import Agreement
from llmeval_tui.core.api.reviewing import CheckAgreement, Review, Reviewable
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.reports.excerpts import answered, asked, clip
from llmeval_tui.tui.text import MUTED, colour_of, mark, shown
from llmeval_tui.tui.widgets.chat import chat_lines
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.pictures import picture_section
from llmeval_tui.tui.widgets.reader import passage, section, wrapped
from llmeval_tui.tui.widgets.timeline import timeline_lines

_LONGEST_TEXT = 100_000
_WORDS = {"passed": "pass", "failed": "fail", "error": "no verdict", "not_evaluated": "not asked"}
_STYLES = {"background": MUTED, "answer": "bold"}
_RATINGS = {"good": "passed", "fair": "flaky", "poor": "failed", "unreliable": "error"}


def label_mark(passes: bool) -> Content:
    return mark("passed", "pass") if passes else mark("failed", "fail")


def outcome_line(answer: Reviewable, passes: bool) -> Content:
    """`you ✗ fail · judge ✓ pass · false pass`."""
    parts = [shown("you ", MUTED) + label_mark(passes)]
    for _, verdict in answer.judged:
        parts.append(shown("judge ", MUTED) + mark(verdict.status, _WORDS[verdict.status]))
        if verdict.status in ("passed", "failed") and verdict.passed != passes:
            parts.append(shown(f"false {_WORDS[verdict.status]}", "bold $text-warning"))
    return shown(" · ", MUTED).join(parts)


def answer_page(answer: Reviewable, passes: bool | None, width: int) -> Iterator[Content]:
    """Nothing that a check or a judge found is on it until there is a label."""
    exchange, trial = answer.exchange, answer.trial
    if passes is None:
        trial = replace(trial, checks=())
    else:
        for check, verdict in answer.judged:
            yield from _verdict(check, verdict, width)
    for each in (*asked(answer.prompt), *answered(trial)):
        if each.kind == "steps":
            steps = timeline_lines(trial.outcome, trial.checks, width, unfolded=True)
            yield from section(each.title, steps, width)
        elif each.kind == "chat":
            yield from section(each.title, chat_lines(trial, width, unfolded=True), width)
        elif each.attachments:
            yield from picture_section(each, width)
        else:
            yield from _passage(
                each.title, each.text or "(empty)", width, _STYLES.get(each.kind, "")
            )
    yield from _passage("Reference", exchange.reference, width)
    for check, _ in answer.judged:
        note = "negated: an answer that meets it should fail" if check.negate else check.id
        yield from section("Rubric", (), width, note)
        for item in check.criteria:
            yield from wrapped(item.criterion, width, lead="· ")
    yield from _passage("Context", exchange.context, width, MUTED)


def agreement_page(
    agreements: Sequence[CheckAgreement], corrected: Sequence[Content], has_judge: bool, width: int
) -> Iterator[Content]:
    if not has_judge:
        text = "This run has no judge. Export your labels (e) as a golden set to test one with."
        yield from wrapped(text, width, MUTED)
    elif not agreements:
        text = "Label answers with p and f. The judge's verdict stays hidden until you have."
        yield from wrapped(text, width, MUTED)
    for each in agreements:
        if len(agreements) > 1:
            yield from section(figures.name(each.check.id), (), width)
        yield from _agreement(each, width)
    if corrected:
        lines = (line for note in corrected for line in note.wrap(max(1, width)))
        yield from section("Corrected pass rate", lines, width)
    for each in agreements:
        yield from _rating(each, width, named=len(agreements) > 1)


def correction_notes(review: Review) -> list[Content]:
    """Each configuration's corrected pass rate, and what would make it surer."""
    sample = review.sample()
    corrections = review.corrections(sample)
    notes = [
        shown(figures.rate(each.rate), "bold")
        + shown(f" {figures.interval(each.interval)} ", MUTED)
        + shown(figures.name(name))
        for name, each in corrections.items()
    ]
    if sample.gap is not None:
        advice = f"Label answer {sample.gap + 1:,}, or those after it do not count here."
        return [*notes, shown(advice, "$text-warning")]
    if corrections:
        more = [each.labels_to_narrow(1 / 3) for each in corrections.values()]
        if total := sum(filter(None, more)):
            advice = f"About {counted(total, 'more label')} would narrow it by a third."
        else:
            advice = "Narrowing it by a third takes more cases, not only labels."
        return [*notes, shown(advice, MUTED)]
    if sample.labels:
        return [shown("It needs fresh labels: these were given before the suite changed.", MUTED)]
    return []


def _verdict(check: Judge, verdict: Verdict, width: int) -> Iterator[Content]:
    yield from section("Judge", (), width, check.id)
    first, _, rest = clip(verdict.explanation, _LONGEST_TEXT).partition("\n")
    lead = mark(verdict.status, _WORDS[verdict.status]).stylize("bold") + "  "
    yield from wrapped(first, width, lead=lead)
    for line in rest.splitlines():
        reason = line.startswith("  ")
        yield from wrapped(line.strip(), width, "" if reason else MUTED, "  " if reason else "")


def _passage(title: str, text: str, width: int, style: str = "") -> Iterator[Content]:
    if text:
        yield from passage(title, clip(text, _LONGEST_TEXT), width, style)


def _agreement(each: CheckAgreement, width: int) -> Iterator[Content]:
    agreement = each.calibration.agreement
    if each.simulated:
        yield shown("SIMULATED judge", "$text-warning")
    if agreement.total:
        low, high = agreement.interval
        yield shown(f"{figures.rate(agreement.rate)} agree", "bold") + shown(
            f"  {figures.interval(agreement.interval)}", MUTED
        )
        yield interval_bar(low, agreement.rate, high, width)
        yield shown(f"kappa {figures.kappa(agreement.kappa)}") + shown(
            f"  {counted(agreement.total, 'label')}", MUTED
        )
        yield Content()
        yield from _confusion(agreement)


def _rating(each: CheckAgreement, width: int, *, named: bool) -> Iterator[Content]:
    calibration = each.calibration
    yield from section("Rating", (), width, each.check.id if named else "")
    status = _RATINGS.get(calibration.rating, "not_evaluated")
    yield from wrapped(calibration.sentence, width, colour_of(status))
    if calibration.suggestion:
        yield Content()
        yield from wrapped(calibration.suggestion.sentence, width)


def _confusion(agreement: Agreement) -> Iterator[Content]:
    yield shown(f"{'judge':>8}{'pass':>7}{'fail':>7}", MUTED)
    for label, row in agreement.confusion.items():
        cells = (
            shown(f"{count:>7,}", "bold $text-warning" if count and verdict != label else "")
            for verdict, count in row.items()
        )
        yield shown(f"you {label}", MUTED) + Content().join(cells)
