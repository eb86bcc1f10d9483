"""A row of a CSV or XLSX table, with promptfoo's `__` columns, as a test."""

import re
from collections.abc import Mapping

from llmeval_tui.core.model.strict import Json

EXPECTED = "__expected"

_TYPES = (
    r"i?contains(?:-all|-any)?|(?:contains|is)-(?:html|json|sql|xml)|equals|regex|starts-with"
    r"|word-count|cost|latency|javascript|python|ruby|webhook|(?:llm|agent|search)-rubric"
    r"|(?:answer|context|conversation)-relevance|context-(?:faithfulness|recall)|factuality"
    r"|model-graded-(?:closedqa|factuality)|g-eval|pi|classifier|moderation|guardrails|is-refusal"
    r"|bleu|gleu|meteor|rouge-[lns]|levenshtein|similar|perplexity(?:-score)?|finish-reason"
    r"|is-valid-(?:openai-)?(?:function|tools)-call|tool-call-f1|skill-used|trajectory:[a-z-]+"
    r"|trace-(?:error-spans|span-count|span-duration)|fn|eval|grade"
)
_CELL = re.compile(rf"((?:not-)?(?:{_TYPES}))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_SHORT_TYPES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_THRESHOLD_COLUMN = re.compile(r"__config:__expected(\d*):threshold")
_CELL_THRESHOLDS = {
    "similar": 0.8,
    **dict.fromkeys(("cost", "latency", "levenshtein", "rouge-n", "answer-relevance"), 0.75),
    **dict.fromkeys(("context-faithfulness", "context-recall", "context-relevance"), 0.75),
}
"""For a cell that gives none. They are not those of an assertion in the configuration."""
_FIELDS = {
    "__description": "description",
    "__providerOutput": "providerOutput",
    "__threshold": "threshold",
}


def to_test(row: Mapping[str, str]) -> dict[str, Json]:
    test: dict[str, Json] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for column, cell in row.items():
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif cell.strip():
            _add_special(test, column, cell)
    for column, cell in row.items():
        if cell.strip() and (match := _THRESHOLD_COLUMN.fullmatch(column)):
            number = int(match[1] or 1)
            for assertion in test["assert"][number - 1 : number]:
                assertion["threshold"] = cell
    for assertion in test["assert"]:
        assertion["metric"] = row.get("__metric")
    return test


def _add_special(test: dict[str, Json], column: str, cell: str) -> None:
    if column.startswith(EXPECTED):
        test["assert"].append(_assertion(cell.strip()))
    elif column in _FIELDS:
        test[_FIELDS[column]] = cell
    elif column in ("__prefix", "__suffix"):
        test["options"][column[2:]] = cell
    elif column.startswith("__metadata:"):
        name = column.removeprefix("__metadata:")
        items = [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", cell)]
        test["metadata"][name.removesuffix("[]")] = items if name.endswith("[]") else cell
    elif column != "__metric" and not _THRESHOLD_COLUMN.fullmatch(column):
        test[column] = cell  # Unknown, and so reported like any other unknown field of a test.


def _assertion(cell: str) -> dict[str, Json]:
    match = _CELL.fullmatch(cell)
    if not match or (match[1] in _SHORT_TYPES and match[3] is None):
        return {"type": "equals", "value": cell}
    name, threshold, value = match.groups()
    threshold = threshold or _CELL_THRESHOLDS.get(name.removeprefix("not-"))
    name = _SHORT_TYPES.get(name, name)
    return {"type": name, "value": value and value.strip(), "threshold": threshold}
