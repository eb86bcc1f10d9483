import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from llmeval_tui.core.api.runs import list_runs
from llmeval_tui.core.suite.load import load_suite
from tests.support.judges import scores
from tests.support.spans import agent, request, tool, write_lines
from tests.support.transcripts import RULES, SUITE, transcript

CURATE = "traces curate chats.jsonl --checks rules.yaml --into suite.yaml"
FILE = Path("suite.yaml")


@pytest.fixture(autouse=True)
def files(folder):
    Path("rules.yaml").write_text(RULES)
    FILE.write_text(SUITE)
    chats(transcript("Fine", "confirm", "delete"), transcript("Close my account", "delete"))


def chats(*records):
    write_lines(Path("chats.jsonl"), *records)


def added(path=FILE):
    return [case for case in load_suite(path).cases if "from-traces" in case.tags]


def judge_says(*replies):
    spec = {"provider": "scripted", "replies": list(replies)}
    FILE.write_text(f"{SUITE}judges: {json.dumps([{'id': 'j', 'spec': spec}])}\n")


def test_without_a_terminal_it_lists_and_changes_nothing(llmeval):
    result = llmeval(CURATE)
    assert result.status == 0
    assert "1. close-account" in result.out
    assert "confirm-first: step 1: delete lacks an earlier successful confirm" in result.out
    assert "--yes" in result.err
    assert FILE.read_text() == SUITE
    assert not list_runs()


def test_merging_keeps_the_layout_and_a_second_time_changes_nothing(llmeval):
    chats(*(transcript(f"Close account {name}", "delete") for name in ("one", "two", "three")))
    assert llmeval(f"{CURATE} --yes --limit 2").status == 0
    once = FILE.read_text()
    assert once.startswith(SUITE.replace("r9", "r10"))
    assert [case.source for case in added()] == [
        "trace chats-1 at chats.jsonl:1",
        "trace chats-2 at chats.jsonl:2",
    ]
    assert [check.id for check in added()[0].checks] == ["confirm-first", "no-loops"]
    again = llmeval(f"{CURATE} --yes --limit 2")
    assert (again.status, FILE.read_text()) == (0, once)
    assert "Raise --limit" in again.err


def test_a_json_suite_without_cases_keeps_its_indentation(llmeval):
    configurations = [{"id": "a", "spec": {"provider": "openai", "model": "m"}}]
    text = json.dumps({"id": "s", "revision": "1", "configurations": configurations}, indent=4)
    Path("s.json").write_text(text)
    chats(transcript("Close it", "delete", system="Be careful."))
    assert llmeval(f"{CURATE} --into s.json --yes").status == 0
    merged = Path("s.json").read_text()
    assert merged == json.dumps(json.loads(merged), indent=4)
    [case] = load_suite(Path("s.json")).cases
    assert (case.input, case.instructions) == ("Close it", "Be careful.")


def test_duplicates_of_cases_of_dataset_rows_and_of_each_other_are_dropped(llmeval):
    Path("rows.csv").write_text("input\nFrom a ROW\n")
    defaults = "defaults: {input: 'Ticket: {{ input }}', checks: [{kind: no_loop, max: 2}]}"
    FILE.write_text(f"{SUITE}{defaults}\ndatasets: [{{path: rows.csv}}]\n")
    texts = ["hello there\n", "from a row", "Ticket: From a row", "Ticket: New", " new"]
    chats(*(transcript(text, "delete") for text in texts))
    llmeval(f"{CURATE} --yes")
    [case] = added()
    assert case.input == "Ticket: New"
    assert [check.id for check in case.checks] == ["no_loop", "confirm-first"]


def test_a_common_failure_does_not_crowd_out_rare_ones(llmeval):
    chats(
        *(transcript(f"Close {number}", "delete") for number in range(50)),
        transcript("Search", "search", "search", "search"),
        transcript("Wander", *"abcdefgh"),
    )
    llmeval(f"{CURATE} --yes --limit 3")
    assert {case.input: case.tags[1:] for case in added()} == {
        "Close 0": ("confirm-first",),
        "Search": ("no-loops", "rare-sequence"),
        "Wander": ("step-count", "rare-sequence"),
    }


def test_a_masked_case_replays_each_recorded_result(llmeval):
    calls = [
        ("find", {"email": "kit@corp.test"}, "nobody"),
        ("find", {"email": "kit@corp.test", "phone": 2025550143}, "pays with 4242424242424242"),
        ("poll", {}, "waiting"),
        ("poll", {}, "ready"),
        ("delete", {}, "gone"),
    ]
    chats(transcript("I am Kit@corp.test, on (202) 555-0143.", *calls))
    masked = [
        {"email": "person1@example.com"},
        {"email": "person1@example.com", "phone": 2555550101},
    ]
    made = [{"name": "find", "args": args} for args in masked] + [{"name": "poll"}] * 2
    replies = json.dumps([{"tool_calls": made}, {"text": "Done."}])
    FILE.write_text(
        SUITE.replace("[{text: Done.}]", replies) + "tools: [{name: find}, {name: poll}]"
    )
    result = llmeval(f"{CURATE} --yes")
    assert "e-mail address k…@corp.test → person1@example.com" in result.out
    assert "Calls of delete are not replayed" in result.out
    for secret in ("kit@", "0143", "42424242"):
        assert secret not in (FILE.read_text() + result.out).lower()
    assert added()[0].input == "I am person1@example.com, on (255) 555-0101."
    [run] = llmeval("run suite.yaml --tag from-traces --format json --with-outputs").json["results"]
    results = [step["result"] for step in run["trajectory"][:4]]
    assert results == ["nobody", "pays with 4000000000000010", "waiting", "ready"]


def test_no_mask_keeps_hostile_text_and_the_listing_is_safe(llmeval):
    text = "kit@corp.test {{ x }} [/b] \x1b[2J: #no\r\n\ud83d 007"
    chats(transcript(text, ("delete", {"a": "x\ny", "no": 1.10}, "a: [b\n")))
    result = llmeval(f"{CURATE} --yes --no-mask")
    assert "\x1b" not in result.out
    [case] = added()
    assert case.input == text.replace("\ud83d", "\ufffd")
    assert (case.tool_results[0].args, case.tool_results[0].result) == (
        {"a": "x\ny", "no": 1.1},
        "a: [b\n",
    )


def test_a_judge_s_expectations_are_marked_model_labelled(llmeval):
    reply = {"good_answer": "Asks first.", "must_call": [], "must_not_call": ["delete"]}
    leak = {"when": "kit@corp.test", "text": "It saw the address."}
    judge_says(leak, leak, {"text": json.dumps(reply)})
    chats(transcript("Close kit@corp.test", ("delete", {"who": "kit@corp.test"}, "ok")))
    assert llmeval(f"{CURATE} --yes --judge j").status == 0
    [case] = added()
    avoids, answer = case.checks[2:]
    assert "model-labelled" in case.tags
    assert (avoids.id, avoids.kind) == ("model-labelled-avoids-delete", "must_not_call")
    assert (answer.id, answer.rubric) == ("model-labelled-answer", "Asks first.")


def test_an_invented_tool_is_no_expectation(llmeval):
    reply = {"good_answer": "Asks first.", "must_call": ["invented"], "must_not_call": []}
    judge_says({"text": json.dumps(reply)})
    result = llmeval(f"{CURATE} --yes --judge j")
    assert result.status == 3
    assert "names a tool that the agent does not have" in result.out
    assert "model-labelled" not in FILE.read_text()


def test_the_lowest_judge_score_is_taken_first(llmeval):
    judge_says({"when": "poor", "text": scores(0.5)}, {"when": "awful", "text": scores(0)})
    Path("rules.yaml").write_text("- {id: polite, kind: judge, rubric: Polite}")
    chats(transcript("a", answer="poor"), transcript("b", answer="awful"))
    assert llmeval(f"{CURATE} --yes --limit 1").status == 0
    assert [case.input for case in added()] == ["b"]


def test_broken_lines_and_traces_without_input_are_accounted_for(llmeval):
    spans = request(agent(), tool(2, "delete"))
    chats(transcript("Close it", "delete"), "{broken", spans)
    result = llmeval(f"{CURATE} --yes")
    assert result.status == 3
    assert "chats.jsonl:2:" in result.err
    assert "1 trace with no recorded input" in result.err
    assert len(added()) == 1


@pytest.mark.parametrize(
    ("ending", "flags", "message"),
    [
        ("", "--into missing.yaml", "cannot read missing.yaml"),
        ("", "--judge j", "has no judge"),
        ("nonsense: 1", "", "suite.yaml:13:1"),
        (
            "    vars: {a: b}\ndefaults: {checks: [{kind: contains, text: '{{ a }}'}]}",
            "",
            "cannot take the new cases",
        ),
    ],
)
def test_a_suite_that_cannot_take_cases_is_left_alone(llmeval, ending, flags, message):
    FILE.write_text(SUITE + ending)
    result = llmeval(f"{CURATE} --yes {flags}")
    assert result.status == 2
    assert message in result.err
    assert FILE.read_text() == SUITE + ending


def test_tau_bench_gives_a_varied_set(llmeval, data):
    shutil.copy(data / "tau-bench/gpt-4o-airline.json", "chats.jsonl")
    Path("rules.yaml").write_text(
        "- {id: budget, kind: max_tool_calls, max: 10}\n"
        "- {id: look, kind: called_before, first: get_reservation_details,"
        " then: cancel_reservation}\n"
        "- {id: hand-over, kind: must_not_call, tool: transfer_to_human_agents}\n"
    )
    flags = "--messages traj --case task_id --outcome reward --limit 10 --yes"
    assert llmeval(f"{CURATE} {flags}").status == 0
    tags = Counter(tag for case in added() for tag in case.tags)
    assert tags.pop("from-traces") == 10
    assert tags.keys() >= {"budget", "look", "hand-over", "outcome", "rare-sequence"}
    assert max(tags.values()) < 10
    assert tags["look"] == 2


def conversation(opening):
    turns = [transcript(opening, "find", answer="Sure?"), transcript("Yes", "delete")]
    turns.append(transcript("Thanks", answer="Bye."))
    greeting = {"role": "assistant", "content": "Welcome."}
    return {"messages": [greeting, *(message for turn in turns for message in turn["messages"])]}


def test_a_conversation_becomes_a_case_with_turns(llmeval):
    rows = transcript("Wipe it", chat=1), transcript("I am bo@corp.io", "delete", chat=1)
    chats(
        conversation("Close ann@corp.io"), conversation("Wipe it"), conversation("wipe  IT"), *rows
    )
    assert "turns    Yes" in llmeval(f"{CURATE} --yes --conversation chat").out
    said = [[m.content for m in (*c.messages, *c.turns)] + [c.input] for c in added()]
    assert said == [
        ["I am person1@example.com", "Wipe it"],
        ["Welcome.", "Yes", "Thanks", "Close person1@example.com"],
        ["Welcome.", "Yes", "Thanks", "Wipe it"],
    ]
    assert added()[0].source == "conversation 1 at chats.jsonl:4"
    once = FILE.read_text()
    assert (llmeval(f"{CURATE} --yes --conversation chat").out, FILE.read_text()) == ("", once)

    replies = "[{text: Who?}, {tool_calls: [{name: delete}]}, {text: Done.}]"
    FILE.write_text(
        once.replace("[{text: Done.}]", replies) + "tools: [{name: delete}, {name: find}]"
    )
    [result] = llmeval("run suite.yaml --case wipe --format json").json["results"]
    failed = [check["id"] for check in result["first"]["checks"] if check["status"] == "failed"]
    assert failed == ["confirm-first"]


def test_a_default_rule_that_names_a_masked_value_is_masked_into_the_case(llmeval):
    rule = "{id: quiet, kind: not_contains, text: kit@corp.test}"
    Path("rules.yaml").write_text(
        f"- {rule}\n- {{id: domain, kind: not_contains, text: corp.test}}"
    )
    FILE.write_text(f"{SUITE}defaults: {{checks: [{rule}]}}\n")
    said = [("user", "Who is kit@corp.test?"), ("assistant", "kit@corp.test is a customer.")]
    chats({"messages": [{"role": role, "content": text} for role, text in said]})
    result = llmeval(f"{CURATE} --yes")
    texts = [check.text for check in added()[0].checks]
    assert texts == ["kit@corp.test", "person1@example.com", "corp.test"]
    assert "no longer breaks domain" in result.out
    assert "no longer breaks quiet" not in result.out


def test_a_model_is_given_the_tools_that_it_needs_to_repeat_the_fault(llmeval):
    FILE.write_text(SUITE.replace("scripted, replies: [{text: Done.}]", "openai, model: m"))
    chats(transcript("Close it", ("delete", {"id": 7}, "gone")))
    assert "Added 1 case and 2 tools" in llmeval(f"{CURATE} --yes").err
    delete, confirm = load_suite(FILE).settings.tools
    assert (delete.name, confirm.name) == ("delete", "confirm")
    assert delete.parameters["properties"] == {"id": {"type": "number"}}

    offered = [{"name": name, "description": "Ask kit@corp.test."} for name in ("wipe", "unused")]
    chats(transcript("Wipe it", "wipe", "delete", tools=offered))
    assert "The suite's tools gain wipe," in llmeval(f"{CURATE} --yes").out
    *_, wipe = tools = load_suite(FILE).settings.tools
    assert (len(tools), wipe.description) == (3, "Ask person1@example.com.")
    assert [result.tool for result in added()[1].tool_results] == ["wipe", "delete"]


def test_a_server_s_tools_are_not_added_again(llmeval):
    suite = SUITE.replace("scripted, replies: [{text: Done.}]", "openai, model: m")
    FILE.write_text(suite + "tools: [{mcp: {command: [server]}}]\n")
    assert "Added 1 case to" in llmeval(f"{CURATE} --yes").err
    assert [result.tool for result in added()[0].tool_results] == ["delete"]
