"""The check against an approved answer that is kept in a file."""

from dataclasses import replace
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from llmeval_tui.core.checks.answer import composed, trimmed
from llmeval_tui.core.checks.base import AnswerCheck, Kind, Needs, NotBlank
from llmeval_tui.core.checks.files import read_if_present, relative
from llmeval_tui.core.checks.quoting import quoted, shared_start
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import PASSED, Verdict

_CONTEXT_LINES = 2
_COMPARED_LINES = 200
"""A diff takes time worse than linear, so it covers this many lines from the first difference."""


class Golden(AnswerCheck):
    """The answer equals the text of a file, which `--update-golden` writes."""

    kind: Kind[Literal["golden"]]
    path: NotBlank = Field(description="A UTF-8 file, relative to the suite.")
    trim: bool = Field(
        default=True, description="Ignore white space at both ends, and CRLF against LF."
    )
    expected: str | None = Field(
        default=None, description="The approved text. Default: read from `path` on loading."
    )

    pass_text = "the answer equals the golden file"

    def bind(self, directory: Path) -> Self:
        if self.expected is not None:
            return self
        return self.model_copy(update={"expected": read_if_present(directory / self.path)})

    def needs(self) -> Needs:
        return Needs(approved_file=None if self.negate else self.path)

    def moved(self, origin: Path, destination: Path) -> Self:
        return self.model_copy(update={"path": relative(origin / self.path, destination)})

    def approving(self, text: str) -> Self:
        return self if text == self.expected else self.model_copy(update={"expected": text})

    def _test(self, outcome: Outcome) -> Verdict:
        if self.expected is None:
            return Verdict.error(
                f"{self.path} does not exist: run with --update-golden to write it"
            )
        if self._compared(outcome.text) == self._compared(self.expected):
            return PASSED
        return Verdict("failed", "the answer differs from the golden file")

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        if self.negate or self.expected is None:
            return super()._explain(verdict, outcome)
        golden, answer = (
            self._compared(text).split("\n") for text in (self.expected, outcome.text)
        )
        return replace(verdict, detail=_diff(self.path, golden, answer))

    def _expected_and_observed(self, outcome: Outcome) -> tuple[str, str]:
        return f"the text of {self.path}", quoted(outcome.text)

    def _compared(self, text: str) -> str:
        return composed(trimmed(text).replace("\r\n", "\n") if self.trim else text)


def _diff(path: str, golden: list[str], answer: list[str]) -> str:
    same = shared_start(golden, answer)
    start = max(0, same - _CONTEXT_LINES)
    end = start + _COMPARED_LINES
    changes = unified_diff(golden[start:end], answer[start:end], n=_CONTEXT_LINES)
    lines = [f"--- {path}", f"+++ the answer, which differs from line {same + 1}"]
    # Past the two file names and the first hunk's line numbers, which count from `start`.
    for line in islice(changes, 3, None):
        lines.append("…" if line.startswith("@@") else line[0] + _visible(line[1:]))
    if max(len(golden), len(answer)) > end:
        lines.append(f"… (lines past {end:,} are not shown)")
    return "\n".join(lines)


def _visible(line: str) -> str:
    return line if line.isprintable() and not line.endswith(" ") else repr(line)
