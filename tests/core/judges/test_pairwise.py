import pytest

from llmeval_tui.core.judges.pairwise import Preference, prefer
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from tests.support.judges import Replies, winner

PROMPT = Prompt(input="Name a colour.")


async def preferred(ask, first="Red.", second="Blue."):
    return await prefer(PROMPT, first, second, None, "", ask)


@pytest.mark.parametrize(
    ("replies", "choices", "score", "changed"),
    [
        (("Output (a)", "Output (b)"), ("a", "a"), 0, False),
        (("Output (b)", "Output (a)"), ("b", "b"), 1, False),
        (("Output (a)", "Output (a)"), ("a", "b"), 0.5, True),
        (("Output (b)", "tie"), ("b", "tie"), 0.75, True),
        (("tie", "tie"), ("tie", "tie"), 0.5, False),
    ],
)
@pytest.mark.parametrize("form", [winner, str, lambda name: f"**{name.upper()}.**\n"])
async def test_positions_are_mapped_back_and_averaged(form, replies, choices, score, changed):
    preference = await preferred(Replies(*map(form, replies)))
    assert (preference.original, preference.swapped) == choices
    assert (preference.score, preference.order_changed, preference.error) == (score, changed, None)


async def test_both_orders_are_shown_with_the_rubric_and_context():
    ask = Replies(winner("b", "Calmer."), f"```json\n{winner('a', 'Cooler.')}\n```")
    preference = await prefer(PROMPT, "Red.", "Blue.", "Prefer {calm}.", "Skies vary.", ask)
    assert preference == Preference("b", "b", "Calmer.", "Cooler.")
    assert Codec(Preference).loads(Codec(Preference).dumps(preference)) == preference
    assert [p.input.index("Red.") < p.input.index("Blue.") for p in ask.asked] == [True, False]
    assert all("Prefer {calm}." in p.instructions and "Skies vary." in p.input for p in ask.asked)
    assert list(ask.asked[0].response_schema["properties"]) == ["reason", "winner"]


@pytest.mark.parametrize(
    "reply",
    [
        "A",
        "Output (a) is worse than Output (b)",
        "Not Output (a)",
        winner("both"),
        winner(["a"]),
        winner("a") + winner("b"),
        '{"winner": "a"}',
        '{"reason": "r", "winner": "a", "winner": "b"}',
    ],
)
@pytest.mark.parametrize(("before", "order"), [((), "original"), (("tie",), "swapped")])
async def test_an_unreadable_order_is_an_error_not_a_tie(reply, before, order):
    ask = Replies(*before, reply)
    preference = await preferred(ask)
    assert (preference.score, preference.order_changed) == (None, False)
    assert order in preference.error and reply in preference.error
    assert len(ask.asked) == len(before) + 2


async def test_a_cut_off_reply_is_an_error():
    cut = Outcome(text="Output (a)", failure=Failure(Category.INCOMPLETE, "at the cap"))
    assert "cut off" in (await preferred(Replies(cut))).error


@pytest.mark.parametrize("answer", ["Output (b)", "tie", winner("b")])
async def test_a_verdict_from_an_answer_is_not_the_judges(answer):
    async def echo(prompt):
        return Outcome(text=prompt.input)

    assert (await preferred(echo, second=answer)).score is None
    assert (await preferred(Replies(answer), second=answer)).score is None
