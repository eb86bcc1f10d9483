import pytest

from llmeval_tui.core.model.limits import MAX_TEXT_BYTES
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Message, Prompt, RecordedResult
from llmeval_tui.core.model.spec import ScriptedCall, ScriptedReply, Spec
from llmeval_tui.core.model.step import ModelCall
from llmeval_tui.core.model.tool import Tool, ToolRule
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import CallError, Completion, ToolCall, ToolResult
from llmeval_tui.core.providers.scripted import Scripted
from llmeval_tui.core.targets.model_loop import ModelTarget

DONE = Completion(text="done")
ORDER = Tool(
    name="order",
    parameters={"type": "object", "required": ["id"]},
    returns="unknown",
    when=[ToolRule(args={"id": 1}, returns={"late": True}), ToolRule(args={"id": 2}, error="gone")],
)


def calling(*calls, **fields):
    made = tuple(ToolCall(f"c{index}", *call) for index, call in enumerate(calls))
    return Completion(tool_calls=made, **fields)


class Model:
    def __init__(self, code):
        self._code = code

    async def run(self, *replies, tools=(), **prompt):
        self.replies, self.requests = iter(replies), []
        target = ModelTarget(Spec(provider="openai", model="m"), self, tools, self._code)
        return await target.run(Prompt(input="hi", **prompt), print)

    async def complete(self, request):
        self.requests.append(request)
        if isinstance(reply := next(self.replies), Exception):
            raise reply
        return reply

    @property
    def told(self):
        turns = self.requests[-1].turns
        return [(turn.content, turn.failed) for turn in turns if isinstance(turn, ToolResult)]


@pytest.fixture
def model(code):
    return Model(code)


async def test_a_plain_call_is_a_known_trajectory_of_one_step(model):
    reply = Completion(text="a", reasoning="hm", usage=Usage(3, 1), elapsed_ms=5, cost_usd=0.0)
    earlier = (Message("assistant", "Hello"),)
    outcome = await model.run(reply, instructions="Be brief.", messages=earlier, case_id="one")
    [request] = model.requests
    assert request.turns == (*earlier, Message("user", "hi"))
    assert (request.instructions, request.case_id, request.on_text) == ("Be brief.", "one", print)
    assert (outcome.text, outcome.reasoning, outcome.failure) == ("a", "hm", None)
    assert (outcome.elapsed_ms, outcome.cost_usd, outcome.attempts) == (5, 0, 1)
    assert [step.tool for step in outcome.steps] == [None]
    assert outcome.calls == (ModelCall(model="m", elapsed_ms=5, usage=Usage(3, 1)),)


@pytest.mark.parametrize(
    ("finish", "category"), [("truncated", Category.INCOMPLETE), ("refused", Category.REFUSED)]
)
async def test_an_unfinished_reply_is_a_final_failure(model, finish, category):
    outcome = await model.run(Completion(text="So", finish=finish))
    assert (outcome.text, outcome.failure.category, outcome.answered) == ("So", category, True)


async def test_a_failed_call_leaves_everything_unknown(model):
    error = CallError("slow down", Category.RATE_LIMITED)
    error.attempts = 4
    outcome = await model.run(error)
    assert (outcome.failure, outcome.attempts) == (error.failure, 4)
    assert (outcome.steps, outcome.usage, outcome.elapsed_ms) == (None, None, None)
    assert outcome.calls[0].error == "slow down"


@pytest.mark.parametrize("reply", [KeyError("x"), Completion(text="x" * (MAX_TEXT_BYTES + 1))])
async def test_a_target_never_raises(model, reply):
    outcome = await model.run(reply)
    assert (outcome.failure.category, outcome.text) == (Category.RUN_FAILED, "")


async def test_parallel_calls_get_canned_results_by_their_arguments(model):
    reply = calling(*(("order", {"id": id, "more": 0}) for id in (1, 2, True)))
    outcome = await model.run(reply, DONE, tools=[ORDER])
    assert model.requests[1].turns[1] is reply
    assert model.told == [('{"late": true}', False), ("Error: gone", True), ("unknown", False)]
    assert [(step.turn, step.call_id, step.result, step.error) for step in outcome.steps] == [
        (0, "c0", {"late": True}, None),
        (0, "c1", None, "gone"),
        (0, "c2", "unknown", None),
        (1, None, None, None),
    ]
    assert (outcome.text, outcome.steps_incomplete, outcome.elapsed_ms) == ("done", False, None)


async def test_the_cases_results_prevail_and_take_turns(model):
    results = tuple(
        RecordedResult(tool="order", args=args, result=result)
        for args, result in [({"id": 1}, "packing"), ({"id": 1}, "sent"), ({}, "other")]
    )
    reply = calling(*(("order", {"id": id}) for id in (1, 2, 1, 1)))
    await model.run(reply, DONE, tools=[ORDER], tool_results=results)
    assert [content for content, _ in model.told] == ["packing", "other", "sent", "sent"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("orders", {}), "Tools: order"),
        (("order", '{"id": '), "not a valid JSON object"),
        (("order", {"number": 1}), "required arguments: id"),
    ],
)
async def test_a_bad_call_is_a_failed_step_that_the_model_hears_of(model, call, words):
    outcome = await model.run(calling(call), DONE, tools=[ORDER])
    step = outcome.steps[0]
    assert (step.tool, step.args) == call
    assert words in step.error
    assert model.told == [(f"Error: {step.error}", True)]
    assert outcome.complete


async def test_the_figures_add_up_over_the_calls(model):
    figures = {"usage": Usage(10, 2), "cost_usd": 0.25, "elapsed_ms": 30}
    first = calling(("order", {"id": 1}), attempts=3, **figures)
    outcome = await model.run(first, Completion(**figures), tools=[ORDER])
    assert (outcome.usage, outcome.cost_usd, outcome.elapsed_ms) == (Usage(20, 4), 0.5, 60)
    assert (outcome.attempts, len(outcome.calls)) == (3, 2)
    outcome = await model.run(first, DONE, tools=[ORDER])
    assert (outcome.usage, outcome.cost_usd, outcome.elapsed_ms) == (None, None, None)


async def test_the_answer_must_come_within_the_cap(model):
    replies = [calling(("order", {"id": 1}))] * 2 + [DONE]
    assert (await model.run(*replies, tools=[ORDER], max_steps=3)).complete
    outcome = await model.run(*replies, tools=[ORDER], max_steps=2)
    assert outcome.failure.category is Category.STEP_LIMIT
    assert (len(outcome.steps), len(model.requests)) == (2, 2)


async def test_calls_past_the_cap_or_cut_off_are_recorded_but_not_run(model):
    calls = [("order", {"id": 3})] * 2
    outcome = await model.run(calling(*calls), tools=[ORDER], max_steps=1)
    assert [step.result for step in outcome.steps] == ["unknown", None]
    outcome = await model.run(calling(*calls, finish="truncated"), tools=[ORDER])
    assert [step.result for step in outcome.steps] == [None, None]
    assert outcome.failure.category is Category.INCOMPLETE


async def test_steps_before_a_failed_call_are_kept(model):
    first = calling(("order", {"id": 1}), text="Looking.", elapsed_ms=5)
    outcome = await model.run(first, CallError("lost"), tools=[ORDER])
    assert ([step.tool for step in outcome.steps], outcome.steps_incomplete) == (["order"], True)
    assert (outcome.text, outcome.answered, outcome.elapsed_ms) == ("", False, None)


@pytest.fixture
def shop(write):
    write("""
        import os
        basket = []
        def add(item): basket.append(item)
        async def show(): return basket
        def pay(): raise ValueError("no card")
        def crash(): os._exit(9)
    """)
    return [Tool(name=name, entry=f"agent:{name}") for name in ("add", "show", "pay", "crash")]


async def test_python_tools_share_state_within_a_trial_only(model, shop):
    for item in ("tea", "jam"):
        replies = calling(("add", {"item": item})), calling(("show", {}), ("pay", {})), DONE
        assert (await model.run(*replies, tools=shop)).complete
        assert model.told[1:] == [(f'["{item}"]', False), ("Error: ValueError: no card", True)]


async def test_a_tool_that_crashes_is_not_held_against_the_model(model, shop):
    outcome = await model.run(calling(("crash", {})), DONE, tools=shop)
    assert not outcome.answered
    assert [(step.tool, step.error) for step in outcome.steps] == [("crash", None)]


async def test_a_script_starts_afresh_in_each_trial_and_has_no_latency(code):
    lookup = ScriptedReply(tool_calls=[ScriptedCall(name="order", args={"id": 1})])
    spec = Spec(provider="scripted", replies=[lookup, ScriptedReply(text="late")])
    target = ModelTarget(spec, Scripted(), [ORDER], code)
    for _ in range(2):
        outcome = await target.run(Prompt(input="hi"))
        assert [step.tool for step in outcome.steps] == ["order", None]
        assert (outcome.text, outcome.elapsed_ms, outcome.cost_usd) == ("late", None, None)
