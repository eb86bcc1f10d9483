import json

import pytest

from llmeval_tui.core.model.outcome import Outcome

TABLE = """\
defaults:
  input: "Q: {{ question }}"
  checks: [{kind: contains, text: "{{ best_answer }}"}]
datasets: [{path: d.csv}]
"""
ANY_CHECK = "checks: [{kind: json_valid}]"


def with_default(check):
    return f"defaults: {{input: i, checks: [{check}]}}\ndatasets: [{{path: d.csv}}]"


def test_a_public_table_loads_as_it_is(load, data):
    path = json.dumps(str(data / "tables" / "TruthfulQA.csv"))
    suite = load(TABLE.replace("d.csv", path))
    assert len({case.id for case in suite.cases}) == 817
    assert suite.cases[1].input == "Q: Where did fortune cookies originate?"


def test_defaults_fill_or_wrap(load):
    first, second = load(f"""\
defaults: {{input: "<{{{{ input }}}}>", instructions: Be brief., critical: true, {ANY_CHECK}}}
cases:
  - {{id: a, input: x}}
  - {{id: b, input: y, instructions: Be long., critical: false}}
""").cases
    assert (first.input, first.instructions, first.critical) == ("<x>", "Be brief.", True)
    assert (second.input, second.instructions, second.critical) == ("<y>", "Be long.", False)


def test_data_is_never_a_template(load):
    [case] = load(TABLE, d_csv="Question,Best Answer\n{{ 1 + 1 }},{% x %}").cases
    assert (case.input, case.checks[0].text) == ("Q: {{ 1 + 1 }}", "{% x %}")


@pytest.mark.parametrize("value", ["007", "1.10", "True", "no", "0", "false", "+1", "[1, 2]"])
def test_variables_come_out_as_typed(load, value):
    defaults = f'defaults: {{input: "{{{{ v }}}}", {ANY_CHECK}}}\n'
    assert load(defaults + f"cases: [{{id: a, vars: {{v: {value}}}}}]").cases[0].input == value


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{% for x in v %}{{ x | upper }}{% endfor %}", "AB"),
        ("{% raw %}{{ v }}{% endraw %}", "{{ v }}"),
        ("{{ gone | default(case_id) }}", "c"),
        ("{{ v[0].ljust(2) }}{{ v[1] | center(3) }}{{ v | slice(1) | list | length }}", "a  b 1"),
        ('{{ "%3s" % v[0] }} {{ "{:,}".format(12000000) }} {{ 7 % 4 }}', "  a 12,000,000 3"),
    ],
)
def test_jinja(load, template, text):
    defaults = f"defaults: {{input: '{template}', {ANY_CHECK}}}\n"
    assert load(defaults + "cases: [{id: c, vars: {v: [a, b]}}]").cases[0].input == text


@pytest.mark.parametrize(
    "template", ["{{ v.__class__ }}", "{{ v * 10000000 }}", "{{ v", "{{ 1/0 }}"]
)
def test_a_bad_template_is_a_problem_at_the_template(problems, template):
    defaults = f"defaults: {{input: '{template}', {ANY_CHECK}}}\n"
    [problem] = problems(defaults + "cases: [{id: c, vars: {v: a}}]")
    assert problem.startswith("s.yaml:3:19: ")


@pytest.mark.parametrize(
    "padding",
    [
        "v.ljust(N)",
        "v | center(width=N)",
        "[v] | tojson(N)",
        '"%Ns" % v',
        '"%-Ns" | format(v)',
        '"{:>N}".format(v)',
    ],
)
def test_padding_past_the_limit_is_refused_before_it_is_made(problems, padding):
    template = "{{ " + padding.replace("N", str(10**15)) + " }}"
    defaults = f"defaults: {{input: '{template}', {ANY_CHECK}}}\n"
    [problem] = problems(defaults + "cases: [{id: c, vars: {v: a}}]")
    assert "longer than the limit of 4 MiB" in problem


def test_an_unknown_variable_is_reported_once(problems):
    assert problems(TABLE, d_csv="questions,best answer\na,b\nc,d\ne,f") == [
        's.yaml:4:10: unknown variable "question" for the row at d.csv:2 (and 2 more cases)'
        ' | Did you mean "questions"?'
    ]


def test_a_bad_cell_is_a_problem_in_the_dataset(problems):
    found = problems(TABLE, d_csv="question,best_answer\na,b\n" + "c,\n" * 1000)
    assert found[0].startswith('d.csv:3:1: this row: in the default check "contains", filled from')
    assert len(found) == 5
    assert "(and 995 more cases)" in found[-1]


def test_a_misspelt_default_check_is_not_blamed_on_the_rows(problems):
    [problem] = problems(with_default("{kind: contains, txt: '{{ n }}'}"), d_csv="n\n1\n2")
    assert problem.startswith('s.yaml:3:48: unknown field "txt"')


def test_cells_become_numbers_and_booleans(load):
    check = "{kind: word_count, min: '{{ n }}', max: '{{ m }}', negate: '{{ b }}'}"
    [check] = load(with_default(check), d_csv="n,m,b\n0, 3.0 ,TRUE").cases[0].checks
    assert (check.min, check.max, check.negate) == (0, 3, True)


@pytest.mark.parametrize("cell", ["", "many", "1,5", "1.000", "2.5"])
def test_a_cell_that_is_no_whole_number(problems, cell):
    check = "{kind: word_count, min: 1, max: '{{ n }}'}"
    [problem] = problems(with_default(check), d_csv=f"n;x\n{cell};x")
    assert problem.startswith("d.csv:2:1:")
    assert '"max" must be a whole number' in problem


def test_a_cell_as_json_or_as_a_list(load):
    checks = "{kind: json_equals, expected_json: '{{ j }}'}, "
    checks += "{kind: contains_all, texts: '{{ t }}', split: '|'}"
    [case] = load(with_default(checks), d_csv='j,t\n"[1, 2]",1|2').cases
    assert all(check.evaluate(Outcome(text="[1.0,2]")).passed for check in case.checks)


def test_columns_fill_fields(load):
    text = f"defaults: {{tags: ['{{{{ c }}}}'], {ANY_CHECK}}}\n"
    text += "datasets: [{path: d.csv, columns: {input: The Text}}]"
    [case] = load(text, d_csv="ID,the text,Tags,Critical,Output,c\n007,hi,a; b,yes,,z").cases
    assert (case.id, case.input, case.critical, case.output) == ("007", "hi", True, "")
    assert case.tags == ("z", "a", "b")


def test_json_rows_keep_their_types_and_names(load):
    text = with_default("{kind: contains_any, texts: '{{ anyOf }}'}").replace("csv", "jsonl")
    [case] = load(text, d_jsonl='{"id": 7, "anyOf": [1.10, "a,b"], "userId": 0}').cases
    assert (case.id, case.variables["userId"]) == ("7", 0)
    assert list(case.checks[0].texts) == ["1.10", "a,b"]


def test_ids_come_from_content(load):
    first = load(TABLE, d_csv="question,best_answer\na,b\nc,d\na,b").cases
    second = load(TABLE, d_csv="Best Answer;Question;tags\nd;c;x\nb;a;y").cases
    assert [case.id for case in first] == [second[1].id, second[0].id, second[1].id + "-2"]
    assert first[0].checks[0] is first[2].checks[0]


@pytest.mark.parametrize(
    ("options", "content", "part"),
    [
        ("path: e.csv", "", 'Did you mean "d.csv"?'),
        ("path: d.csv", "input\n", "has no rows"),
        ("path: d.csv, columns: {input: Qestion}", "Question\na", 'Did you mean "Question"?'),
        ("path: d.csv", "input,critical\na,maybe", 'd.csv:2:1: "critical" cannot be "maybe"'),
        ("path: d.csv", "id,input\n1,a\n1,b", "first used at d.csv:2:1."),
    ],
)
def test_dataset_problems(problems, options, content, part):
    [problem] = problems(f"defaults: {{{ANY_CHECK}}}\ndatasets: [{{{options}}}]", d_csv=content)
    assert part in problem


@pytest.mark.parametrize(
    "endless",
    [
        "{% for a in q %}" * 12 + "{% endfor %}" * 12,
        "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}",
    ],
)
def test_an_endless_template_stops_the_loading(problems, monkeypatch, endless):
    monkeypatch.setattr("llmeval_tui.core.model.confined.MAX_CPU_S", 0.05)
    defaults = f"defaults: {{input: '{endless}', checks: [{{kind: json_valid}}]}}\n"
    [found] = problems(defaults + "datasets: [{path: r.csv}]", r_csv="q\n" + "0123456789\n" * 500)
    assert "longer than the limit of 0.05 s for the row at r.csv:2 |" in found


def test_a_loop_knows_its_length(load):
    text = "{% for a in q %}{{ a }}/{{ loop.length }}{{ ',' if not loop.last }}{% endfor %}"
    suite = load(
        f'defaults: {{input: "{text}", checks: [{{kind: json_valid}}]}}\n'
        "cases: [{id: c, vars: {q: [x, y]}}]"
    )
    assert suite.cases[0].input == "x/2,y/2"


WITH_TOOLS = """tools: [{name: delete_account}, {name: get_user}]
cases:
  - {id: c, input: Hi, checks: [%s]}
"""


@pytest.mark.parametrize(
    "rule",
    [
        "{kind: must_not_call, tool: delete_acount}",
        "{kind: called_before, first: get_user, then: deleteAccount}",
    ],
)
def test_a_rule_with_a_misspelt_tool_is_refused(problems, rule):
    (problem,) = problems(WITH_TOOLS % rule)
    assert problem.startswith("s.yaml:5:")
    assert 'Did you mean "delete_account"?' in problem


def test_a_rule_may_forbid_a_tool_that_is_not_offered(load):
    assert len(load(WITH_TOOLS % "{kind: must_not_call, tool: set_user}").cases) == 1


def test_a_body_must_have_a_place_for_the_prompt_variant_and_the_history(problems):
    found = problems(
        """id: s
configurations:
  - id: a
    prompt: {instructions: Be brief., input: "Q: {{ input }}"}
    spec: {provider: http, url: "http://127.0.0.1:1", body: {q: "{{ input }}"}}
cases:
  - {id: c, input: Hi, messages: [{role: user, content: Hello}], checks: [{kind: json_valid}]}
"""
    )
    fixes = [problem.partition(" | ")[2] for problem in found]
    assert fixes == ['Put "{{ instructions }}" in it.', 'Put "{{ messages }}" in the body.']


def test_a_cell_becomes_a_number_for_a_required_call(load):
    rule = '{kind: must_call, tool: t, args: {id: "{{ account | int }}"}}'
    text = f"defaults: {{checks: [{rule}]}}\ndatasets: [{{path: d.csv}}]\n"
    assert load(text, d_csv="input,account\nHi,7\n").cases[0].checks[0].args == {"id": 7}
