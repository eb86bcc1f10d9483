from llmeval_tui.core.model.outcome import Category, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.targets.recorded import Recorded


async def test_an_empty_output_is_an_answer_of_which_nothing_else_is_known():
    assert await Recorded().run(Prompt(input="q", recorded_output="")) == Outcome(text="")


async def test_no_output_is_an_error():
    outcome = await Recorded().run(Prompt(input="q"))
    assert outcome.failure.category is Category.NOT_RECORDED
