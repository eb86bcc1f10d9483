"""A trial in words, for the terminal, Markdown, HTML, JUnit and the app alike.

A section that `asked` or `answered` gives is shown by all of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from llmeval_tui.core.files.folders import is_gits
from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.text import counted, excerpt, plain
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.model.workspace import FileChange
from llmeval_tui.core.reports.chat import ChatLine, change_lines, chat, is_chat
from llmeval_tui.core.reports.steps import STEPS_SHOWN, brief, trajectory

_PASSAGE_WIDTH = 2000
_CHECK_SIGNS = {"passed": "✓", "failed": "✗"}
_CHAT_SIGNS = {"call": "", "result": "   → ", "violation": "   ✗ ", "change": "state "}


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    text: str
    """Whole and untrusted, so whoever shows it passes it through `fitted`."""
    kind: Literal["text", "background", "answer", "steps", "chat", "diff"] = "text"
    """A front end may draw a kind in its own way, and shows any other as its text. The background
    is what seldom differs from case to case, which is left out where room is short."""
    note: str = ""
    attachments: tuple[Attachment, ...] = ()
    """What the text lists, for a front end that can draw them."""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.note})" if self.note else self.title


@dataclass(frozen=True, slots=True)
class Problem:
    name: str
    """A check's id, or the category of a failed call."""
    status: str
    text: str
    is_check: bool = False

    @property
    def label(self) -> str:
        return f"{self.name}: {self.status.replace('_', ' ')}" if self.is_check else self.name


def clip(text: str, size: int) -> str:
    """The start and the end of a long text, since an answer's fault is often at its end."""
    if len(text) > size:
        gap = f"\n[… {counted(len(text) - size, 'character')} left out …]\n"
        text = text[: size - size // 4] + gap + text[-(size // 4) :]
    return plain(text)


def fitted(part: Problem | Section, size: int) -> str:
    """Steps are cut one by one already, so that those that broke a rule stay."""
    return (
        part.text if isinstance(part, Section) and part.kind == "steps" else clip(part.text, size)
    )


def asked(prompt: Prompt | None) -> list[Section]:
    if prompt is None:
        return []
    turns = "\n".join(f"{turn.role}: {turn.content}" for turn in prompt.messages)
    files = prompt.all_attachments
    sections = (
        Section("Instructions", prompt.instructions, "background"),
        Section("Earlier turns", turns, "background"),
        Section("Attachments", "\n".join(each.description for each in files), attachments=files),
        Section("Input", prompt.input),
    )
    return [section for section in sections if section.text]


def answered(trial: Trial) -> list[Section]:
    """In the order in which it happened."""
    outcome, sections = trial.outcome, []
    if is_chat(trial):
        text = "\n".join(_chat_text(line) for turn in chat(trial) for line in turn)
        note = counted(len(outcome.conversation), "turn")
        sections.append(Section("Conversation", text, "chat", note))
    elif steps := "\n".join(line.text for line in trajectory(trial)):
        count = len(outcome.steps or ())
        part = f"{STEPS_SHOWN} of " if count > STEPS_SHOWN else ""
        sections.append(Section("Trajectory", steps, "steps", part + counted(count, "step")))
    if outcome.state is not None:
        lines = change_lines(outcome.state_changes)
        note = counted(len(outcome.state_changes), "change") if lines else ""
        sections.append(Section("State", "\n".join(lines) or "Nothing changed.", note=note))
    if outcome.retrieved is not None:
        sections.append(_retrieved(trial))
    if outcome.changes is not None:
        sections.append(_changes(outcome.changes))
    if not outcome.text_unknown and (outcome.text or outcome.complete):
        note = "as far as it came" if not outcome.complete else "" if outcome.text else "empty"
        sections.append(Section("Answer", outcome.text, "answer", note))
    return sections


def _chat_text(line: ChatLine) -> str:
    """Only who speaks starts a line, so that a reply cannot pass for the user's turn."""
    if line.kind in ("user", "assistant"):
        return f"{line.kind}: " + "\n    ".join(plain(line.text).splitlines())
    sign = _CHAT_SIGNS.get(line.kind, _CHECK_SIGNS.get(line.status, "?") + " ")
    return f"({brief(line.text)})" if line.kind == "note" else f"  {sign}{brief(line.text)}"


def _changes(changes: tuple[FileChange, ...]) -> Section:
    """Git's own files are only counted, and a folder is implied by what it holds."""
    files = [change for change in changes if change.kind != "folder"] or list(changes)
    shown = [change for change in files if not is_gits(change.path)]
    parts = []
    for change in shown:
        link = f" → {change.content}" if change.kind == "link" and change.content else ""
        parts.append(f"{change.action} {change.path}{link}\n{change.diff}".rstrip("\n"))
    if len(files) > len(shown):
        parts.append(f"changed {counted(len(files) - len(shown), 'file')} of Git's own")
    note = counted(len(shown), "file") if shown else ""
    return Section("Changes", "\n\n".join(parts) or "No file was changed.", "diff", note)


def _retrieved(trial: Trial) -> Section:
    """In their order, with those that a check calls relevant marked."""
    passages = trial.outcome.retrieved or ()
    relevant = dict.fromkeys(name for check in trial.checks for name in check.verdict.relevant)
    found = {passage.id.strip() for passage in passages}
    lines = []
    for rank, passage in enumerate(passages, 1):
        sign = ("✓ " if passage.id.strip() in relevant else "  ") if relevant else ""
        text = excerpt(passage.text or "", _PASSAGE_WIDTH)
        lines.append(f"{sign}{rank}. [{excerpt(passage.id, 80)}] {text}".rstrip())
    if missed := [name for name in relevant if name not in found]:
        lines.append(f"✗ not retrieved: {', '.join(missed)}")
    note = counted(len(passages), "passage")
    if relevant:
        note += f", ✓ {len(relevant) - len(missed)} of {len(relevant)} relevant"
    return Section("Retrieved", "\n".join(lines) or "Nothing.", note=note)


def answer_first(trial: Trial) -> list[Section]:
    return sorted(answered(trial), key=lambda section: section.kind != "answer")


def problems(trial: Trial) -> list[Problem]:
    """What went wrong: the call, and each check with what it expected against what it observed."""
    failure, status = trial.outcome.failure, trial.status
    found = [Problem(failure.category, status, failure.message or trial.reason)] if failure else []
    for check in trial.checks:
        verdict = check.verdict
        is_cause = verdict.status != "not_evaluated" or (status == "error" and not failure)
        if not verdict.passed and is_cause:
            text = f"{own_reason(verdict)}\n{verdict.detail}".strip()
            found.append(Problem(check.id, verdict.status, text, is_check=True))
    return found if found or status == "passed" else [Problem(status, status, trial.reason)]


def own_reason(verdict: Verdict) -> str:
    """Empty where the detail says all that the reason does, as a broken rule's does."""
    repeated = verdict.reason in verdict.detail or (verdict.violations and verdict.detail)
    return "" if repeated else verdict.reason


def account(trial: Trial, prompt: Prompt | None) -> list[Problem | Section]:
    """All of it, with what went wrong first, for formats that have only text."""
    return [*problems(trial), *answer_first(trial), *asked(prompt)]


def as_text(parts: Iterable[Problem | Section], size: int) -> str:
    return "\n\n".join(f"[{plain(part.label)}]\n{fitted(part, size)}" for part in parts)
