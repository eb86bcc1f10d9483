"""What `traces curate` does with its proposals: list them, or have them reviewed, and merge."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from llmeval_tui.cli.streams import say, show
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.curating import Curation, Labeller, Merged, Proposal, merge_cases
from llmeval_tui.core.model.text import counted, excerpt, plain

_WIDTH = 160


def account_of(curation: Curation, suite: Path, limit: int) -> str:
    proposed = len(curation.proposals)
    lines = [
        f"{counted(curation.traces, 'trace')}, {curation.interesting:,} of interest, "
        f"{counted(proposed, 'case')} proposed."
    ]
    if curation.known:
        lines.append(f"Already in {suite}: {counted(curation.known, 'sampled input')}.")
    if proposed + curation.known == limit < curation.interesting:
        lines.append(f"The sample is limited to {limit:,}. Raise --limit for more.")
    if curation.without_input:
        lines.append(
            f"Left out: {counted(curation.without_input, 'trace')} with no recorded input. "
            "Turn on content capture in the agent's instrumentation."
        )
    if curation.ungraded:
        lines.append(
            f"Incomplete: {counted(curation.ungraded, 'trace')} could not be read or fully graded. "
            "`llmeval traces check` says why."
        )
    return "\n".join(lines)


def account_of_labelling(labeller: Labeller) -> str:
    work = labeller.work
    cost = "scripted" if work.simulated else f"cost {figures.dollars(work.spent_usd)}"
    lines = [f'Judge "{work.id}": {counted(work.calls, "call")}, {work.reused:,} reused, {cost}.']
    if labeller.failed:
        lines.append(f"Incomplete: it gave no expectations for {counted(labeller.failed, 'case')}.")
    return "\n".join([*lines, work.stopped] if work.stopped else lines)


def settle(proposals: Sequence[Proposal], suite: Path, *, yes: bool) -> None:
    if not yes and sys.stdin.isatty() and sys.stdout.isatty():
        from llmeval_tui.tui.curate.app import CurateApp

        app = CurateApp(proposals, suite)
        app.run()
        say(_outcome(app.merged, suite))
        return
    for rank, proposal in enumerate(proposals, start=1):
        show(plain("\n".join(_listed(rank, proposal))) + "\n")
    if yes:
        say(_outcome(merge_cases(proposals, suite), suite))
    else:
        say(f"{suite} is unchanged. Add these with --yes, or review them on a terminal.")


def _listed(rank: int, proposal: Proposal) -> Iterator[str]:
    case = proposal.case
    own = ", ".join(check["id"] for check in case["checks"])
    results = len(case["tool_results"])
    facts = {
        "input": [case["input"]],
        "turns": [turn["input"] for turn in case["turns"]],
        "why": [f"{signal.kind}: {signal.reason}" for signal in proposal.signals],
        "checks": [own or "the suite's defaults"],
        "replays": [counted(results, "tool result")] if results else [],
        "masked": list(map(str, proposal.masked)),
        "source": [case["source"]],
        "note": proposal.notes,
    }
    yield f"{rank}. {proposal.id}"
    for label, lines in facts.items():
        for index, line in enumerate(lines):
            yield f"   {'' if index else label:<8} {excerpt(line, _WIDTH)}"


def _outcome(merged: Merged | None, suite: Path) -> str:
    if merged is None or not merged.added:
        return f"{suite} is unchanged."
    added = counted(len(merged.added), "case")
    added += f" and {counted(len(merged.tools), 'tool')}" if merged.tools else ""
    return (
        f"Added {added} to {suite}, as revision {merged.revision}.\n"
        f"Next: llmeval run {shlex.quote(str(suite))} --baseline RUN, with a run from before."
    )
