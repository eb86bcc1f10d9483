"""One case as both sides answered it."""

from dataclasses import dataclass, replace
from functools import partial

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Grid, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.trajectories import align
from llmeval_tui.core.api.comparing import ComparedSide, ListedCase, LoadedComparison
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.trial import Trial, TrialKey
from llmeval_tui.core.reports.chat import is_chat
from llmeval_tui.core.reports.excerpts import Section, answered, fitted, problems
from llmeval_tui.tui.background import Latest
from llmeval_tui.tui.compare.diff import word_diff
from llmeval_tui.tui.compare.lists import case_label
from llmeval_tui.tui.compare.picker import letter
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.chat import level_chats
from llmeval_tui.tui.widgets.timeline import aligned_timelines, timeline
from llmeval_tui.tui.wording import case_name

_DETAIL = 600
_SECTIONS = ("heading", "answer", "checks", "steps", "others")


@dataclass(frozen=True, slots=True)
class _Page:
    title: Content
    question: Content
    a: list[Content]
    """One for each section."""
    b: list[Content]


class SideBySide(VerticalScroll):
    """Both columns scroll as one, and each section starts level with its twin."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._latest = Latest(self, self._failed)
        self._shown: tuple[LoadedComparison, ListedCase, int] | None = None
        self._question = Static()
        self._cells = [(Static(classes=name), Static(classes=name)) for name in _SECTIONS]

    def compose(self) -> ComposeResult:
        yield self._question
        yield Grid(*(cell for pair in self._cells for cell in pair))

    def show(self, loaded: LoadedComparison, case: ListedCase, repeat: int = 0) -> None:
        """`repeat` counts among the repeats that differ."""
        if self._shown and self._shown[1:] != (case, repeat):
            self.scroll_home(animate=False)
        self._shown = loaded, case, repeat
        if not self.size.width:
            return
        width = max(20, self.size.width // 2 - 3)
        self._latest.ask((case, repeat), partial(_page, loaded, case, repeat, width), self._fill)

    @on(events.Show)
    @on(events.Resize)
    def _fit(self) -> None:
        if self._shown:
            self.show(*self._shown)

    def _failed(self, error: LlmevalError) -> None:
        blank = [Content()] * len(_SECTIONS)
        self._fill(_Page(Content(), shown(str(error), "$text-error"), blank, blank))

    def _fill(self, page: _Page) -> None:
        self.border_title = page.title
        self._question.update(page.question)
        for pair, *contents in zip(self._cells, page.a, page.b, strict=True):
            for cell, content in zip(pair, contents, strict=True):
                cell.update(content)
                cell.display = any(contents)


def _page(loaded: LoadedComparison, case: ListedCase, repeat: int, width: int) -> _Page:
    repeats, sides = loaded.repeats(case), (loaded.a, loaded.b)
    trials = [_trial(side, key) for side, key in zip(sides, repeats[repeat], strict=True)]
    texts = [t.outcome.text if t and not t.outcome.text_unknown else None for t in trials]
    known = [text for text in texts if text is not None] or [""]
    answers = word_diff(known[0], known[-1])
    parting, steps = _trajectories(*trials, width=width)
    a, b = (
        [
            _heading(name, side, case, trial),
            answer if text else shown(_no_answer(side, case, trial), "italic $text-muted"),
            _failures(trial) if trial else Content(),
            taken,
            _other_sections(trial) if trial else Content(),
        ]
        for name, side, trial, text, answer, taken in zip(
            "AB", sides, trials, texts, answers, steps, strict=True
        )
    )
    title = case_label(case) + "  " + case_name(case.id, case.critical)
    if len(repeats) > 1:
        title += shown(f"  {repeat + 1} of {len(repeats)} repeats that differ", "not bold")
    return _Page(title, Content("\n").join(filter(None, [_question(loaded, case), parting])), a, b)


def _trajectories(*trials: Trial | None, width: int) -> tuple[Content, list[Content]]:
    """Where they part, and each side's steps or conversation."""
    a, b = trials
    aligned = align(a.outcome, b.outcome) if a and b else None
    parting = Content()
    if aligned and aligned.difference:
        sentence = aligned.difference.sentence()
        parting = shown("Steps  ", "bold $text-muted") + shown(sentence, "$text-warning")
    if any(trial and is_chat(trial) for trial in trials):
        return parting, level_chats(trials, width)
    if a and b and aligned:
        return parting, aligned_timelines(aligned, a, b, width)
    return Content(), [
        timeline(replace(trial.outcome, calls=()), trial.checks, width)
        if trial and any(step.tool for step in trial.outcome.steps or ())
        else Content()
        for trial in trials
    ]


def _trial(side: ComparedSide, key: TrialKey | None) -> Trial | None:
    return side.run.trial(key) if side.run and key else None


def _question(loaded: LoadedComparison, case: ListedCase) -> Content:
    a, b = (side.run.case(case.id) if side.run else None for side in (loaded.a, loaded.b))
    either = b or a
    inputs = {"Input": either.input} if either else {}
    if a and b and a.input != b.input:
        inputs = {"A's input": a.input, "B's input": b.input}
    return Content("\n").join(
        shown(f"{label}  ", "bold $text-muted") + one_line(text, 300)
        for label, text in inputs.items()
    )


def _heading(name: str, side: ComparedSide, case: ListedCase, trial: Trial | None) -> Content:
    heading = letter(name) + " " + shown(side.side.name, "bold")
    if trial is None:
        return heading
    notes = [f"repeat {trial.key.repeat + 1}"] if len(side.rows[case.id]) > 1 else []
    scored = {check.id: check for check in side.side.scored_checks if not check.labels}
    scores = [
        f"{figures.name(each.id)} {figures.score(scored[each.id].on_scale(each.verdict.score))}"
        for each in trial.checks
        if each.id in scored and each.verdict.score is not None
    ]
    if side.side.simulated:
        notes.append("simulated")
    elif trial.outcome.elapsed_ms is not None:
        notes.append(figures.milliseconds(trial.outcome.elapsed_ms))
    status = mark(trial.status, trial.status)
    heading += Content("  ") + status + shown("  " + " · ".join(notes), MUTED)
    return heading + "\n" + shown(" · ".join(scores)) if scores else heading


def _no_answer(side: ComparedSide, case: ListedCase, trial: Trial | None) -> str:
    if case.id not in side.side.tallies:
        return "This side does not have the case."
    if side.run is None:
        return "The baseline is not among the stored runs, so only its results are known."
    if trial is None:
        return "Not run."
    return "The answer was not recorded." if trial.outcome.text_unknown else "No answer."


def _failures(trial: Trial) -> Content:
    return Content("\n").join(
        mark(each.status, figures.name(each.name) if each.is_check else each.name.replace("_", " "))
        + shown(f"\n{fitted(each, _DETAIL)}", MUTED)
        for each in problems(trial)
    )


def _other_sections(trial: Trial) -> Content:
    def drawn(each: Section) -> Content:
        return shown(f"{each.label}\n", "bold $text-muted") + shown(fitted(each, _DETAIL))

    others = (each for each in answered(trial) if each.kind not in ("answer", "steps", "chat"))
    return Content("\n\n").join(map(drawn, others))
