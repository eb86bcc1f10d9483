"""An objective or a gate that names a score which the suite's checks do not give."""

from collections.abc import Iterable, Iterator

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.scored import scored_checks
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import Gate, objective_check
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.problems import Problem


def goal_problems(objective: str, gate: Gate | None, checks: Iterable[Check]) -> Iterator[Problem]:
    named: dict[tuple[str, ...], str] = {}
    if check_id := objective_check(objective):
        named["objective",] = check_id
    for field in ("min_mean", "min_macro_f1"):
        named |= {("gate", field, check_id): check_id for check_id in getattr(gate, field, ())}
    try:
        scored = {check.id: check for check in scored_checks(checks)} if named else {}
    except InputError as error:
        yield Problem(next(iter(named)), str(error))
        return
    for keys, check_id in named.items():
        if (check := scored.get(check_id)) is None:
            known = ", ".join(map(quoted, list(scored)[:10]))
            fix = f"Those that do: {known}." if scored else "Add a check that does, with that id."
            yield Problem(keys, f"no check with the id {quoted(check_id)} gives a score", fix)
        elif keys[:2] == ("gate", "min_macro_f1") and len(check.labels) < 2:
            message = (
                f"macro-F1 needs a label check with two labels, which {quoted(check_id)} is not"
            )
            yield Problem(keys, message, 'Put it under "min_mean".')
        elif keys[0] == "gate":
            (low, high), bar = check.scale, getattr(gate, keys[1])[check_id]
            if not low <= bar <= high:
                message = f"a mean of {bar:g} is off the scale of {quoted(check_id)}"
                yield Problem(keys, message, f"Give one from {low} to {high}.")
            elif bar == low:
                message = f"every run reaches {bar:g}, the lowest score on {quoted(check_id)}"
                yield Problem(keys, message, f"Give a bar above that, up to {high}, or remove it.")
