"""A row can say what a written case can, and what it says is never dropped in silence."""

import json
from dataclasses import replace

import pytest

import llmeval_tui as llmeval
from llmeval_tui.core.suite.prompts import build_prompt

ROWS = "datasets: [{path: r.jsonl}]\n"
CHECK = "checks: [{kind: contains, text: a}]"
SUITE = f"{ROWS}defaults: {{{CHECK}}}\n"
TABLE = SUITE.replace("jsonl", "csv")
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello"},
    {"role": "user", "content": "Why?"},
]


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def cell(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


def sent(case):
    return case.instructions, [(turn.role, turn.content) for turn in case.messages], case.input


@pytest.mark.parametrize(
    "row",
    [
        {"input": CHAT},
        {"messages": CHAT},
        {"Messages": CHAT[:-1], "input": "Why?"},
        {"input": {"messages": CHAT}},
        {"input": json.dumps(CHAT)},
        {"instructions": "Be brief.", "messages": CHAT[1:3], "input": CHAT[3]},
        {"input": [{**m, "content": [{"type": "text", "text": m["content"]}]} for m in CHAT]},
        {"input": [{"from": m["role"].title(), "value": m["content"]} for m in CHAT]},
        {
            "input": [
                CHAT[0],
                {"role": "system", "name": "example_user", "content": "Hi"},
                {"role": "system", "name": "example_assistant", "content": "Hello"},
                CHAT[3],
            ]
        },
    ],
)
def test_a_chat_is_sent_as_turns(load, row):
    suite = load(SUITE, r_jsonl=lines(row))
    assert sent(suite.cases[0]) == ("Be brief.", [("user", "Hi"), ("assistant", "Hello")], "Why?")
    assert suite.warnings == ()


@pytest.mark.parametrize(
    ("template", "turns", "text"),
    [("Q: {{ input | upper }}", 2, "Q: WHY?"), ("{{ input[1].content }}", 0, "Hi")],
)
def test_a_template_wraps_a_chats_last_turn_or_reaches_into_it(load, template, turns, text):
    suite = f'{ROWS}defaults: {{input: "{template}", {CHECK}}}'
    [case] = load(suite, r_jsonl=lines({"input": CHAT})).cases
    assert (len(case.messages), case.input) == (turns, text)


@pytest.mark.parametrize(
    ("chat", "cause"),
    [
        (CHAT[:-1], "does not end with a user's message"),
        ([{"role": "tool", "content": "7"}, CHAT[3]], 'message 1 has the role "tool"'),
        ([{"role": "assistant", "tool_calls": [{}]}, CHAT[3]], "message 1 calls a tool"),
        ([CHAT[1], CHAT[0], CHAT[3]], "message 2 is a system message after"),
        ([{"role": "user", "content": [{"type": "audio"}]}], "other than text"),
        ([CHAT[1], "Why?"], 'message 2 has no "role"'),
    ],
)
def test_a_chat_that_cannot_be_sent_is_refused(problems, chat, cause):
    [problem] = problems(SUITE, r_jsonl=lines({"input": chat}))
    assert problem.startswith("r.jsonl:1:1: ")
    assert cause in problem


def test_a_row_and_a_written_case_are_alike(load):
    row = {
        "id": "c",
        "input": "Why?",
        "messages": CHAT[1:3],
        "checks": [{"kind": "word_count", "max": "5"}],
        "context": [{"id": "faq", "text": "Because."}],
        "tool_results": [{"tool": "find", "returns": 7}],
        "complexity": "complex",
    }
    written = load(f"defaults: {{{CHECK}}}\ncases: [{json.dumps(row)}]").cases[0]
    table = (
        ",".join(row) + "\n" + ",".join(v if isinstance(v, str) else cell(v) for v in row.values())
    )
    assert written.checks[1].max == 5
    for case in load(SUITE, r_jsonl=lines(row)).cases[0], load(TABLE, r_csv=table).cases[0]:
        for field in row:
            assert getattr(case, field) == getattr(written, field)


DATA = {
    "group": "A",
    "attachments": ["invoice.xlsx"],
    "workspace": "acme/sales",
    "state": {"open": True},
    "user": {"goal": "Lose weight"},
    "context": [{"id": "a", "text": "b"}],
    "messages": [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}],
}


@pytest.mark.parametrize("name", DATA)
def test_data_that_is_named_like_a_field_changes_no_case(load, name):
    [plain] = load(SUITE, r_jsonl=lines({"id": "c", "input": "q"})).cases
    files = {
        "r_jsonl": lines({"id": "c", "input": "q", name: DATA[name]}),
        "r_csv": f"id,input,{name.title()}\nc,q,{cell(DATA[name])}",
    }
    agent = "id: s\nconfigurations: [{id: a, spec: {provider: command, command: [cat]}}]\n"
    for text in SUITE, TABLE, agent + SUITE:
        suite = load(text, **files)
        assert replace(suite.cases[0], variables=plain.variables) == plain
        [warning] = suite.warnings
        assert f"columns: {{{name}: {name}}}" in warning.fix
    said = SUITE.replace("jsonl", f"jsonl, columns: {{my_{name}: {name}}}")
    assert load(said, **files).warnings == ()


def test_a_dialogue_beside_the_columns_of_a_prompt_is_not_sent(load):
    row = {"prompt": "Why?", "messages": CHAT[1:3], "turns": [{"input": "a", "output": "b"}]}
    suite = load(f'{ROWS}defaults: {{input: "{{{{ prompt }}}}", {CHECK}}}', r_jsonl=lines(row))
    assert (sent(suite.cases[0]), len(suite.warnings)) == (("", [], "Why?"), 2)


@pytest.mark.parametrize(
    ("dataset", "more"),
    [
        ("path: r.jsonl, columns: {group: group}", {}),
        ("path: r.yaml", {}),
        ("path: r.jsonl", {"checks": [{"kind": "contains", "text": "z"}]}),
        ("path: r.jsonl", {"turns": [{"input": "And?"}]}),
        ("path: r.jsonl", {"messages": CHAT[1:3]}),
    ],
)
def test_a_field_is_filled_where_that_is_plainly_meant(load, dataset, more):
    row = {"input": "q", "group": "A", **more}
    text = SUITE.replace("path: r.jsonl", dataset)
    suite = load(text, r_jsonl=lines(row), r_yaml=json.dumps([row]))
    assert (suite.cases[0].group, suite.warnings) == ("A", ())


def test_a_column_that_a_template_reads_fills_no_field(load):
    suite = f'{ROWS}defaults: {{input: "{{{{ context[0].text }}}}", {CHECK}}}'
    [case] = load(suite, r_jsonl=lines({"context": [{"id": "a", "text": "b"}]})).cases
    assert (case.input, case.context) == ("b", ())


@pytest.mark.parametrize(("value", "text"), [(12345, "123"), ({"a": 1}, '{"a')])
def test_an_input_that_is_not_reached_into_is_text(load, value, text):
    suite = f'{ROWS}defaults: {{input: "{{{{ input[:3] }}}}", {CHECK}}}'
    assert load(suite, r_jsonl=lines({"input": value})).cases[0].input == text


def test_checks_of_another_sort_are_data(load):
    suite = load(SUITE, r_jsonl=lines({"input": "q", "checks": {"spelling": True}}))
    assert (len(suite.cases[0].checks), len(suite.warnings)) == (1, 1)


def test_a_rows_vars_are_variables(load):
    suite = f'{ROWS}defaults: {{input: "{{{{ city }}}}", vars: {{city: Rome}}, {CHECK}}}'
    assert load(suite, r_jsonl=lines({"vars": {"city": "Lima"}})).cases[0].input == "Lima"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"checks": [{"kind": "contians", "text": "x"}]}, "unknown check kind"),
        ({"checks": [{"type": "contains"}]}, 'no "kind"'),
        ({"checks": "[{'kind': 'contains'}]"}, "not a list of checks"),
        ({"check": {"kind": "contains", "text": "x"}}, "columns: {checks: check}"),
    ],
)
def test_checks_that_cannot_be_applied_are_an_error(problems, row, cause):
    found = problems(SUITE, r_jsonl=lines(*({"input": str(n), **row} for n in range(9))))
    assert len(found) == 1
    assert "all 9 rows" in found[0]
    assert found[0].startswith("r.jsonl:1:1: ")
    assert cause in found[0]


@pytest.mark.parametrize(
    "column", ["context", "messages", "checks", "system_prompt", "expected", "image"]
)
def test_a_column_that_only_looks_like_a_field_is_reported_once(load, column):
    rows = lines(*({"input": text, column: "secret"} for text in "ab"))
    [warning] = load(SUITE, r_jsonl=rows).warnings
    assert f'the column "{column}" is not used' in warning.message
    assert "secret" not in str(warning)
    agent = "id: s\nconfigurations: [{id: a, spec: {provider: command, command: [cat]}}]\n"
    assert load(agent + SUITE, r_jsonl=rows).warnings == ()


def test_fields_indented_under_vars_are_reported(load, problems):
    case = f"defaults: {{{CHECK}}}\ncases: [{{id: c, input: q, vars: {{%s}}}}]"
    assert '"checks" is under "vars"' in problems(case % CHECK)[0]
    assert '"critical" is under "vars"' in load(case % "critical: true").warnings[0].message


def test_a_warning_reaches_the_report(load, tmp_path):
    head = "id: s\nconfigurations: [{id: a, spec: {provider: recorded}}]\n"
    suite = load(head + SUITE, r_jsonl=lines({"output": "a", "ideal": "b"}))
    assert any('"ideal" is not used' in each for each in llmeval.evaluate(suite).report.limitations)


@pytest.mark.parametrize("table", [False, True])
def test_templates_reach_into_any_column(load, table):
    row = {"input": {"question": "Why?"}, "order": {"items": ["a", "b"]}}
    suite = (
        "id: s\nconfigurations: [{id: a, spec: {provider: openai, model: m},"
        ' prompt: {input: "{{ input.question }}"}}]\n'
        'defaults: {checks: [{kind: contains_all, texts: "{{ order.items }}"}]}\n'
        + (ROWS.replace("jsonl", "csv") if table else ROWS)
    )
    text = "input,order\n" + ",".join(map(cell, row.values()))
    loaded = load(suite, r_jsonl=lines(row), r_csv=text)
    [case] = loaded.cases
    assert build_prompt(loaded.settings, loaded.configurations[0], case).input == "Why?"
    assert list(case.checks[0].texts) == ["a", "b"]


@pytest.mark.parametrize(
    ("header", "name", "value"),
    [
        ("दिन,दान", "दान", "2"),
        ("ไม่,ไม้", "ไม่", "1"),
        ("C++,C", "c", "2"),
        ("7B answer,other", "_7b_answer", "1"),
    ],
)
def test_each_header_is_its_own_variable(load, header, name, value):
    suite = f'datasets: [{{path: r.csv}}]\ndefaults: {{input: "{{{{ {name} }}}}", {CHECK}}}'
    assert load(suite, r_csv=f"{header}\n1,2").cases[0].input == value


def test_a_name_that_two_headers_share_is_not_guessed(problems):
    suite = f'datasets: [{{path: r.csv}}]\ndefaults: {{input: "{{{{ c }}}}", {CHECK}}}'
    assert "two columns are named" in problems(suite, r_csv="C++,C#\n1,2")[0]


def test_a_suggested_variable_can_be_written(problems):
    suite = f'datasets: [{{path: r.csv}}]\ndefaults: {{input: "{{{{ b_answer }}}}", {CHECK}}}'
    assert 'Did you mean "_7b_answer"' in problems(suite, r_csv="7b answer\n1")[0]


def test_cr_line_ends_and_nan(load):
    rows = '{"input": "a", "id": NaN, "note": NaN}\r{"input": "b", "critical": NaN}\r'
    first, second = load(SUITE, r_jsonl=rows).cases
    assert (first.variables["note"], first.id[:4], second.input) == (None, "row-", "b")


RECORDED = """id: s
configurations:
  - {id: old, spec: {provider: recorded, column: %s}}
  - {id: new, spec: {provider: recorded, column: Model B, output_pointer: /answer}}
defaults: {checks: [{kind: equals, text: "{{ wanted }}"}]}
datasets: [{path: r.jsonl}]
"""
ANSWERS = {"input": "q", "wanted": "[7]", "v1": "no", "v2": [7], "model b": {"answer": [7]}}


def test_one_table_holds_several_models_answers(load):
    before, after = (load(RECORDED % name, r_jsonl=lines(ANSWERS)) for name in ("v1", "v2"))
    trials = [list(llmeval.evaluate(suite).trials()) for suite in (before, after)]
    assert [[t.status for t in run] for run in trials] == [["failed", "passed"], ["passed"] * 2]
    assert before.cases[0].id == after.cases[0].id


def test_a_missing_answer_is_refused_with_its_cause(problems):
    [problem] = problems(RECORDED % "v3", r_jsonl=lines(ANSWERS))
    assert 'no "v3" for the configuration "old"' in problem
    [problem] = problems(RECORDED % "v1", r_jsonl=lines(ANSWERS | {"model b": {"text": 1}}))
    assert 'no value at "/answer" of "Model B"' in problem


def with_default(check):
    return f"{ROWS}defaults: {{checks: [{check}]}}\n"


@pytest.mark.parametrize("missing", ["null", "NaN", '""'])
@pytest.mark.parametrize(
    "check",
    [
        "{kind: word_count, min: 1, max: '{{ m }}'}",
        "{kind: no_tool_errors, pattern: '{{ m }}'}",
        "{kind: contains, text: 'Answer: {{ m }}'}",
        "{kind: regex, pattern: '^{{ m }}'}",
    ],
)
def test_a_missing_value_does_not_loosen_a_check(problems, check, missing):
    (found,) = problems(with_default(check), r_jsonl=f'{{"input": "q", "m": {missing}}}')
    assert found.startswith("r.jsonl:1:1: this row: in the default check")


@pytest.mark.parametrize("five", ["5.0", "5e0", "5.00", '"5.0"', '"5e0"'])
def test_a_whole_number_may_be_spelt_as_a_decimal(load, five):
    row = (
        f'{{"input": "q", "critical": 1.0, "m": {five},'
        f' "checks": [{{"kind": "word_count", "max": {five}}}]}}'
    )
    text = with_default("{kind: word_count, max: '{{ m }}'}") + f"run: {{repeats: {five}}}"
    suite = load(text, r_jsonl=row)
    [case] = suite.cases
    numbers = [suite.settings.run.repeats, *(check.max for check in case.checks)]
    assert list(map(repr, numbers)) == ["5", "5", "5"]
    assert case.critical


@pytest.mark.parametrize("number", ["5.5", "1.000"])
def test_what_may_be_no_whole_number_is_refused(problems, number):
    text = with_default("{kind: word_count, max: '{{ m }}'}")
    (found,) = problems(text, r_jsonl=lines({"input": "q", "m": number}))
    assert "must be a whole number" in found


STRAY = [{"kind": "contains", "text": "z"}]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"graders": STRAY}, 'the checks under "graders" would not be applied'),
        ({"tests": json.dumps(STRAY)}, 'the checks under "tests" would not be applied'),
        ({"vars": {"checks": STRAY}}, 'the checks under "vars" would not be applied'),
        ({"turns": [{"inptu": "b", "checks": STRAY}]}, 'unknown field "inptu"'),
    ],
)
def test_checks_in_the_wrong_place_are_an_error(problems, fields, problem):
    assert problem in problems(SUITE, r_jsonl=lines({"input": "q", **fields}))[0]


def test_data_that_only_resembles_checks_is_data(load):
    row = {"input": "q", "form": [{"kind": "label", "caption": "Name"}]}
    assert len(load(SUITE, r_jsonl=lines(row)).cases) == 1


def test_a_check_may_have_another_kinds_fields_as_null(load):
    row = {"input": "q", "checks": [{"kind": "contains", "text": "z", "pattern": None}]}
    assert load(ROWS, r_jsonl=lines(row)).cases[0].checks[0].text == "z"
