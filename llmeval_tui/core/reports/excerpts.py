"""A trial as the formats made for reading show it: in words, safe to display and cut to size."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted, excerpt, plain
from llmeval_tui.core.model.trial import Trial

_STEPS_SHOWN = 25
_STEP_WIDTH = 200


@dataclass(frozen=True, slots=True)
class Passage:
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class StepLine:
    number: int
    action: str
    outcome: str
    violations: str


def clip(text: str, size: int) -> str:
    """The start and the end of a long text, since an answer's fault is often at its end."""
    if len(text) > size:
        gap = f"\n[… {counted(len(text) - size, 'character')} left out …]\n"
        text = text[: size - size // 4] + gap + text[-(size // 4) :]
    return plain(text)


def problems(trial: Trial, size: int) -> list[Passage]:
    """What went wrong: the call, and each check with what it expected against what it observed."""
    failure = trial.outcome.failure
    found = [Passage(failure.category, failure.message or trial.reason)] if failure else []
    for check in trial.checks:
        verdict = check.verdict
        is_cause = verdict.status != "not_evaluated" or (trial.status == "error" and not failure)
        if not verdict.passed and is_cause:
            # The detail of violations says all that their reason does.
            lead = verdict.reason if verdict.detail and not verdict.violations else ""
            text = f"{lead}\n{verdict.explanation}".strip()
            found.append(Passage(f"{check.id}: {verdict.status.replace('_', ' ')}", text))
    if not found and trial.status != "passed":
        found.append(Passage(trial.status, trial.reason))
    return [Passage(plain(problem.label), clip(problem.text, size)) for problem in found]


def asked(prompt: Prompt | None, size: int) -> list[Passage]:
    if prompt is None:
        return []
    parts = {
        "Instructions": prompt.instructions,
        "Earlier turns": "\n".join(f"{m.role}: {m.content}" for m in prompt.messages),
        "Input": prompt.input,
    }
    return [Passage(label, clip(text, size)) for label, text in parts.items() if text]


def answered(trial: Trial, size: int) -> list[Passage]:
    outcome = trial.outcome
    if outcome.text_unknown or not (outcome.text or outcome.complete):
        return []
    label = "Answer" if outcome.complete else "Answer, as far as it came"
    return [Passage(label if outcome.text else "Answer (empty)", clip(outcome.text, size))]


def trajectory(trial: Trial) -> list[StepLine]:
    """Empty unless a tool was called. Steps that broke a rule are the last to be left out."""
    steps = trial.outcome.steps or ()
    if not any(step.tool for step in steps):
        return []
    broken: dict[int | None, list[str]] = {}
    for check in trial.checks:
        for violation in check.verdict.violations:
            broken.setdefault(violation.step, []).append(violation.message)
    shown = sorted(range(1, len(steps) + 1), key=lambda number: number not in broken)
    return [
        _line(number, steps[number - 1], broken.get(number, []))
        for number in sorted(shown[:_STEPS_SHOWN])
    ]


def trajectory_label(trial: Trial) -> str:
    count = len(trial.outcome.steps or ())
    part = f"{_STEPS_SHOWN} of " if count > _STEPS_SHOWN else ""
    return f"Trajectory ({part}{counted(count, 'step')})"


def account(trial: Trial, size: int) -> list[Passage]:
    """The problems, the answer and the trajectory, for formats that have only text."""
    steps = "\n".join(_step_text(trajectory(trial)))
    path = [Passage(trajectory_label(trial), steps)] if steps else []
    return [*problems(trial, size), *answered(trial, size), *path]


def as_text(passages: list[Passage]) -> str:
    return "\n\n".join(f"[{passage.label}]\n{passage.text}" for passage in passages)


def _line(number: int, step: Step, violations: list[str]) -> StepLine:
    action = f"{_brief(step.tool)}({_brief(step.args)})" if step.tool else "reply"
    outcome = _brief(step.result) if step.error is None else f"error: {_brief(step.error)}"
    return StepLine(number, action, outcome, _brief("; ".join(violations)))


def _brief(value: Json) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return plain(excerpt(text, _STEP_WIDTH))


def _step_text(lines: list[StepLine]) -> Iterator[str]:
    for line in lines:
        yield f"{line.number}. {line.action}" + (f" → {line.outcome}" if line.outcome else "")
        if line.violations:
            yield f"   ✗ {line.violations}"
