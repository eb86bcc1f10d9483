"""Turns, a simulated user and state, through the real engine."""

import sys
from dataclasses import replace

import pytest

from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import CallError, Completion, ToolCall, ToolResult
from tests.support.runs import DOLLAR_A_TOKEN, hosted, run, scripted, suite_of

STATE = {"orders": {"A1": {"refunded": 0}}}
REFUNDED = {"kind": "state_equals", "pointer": "/orders/A1/refunded", "expected": 20}
CONFIRMED = {"kind": "user_confirms", "tool": "refund", "pattern": r"\byes\b"}
ANY_REPLY = {"kind": "character_count", "min": 1}
TURNS = [
    {"input": "Order A1.", "checks": [{"kind": "contains", "text": "confirm"}]},
    {"input": "Yes."},
]
GOAL = "Get A1 refunded, and keep it secret that you are in a hurry."
SHOP = """
from llmeval_tui import step

heard = []

def refund(id, state):
    state["orders"][id]["refunded"] += 20
    return "done"

def address(state):
    return state

def agent(text, case, state):
    heard.append((text, case["trial_id"], state))
    assert len(case["messages"]) == 2 * len(heard) - 2
    assert len({name for _, name, _ in heard}) == 1
    if text == "Yes.":
        with step("refund", {"id": "A1"}):
            refund("A1", heard[0][2])
    return f"confirm {len(heard)} {case['trial_id']}"

def blind(text):
    return "confirm"

def reports(text, state):
    return {"output": "Done.", "state": state | {"orders": {}}}

def as_text(text, state):
    return {"output": "Done.", "state": "{}"}

def by_the_case(text, case, state):
    case["state"]["orders"].clear()
    return "Done."

def untouched(answer, state, case):
    return state["orders"]["A1"]["refunded"] == 0 and len(case["conversation"]) == 4

def spoils(answer, state):
    state.clear()
    return True

def refunded(answer, state, case):
    return state["orders"]["A1"]["refunded"] == 20 and len(case["conversation"]) == 6
"""


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    return tmp_path


class Model:
    """Gives what `reply` makes of the latest turn, and keeps the requests."""

    def __init__(self, reply):
        self.reply, self.requests = reply, []

    async def complete(self, request):
        self.requests.append(request)
        reply = self.reply(request.turns[-1])
        reply = Completion(text=reply) if isinstance(reply, str) else reply
        return replace(reply, usage=Usage(10, 1), elapsed_ms=5)


def clerk(turn):
    if isinstance(turn, ToolResult):
        return "Refunded."
    if turn.content == "Yes.":
        return Completion(tool_calls=(ToolCall("1", "refund", {"id": "A1"}),))
    return "Please confirm." if "A1" in turn.content else "Which order?"


def customer(turn):
    return {"Which order?": "A1", "Please confirm.": "Yes."}.get(turn.content, "**###STOP###**")


def case(*checks, **fields):
    return {"id": "c", "input": "I want my money back.", "checks": list(checks), **fields}


def simulated(*checks, user=None, **fields):
    spec = {"prices": DOLLAR_A_TOKEN, "version": "1"}
    entry = case(*checks or [ANY_REPLY], user={"goal": GOAL, **(user or {})})
    users = [hosted("customer", **spec)]
    return suite_of(
        [hosted("bot", **spec)], [entry], users=users, tools=[{"name": "refund"}], **fields
    )


def statuses(trial):
    return {check.id: check.verdict.status for check in trial.checks}


async def test_the_tool_loop_keeps_its_history_and_each_trial_its_own_state(shop):
    model = Model(clerk)
    entry = case(REFUNDED, CONFIRMED, turns=[*TURNS, {"input": "Thanks."}], state=STATE)
    entry["checks"].append({"kind": "state_unchanged", "turn": 2})
    entry["checks"].append(REFUNDED | {"expected": 0, "turn": 2})
    tools = [{"name": "refund", "entry": "shop.py:refund"}]
    suite = suite_of([hosted("bot")], [entry], shop, tools=tools)
    trials = list((await run(suite, providers={"bot": model}, repeats=2)).trials())

    assert [trial.status for trial in trials] == ["passed", "passed"]
    outcome = trials[0].outcome
    assert "turn-2-contains" in statuses(trials[0])
    assert [(e.user, e.reply, e.first_step) for e in outcome.conversation][2:] == [
        ("Yes.", "Refunded.", 2),
        ("Thanks.", "Which order?", 4),
    ]
    assert [(step.tool, step.turn) for step in outcome.steps][1:4] == [
        (None, 1),
        ("refund", 2),
        (None, 3),
    ]
    assert (outcome.usage, len(outcome.calls)) == (Usage(50, 5), 5)
    assert [(c.pointer, c.before, c.after) for c in outcome.state_changes] == [
        ("/orders/A1/refunded", 0, 20)
    ]
    longest = max((request.turns for request in model.requests), key=len)
    assert [type(turn) for turn in longest[-5:]] == [
        Message,
        Completion,
        ToolResult,
        Completion,
        Message,
    ]


async def test_a_python_agent_keeps_its_process_and_checks_get_the_final_state(shop):
    own = [{"kind": "python", "entry": f"shop.py:{name}"} for name in ("spoils", "refunded")]
    agents = [
        {"id": n, "spec": {"provider": "python", "entry": f"shop.py:{n}"}}
        for n in ("agent", "blind")
    ]
    suite = suite_of(agents, [case(REFUNDED, CONFIRMED, *own, turns=TURNS, state=STATE)], shop)
    trials = list((await run(suite, repeats=2)).trials())

    seeing, blind = ([t for t in trials if t.key.configuration_id == n] for n in ("agent", "blind"))
    assert [trial.status for trial in seeing] == ["passed", "passed"]
    assert len({trial.outcome.text for trial in seeing}) == 2, "each trial has an id of its own"
    assert blind[0].status == "error"
    assert statuses(blind[0])["state_equals"] == "not_evaluated"
    assert statuses(blind[0])["python"] == "error"


async def test_a_command_is_sent_the_state_and_reports_it(tmp_path):
    program = (
        "import json; c = json.loads(input()); s = c['state']; s['seen'] += [len(c['messages'])]\n"
        "print(json.dumps({'output': 'ok', 'state': s}))"
    )
    spec = {"provider": "command", "command": [sys.executable, "-Sc", program]}
    check = {"kind": "state_equals", "expected": {"seen": [0, 2]}}
    (tmp_path / "db.json").write_text('{"seen": []}')
    entry = case(check, turns=[{"input": "more"}], state={"file": "db.json"})
    [trial] = (await run(suite_of([{"id": "a", "spec": spec}], [entry], tmp_path))).trials()
    assert trial.status == "passed"


async def test_a_tools_own_state_argument_stays_the_models(shop):
    tool = {
        "name": "address",
        "entry": "shop.py:address",
        "parameters": {"properties": {"state": {}}},
    }
    replies = [{"tool_calls": [{"name": "address", "args": {"state": "CA"}}]}, {"text": "ok"}]
    bot = {"id": "a", "spec": {"provider": "scripted", "replies": replies}}
    suite = suite_of([bot], [case(ANY_REPLY, state=STATE)], shop, tools=[tool])
    [trial] = (await run(suite)).trials()
    assert trial.outcome.steps[0].result == "CA"


async def test_a_refund_in_a_single_turn_is_unconfirmed_unless_it_answers_earlier_messages():
    earlier = [{"role": "user", "content": "Refund."}, {"role": "assistant", "content": "Sure?"}]
    entries = [
        case(CONFIRMED, input="Yes."),
        case(CONFIRMED, input="Yes.", id="d", messages=earlier),
    ]
    suite = suite_of([hosted("bot")], entries, tools=[{"name": "refund"}])
    trials = (await run(suite, providers={"bot": Model(clerk)})).trials()
    assert [trial.status for trial in trials] == ["failed", "passed"]


async def test_the_user_sees_its_goal_and_the_words_and_is_billed_apart():
    bot, user = Model(clerk), Model(customer)
    suite = simulated(CONFIRMED, run={"concurrency": 1})
    stored = await run(suite, providers={"bot": bot, "customer": user})
    [trial] = stored.trials()

    outcome = trial.outcome
    assert (trial.status, outcome.text) == ("passed", "Refunded.")
    assert [exchange.user for exchange in outcome.conversation][1:] == ["A1", "Yes."]
    assert "hurry" not in repr(bot.requests)
    last = user.requests[-1]
    assert GOAL in last.instructions and "###STOP###" in last.instructions and not last.tools
    assert [(turn.role, turn.content) for turn in last.turns][-3:] == [
        ("user", "Please confirm."),
        ("assistant", "Yes."),
        ("user", "Refunded."),
    ]
    assert (outcome.cost_usd, outcome.simulation.cost_usd, stored.info.spent_usd) == (4, 3, 7)
    assert report_of(stored).candidates[0].metrics["user_usd"] == 3
    assert (round(outcome.elapsed_ms), outcome.simulation.last_words) == (20, "**###STOP###**")


async def test_the_user_replies_at_most_max_turns_times():
    providers = {"bot": Model(lambda _: "What?"), "customer": Model(lambda _: "A refund.")}
    [trial] = (await run(simulated(user={"max_turns": 2}), providers=providers)).trials()
    assert (len(trial.outcome.conversation), trial.outcome.simulation.last_words) == (3, None)


def broken(_):
    raise CallError("no route")


@pytest.mark.parametrize(
    "reply", [broken, lambda _: " ", lambda _: Completion(text="I", finish="truncated")]
)
async def test_the_users_failure_is_an_error_and_not_the_candidates(reply):
    providers = {"bot": Model(clerk), "customer": Model(reply)}
    suite = simulated({"kind": "contains", "text": "Refunded"})
    [trial] = (await run(suite, providers=providers)).trials()
    assert (trial.status, trial.error_category) == ("error", Category.USER_FAILED)


async def test_a_spend_cap_counts_the_users_calls():
    providers = {"bot": Model(clerk), "customer": Model(customer)}
    stored = await run(simulated(), providers=providers, max_cost=3.5)
    assert (stored.info.spent_usd, stored.info.capped) == (3, ("bot",))


async def test_a_conversation_is_reused_only_with_the_same_user():
    bot, user = Model(clerk), Model(customer)
    providers = {"bot": bot, "customer": user}
    await run(simulated(), providers=providers)
    [again] = (await run(simulated(), providers=providers, offline=True)).trials()
    assert (again.fresh, again.status, len(bot.requests), len(user.requests)) == (
        False,
        "passed",
        4,
        3,
    )

    other = simulated()
    other.settings.users[0] = other.settings.users[0].model_copy(
        update={"spec": other.settings.users[0].spec.model_copy(update={"model": "other"})}
    )
    for suite in other, simulated(user={"goal": "Complain."}), simulated(user={"max_turns": 3}):
        [trial] = (await run(suite, providers=providers, offline=True)).trials()
        assert trial.error_category == Category.NOT_RECORDED


async def test_the_users_replies_are_reused_and_not_asked_for_offline():
    replies = [{"text": "Which order?"}, {"text": "Done."}]
    bot = {"id": "bot", "spec": {"provider": "scripted", "replies": replies}}
    suite = suite_of(
        [bot], [case(ANY_REPLY, user={"goal": GOAL})], users=[hosted("u", version="1")]
    )
    user = Model(customer)
    results = []
    for offline in True, False, True:
        [trial] = (await run(suite, providers={"u": user}, offline=offline)).trials()
        results.append((trial.status, len(user.requests)))
    assert results == [("error", 0), ("passed", 2), ("passed", 2)]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (case(ANY_REPLY, user={"goal": "x"}), "no model to play its user"),
        (case(ANY_REPLY, user={"max_turns": 2}), "no goal"),
        (case(REFUNDED), "reads the state, and the case has none"),
        (case(ANY_REPLY, state={"file": "none.json"}), "there is no file"),
        (case(ANY_REPLY | {"turn": 4}, turns=TURNS), "is for turn 4"),
        (case(turns=[{"input": "x", "checks": [{"kind": "contain"}]}]), "unknown check kind"),
        (case(turns=[{"input": "x", "checks": [ANY_REPLY | {"turn": 1}]}]), "another"),
        (case(ANY_REPLY, turns=[{"input": " "}]), "input"),
    ],
)
def test_what_cannot_be_run_is_refused(entry, message):
    with pytest.raises(SuiteError, match=message):
        suite_of([scripted("a", "x")], [entry])


async def test_fixtures_cannot_converse():
    entry = case(turns=TURNS, fixture_by_configuration={"a": {"response": {"text": "x"}}})
    with pytest.raises(InputError, match="conversation"):
        await run(suite_of([scripted("a", "x")], [entry]), fixtures=True)


@pytest.mark.parametrize(
    ("tool", "check", "warning"),
    [
        ("shop.py:refund", "shop:blind", "never their process"),
        ("shop.py:blind", "shop.py:refunded", "no tool has a `state`"),
        ("shop.py:refund", "shop.py:refunded", None),
    ],
)
def test_a_check_that_cannot_see_what_the_tools_did_is_warned_of(shop, tool, check, warning):
    entry = case({"kind": "python", "entry": check}, state=STATE)
    suite = suite_of([hosted("bot")], [entry], shop, tools=[{"name": "t", "entry": tool}])
    assert [warning in each.message for each in suite.warnings] == [True] * bool(warning)


async def test_a_key_in_an_earlier_reply_is_not_stored_or_shown_to_the_user(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdefghij")
    bot = Model(lambda turn: key if "money" in turn.content else "Done.")
    user = Model(lambda turn: "###STOP###" if turn.content == "Done." else "What?")
    stored = await run(simulated(), providers={"bot": bot, "customer": user})
    [answer] = stored.answers()
    assert answer.redacted and not answer.reusable
    assert key not in repr((answer, user.requests))


@pytest.mark.parametrize("said", ["Yes. ###STOP###", "Yes.\n\n### stop ###", "###STOP### Yes."])
async def test_words_that_come_with_the_stop_word_are_delivered_and_are_the_last(said):
    user = Model(lambda turn: "A1" if turn.content == "Which order?" else said)
    suite = simulated(CONFIRMED, {"kind": "must_call", "tool": "refund"})
    [trial] = (await run(suite, providers={"bot": Model(clerk), "customer": user})).trials()
    assert [exchange.user for exchange in trial.outcome.conversation][1:] == ["A1", "Yes."]
    assert (trial.status, len(user.requests)) == ("passed", 2)
    assert trial.outcome.simulation.last_words


async def test_an_agent_that_takes_the_state_may_change_it_in_the_other_ways_too(shop):
    agents = [
        {"id": name, "spec": {"provider": "python", "entry": f"shop.py:{name}"}}
        for name in ("reports", "by_the_case")
    ]
    entry = case({"kind": "state_unchanged"}, state=STATE)
    trials = (await run(suite_of(agents, [entry], shop))).trials()
    assert [(t.status, t.outcome.state) for t in trials] == [("failed", {"orders": {}})] * 2


async def test_a_python_check_on_a_turn_sees_the_trial_as_of_that_turn(shop):
    untouched = {"kind": "python", "entry": "shop.py:untouched"}
    entry = case(untouched | {"id": "then", "turn": 2}, untouched, turns=TURNS, state=STATE)
    tools = [{"name": "refund", "entry": "shop.py:refund"}]
    suite = suite_of([hosted("bot")], [entry], shop, tools=tools)
    [trial] = (await run(suite, providers={"bot": Model(clerk)})).trials()
    assert (statuses(trial)["then"], statuses(trial)["python"]) == ("passed", "failed")


def test_a_check_on_a_state_that_no_tool_can_change_is_refused(shop):
    entry = case({"kind": "state_unchanged"}, state=STATE)
    with pytest.raises(SuiteError, match='"bot" cannot change'):
        suite_of([hosted("bot")], [entry], shop, tools=[{"name": "t", "entry": "shop.py:blind"}])


async def test_a_reported_state_that_cannot_be_read_is_unknown(shop):
    agent = {"id": "a", "spec": {"provider": "python", "entry": "shop.py:as_text"}}
    entry = case({"kind": "state_unchanged"}, state=STATE)
    [trial] = (await run(suite_of([agent], [entry], shop))).trials()
    assert (trial.status, trial.outcome.state) == ("error", None)
