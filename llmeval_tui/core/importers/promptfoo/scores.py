"""Assertions that give a score: those that a model grades, and measures of likeness."""

from collections.abc import Mapping

from llmeval_tui.core.importers.promptfoo.assertions import CheckData, text_of
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.importers.promptfoo.schema import Assertion
from llmeval_tui.core.model.strict import Json

_JUDGES_BAR = 0.7
_NOT_THE_ANSWER = "Grade the context below, and pay no heed to the answer."
_ABOUT_CONTEXT = {
    "context-faithfulness": "Every claim in the answer is supported by the context below. "
    "Knowledge from elsewhere is no support, even where it is true.\n\nContext:\n{context}",
    "context-recall": f"{_NOT_THE_ANSWER} It supports every statement of the expected answer."
    "\n\nExpected answer:\n{value}\n\nContext:\n{context}",
    "context-relevance": f"{_NOT_THE_ANSWER} Each of its sentences is needed to answer the "
    "query.\n\nQuery:\n{query}\n\nContext:\n{context}",
}
_YES_OR_NO = ("llm-rubric", "model-graded-closedqa", "factuality", "model-graded-factuality")
"""Their grader also says pass or fail, which no low threshold overrules."""
_BARS = {"similar": 0.75, "similar:cosine": 0.75, "rouge-n": 0.75, "bleu": 0.5}
TYPES = frozenset({*_YES_OR_NO, *_ABOUT_CONTEXT, "g-eval", "answer-relevance", *_BARS})


def scored_checks(
    assertion: Assertion, value: Json, variables: Mapping[str, Json]
) -> list[CheckData]:
    """A `python` check's entry is only a function's name. Raises UnsupportedError."""
    name = assertion.name
    label = {} if name == "llm-rubric" else {"id": name}
    negation = {"negate": True} if assertion.negated else {}
    ending = {"threshold": _threshold(assertion), **negation}
    return [label | check | ending for check in _checks(assertion, value, variables)]


def _checks(assertion: Assertion, value: Json, variables: Mapping[str, Json]) -> list[CheckData]:
    values = value if isinstance(value, list) and value else [value]
    match assertion.name:
        case "similar" | "similar:cosine":
            if len(values) > 1 and not assertion.negated:
                raise UnsupportedError("a check has one reference, and any of these would do")
            return [{"kind": "similar", "method": "embedding", "text": text_of(v)} for v in values]
        case "bleu":
            references = list(map(text_of, values))
            return [{"kind": "python", "entry": "bleu", "args": {"references": references}}]
        case "rouge-n":
            return [{"kind": "python", "entry": "rouge_n", "args": {"reference": text_of(value)}}]
    return [{"kind": "judge", **_rubric(assertion.name, value, variables)}]


def _rubric(name: str, value: Json, variables: Mapping[str, Json]) -> CheckData:
    if name.endswith("factuality"):
        return {"rubric": "correct", "reference": text_of(value)}
    if name == "answer-relevance":
        return {"rubric": "relevant"}
    if name == "g-eval" and isinstance(value, list):
        return {"rubric": [{"criterion": text_of(each), "weight": 1} for each in value]}
    if name not in _ABOUT_CONTEXT:
        return {"rubric": text_of(value)}
    parts = {"value": text_of(value)} if name == "context-recall" else {}
    for needed in ("context",) if parts else ("context", "query"):
        if not (given := variables.get(needed)):
            raise UnsupportedError(f'the test has no variable "{needed}"')
        parts[needed] = "\n\n".join(map(text_of, given if isinstance(given, list) else [given]))
    return {"rubric": _ABOUT_CONTEXT[name].format(**parts)}


def _threshold(assertion: Assertion) -> float:
    """Also the threshold around it, or a case could pass that did not before."""
    usual = _BARS.get(assertion.name, _JUDGES_BAR)
    bar = usual if assertion.threshold is None else assertion.threshold
    if assertion.name in _YES_OR_NO:
        bar = max(bar, usual)
    if assertion.min_score is None:
        return bar
    around = min(1, assertion.min_score)
    return min(bar, round(1 - around, 12)) if assertion.negated else max(bar, around)
