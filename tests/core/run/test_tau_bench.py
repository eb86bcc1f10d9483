"""τ-bench's recorded conversations, held again by the real loop between two mocks."""

import json

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.providers.base import Completion, ToolCall, ToolResult
from tests.support.runs import hosted, run, suite_of

RULES = {
    "more_than_10_tool_calls": {"kind": "max_tool_calls", "max": 10},
    "one_tool_more_than_3_times": {"kind": "no_loop", "max": 3},
    "identical_call_repeated": {"kind": "no_loop", "max": 1, "identical": True},
    "cancel_reservation_without_earlier_get_reservation_details": {
        "kind": "called_before",
        "first": "get_reservation_details",
        "then": "cancel_reservation",
    },
    "transfer_to_human_agents_called": {
        "kind": "must_not_call",
        "tool": "transfer_to_human_agents",
    },
}


class Agent:
    """Gives the next recorded reply, provided that it was sent all that the recording has."""

    def __init__(self, talks):
        self._talks = talks

    async def complete(self, request):
        talk = self._talks[int(request.case_id)]
        sent = [t.content if isinstance(t, Message | ToolResult) else t.text for t in request.turns]
        recorded = [message["content"] or "" for message in talk[: len(sent)]]
        assert sent == [without_stop(t) if "###STOP###" in t else t for t in recorded]
        if len(sent) == len(talk):  # The recording ends on a tool's result or a user's turn.
            return Completion(text="Goodbye.")
        reply = talk[len(sent)]
        return Completion(text=reply["content"] or "", tool_calls=tuple(calls_in(reply)))


class Customer:
    def __init__(self, talks):
        self._talks = talks

    async def complete(self, request):
        said = [m["content"] for m in self._talks[int(request.case_id)] if m["role"] == "user"]
        turn = sum(message.role == "assistant" for message in request.turns)
        return Completion(text=said[turn] if turn < len(said) else "###STOP###")


def without_stop(text):
    return (text or "").replace("###STOP###", "").strip()


def calls_in(message):
    for call in message.get("tool_calls") or ():
        yield ToolCall(
            call["id"], call["function"]["name"], json.loads(call["function"]["arguments"])
        )


async def test_the_200_conversations_give_the_published_rule_counts(data):
    rows = json.loads((data / "tau-bench/gpt-4o-airline.json").read_text())
    expected = json.loads((data / "tau-bench/expected.json").read_text())
    talks = [row["traj"][1:] for row in rows]
    for message in (m for talk in talks for m in talk if m["role"] == "user"):
        message["content"] = message["content"].strip()
    cases = []
    for number, (row, talk) in enumerate(zip(rows, talks, strict=True)):
        calls = [call for message in talk for call in calls_in(message)]
        results = [message["content"] for message in talk if message["role"] == "tool"]
        canned = [
            {"tool": call.name, "args": call.arguments, "returns": result}
            for call, result in zip(calls, results, strict=True)
        ]
        user = {"goal": row["info"]["task"]["instruction"], "max_turns": 30}
        cases.append(
            {"id": str(number), "input": talk[0]["content"], "user": user, "tool_results": canned}
        )
    tools = {result["tool"] for case in cases for result in case["tool_results"]}
    suite = suite_of(
        [hosted("agent", version="recorded")],
        cases,
        users=[hosted("customer", version="recorded")],
        tools=[{"name": name} for name in sorted(tools)],
        defaults={"checks": [{"id": name, **rule} for name, rule in RULES.items()]},
        run={"max_steps": 30},
    )
    stored = await run(suite, providers={"agent": Agent(talks), "customer": Customer(talks)})
    trials = list(stored.trials())

    assert [trial.outcome.failure for trial in trials] == [None] * expected["trajectories"]
    assert sum(bool(s.tool) for t in trials for s in t.outcome.steps) == expected["tool_calls"]
    for trial, talk in zip(trials, talks, strict=True):
        said = [without_stop(m["content"]) for m in talk if m["role"] == "user"]
        assert [exchange.user for exchange in trial.outcome.conversation] == [*filter(None, said)]
    for place, name in enumerate(RULES):
        broken = [int(t.key.case_id) for t in trials if t.checks[place].verdict.status == "failed"]
        assert broken == expected["rules"][name]["rows"], name
