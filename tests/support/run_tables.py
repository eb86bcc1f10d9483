"""Run tables drawn as text, for tests of whatever reads them."""

from llmeval_tui.core.model.run import ConfigurationInfo, RunInfo, RunTable
from llmeval_tui.core.model.trial import CaseRow, TrialRow

_MEASURED = {"elapsed_ms": 100.0, "tokens": 10, "cost_usd": 0.01}
_TRIALS = {
    "P": {"status": "passed", "eligible": True, "reuse_ms": 1.0, **_MEASURED},
    "R": {"status": "passed", "fresh": False, **_MEASURED},
    "F": {"status": "failed", "reuse_ms": 1.0, **_MEASURED},
    "C": {"status": "failed", "error_category": "incomplete", **_MEASURED},
    "E": {"status": "error", "error_category": "run_failed"},
    "X": {"status": "error", "error_category": "canceled"},
}


def run_table(drawn, *, critical=(), changed=(), first_case=0, rows=None, cases=None, **info):
    """A table from a text per configuration, with cases c0, c1 and so on.

    A letter is a trial: Passed, Reused, Failed, Cut off, Error, X for canceled, or `.` for pending.
    With spaces, each word is the repeats of one case. `rows` overrides fields by configuration,
    and `cases` gives a case's fields from its number.
    """
    words = {name: text.split() if " " in text else list(text) for name, text in drawn.items()}
    first = next(iter(words.values()), [])
    ids = [f"c{first_case + number}" for number in range(len(first))]
    cases = [
        CaseRow(
            id,
            "new" if id in changed else "old",
            critical=id in critical,
            **(cases(number) if cases else {}),
        )
        for number, id in enumerate(ids)
    ]
    trials = [
        TrialRow(case_id, name, repeat, **_TRIALS[letter] | (rows or {}).get(name, {}))
        for name, side in words.items()
        for case_id, word in zip(ids, side, strict=True)
        for repeat, letter in enumerate(word)
        if letter != "."
    ]
    defaults = {
        "id": "run",
        "created_at": 0.0,
        "suite_id": "suite",
        "status": "finished",
        "judged_alone": True,
        "repeats": len(first[0]) if first else 1,
        "configurations": tuple(ConfigurationInfo(id=name, provider="openai") for name in drawn),
    }
    return RunTable(RunInfo(**defaults | info), cases, trials)
