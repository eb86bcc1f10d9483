import jsonschema
import pytest
import yaml

from llmeval_tui.core.suite import dataset_files
from llmeval_tui.core.suite.draft import Draft
from llmeval_tui.core.suite.load import find_suites, json_schema, load_checks

CASE = "cases: [{id: c, input: hi, checks: [{kind: contains, text: x}]}]\n"
ROWS = "defaults: {checks: [{kind: contains, text: '{{ answer }}'}]}\n"
COMMON = """\
configurations:
  - {id: a, spec: {provider: openai, model: shared}}
  - {id: b, spec: {provider: openai, model: shared}}
defaults:
  instructions: Shared {{ tone }} {{ place }}
  vars: {tone: dry, place: here}
  checks:
    - {kind: not_contains, text: secret}
    - {id: short, kind: word_count, max: 5}
"""


@pytest.mark.parametrize(
    "saved", ["Be {{ x }}.\nOK", "\ufeffBe {{ x }}.\r\nOK\r\n", "Be {{ x }}.\rOK\n\n"]
)
def test_a_prompt_in_a_file_is_the_same_as_one_in_the_suite(load, tmp_path, saved):
    (tmp_path / "p.md").write_bytes(saved.encode())
    linked = load("defaults: {instructions: {file: p.md}, vars: {x: kind}}\n" + CASE)
    written = load('defaults: {instructions: "Be {{ x }}.\\nOK", vars: {x: kind}}\n' + CASE)
    assert linked.cases[0].instructions == "Be kind.\nOK"
    assert linked.sha256 == written.sha256
    assert tmp_path / "p.md" in linked.files


def test_inputs_and_rubrics_are_read_but_free_json_is_not(load):
    suite = load(
        "judges: [{id: j, spec: {provider: openai, model: m}}]\n"
        "cases:\n- id: c\n  input: {file: in.txt}\n  vars: {input: {file: in.txt}}\n  checks:\n"
        "  - {kind: judge, rubric: {file: in.txt}}\n  - {kind: judge, rubric: {file: r.yaml}}\n",
        in_txt="a {{ b }}",
        r_yaml="- {criterion: Polite, weight: 2}",
    )
    case = suite.cases[0]
    assert case.input == case.checks[0].rubric == "a {{ b }}"
    assert case.checks[1].rubric[0].weight == 2
    assert case.variables == {"input": {"file": "in.txt"}}


def test_a_file_of_checks_can_link_to_a_rubric(tmp_path):
    (tmp_path / "r.md").write_text("Polite.\n")
    (tmp_path / "c.yaml").write_text("checks: [{kind: judge, rubric: {file: r.md}}]")
    assert load_checks(tmp_path / "c.yaml")[0].rubric == "Polite."


@pytest.mark.parametrize(
    ("prompt", "start"),
    [
        ("tone\n\nBe {{ tone }}", 'p.md:3:1: unknown variable "tone"'),
        ("a\n{% if %}\n", "p.md:2:1: invalid template"),
    ],
)
def test_a_problem_in_a_prompt_is_placed_in_its_file(problems, prompt, start):
    (found,) = problems("defaults: {instructions: {file: p.md}}\n" + CASE, p_md=prompt)
    assert found.startswith(start)


def test_a_missing_prompt_is_one_problem_at_its_name(problems):
    (found,) = problems("defaults: {instructions: {file: q.md}}\n" + CASE, p_md="")
    assert found.startswith("s.yaml:3:33: cannot read q.md")


@pytest.mark.parametrize("saved", ["", " \n\n", "\ufeff"])
@pytest.mark.parametrize(
    "defaults",
    [
        "instructions: {file: p.md}",
        "checks: [{kind: judge, rubric: {file: p.md}}]",
        "checks: [{kind: judge, rubric: {file: p.yaml}}]",
    ],
)
def test_an_empty_prompt_file_is_refused(problems, defaults, saved):
    (found,) = problems(f"defaults: {{{defaults}}}\n" + CASE, p_md=saved, p_yaml=saved)
    assert "empty" in found and "p." in found


def test_the_including_file_prevails_and_loses_no_shared_check(load):
    suite = load(
        "include: [common.yaml]\n"
        "defaults:\n  vars: {tone: warm}\n"
        "  checks: [{kind: not_contains, text: rude}, {id: short, kind: word_count, max: 9}]\n"
        + CASE,
        common_yaml=COMMON,
    )
    assert {each.id: each.spec.model for each in suite.configurations} == {"b": "shared", "a": "m"}
    case = suite.cases[0]
    assert case.instructions == "Shared warm here"
    assert [getattr(each, "text", None) or each.max for each in case.checks] == [
        *("secret", "rude", 9, "x")
    ]


def test_problems_are_placed_in_the_file_that_holds_them(problems):
    found = problems(
        "id: s\ninclude: [one.yaml, two.yaml]\nconfigurations:\n"
        "- {id: own, spec: {provider: openai, model: m, wrong0: 1}}\n" + CASE,
        one_yaml="configurations:\n- {id: one, spec: {provider: openai, model: m, wrong1: 1}}",
        two_yaml="\n\nconfigurations:\n- {id: two, spec: {provider: openai, model: m, wrong2: 1}}",
    )
    assert [each.split(" |")[0] for each in found] == [
        's.yaml:4:48: unknown field "wrong0"',
        'one.yaml:2:48: unknown field "wrong1"',
        'two.yaml:4:48: unknown field "wrong2"',
    ]


def test_a_circle_is_an_error_but_a_file_included_twice_is_not(load, problems):
    (found,) = problems(
        "include: a.yaml\n" + CASE, a_yaml="include: b.yaml", b_yaml="include: a.yaml"
    )
    assert "s.yaml includes a.yaml includes b.yaml includes a.yaml" in found
    suite = load("include: [a.yaml, b.yaml]\n" + CASE, b_yaml="include: c.yaml", c_yaml=COMMON)
    assert len(suite.cases[0].checks) == 3


@pytest.mark.parametrize("text", ["gate: {min_pass_rate: 1}", CASE, "defaults: [a]"])
def test_what_cannot_be_included_is_refused(problems, text):
    (found,) = problems("include: [a.yaml]\n" + CASE, a_yaml=text)
    assert found.startswith("a.yaml:1:1:")
    assert "cannot be included" in found


def test_paths_are_relative_to_the_file_that_holds_them(load, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (shared / "p.md").write_text("Shared.")
    (shared / "agent.py").write_text("def answer(case): ...")
    (shared / "common.yaml").write_text(
        "configurations: [{id: b, spec: {provider: python, entry: 'agent.py:answer'}}]\n"
        "defaults: {instructions: {file: p.md}}"
    )
    suite = load("include: [shared/common.yaml]\n" + CASE)
    assert suite.configurations[0].spec.entry == "shared/agent.py:answer"
    assert suite.cases[0].instructions == "Shared."


def test_the_picker_and_the_json_schema_know_a_suite_that_includes(tmp_path):
    text = "id: s\ninclude: [common.yaml]\ndefaults: {input: {file: a.md}}\n" + CASE
    (tmp_path / "s.yaml").write_text(text)
    (tmp_path / "common.yaml").write_text(COMMON)
    assert find_suites(tmp_path) == [tmp_path / "s.yaml"]
    jsonschema.validate(yaml.safe_load(text), json_schema())


def test_a_glob_reads_every_match_in_order_and_needs_one(load, problems):
    files = {"b_csv": "input,answer\ntwo,2", "a_csv": "Answer;Input\n1;one", "~$a_csv": "lock"}
    suite = load(ROWS + "datasets: [{path: '*.csv'}]", **files)
    assert [case.input for case in suite.cases] == ["one", "two"]
    assert 'no file matches "*.tsv"' in problems(ROWS + "datasets: [{path: '*.tsv'}]")[0]


def test_a_yaml_list_holds_rows_or_whole_cases(load):
    rows = """
- {input: one, answer: 007}
- id: two
  input: two
  vars: {answer: no}
  critical: true
  checks: [{kind: word_count, max: 3}]
"""
    one, two = load(ROWS + "datasets: [{path: c.yaml}]", c_yaml=rows).cases
    assert (one.checks[0].text, two.checks[0].text, two.checks[1].max) == ("007", "no", 3)
    assert two.critical


def test_a_misspelt_field_of_a_yaml_case_is_an_error(problems):
    rows = "- input: one\n  answer: a\n  cheks: [{kind: contains, text: x}]"
    (found,) = problems(ROWS + "datasets: [{path: c.yaml}]", c_yaml=rows)
    assert found == 'c.yaml:3:3: unknown field "cheks" | Did you mean "checks"?'


def test_a_draft_reads_a_dataset_again_only_when_it_has_changed(tmp_path, monkeypatch):
    reads, read = [], dataset_files.read_rows
    monkeypatch.setattr(
        dataset_files, "read_rows", lambda *a, **k: reads.append(1) or read(*a, **k)
    )
    (tmp_path / "a.csv").write_text("input,answer\none,1")
    (tmp_path / "common.yaml").write_text(COMMON)
    text = f"id: s\ninclude: [common.yaml]\n{ROWS}datasets: [{{path: a.csv}}]\n"
    draft = Draft(text + "# typing", tmp_path / "s.yaml", Draft(text, tmp_path / "s.yaml"))
    assert (len(reads), len(draft.suite.cases)) == (1, 1)
    assert [str(each) for each in draft.files] == ["a.csv", "common.yaml"]
    (tmp_path / "a.csv").write_text("input,answer\none,1\ntwo,2")
    assert len(Draft(text, tmp_path / "s.yaml", draft).suite.cases) == 2


def test_a_link_in_a_yaml_dataset_is_not_sent_as_its_text(problems):
    rows = "- {input: {file: p.md}, answer: a}"
    (found,) = problems(ROWS + "datasets: [{path: c.yaml}]", c_yaml=rows)
    assert "a dataset cannot take a text from a file" in found


def test_an_included_files_state_and_golden_files_lie_beside_it(load, tmp_path):
    (tmp_path / "x").mkdir()
    (tmp_path / "x/s.json").write_text('{"n": 1}')
    (tmp_path / "x/c.yaml").write_text(
        "defaults: {state: {file: s.json}, checks: [{kind: golden, path: '{{ case_id }}.txt'}]}"
    )
    [case] = load("include: [x/c.yaml]\ncases: [{id: c, input: hi}]").cases
    assert case.checks[0].path == "x/c.txt"
    assert case.state is not None


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("```yaml\n- {input: q}\n```\n", "c.yaml:1:1: invalid YAML: this is a Markdown fence"),
        ("- id:\xa0a\n  input: q\n", "c.yaml:1:6: invalid YAML: this is a no-break space"),
    ],
)
def test_yaml_pasted_from_a_page_is_told_what_came_with_it(problems, rows, problem):
    assert problems(ROWS + "datasets: [{path: c.yaml}]", c_yaml=rows)[0].startswith(problem)
