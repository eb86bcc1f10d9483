"""What was changed between the two sides: their settings, and the words of their prompts."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.differences import PROMPT
from llmeval_tui.core.reports.prompt_diff import PromptChange
from llmeval_tui.tui.text import MUTED, shown

_MOST_WORDS = 3000
"""Of each side, from where they part. Matching takes quadratic time."""
_CONTEXT = 5


class Differences(VerticalScroll):
    """It takes one line for settings alone, and none where nothing is known to differ."""

    BORDER_TITLE = "What differs"

    def __init__(self) -> None:
        self._text = Static()
        super().__init__(self._text)

    def show(self, comparison: Comparison, prompts: Sequence[PromptChange]) -> None:
        changed = comparison.changed_settings
        settings = " · ".join(str(each) for each in changed if not prompts or each.name != PROMPT)
        lines = [shown("" if prompts else "Differs in ", MUTED) + shown(settings)] * bool(settings)
        lines += [shown(f"{each.part}  ", MUTED) + edited_words(each.a, each.b) for each in prompts]
        self._text.update(Content("\n").join(lines))
        self.display, self.can_focus = bool(lines), bool(prompts)
        self.set_class(bool(prompts), "pane")
        self.border_subtitle = _removed("only A") + " " + _added("only B")


def edited_words(a: str, b: str) -> Content:
    """One text with both sides' words, and only a few of those that they share."""
    before, after = a.split(), b.split()
    if before == after:
        return shown("Only spaces or line ends differ.")
    pairs = enumerate(zip(before, after, strict=False))
    parting = next((n for n, (x, y) in pairs if x != y), min(len(before), len(after)))
    start = max(0, parting - _CONTEXT - 1)
    end = start + _MOST_WORDS
    rest = " (the rest is not compared)" if before[end:] or after[end:] else ""
    return Content(" ").join(_parts(before[start:end], after[start:end])) + shown(rest, MUTED)


def _parts(a: list[str], b: list[str]) -> Iterator[Content]:
    for tag, a_from, a_to, b_from, b_to in SequenceMatcher(None, a, b).get_opcodes():
        if tag == "equal":
            head, tail = (
                _CONTEXT * (a_from + b_from > 0),
                _CONTEXT * (a_to < len(a) or b_to < len(b)),
            )
            same = a[a_from:a_to]
            if len(same) > head + tail:
                same = [*same[:head], "…", *same[len(same) - tail :]]
            yield shown(" ".join(same))
            continue
        if a_to > a_from:
            yield _removed(" ".join(a[a_from:a_to]))
        if b_to > b_from:
            yield _added(" ".join(b[b_from:b_to]))


def _removed(text: str) -> Content:
    return shown(f"[-{text}]", "$text-error on $error 15%")


def _added(text: str) -> Content:
    return shown(f"[+{text}]", "$text-success on $success 15%")
