"""The measures of similarity that call no one."""

import json

import pytest

from llmeval_tui.core.checks.similarity import METHODS
from llmeval_tui.core.model import extras
from llmeval_tui.core.model.errors import InputError
from tests.support.runs import Echo, cases, hosted, run, suite_of


@pytest.mark.parametrize(
    ("method", "answer", "reference", "score"),
    [
        ("token_f1", "The cat sat, sat.", "a cat SAT down", 2 / 3),
        ("token_f1", "down sat cat", "cat sat down", 1),
        ("token_f1", "A", "A", 1),
        ("token_f1", "the", "A", 0),
        ("token_f1", "", "?", 0),
        ("rouge_l", "down sat cat", "cat sat down", 1 / 3),
        ("rouge_l", "東京です", "東京だ", 4 / 7),
        ("rouge_l", "Привет, мир", "привет друг", 0.5),
        ("edit", "kitten\r\n", "sitting", 4 / 7),
        ("edit", "cafe\u0301", "café", 1),
    ],
)
def test_worked_examples(method, answer, reference, score):
    assert METHODS[method](answer, reference) == pytest.approx(score)


@pytest.mark.parametrize("method", METHODS.values())
@pytest.mark.parametrize("text", ["Four words are here.", "東京です", "🙂", "half \ud83d"])
def test_a_text_is_all_like_itself_and_nothing_is_like_it(method, text):
    assert (method(text, text), method("", text)) == pytest.approx((1, 0))


async def test_without_the_extra_a_run_is_refused_before_any_call(monkeypatch):
    suite = suite_of([hosted("a")], cases(1, {"kind": "similar", "text": "x", "method": "chrf"}))
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'"metrics" extra.*sacrebleu'):
        await run(suite, providers={"a": (model := Echo())})
    assert not model.asked


def test_gsm8k_gives_the_figures_of_sacrebleu_and_rouge_score(data):
    with (data / "gsm8k" / "example_model_solutions.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(next(file)) for _ in range(200)]
    expected = json.loads((data / "gsm8k" / "expected.json").read_text())["similarity_first_200"]
    for model, means in expected.items():
        for method, mean in means.items():
            scores = [METHODS[method](row[model]["solution"], row["ground_truth"]) for row in rows]
            assert sum(scores) / 200 == pytest.approx(mean, abs=1e-6)
