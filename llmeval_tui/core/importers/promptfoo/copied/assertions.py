"""promptfoo's Python assertions and text metrics, for the `python` checks of the suite here."""

import dataclasses
import importlib.util
import inspect
import json
import math
import re
import sys
from collections import Counter
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

# Each is one expression, or else the body of a function of `output` and `context`.
ASSERTIONS: dict[str, str] = {}

_NOT_KEPT = ("test", "provider", "providerResponse", "logProbs", "metadata", "trace")


class NotKept(BaseException):
    """No `except Exception` in an assertion can make a pass of it."""


class Context(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise NotKept(name) if name in _NOT_KEPT else KeyError(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self or name in _NOT_KEPT else default


async def check(answer: str, case: dict[str, Any], code: str, **options: Any) -> tuple[bool, str]:
    """`code` is a name in ASSERTIONS, or `file.py:function`."""
    function = _inline(ASSERTIONS[code]) if code in ASSERTIONS else _from_file(code)
    parses = case.get("configuration") in options.get("parsed_for", ())
    try:
        result = function(_parsed(answer) if parses else answer, _context(case, options))
        result = await result if inspect.isawaitable(result) else result
        return _verdict(result, options)
    except NotKept as error:
        raise LookupError(f'llmeval has no context["{error}"]') from None
    except ImportError:
        raise  # It says nothing of the answer.
    except Exception as error:
        return False, f"{code} raised {error!r}"


def _inline(code: str) -> Any:
    body = code if "\n" in code else f"return {code}"
    scope: dict[str, Any] = {"json": json}
    exec("def main(output, context):\n" + re.sub(r"(?m)^", "    ", body), scope)
    return scope["main"]


def _from_file(code: str) -> Any:
    name, _, function = code.rpartition(":")
    path = Path(__file__).parent / name
    sys.path.insert(0, str(path.parent))
    spec: Any = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return reduce(getattr, function.split("."), module)


def _parsed(answer: str) -> Any:
    try:
        value = json.loads(answer)
    except ValueError:
        return answer
    return value if isinstance(value, dict | list) else answer


def _context(case: dict[str, Any], options: dict[str, Any]) -> Context:
    names, unset = options.get("renamed", {}), options.get("unset", ())
    variables = {names.get(name, name): v for name, v in case["vars"].items() if name not in unset}
    system = [{"role": "system", "content": case["instructions"]}] if case["instructions"] else []
    chat = [*system, *case["messages"], {"role": "user", "content": case["input"]}]
    prompt = json.dumps(chat, ensure_ascii=False) if len(chat) > 1 else case["input"]
    config = {"config": options["config"]} if "config" in options else {}
    return Context(vars=variables, prompt=prompt, **config)


def _verdict(result: Any, options: dict[str, Any]) -> tuple[bool, str]:
    negate, threshold = options.get("negate", False), options.get("threshold")
    reason = f"it returned {result!r}"
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        result = dataclasses.asdict(result)
    if isinstance(result, str):
        result = json.loads(result if result.startswith("{") else result.lower())
    if isinstance(result, bool):
        passed, score = result, float(result != negate)
    elif isinstance(result, int | float):
        passed, score = result > 0 if threshold is None else result >= threshold, result
    else:
        passed, score = result.get("pass", result.get("pass_")), result["score"]
        reason = result["reason"]
        if not isinstance(passed, bool) or isinstance(score, bool) or not isinstance(reason, str):
            raise TypeError("a result needs pass, score and reason")
        passed = passed and (threshold is None or score >= threshold)
    enough = math.isfinite(score) and score >= options.get("min_score", -math.inf)
    return bool(passed != negate and enough), reason


def contains_json(answer: str) -> bool:
    """Whether some part of it is a JSON object."""
    decoder = json.JSONDecoder(parse_constant=int)  # Which refuses NaN.
    for opening in re.finditer(r'\{\s*["}]', answer):
        with suppress(ValueError):
            decoder.raw_decode(answer, opening.start())
            return True
    return False


def levenshtein(answer: str, reference: str, most: float) -> tuple[bool, str]:
    """In UTF-16 units, as JavaScript counts."""
    from rapidfuzz.distance import Levenshtein

    units = (memoryview(t.encode("utf-16", "surrogatepass")).cast("H") for t in (answer, reference))
    distance = Levenshtein.distance(*map(list, units))
    return distance <= most, f"the distance is {distance}"


def bleu(answer: str, references: list[str]) -> float:
    """Of lower-case words between spaces. Each order takes its best reference."""
    words = answer.lower().split()
    others = [text.lower().split() for text in references if text.strip()]
    if not (words and others):
        return 0
    orders = range(1, min(4, len(words)) + 1)
    shares = [max(_shared(words, o, n) for o in others) / (len(words) - n + 1) for n in orders]
    nearest = min(map(len, others), key=lambda length: (abs(length - len(words)), length))
    brevity = min(0, 1 - nearest / len(words))
    return math.exp(brevity + sum(math.log(share or 1e-7) for share in shares) / len(shares))


def rouge_n(answer: str, reference: str) -> float:
    """The F-measure of single Penn Treebank tokens, in lower case."""
    first, second = _treebank(answer), _treebank(reference)
    return 2 * _shared(first, second, 1) / (len(first) + len(second) or 1)


def _shared(first: list[str], second: list[str], n: int) -> int:
    grams = [Counter(tuple(w[i : i + n]) for i in range(len(w) - n + 1)) for w in (first, second)]
    return (grams[0] & grams[1]).total()


_TREEBANK = [
    (r'(?:^|(?<=[\s(\[{<]))"(?=\S)', " `` "),
    (r"\"|''", " '' "),
    (r"``", " `` "),
    (r"\.\.\.|[:,](?!\d)|[;@#$%&]", r" \g<0> "),
    (r"(?<=[^.])(?<!\b[a-z]\.[a-z])\.(?=[\])}>'\s]*$)", " ."),
    (r"[?!\[\](){}<>]|--", r" \g<0> "),
    (r"(?<=[^'])'(?= |$)", " '"),
    (r"('(?:[smd]|ll|re|ve)|n't)(?= |$)", r" \1"),
    (r"\b(can(?=not\b)|gim(?=me\b)|lem(?=me\b)|(?:gon|wan)(?=na\b)|got(?=ta\b))(\w+)", r" \1 \2 "),
]


def _treebank(text: str) -> list[str]:
    text = " ".join(text.lower().split())
    for pattern, spaced in _TREEBANK:
        text = re.sub(pattern, spaced, text)
    return text.split()
