"""What a run tells of its scores as it goes."""

from llmeval_tui.core.model.events import Progress
from tests.support.runs import cases, run, scripted, suite_of


async def test_progress_has_the_mean_and_histogram_of_a_scored_check():
    checks = [
        {"kind": "similar", "text": "one two three"},
        {"kind": "contains", "text": "one"},
    ]
    events = []
    await run(suite_of([scripted("a", "one")], cases(3, *checks)), on_event=events.append)
    scored, plain = [e for e in events if isinstance(e, Progress)][-1].configurations[0].checks
    assert (scored.mean, scored.histogram) == (0.5, (0, 0, 0, 0, 0, 3, 0, 0, 0, 0))
    assert (plain.mean, plain.passed) == (None, 3)
