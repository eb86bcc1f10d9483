"""How one run is to go. Each option is the `llmeval run` flag of the same name."""

from dataclasses import dataclass

from llmeval_tui.core.model.errors import InputError

_LONGEST_NOTE = 1000
_RANGES: dict[str, tuple[float, float]] = {
    "limit": (1, 10**9),
    "sample": (1, 10**9),
    "repeats": (1, 1000),
    "concurrency": (1, 4096),
    "retries": (0, 1000),
    "timeout": (0.001, 86_400),
    "max_cost": (0, 10**9),
    "max_regressions": (0, 10**9),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class RunOptions:
    """None leaves the choice to the suite's `run` block."""

    fixtures: bool = False
    configurations: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    """Glob patterns over case ids."""
    tags: tuple[str, ...] = ()
    limit: int | None = None
    repeats: int | None = None
    concurrency: int | None = None
    retries: int | None = None
    timeout: float | None = None
    reuse: bool = False
    offline: bool = False
    max_cost: float | None = None
    baseline: str | None = None
    max_regressions: int | None = None
    objective: str | None = None
    stop_early: bool = False
    update_golden: bool = False
    shard: tuple[int, int] | None = None
    dask: str | None = None
    sample: int | None = None
    failed_in: str | None = None
    note: str = ""

    @property
    def reuses(self) -> bool:
        return self.reuse or self.offline

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} must be from {low:,} to {high:,}, not {value}.")
        if self.limit and (self.sample or self.failed_in is not None):
            raise InputError(
                "--limit takes the suite's first cases, so it cannot go with --sample or "
                "--failed-in. Give the number to --sample."
            )
        if len(self.note) > _LONGEST_NOTE:
            raise InputError(f"--note takes at most {_LONGEST_NOTE:,} characters.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise InputError("--shard takes I/N with I from 1 to N, such as 1/4.")
        if self.max_regressions is not None and self.baseline is None:
            raise InputError("--max-regressions needs a --baseline to count regressions against.")
        if self.stop_early and (self.shard or self.dask):
            raise InputError("--stop-early takes cases in one order, so it cannot be sharded.")
        if self.dask and (self.reuses or self.update_golden):
            raise InputError(
                "--dask works on machines that have neither your store nor your golden files, so "
                "it cannot go with --reuse, --offline or --update-golden."
            )
        if self.stop_early and self.baseline:
            raise InputError(
                "--stop-early compares the run's own configurations, and would leave the "
                "comparison with --baseline unfinished. Use one or the other."
            )
