"""How the prompts of a comparison's two sides differ, shown on one case that both were asked."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.reports.excerpts import Section
from llmeval_tui.core.store.stored_run import StoredRun

_MOST_LINES = 2000
"""Of each side. Matching takes quadratic time."""
_CASES_TRIED = 20


class PromptChange(NamedTuple):
    part: str
    """`instructions`, `messages` or `input`."""
    case_id: str
    a: str
    b: str

    def diff(self) -> str:
        """Each line starts with `-` for A's, `+` for B's, a space for both, or `@` for a gap."""
        a, b = (text.splitlines()[:_MOST_LINES] for text in (self.a, self.b))
        found = list(difflib.unified_diff(a, b, n=1, lineterm=""))[3:]
        lines = ["@ …" if line.startswith("@@") else line for line in found]
        return "\n".join(lines) or "@ They differ only in line ends, or past what is compared."

    def section(self) -> Section:
        note = f"as sent for {figures.name(self.case_id)}"
        return Section(f"Change in the {self.part}", self.diff(), "diff", note)


def prompt_changes(
    comparison: Comparison, a: StoredRun | None, b: StoredRun | None
) -> list[PromptChange]:
    """Empty where they are the same, or where a side does not hold its prompts."""
    if not (a and b):
        return []
    apart = {*comparison.changed, *comparison.only_in_b}
    moved = [*comparison.regressed, *comparison.fixed][:_CASES_TRIED]
    for case_id in moved or [c.id for c in b.case_rows() if c.id not in apart][:_CASES_TRIED]:
        before = a.prompt(TrialKey(case_id, comparison.a.configuration_id, 0))
        after = b.prompt(TrialKey(case_id, comparison.b.configuration_id, 0))
        if before and after:
            parts = zip(_parts(before), _parts(after), strict=True)
            if found := [PromptChange(n, case_id, x, y) for (n, x), (_, y) in parts if x != y]:
                return found
    return []


def _parts(prompt: Prompt) -> Iterator[tuple[str, str]]:
    yield "instructions", prompt.instructions
    yield "messages", "\n".join(f"{turn.role}: {turn.content}" for turn in prompt.messages)
    yield "input", prompt.input
