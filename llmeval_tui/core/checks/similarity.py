"""How alike an answer and a reference are as text, from 0 to 1. Libraries load on first use."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
from unicodedata import normalize

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.extras import require_extra

EXTRA = ("metrics", "sacrebleu")

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""Scripts that are written without spaces, in which each character counts as a word."""
_WORD = rf"(?V1)[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{Nd}}]--[{_UNSPACED}]]+"
_PUNCTUATION = r"[\p{P}$+<=>^`|~]"
_ARTICLES = frozenset({"a", "an", "the"})


def token_f1(answer: str, reference: str) -> float:
    """SQuAD's: the shared words in any order, without case, punctuation or articles."""
    both = [_words(_pattern(_PUNCTUATION).sub("", text)) for text in (answer, reference)]
    kept = [[word for word in words if word not in _ARTICLES] for words in both]
    # A reference such as "A" is nothing but an article. Sorted, order plays no part.
    first, second = map(sorted, kept if kept[1] else both)
    return _shared_in_order(first, second, answer, reference)


def rouge_l(answer: str, reference: str) -> float:
    """The F-measure of the longest common subsequence of words, without stemming."""
    return _shared_in_order(_words(answer), _words(reference), answer, reference)


def edit(answer: str, reference: str) -> float:
    """One less the Levenshtein distance as a share of the longer text."""
    from rapidfuzz.distance import Levenshtein

    texts = (normalize("NFC", text.strip().replace("\r\n", "\n")) for text in (answer, reference))
    return float(Levenshtein.normalized_similarity(*texts))


def chrf(answer: str, reference: str) -> float:
    return float(_sacrebleu("CHRF").sentence_score(answer, [reference]).score) / 100


def bleu(answer: str, reference: str) -> float:
    metric = _sacrebleu("BLEU", effective_order=True)
    return float(metric.sentence_score(answer, [reference]).score) / 100


METHODS: Mapping[str, Callable[[str, str], float]] = {
    method.__name__: method for method in (token_f1, edit, rouge_l, chrf, bleu)
}


@cache
def prepare(method: str) -> None:
    """Load its library now, or that pause would count in the latency of the calls in flight."""
    with suppress(InputError):  # A run refuses a missing extra before it starts.
        METHODS[method]("one", "two")


def _words(text: str) -> list[str]:
    return list(_pattern(_WORD).findall(normalize("NFC", text.lower())))


def _shared_in_order(first: list[str], second: list[str], answer: str, reference: str) -> float:
    """Twice the longest common subsequence, over both lengths. Without words, all or nothing."""
    from rapidfuzz.distance import Indel

    if not second:
        return float(answer.strip() == reference.strip())
    return float(Indel.normalized_similarity(first, second))


@cache
def _pattern(source: str) -> Any:
    import regex

    return regex.compile(source)


@cache
def _sacrebleu(name: str, **settings: bool) -> Any:
    require_extra(EXTRA[0], name, EXTRA[1])
    from sacrebleu import metrics

    return getattr(metrics, name)(**settings)
