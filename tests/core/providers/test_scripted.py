import pytest

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import CallError, Request, ToolResult
from llmeval_tui.core.providers.scripted import Scripted
from tests.support.wire import request_for

REPLIES = [
    {"when": "refund", "tool_calls": [{"name": "find", "args": {"id": 1}}, {"name": "log"}]},
    {"text": "Done"},
]
SPEC = Spec.model_validate({"provider": "scripted", "replies": REPLIES})


async def test_replies_come_in_order_until_they_run_out():
    model, turns = Scripted(), (Message("user", "My refund?"),)
    first = await model.complete(request_for(SPEC, turns=turns))
    assert [(c.name, c.arguments) for c in first.tool_calls] == [("find", {"id": 1}), ("log", {})]
    assert len({call.id for call in first.tool_calls}) == 2
    turns += (first, *(ToolResult(call, "ok") for call in first.tool_calls))
    second = await model.complete(request_for(SPEC, turns=turns))
    assert (second.text, second.usage) == ("Done", None)
    with pytest.raises(CallError, match="has 2 replies for this input, and reply 3"):
        await model.complete(request_for(SPEC, turns=(*turns, second)))


async def test_when_looks_at_the_input_and_not_at_earlier_turns():
    turns = (Message("user", "refund"), Message("assistant", "Sure"), Message("user", "Bye"))
    assert (await Scripted().complete(request_for(SPEC, turns=turns))).text == "Done"


@pytest.mark.parametrize("reply_ms", [None, 0, 420])
async def test_a_reply_has_a_time_only_if_it_is_given_one(reply_ms):
    spec = Spec.model_validate(
        {"provider": "scripted", "replies": [{"text": "hi"}], "reply_ms": reply_ms}
    )
    request = Request(spec=spec, instructions="", turns=(Message("user", "hello"),))
    assert (await Scripted().complete(request)).elapsed_ms == reply_ms
