"""The part of a suite that `--sample` and `--failed-in` leave to a run."""

from dataclasses import dataclass

from llmeval_tui.core.model.text import counted, excerpt, plain


@dataclass(frozen=True, slots=True, kw_only=True)
class Subset:
    """Counted before any sharding. The cases left out are unknown, so no gate holds on it."""

    cases: int
    of: int
    critical_left_out: int = 0
    sampled: bool = False
    failed_in: str | None = None
    """The id of the run in which these cases did not pass."""

    def __str__(self) -> str:
        share = f"{self.cases:,} of {counted(self.of, 'case')}"
        share = f"a sample of {share}" if self.sampled else share
        if self.failed_in is None:
            return share
        return f"{share}, chosen for failing in run {plain(excerpt(self.failed_in, 20))}"
