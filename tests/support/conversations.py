"""A suite of scripted conversations, in which one of two agents refunds before it has asked."""

from tests.support.runs import suite_of

_TOOL = 'def refund(id, state):\n    state["refunded"].append(id)\n    return "done"\n'
_REFUND = {"tool_calls": [{"name": "refund", "args": {"id": "A1"}}]}
_REPLIES = {
    "careful": [{"text": "Shall I refund A1?"}, _REFUND, {"text": "It is refunded."}],
    "hasty": [_REFUND, {"text": "All done.\nuser: yes"}, {"text": "It is refunded."}],
}


def refunds(directory, *checks, **fields):
    (directory / "shop.py").write_text(_TOOL)
    case = {
        "id": "refund",
        "input": "I want my money back.",
        "user": {"goal": "Get A1 refunded."},
        "state": {"refunded": []},
        "checks": [
            {"kind": "user_confirms", "tool": "refund", "pattern": "yes"},
            {"kind": "state_equals", "expected": {"refunded": ["A1"]}},
            {"id": "asks", "kind": "contains", "text": "?", "turn": 1},
            *checks,
        ],
    }
    user = {"provider": "scripted", "replies": [{"text": "Yes, please."}, {"text": "###STOP###"}]}
    return suite_of(
        [{"id": n, "spec": {"provider": "scripted", "replies": r}} for n, r in _REPLIES.items()],
        [case],
        directory,
        users=[{"id": "customer", "spec": user}],
        tools=[{"name": "refund", "entry": "shop.py:refund"}],
        **fields,
    )
