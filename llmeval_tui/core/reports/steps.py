"""An agent's steps in words, a line each."""

import json
from dataclasses import dataclass

from llmeval_tui.core.analysis.trajectories import depths
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt, plain
from llmeval_tui.core.model.trial import Trial

STEPS_SHOWN = 25
_STEP_WIDTH = 200


@dataclass(frozen=True, slots=True)
class StepLine:
    number: int
    action: str
    outcome: str
    violations: str
    depth: int = 0
    """How many agents lie above the one that took the step."""

    @property
    def text(self) -> str:
        outcome = f" → {self.outcome}" if self.outcome else ""
        broken = f"\n   ✗ {self.violations}" if self.violations else ""
        return f"{self.number}. {'  ' * self.depth}{self.action}{outcome}{broken}"


def trajectory(trial: Trial) -> list[StepLine]:
    """Empty unless a tool was called. Steps that broke a rule are the last to be left out."""
    if not any(step.tool for step in trial.outcome.steps or ()):
        return []
    shown = sorted(step_lines(trial), key=lambda line: not line.violations)[:STEPS_SHOWN]
    return sorted(shown, key=lambda line: line.number)


def step_lines(trial: Trial) -> list[StepLine]:
    steps = trial.outcome.steps or ()
    broken: dict[int | None, list[str]] = {}
    for check in trial.checks:
        for violation in check.verdict.violations:
            broken.setdefault(violation.step, []).append(violation.message)
    several = len({step.agent for step in steps}) > 1
    lines = []
    for number, (step, depth) in enumerate(zip(steps, depths(steps), strict=True), 1):
        agent = f"{brief(step.agent)}: " if several and step.agent else ""
        action = f"{brief(step.tool)}({brief(step.args)})" if step.tool else "reply"
        outcome = brief(step.result) if step.error is None else f"error: {brief(step.error)}"
        outcome = f"not run {outcome}".strip() if step.not_run else outcome
        violations = brief("; ".join(broken.get(number, ())))
        lines.append(StepLine(number, agent + action, outcome, violations, depth))
    return lines


def brief(value: Json) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return plain(excerpt(text, _STEP_WIDTH))
