"""Where a run's failures gather: in flaky cases, checks, tags or complexity."""

from collections.abc import Callable, Sequence

from llmeval_tui.cli.tables.page import Cell, Page, styled
from llmeval_tui.core.analysis import breakdown, figures
from llmeval_tui.core.analysis.breakdown import GroupRate
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.text import counted

_GROUPS_SHOWN = 8
_GROUPINGS: dict[str, Callable[[ConfigurationResults], list[GroupRate]]] = {
    "Check": breakdown.rates_by_check,
    "Tag": breakdown.rates_by_tag,
    "Complexity": breakdown.rates_by_complexity,
}


def add_repeats(page: Page, candidates: Sequence[Candidate]) -> None:
    repeated = [candidate for candidate in candidates if len(candidate.pass_hat_k) > 1]
    if repeated:
        page.heading("Repeats")
    for candidate in repeated:
        k, flaky = len(candidate.pass_hat_k), candidate.flaky
        always, ever = figures.rate(candidate.pass_hat_k[-1]), figures.rate(candidate.pass_at_k[-1])
        named = f"{counted(len(flaky), 'flaky case')}: {figures.names(flaky)}."
        page.text(
            f"{figures.name(candidate.configuration_id)} passes all of {k} tries on {always} of "
            f"cases (pass^{k}), and at least one on {ever} (pass@{k}). "
            + (f"It has {named}" if flaky else "No case is flaky."),
            lead="- ",
        )


def add_rates(page: Page, sides: Sequence[ConfigurationResults]) -> None:
    """A grouping is shown only if something failed in it, and its groups did not all fare alike."""
    titled = False
    for heading, rates_of in _GROUPINGS.items():
        columns = [{group.name: group for group in rates_of(side)} for side in sides]
        if not (weak := breakdown.weakest_first(columns)):
            continue
        if titled:
            page.gap()
        else:
            page.heading("Where it fails", "trials passed, in the groups that have a failure")
        titled = True
        page.table(
            [heading, *(side.name for side in sides)],
            (
                [figures.name(name), *(_cell(column.get(name)) for column in columns)]
                for name in weak[:_GROUPS_SHOWN]
            ),
        )
        if len(weak) > _GROUPS_SHOWN:
            page.text(styled(f"and {len(weak) - _GROUPS_SHOWN:,} more", "dim"))


def _cell(group: GroupRate | None) -> Cell:
    if group is None or not group.passed + group.failed:
        return styled("unscored", "dim")
    unscored = f", {group.unscored:,} unscored" if group.unscored else ""
    share = f"{group.passed:,} of {group.passed + group.failed:,}{unscored}"
    return styled(share, "red" if group.failed else "")
