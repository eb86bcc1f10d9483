"""Which of a suite's judges, and which of its `judge` checks, a command is about."""

from collections.abc import Iterable
from dataclasses import dataclass

from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.judges.rubric import shares
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.wording import listed, quoted, suggest
from llmeval_tui.core.suite.schema import JudgeSpec
from llmeval_tui.core.suite.suite import Suite


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeChoice:
    """Each is the flag of the same name. None leaves the choice to the suite."""

    judge: str | None = None
    check: str | None = None
    rubric: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.rubric is not None and not self.rubric.strip():
            raise InputError("--rubric is empty. Write one, or leave it out.")


@dataclass(frozen=True, slots=True)
class ChosenJudge:
    entry: JudgeSpec
    checks: tuple[tuple[str, Judge], ...]
    """Each with its case's id, and with the choice's rubric and threshold."""
    fallback: Judge
    """For a suite that has no such check."""

    def one_check(self) -> Judge:
        """The check for answers that belong to no case."""
        checks = [check for _, check in self.checks] or [self.fallback]
        require_alike(
            checks,
            ("rubric", "threshold", "scale", "negate", "trajectory", "conversation", "retrieved"),
        )
        return checks[0]

    def pairwise_rubric(self) -> str | None:
        """The checks' rubric as text, if they have just one. A negated one describes a fault."""
        rubrics = {_as_text(check) for _, check in self.checks if not check.negate}
        return _as_text(self.fallback) or (rubrics.pop() if len(rubrics) == 1 else None)


def choose_judge(suite: Suite, choice: JudgeChoice) -> ChosenJudge:
    judges = {judge.id: judge for judge in suite.settings.judges}
    if not judges:
        raise InputError(
            f"The suite {quoted(suite.id)} has no judge. Add one, as in: "
            "judges: [{id: grader, spec: {provider: openai, model: gpt-5-mini}}]"
        )
    if choice.judge is not None and choice.judge not in judges:
        hint = suggest(choice.judge, judges, "judges")
        raise InputError(f"The suite has no judge {quoted(choice.judge)}. {hint}")
    checks = _checks(suite, choice)
    named = {choice.judge} if choice.judge else {check.judge for _, check in checks} or set(judges)
    if len(named) > 1:
        raise InputError(f"The suite has several judges: {listed(sorted(named))}. Give --judge.")
    [name] = named
    given = {"judge": name, "rubric": choice.rubric, "threshold": choice.threshold}
    changes = {field: value for field, value in given.items() if value is not None}
    for low, high in {check.score_info().scale for _, check in checks} or {(0, 1)}:
        if choice.threshold is not None and not low <= choice.threshold <= high:
            raise InputError(f"--threshold must be from {low} to {high}, not {choice.threshold}.")
    return ChosenJudge(
        judges[name],
        tuple((case_id, check.model_copy(update=changes)) for case_id, check in checks),
        Judge(kind="judge").model_copy(update=changes),
    )


def require_alike(checks: Iterable[Judge], fields: Iterable[str]) -> None:
    first, *others = checks
    for field in fields:
        if any(getattr(check, field) != getattr(first, field) for check in others):
            ids = list(dict.fromkeys(check.id for check in (first, *others)))
            fixes = [f"name one with --check ({listed(ids)})"] if len(ids) > 1 else []
            fixes += [f"give --{field}"] if field in ("rubric", "threshold") else []
            fix = ", or ".join(fixes) or "give each kind its own id, and name one with --check"
            raise InputError(
                f"The suite's judge checks differ in `{field}`. To calibrate one, {fix}."
            )


def _checks(suite: Suite, choice: JudgeChoice) -> list[tuple[str, Judge]]:
    """A judge that no check uses is tried on the checks of the others."""
    found = [(case.id, c) for case in suite.cases for c in case.checks if isinstance(c, Judge)]
    if choice.check is None:
        return [entry for entry in found if entry[1].judge == choice.judge] or found
    if named := [entry for entry in found if entry[1].id == choice.check]:
        return named
    ids = dict.fromkeys(check.id for _, check in found)
    hint = suggest(choice.check, ids, "judge checks") if ids else "Leave out --check."
    raise InputError(f"The suite has no judge check {quoted(choice.check)}. {hint}")


def _as_text(check: Judge) -> str | None:
    if not isinstance(check.rubric, list):
        return check.rubric and check.model_copy(update={"scale": None}).criteria[0].criterion
    weighted = zip(check.rubric, shares(check.rubric), strict=True)
    return "\n".join(f"- {item.criterion} (weight {float(share):.0%})" for item, share in weighted)
