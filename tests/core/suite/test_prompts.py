from llmeval_tui.core.suite.prompts import build_prompt, reference_context
from llmeval_tui.core.suite.suite import CASES

SUITE = """\
id: s
configurations:
  - {id: plain, spec: {provider: openai, model: m, max_context_bytes: 140}}
  - id: terse
    spec: {provider: openai, model: m}
    prompt: {instructions: "{{ instructions }} Spend {{ price }}."}
defaults: {instructions: Help., vars: {price: 1.10}, checks: [{kind: json_valid}]}
cases:
  - {id: bare, input: " {{ x }} "}
  - id: packed
    input: Why?
    context:
      - {id: d, text: D, required: true}
      - {id: c, text: C, priority: 1, stable: true}
      - {id: b, text: B}
      - {id: a, text: A}
"""


def item(name):
    return f'<reference_data id="{name}">\n{name.upper()}\n</reference_data>'


def test_a_variant_wraps_the_case_and_renders_alike_once_stored(load):
    suite = load(SUITE)
    for case in suite.cases[0], CASES.loads(CASES.dumps(suite.cases[0])):
        prompt = build_prompt(suite.settings, suite.configurations[1], case)
        assert (prompt.instructions, prompt.input) == ("Help. Spend 1.10.", " {{ x }} ")


def test_context_is_packed_by_need_and_rendered_by_id(load):
    suite = load(SUITE)
    prompt = build_prompt(suite.settings, suite.configurations[0], suite.cases[1])
    assert prompt.instructions == f"Help.\n\n{item('c')}"
    assert prompt.input == f"{item('a')}\n\n{item('d')}\n\nWhy?"
    assert prompt.context_left_out == ("b",)
    assert reference_context(suite.cases[1]) == "\n\n".join(map(item, "abcd"))


def test_required_context_must_fit(problems):
    [problem] = problems(SUITE.replace("140", "44"))
    assert 'does not fit the configuration "plain"' in problem
    assert "from 44 to 45" in problem


def test_a_variant_is_checked_against_every_case(problems):
    [problem] = problems(SUITE.replace("{{ price }}", "{{ prize }}"))
    assert problem.startswith('s.yaml:6:28: unknown variable "prize" for case "bare" (and 1 more')


def test_a_request_body_is_checked_against_every_case(problems):
    http = "http, url: 'http://127.0.0.1:1', body: {q: '{{ input }}', p: '{{ prize }}'}}}"
    [problem] = problems(SUITE.replace("openai, model: m, max_context_bytes: 140}}", http))
    assert problem.startswith("s.yaml:3:")
    assert 'unknown variable "prize"' in problem
