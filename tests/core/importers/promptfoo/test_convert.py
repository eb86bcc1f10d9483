import json
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from llmeval_tui.core.importers.promptfoo.convert import convert
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.suite.prompts import build_prompt
from tests.support.promptfoo import asserting, imported, statuses, write_config

HAS_HI = {"type": "contains", "value": "hi"}
KEY = "sk-" + "A1b2" * 8


def prompts_of(conversion):
    suite = conversion.suite
    pairs = ((each, case) for each in suite.configurations for case in suite.cases)
    return [build_prompt(suite.settings, each, case) for each, case in pairs]


def inputs(conversion):
    return [prompt.input for prompt in prompts_of(conversion)]


def spec_of(folder, provider, **fields):
    suite = imported(folder, providers=[provider], **fields).suite
    return suite.configurations[0].spec.model_dump(exclude_defaults=True)


@pytest.mark.parametrize("name", ["getting-started", "gpt-4o-vs-4o-mini", "simple-csv"])
def test_promptfoos_examples_keep_their_calls_and_assertions(data, tmp_path, name):
    expected = json.loads((data / "promptfoo" / "expected.json").read_text())[name]
    conversion = convert(data / "promptfoo" / name / "promptfooconfig.yaml", tmp_path / "s.yaml")
    kinds = Counter(
        "icontains"
        if getattr(check, "ignore_case", 0)
        else check.kind.replace("judge", "llm-rubric")
        for case in conversion.suite.cases
        for check in case.checks
    )
    assert len(inputs(conversion)) == expected["model_calls"]
    assert kinds == expected["assertions_with_defaults_applied"]
    assert all(finding.status != "unsupported" for finding in conversion.findings)


@pytest.mark.parametrize(
    ("prompt", "variables", "sent"),
    [
        ("{{a}}{{b}}", {"a": ["1", "2"], "b": ["x", "y"]}, ["1x", "1y", "2x", "2y"]),
        ("{{a}}", {"a": "{{b}}!", "b": "{{c}}", "c": "deep\n"}, ["deep!"]),
        ("{{a}}", {"a": "{{ unknown }} {% open"}, ["{{ unknown }} {% open"]),
        ("[{{missing}}] {{ other | default('x') }}", {}, ["[] x"]),
        ("{{ (a | load).length }}", {"a": '{"length": "brief"}'}, ["brief"]),
        ("{% for x in a %}{{ x.n }};{% endfor %}", {"a": [{"n": 1}, {"n": 2}]}, ["1;2;"]),
        ("{{instructions}} {{input}}", {"instructions": "Do", "input": "it"}, ["Do it"]),
        ("{{input}}{{test_input}}", {"input": 1, "test_input": 2}, ["12"]),
        ("{{a}}", {"a": "used", "input": "unused"}, ["used"]),
        ("{{input}} {% raw %}{{input}}{% endraw %}", {"input": 0}, ["0 {{input}}"]),
    ],
)
def test_prompts_are_filled_as_promptfoo_fills_them(tmp_path, prompt, variables, sent):
    tests = [asserting(HAS_HI, vars=variables)]
    assert inputs(imported(tmp_path, prompts=[prompt], tests=tests)) == sent
    twice = imported(tmp_path, prompts=[prompt, f"So {prompt}"], tests=tests)
    assert inputs(twice) == sent + [f"So {text}" for text in sent]


def test_a_chat_file_gives_instructions_turns_and_input(tmp_path):
    (tmp_path / "chat.yaml").write_text(
        "# A chat\n- role: system\n  content: Be {{word}}\n- {role: user, content: Q}\n"
        "- {role: assistant, content: A}\n- {role: user, content: '{{word}}?'}\n"
    )
    [prompt] = prompts_of(imported(tmp_path, prompts="file://chat.yaml", tests=[asserting()]))
    assert (prompt.instructions, prompt.input) == ("Be hi", "hi?")
    assert [turn.content for turn in prompt.messages] == ["Q", "A"]


def test_yaml_words_anchors_globs_and_scenarios(tmp_path):
    (tmp_path / "one.test.yaml").write_text("- vars: {word: No}\n- vars: {word: 12:30}\n")
    (tmp_path / "two.test.jsonl").write_text('{"vars": {"word": "lines"}}\n')
    (tmp_path / "config.yaml").write_text(
        "model: &model openai:gpt-4o\ntargets: [*model]\nprompts: '{{word}}{{mark}}'\n"
        "tests: file://*.test.*\n"
        "scenarios:\n- config: [{vars: {mark: '!'}}, {vars: {mark: '?'}}]\n"
        "  tests: [{vars: {word: 1.10}}]\n"
    )
    conversion = convert(tmp_path / "config.yaml", tmp_path / "suite.yaml")
    assert inputs(conversion) == ["No", "12:30", "lines", "1.1!", "1.1?"]
    assert statuses(conversion, "model") == {"unsupported"}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_gives_variables_assertions_ids_and_tags(tmp_path, separator):
    rows = [
        "word|__expected1|__expected2|__description|__metadata:topic|__config:__expected2:threshold",
        "007|similar(0.9):x|grade: Is kind|First one|a|0.8",
        "",
        "b|Note: x||||",
    ]
    text = "\ufeff" + "\r\n".join(rows).replace("|", separator)
    (tmp_path / "tests.csv").write_bytes(text.encode())
    first, second = imported(tmp_path, tests="file://tests.csv").suite.cases
    assert (first.id, first.input, first.tags) == ("first-one", "Say 007", ("topic:a",))
    assert [check.kind for check in first.checks] == ["similar", "judge"]
    assert (first.checks[1].rubric, first.checks[1].threshold) == ("Is kind", 0.8)
    assert [(check.kind, check.text) for check in second.checks] == [("equals", "Note: x")]


@pytest.mark.parametrize(
    ("provider", "spec"),
    [
        ("openai:chat:ft:a:b", {"provider": "openai", "model": "ft:a:b", "temperature": 0}),
        ("openai:responses:o3", {"provider": "openai", "model": "o3", "api": "responses"}),
        ("togetherai:a/b", {"provider": "together", "model": "a/b", "temperature": 0}),
        (
            {"id": "azure:chat:d", "config": {"apiHost": "a.openai.azure.com", "apiVersion": "1"}},
            {
                "provider": "azure",
                "model": "d",
                "base_url": "https://a.openai.azure.com",
                "temperature": 0,
            },
        ),
        (
            {"id": "google:gemini-2.5-pro", "config": {"topK": 2, "generationConfig": {"seed": 1}}},
            {
                "provider": "gemini",
                "model": "gemini-2.5-pro",
                "params": {"generationConfig": {"topK": 2, "seed": 1}},
            },
        ),
        (
            {"id": "vertex:gemini-2.5-pro", "config": {"projectId": "p", "region": "eu"}},
            {"provider": "vertex", "model": "gemini-2.5-pro", "project": "p", "region": "eu"},
        ),
        (
            {
                "id": "bedrock:us.amazon.nova-lite-v1:0",
                "config": {"interfaceConfig": {"max_new_tokens": 9}},
            },
            {
                "provider": "bedrock",
                "model": "us.amazon.nova-lite-v1:0",
                "region": "us-east-1",
                "max_output_tokens": 9,
                "temperature": 0,
            },
        ),
        (
            {
                "id": "openai:responses:o3",
                "config": {
                    "response_format": {
                        "type": "json_schema",
                        "json_schema": {"name": "n", "schema": {}},
                    }
                },
            },
            {
                "provider": "openai",
                "model": "o3",
                "api": "responses",
                "params": {
                    "text": {
                        "format": {"type": "json_schema", "name": "n", "schema": {}, "strict": True}
                    }
                },
            },
        ),
        ("openrouter:openai/gpt-5", {"provider": "openrouter", "model": "openai/gpt-5"}),
        (
            {"ollama:chat:qwen3:8b": {"config": {"num_predict": 9, "seed": 1}}},
            {
                "provider": "ollama",
                "model": "qwen3:8b",
                "max_output_tokens": 9,
                "params": {"options": {"seed": 1}},
            },
        ),
        (
            {"id": "anthropic:messages:c", "config": {"apiKey": "{{ env.MINE }}", "top_p": 1}},
            {"provider": "anthropic", "model": "c", "api_key_env": "MINE", "params": {"top_p": 1}},
        ),
        (
            {
                "id": "https://example.com/{{env.STAGE}}",
                "config": {"body": '{"q": "{{prompt}}"}', "responseParser": "json?.a[0]['b/c']"},
            },
            {
                "provider": "http",
                "url": "https://example.com/${STAGE}",
                "body": {"q": "{{input}}"},
                "output_pointer": "/a/0/b~1c",
            },
        ),
    ],
)
def test_providers_become_specs(tmp_path, provider, spec):
    assert spec_of(tmp_path, provider) == spec


def test_a_server_named_under_env_is_kept(tmp_path):
    spec = spec_of(tmp_path, "openai:m", env={"OPENAI_BASE_URL": "http://127.0.0.1:1/v1"})
    assert spec["base_url"] == "http://127.0.0.1:1/v1"


def test_what_is_left_out_is_listed_and_heads_the_suite(tmp_path):
    providers = [{"id": "openai:m", "config": {"odd": 1}}, "file://agent.py"]
    conversion = imported(tmp_path, providers=providers, prompts=["a", "{{ a | shout }}"])
    lost = {(each.item, each.place) for each in conversion.findings if each.status == "unsupported"}
    assert lost == {
        ("setting odd", "providers[0]"),
        ("provider agent.py", "providers[1]"),
        ("prompt", "prompts[1]"),
    }
    assert conversion.text.count("# Left out: ") == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"prompts": ["file://prompt.py:build"]},
        {"prompts": ["{{word}}", "file://prompt.js"]},
        {"prompts": []},
        {"providers": ["file://agent.py"]},
        {"providers": ["openai:m", "exec:./agent"]},
        {"providers": ["azure:chat:without-a-host"], "prompts": ["file://prompt.py"]},
    ],
)
def test_a_lost_prompt_or_provider_leaves_the_tests_with_a_todo(tmp_path, fields):
    [case] = imported(tmp_path, tests=[asserting(HAS_HI)], **fields).suite.cases
    assert case.variables == {"word": "hi"}
    assert [check.kind for check in case.checks] == ["todo", "contains"]


def test_a_long_prompt_stays_in_its_file(tmp_path):
    (tmp_path / "long.txt").write_text("Say\n{{ word }}\n")
    conversion = imported(tmp_path, prompts=["file://long.txt", "b"], tests=[asserting()])
    assert "{file: long.txt}" in conversion.text
    assert inputs(conversion) == ["Say\nhi", "b"]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": "{{scan}}"}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,{{scan}}"}},
        {"type": "image", "source": {"media_type": "image/png", "data": "{{scan}}"}},
    ],
)
def test_an_image_is_attached_or_leaves_a_todo(tmp_path, part):
    Image.new("RGB", (2, 2)).save(tmp_path / "a.png")
    (tmp_path / "out").mkdir()
    chat = [{"role": "user", "content": [{"type": "text", "text": "What?"}, part]}]
    scans = ["file://a.png", "file://absent.png", "https://example.com/a.png"]
    tests = [asserting(HAS_HI, vars={"scan": scans})]
    config = write_config(tmp_path, prompts=[json.dumps(chat)], tests=tests)
    cases = convert(config, tmp_path / "out" / "suite.yaml").suite.cases
    assert [(c.input, len(c.attachments), c.checks[-1].kind) for c in cases] == [
        ("What?", 1, "contains"),
        ("What?", 0, "todo"),
        ("What?", 0, "todo"),
    ]
    assert (
        imported(tmp_path, prompts="{{scan}}", tests=tests).suite.cases[0].checks[-1].kind == "todo"
    )


def test_keys_are_neither_copied_nor_listed(tmp_path):
    endpoint = {
        "url": "https://me:secret-1@example.com/a?x=1&api_key=secret-2",
        "headers": {"Authorization": "Bearer secret-3", "X-Other": KEY},
        "body": {"q": "{{prompt}}", "password": "secret-4"},
    }
    conversion = imported(
        tmp_path,
        description=f"Uses {KEY}",
        prompts=["{{word}}", f"Use {KEY}"],
        providers=[
            {"id": "openai:a", "config": {"apiKey": "secret-5"}},
            {"id": "openai:b", "config": {"apiKey": "secret-6"}},
            {"id": "https", "config": endpoint},
            {"id": "https://example.com/?token=secret-7", "config": {"method": "GET"}},
            "webhook:https://example.com/secret-8?token=secret-8",
        ],
        env={"OPENAI_API_KEY": "secret-9"},
        tests=[
            asserting(
                {"type": "not-contains", "value": KEY},
                vars={"word": KEY, "api_key": "secret-0"},
                metadata={"key": KEY},
            )
        ],
    )
    for text in conversion.text, str(conversion.findings):
        assert "secret-" not in text
        assert KEY.lower() not in text.lower()
    first, second, http = (each.spec for each in conversion.suite.configurations)
    assert (first.api_key_env, second.api_key_env) == ("OPENAI_API_KEY", "OPENAI_API_KEY_2")
    assert http.url == "https://me:${HTTPS_PASSWORD}@example.com/a?x=1&api_key=${HTTPS_API_KEY}"
    assert http.headers["Authorization"] == "Bearer ${HTTPS_AUTHORIZATION}"
    assert {check.kind for check in conversion.suite.cases[0].checks} == {"todo"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"providers": []}, "not a promptfoo configuration"),
        ({"tests": "file://absent.csv"}, "cannot read .*absent.csv"),
        ({"tests": "file://absent/*.yaml"}, "no file in .* matches"),
        ({"tests": [{"assert": [{"value": "a"}]}]}, r'tests\[0\].assert\[0\]: "type"'),
        ({"tests": [{"assert": {"type": "contains"}}]}, r'tests\[0\]: "assert"'),
        ({"tests": [{"$ref": "#/tests/0"}]}, "leads back to itself"),
        ({"tests": [{"vars": {name: list("abcdefghijk") for name in "abcd"}}]}, "10,000 cases"),
        ({"tests": [asserting(*[HAS_HI] * 65)]}, "limit of 64"),
    ],
)
def test_bad_input_is_explained(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, **fields)


NAMES = "id type value vars assert config options provider raw body url tests threshold headers"
TEXTS = "openai:m http contains regex is-json word-count llm-rubric assert-set {{a}} {% file:// ["


def containers(inner):
    names = st.sampled_from(NAMES.split())
    return st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from(["", *TEXTS.split()]),
    containers,
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(VALUES, st.sampled_from(TEXTS.split()))
def test_any_shape_is_imported_or_refused(tmp_path, value, name):
    for fields in (
        *(
            {field: value}
            for field in ("prompts", "providers", "tests", "defaultTest", "scenarios")
        ),
        {"providers": [{"id": name, "config": value}]},
        {
            "tests": [
                asserting({"type": name, "value": value, "provider": value}, vars={"a": value})
            ]
        },
    ):
        try:
            assert imported(tmp_path, **fields).suite.cases
        except InputError as error:
            assert "does not make a valid suite" not in str(error)


@pytest.mark.parametrize("config", [{"apiHost": "gw.test"}, {"apiBaseUrl": "https://gw.test/"}])
def test_another_address_for_google_is_kept(tmp_path, config):
    spec = spec_of(tmp_path, {"id": "google:gemini-2.5-pro", "config": config})
    assert (spec["provider"], spec["base_url"].rstrip("/")) == ("gemini", "https://gw.test")
