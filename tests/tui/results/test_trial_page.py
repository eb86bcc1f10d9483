import pytest

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.trial import Trial, TrialKey
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.verdict import CheckResult, Verdict, Violation
from llmeval_tui.tui.widgets.timeline import timeline
from llmeval_tui.tui.widgets.trial_page import TrialPage


def lines_of(outcome, *checks, width=76, prompt=None, unfolded=False):
    trial = Trial(
        key=TrialKey("case", "a"),
        fingerprint="",
        outcome=outcome,
        checks=checks,
        status="failed",
        eligible=False,
        fresh=True,
    )
    return list(TrialPage(trial, prompt, simulated=False, unfolded=unfolded).lines(width))


def text_of(*arguments, **options):
    return "\n".join(line.plain for line in lines_of(*arguments, **options))


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (Outcome(steps=None), "Unknown: no trajectory"),
        (Outcome(steps=()), "No steps were taken"),
        (Outcome(steps=(), steps_incomplete=True), "Steps may be missing"),
        (Outcome(steps=(Step(tool="find"),)), "(arguments not recorded)"),
    ],
)
def test_an_unknown_trajectory_is_not_an_empty_one(outcome, words):
    assert words in timeline(outcome, (), 80).plain


def test_calls_steps_and_violations_are_in_their_places():
    steps = (
        Step(tool="find", args={"id": 1}, result="ok", turn=0, started_at=0.5, elapsed_ms=500),
        Step(tool="drop", args={}, error="denied", turn=0, started_at=0.5, elapsed_ms=250),
    )
    call = ModelCall(model="m", usage=Usage(1200, 30), started_at=0, elapsed_ms=500)
    broken = Verdict.from_violations([Violation(None, "never asked"), Violation(2, "too soon")])
    outcome = Outcome(steps=steps, calls=(call,))
    lines = timeline(outcome, [CheckResult("rule", "must_call", broken)], 80).plain.split("\n")
    assert [" ".join(line.replace("━", "").split()) for line in lines] == [
        "◇ m · 1,200 in, 30 out · 2 calls in parallel 500 ms",
        '1 ║ find {"id": 1} 500 ms',
        "→ ok",
        "2 ║ drop {} 250 ms",
        "! denied",
        "✗ rule: too soon",
        "✗ rule: never asked",
    ]
    assert lines[1].index("━") == lines[3].index("━") == lines[0].rindex("━") + 1
    assert lines[1].count("━") == 2 * lines[3].count("━")


def test_a_failed_call_shows_its_message_and_what_is_unknown():
    outcome = Outcome(failure=Failure(Category.RUN_FAILED, "Start the server."), attempts=5)
    text = text_of(outcome, prompt=Prompt(input="hello", context_left_out=("faq",)))
    for words in ("Start the server.", "None came.", "left out    faq", "attempts    5"):
        assert words in text
    assert "cost        unknown" in text


def test_a_diff_is_coloured():
    verdict = Verdict("failed", "differs", "--- golden\n+++ the answer\n-old\n+new")
    lines = {x.plain.strip(): x for x in lines_of(Outcome(), CheckResult("g", "golden", verdict))}
    assert [span.style for span in lines["-old"].spans] == ["$text-success"]
    assert [span.style for span in lines["+new"].spans] == ["$text-error"]


@pytest.mark.parametrize("width", [30, 76, 196])
def test_a_huge_trial_keeps_its_ends_and_every_step_within_the_width(width):
    steps = tuple(Step(tool=f"t{n}", args="[/b]界" * 50, result="\x1b[2J") for n in range(1000))
    outcome = Outcome(text="START " + "x" * 4 * 2**20 + " END", steps=steps)
    lines = lines_of(outcome, width=width)
    text = "\n".join(line.plain for line in lines)
    assert all(words in text for words in ("START", "END", "4,191,314", "1000 ● t999"))
    assert "\x1b" not in text
    assert len(lines) < 3300
    assert max(line.cell_length for line in lines) <= width


def test_unfolding_shows_the_middle_of_a_long_answer():
    outcome = Outcome(text="a " * 5000 + "MIDDLE" + " b" * 5000)
    assert "MIDDLE" not in text_of(outcome)
    assert "MIDDLE" in text_of(outcome, unfolded=True)
