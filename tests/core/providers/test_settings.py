import subprocess
import sys
from typing import get_args

import pytest

from llmeval_tui.core.model.spec import ProviderName, Spec
from llmeval_tui.core.providers.addresses import endpoint_of, is_local
from llmeval_tui.core.providers.settings import spec_problems

MODEL = {"provider": "openai", "model": "m"}
OLLAMA = {"provider": "ollama", "model": "m"}
HAIKU = {"provider": "anthropic", "model": "claude-haiku-4-5"}
HTTP = {"provider": "http", "url": "http://127.0.0.1:8000/a"}
KEY = "sk-" + "Ab1" * 8


def problems(fields):
    return spec_problems(Spec.model_validate(fields))


@pytest.mark.parametrize("provider", get_args(ProviderName))
def test_every_provider_names_what_it_needs(provider):
    found = problems({"provider": provider})
    count = {"recorded": 0, "azure": 2, "vertex": 2, "bedrock": 2}.get(provider, 1)
    assert ["needs" in message for _, message, _ in found] == [True] * count


@pytest.mark.parametrize(
    "fields",
    [
        MODEL | {"version": "2", "ollama": {"keep_alive_seconds": 0}, "sglang": {"x": ""}},
        MODEL | {"params": {"prompt_cache_key": "a", "eos_token": "b", "max_tokens": 5}},
        OLLAMA | {"cache_mode": "prefix", "params": {"options": {"num_ctx": 8192}}},
        HTTP | {"headers": {"Authorization": "Bearer ${KEY}"}, "body": {"token": "{{ token }}"}},
        HTTP | {"url": "http://localhost/a?code=US"},
        HTTP | {"url": "http://${HOST}:${PORT}/a?key=${KEY}", "model": "mine"},
        {"provider": "recorded", "stream": False, "max_output_tokens": 0, "task": ""},
        {"provider": "python", "entry": "agents/a.py:Agent.run"},
    ],
)
def test_valid(fields):
    assert problems(fields) == []


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        (OLLAMA | {"api": "chat"}, ("api",)),
        (HTTP | {"temperature": 0}, ("temperature",)),
        (MODEL | {"ollama": {"format": "json"}}, ("ollama",)),
        (MODEL | {"provider": "sglang", "sglang": {"warp": 9}}, ("sglang", "warp")),
        (MODEL | {"params": {"n": 2}}, ("params", "n")),
        (MODEL | {"temperature": 0, "params": {"temperature": 1}}, ("temperature",)),
        (MODEL | {"api": "responses", "max_tokens_field": "max_tokens"}, ("max_tokens_field",)),
        (MODEL | {"base_url": "localhost:8080"}, ("base_url",)),
        (MODEL | {"base_url": "http://localhost:80a"}, ("base_url",)),
        (MODEL | {"base_url": "http://${HOST}/v1"}, ("base_url",)),
        (OLLAMA | {"params": {"num_ctx": 8192}}, ("params", "num_ctx")),
        (OLLAMA | {"temperature": 1, "ollama": {"temperature": 0}}, ("ollama", "temperature")),
        (HAIKU | {"reasoning_effort": "extreme"}, ("reasoning_effort",)),
        (HAIKU | {"reasoning_effort": "low", "max_output_tokens": 500}, ("max_output_tokens",)),
        (HTTP | {"output_pointer": "a.b"}, ("output_pointer",)),
        ({"provider": "python", "entry": "agent.py"}, ("entry",)),
        ({"provider": "scripted", "replies": [{"when": "a"}]}, ("replies", 0)),
    ],
)
def test_problem_is_located(fields, path):
    assert [found for found, _, _ in problems(fields)] == [path]


@pytest.mark.parametrize(
    "fields",
    [
        MODEL | {"api_key_env": KEY},
        MODEL | {"headers": {"X-Other": KEY}},
        MODEL | {"params": {"extra": [{"api_key": "hunter2"}]}},
        MODEL | {"base_url": "http://me:hunter2@localhost/v1"},
        HTTP | {"headers": {"Authorization": "Bearer hunter2"}},
        HTTP | {"url": "http://localhost/a?api_key=hunter2"},
        HTTP | {"url": "http://localhost/a?code=hunter2hunter2hunter2"},
        {"provider": "command", "command": ["agent", f"--key={KEY}"]},
    ],
)
def test_written_key_is_refused_without_being_quoted(fields):
    (problem,) = problems(fields)
    assert problem[1].startswith("a key is written")
    assert KEY not in str(problem) and "hunter2" not in str(problem)


@pytest.mark.parametrize(
    ("fields", "endpoint", "local"),
    [
        (MODEL, "https://api.openai.com/v1", False),
        (MODEL | {"provider": "claude"}, "https://api.anthropic.com", False),
        (OLLAMA, "http://127.0.0.1:11434", True),
        (MODEL | {"base_url": "http://gpu:8000/v1/"}, "http://gpu:8000/v1", True),
        (MODEL | {"base_url": "http://[::1]:8000"}, "http://[::1]:8000", True),
        ({"provider": "python", "entry": "a:b"}, "python:a:b", False),
        ({"provider": "scripted"}, "scripted", False),
    ],
)
def test_endpoint(fields, endpoint, local):
    spec = Spec.model_validate(fields)
    assert (endpoint_of(spec), is_local(spec)) == (endpoint, local)


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, llmeval_tui.core.providers.connect;"
        "print(sorted({'httpx', 'aiohttp', 'genai_prices', 'dotenv'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
