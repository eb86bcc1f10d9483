"""The rule that the user agrees before a tool is called."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from llmeval_tui.core.checks import patterns
from llmeval_tui.core.checks.base import Kind, Needs, NotBlank
from llmeval_tui.core.checks.trajectory import TrajectoryCheck
from llmeval_tui.core.model.exchange import turn_of
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import Verdict, Violation

_NOT_RECORDED = Verdict.not_evaluated("what the user said was not recorded")


class UserConfirms(TrajectoryCheck):
    """Before each call of `tool`, the user's latest message is a reply that matches `pattern`."""

    kind: Kind[Literal["user_confirms"]]
    tool: NotBlank = Field(description="The tool that needs the user's word.")
    pattern: patterns.Pattern | None = Field(
        default=None, description="A regular expression, such as `\\byes\\b`. Default: any reply."
    )
    ignore_case: bool = Field(default=True, description="Treat upper and lower case alike.")
    each: bool = Field(default=False, description="One reply confirms only one call.")

    pass_text = "the user confirms every call first"
    reads_user = True

    def needs(self) -> Needs:
        return Needs(tools=(self.tool,))

    def _test(self, outcome: Outcome) -> Verdict:
        if self.agent and self._has_unnamed_steps(outcome.steps or ()):
            return super()._test(outcome)
        try:
            found = list(self._unconfirmed(outcome))
        except TimeoutError:
            return patterns.TIMED_OUT
        verdict = Verdict.from_violations(filter(None, found))
        return _NOT_RECORDED if found and verdict.passed else verdict

    def _unconfirmed(self, outcome: Outcome) -> Iterator[Violation | None]:
        """None for a call about which the record leaves doubt."""
        spent = set()
        for number, step in self._numbered(outcome):
            if step.tool != self.tool or step.not_run:  # Holding a call is one way to ask.
                continue
            if not (turn := turn_of(number, outcome.conversation)):
                yield None
                continue
            exchange = outcome.conversation[turn - 1]
            if turn == 1 and not exchange.continues:
                yield Violation(number, f"{self.tool} was called before the user could confirm")
            elif self.each and turn in spent:
                yield Violation(number, f"{self.tool} was called again on one confirmation")
            elif self.pattern and exchange.user is None:
                yield None
            elif not self._matches(exchange.user or ""):
                yield Violation(number, f"{self.tool} follows a reply that does not confirm it")
            spent.add(turn)

    def _matches(self, text: str) -> bool:
        return self.pattern is None or any(
            patterns.found_in(self.pattern, [text], ignore_case=self.ignore_case)
        )
