import pytest

from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.judges.base import PROMPT_VERSION
from llmeval_tui.core.judges.identity import judge_identity, same_family
from llmeval_tui.core.judges.pairwise import prefer
from llmeval_tui.core.judges.rubric import Criterion
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.text import sha256_of
from tests.support.judges import Replies, grade


def spec(**fields):
    return Spec.model_validate({"provider": "openai", "model": "gpt-5", **fields})


def identity(**fields):
    return judge_identity(spec(**fields), None)


def criteria(**weights):
    return [Criterion(criterion=name, weight=weight) for name, weight in weights.items()]


def test_what_changes_verdicts_changes_the_identity():
    changes = [
        {},
        {"provider": "openrouter"},
        {"model": "gpt-5-mini"},
        {"base_url": "http://127.0.0.1:8080/v1"},
        {"temperature": 0},
        {"reasoning_effort": "high"},
        {"params": {"top_p": 0.5}},
        {"provider": "scripted", "replies": [{"text": "tie"}]},
        {"provider": "scripted", "replies": [{"text": "Output (a)"}]},
    ]
    rubrics = ["kind", criteria(kind=1), criteria(kind=1, brief=1), criteria(kind=2, brief=1)]
    found = {identity(**change) for change in changes}
    found |= {judge_identity(spec(), rubric) for rubric in rubrics}
    assert len(found) == len(changes) + len(rubrics)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"prices": {"input_per_million": 1, "output_per_million": 2}, "max_cost_usd": 1}),
        ({}, {"api_key_env": "MY_KEY", "requests_per_minute": 60, "stream": True, "api": "chat"}),
        ({}, {"ollama": {"keep_alive_seconds": 5}}),
        ({"temperature": 0}, {"ollama": {"temperature": 0.0}}),
        ({"provider": "claude"}, {"provider": "anthropic"}),
        ({"base_url": "http://127.0.0.1/v1"}, {"base_url": "http://127.0.0.1/v1/"}),
    ],
)
def test_prices_keys_pacing_and_spelling_do_not(one, other):
    assert identity(**one) == identity(**other)


def test_only_the_proportions_of_weights_count():
    assert judge_identity(spec(), criteria(a=0.1, b=0.3)) == judge_identity(
        spec(), criteria(a=1, b=3)
    )


async def test_a_change_to_the_prompts_needs_a_new_version():
    ask = Replies("unreadable")
    prompt = Prompt(input="i", instructions="s", messages=(Message("user", "m"),))
    check = Judge(kind="judge", judge="j", rubric="r", reference="f", trajectory=True)
    await grade(check, prompt, Outcome(text="a", steps=(Step(tool="t"),)), "c", ask)
    await prefer(prompt, "a", "b", None, "c", ask)
    sent = [[asked.instructions, asked.input, asked.response_schema] for asked in ask.asked]
    assert (PROMPT_VERSION, sha256_of(sent)[:12]) == (1, "38468f7c79e3")


@pytest.mark.parametrize(
    ("judge", "candidate", "family"),
    [
        ("gpt-5", "openai/gpt-4o-mini", "GPT"),
        ("o3-mini", "ft:gpt-4.1:acme::x1", "GPT"),
        ("us.anthropic.claude-sonnet-4-5-v1:0", "anthropic/claude-haiku-4.5", "Claude"),
        ("llama3.1:8b", "meta-llama/Meta-Llama-3-70B-Instruct", "Llama"),
        ("qwen3:8b", "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B", "Qwen"),
        ("mixtral:8x7b", "mistralai/codestral-2501:free", "Mistral"),
        ("smollm2-135m", "hf.co/org/SmolLM2-360M-Instruct-GGUF:Q8_0", "SmolLM"),
        ("house-model:7b", "org/House-Model:70b", "house-model"),
        ("gpt-5", "claude-sonnet-4-5", None),
        ("gpt-5", "org/Llama-2-7B-GPTQ", None),
        ("gpt-5", "EleutherAI/gpt-neox-20b", None),
        ("phi4", "dolphin3", None),
        ("llama3", "ollama/gemma3", None),
        ("my-judge", "my-agent", None),
        (None, None, None),
    ],
)
def test_families_are_seen_through_prefixes_and_tags(judge, candidate, family):
    assert same_family(spec(model=judge), spec(model=candidate)) == family
    assert same_family(spec(model=candidate), spec(model=judge)) == family
