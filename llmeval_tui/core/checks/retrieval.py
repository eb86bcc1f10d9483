"""The check for a retriever. Its figures are trec_eval's, with every relevant id worth one."""

import math
import re
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from llmeval_tui.core.checks import exact_json
from llmeval_tui.core.checks.base import Kind
from llmeval_tui.core.checks.json_answers import JsonCheck
from llmeval_tui.core.checks.quoting import clipped
from llmeval_tui.core.checks.scored import ThresholdCheck
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.verdict import Verdict

_SEPARATOR = re.compile(r"[,;|\n]")


class Retrieval(ThresholdCheck, JsonCheck):
    """The agent's `retrieved`, or an answer that is a JSON list of ids, has the relevant ids."""

    kind: Kind[Literal["retrieval"]]
    relevant: list[str] | str = Field(
        description="The ids that should be found: a list, its JSON text, or one text to `split`."
    )
    metric: Literal["recall", "precision", "mrr", "ndcg"] = Field(
        default="recall", description="`recall`, `precision`, `mrr` or `ndcg`."
    )
    k: int | None = Field(
        default=None, ge=1, description="Count only the first so many. Default: all."
    )
    split: str | None = Field(
        default=None, min_length=1, description="The separator between the ids in a text."
    )

    @field_validator("relevant", mode="before")
    @classmethod
    def _takes_numbers(cls, relevant: Json) -> Json:
        return str(relevant) if type(relevant) is int else _ids_in(relevant) or relevant

    @model_validator(mode="after")
    def _lists_something(self) -> Self:
        if not self.relevant_ids:
            raise ValueError("relevant needs at least one id")
        return self

    @property
    def relevant_ids(self) -> list[str]:
        ids = self.relevant
        if isinstance(ids, str):
            if ids.lstrip().startswith("["):
                if (listed := _ids_in(exact_json.parse(ids).value)) is None:
                    raise ValueError('relevant is not a JSON list of ids, such as ["a", "b"]')
                ids = listed
            elif not self.split and (mark := _SEPARATOR.search(ids)):
                separator = exact_json.write(mark[0])
                raise ValueError(f"relevant is not a list: write one, or give split: {separator}")
            else:
                ids = [ids]
        parts = (part for each in ids for part in each.split(self.split)) if self.split else ids
        return list(dict.fromkeys(filter(None, map(str.strip, parts))))

    def _missing_evidence(self, outcome: Outcome) -> Verdict | None:
        if outcome.complete and outcome.retrieved is not None and not self.extract:
            return None
        return super()._missing_evidence(outcome)

    def _test(self, outcome: Outcome) -> Verdict:
        if outcome.retrieved is not None and not self.extract:
            found = [passage.id.strip() for passage in outcome.retrieved]
        else:
            value, problem = self._read(outcome)
            if (listed := _ids_in(value)) is None:
                reason = "no `retrieved` was reported, and the answer is no JSON list of ids"
                return Verdict("not_evaluated", reason + (f" ({problem})" if problem else ""))
            found = listed
        found, relevant = found[: self.k], self.relevant_ids
        # An id that comes again, as a second chunk of one document does, wastes its place.
        first_rank = {name: rank for rank, name in reversed(list(enumerate(found, 1)))}
        ranks = sorted(first_rank[name] for name in relevant if name in first_rank)
        score = self._score(ranks, len(found), len(relevant))
        detail = f"relevant: {_listed(relevant)}\nretrieved: {_listed(found)}" if score < 1 else ""
        return replace(
            self._scored(score, detail), relevant=tuple(relevant if outcome.retrieved else ())
        )

    def _score(self, ranks: list[int], found: int, relevant: int) -> float:
        if not ranks:
            return 0.0
        match self.metric:
            case "recall":
                return len(ranks) / relevant
            case "precision":
                return len(ranks) / (self.k or found)
            case "mrr":
                return 1 / ranks[0]
            case "ndcg":
                best = range(1, min(relevant, self.k or relevant) + 1)
                return sum(map(_gain, ranks)) / sum(map(_gain, best))


def _gain(rank: int) -> float:
    return 1 / math.log2(rank + 1)


def _ids_in(value: Json) -> list[str] | None:
    """None unless it is a list of texts, whole numbers, or objects with such an `id`."""
    if not isinstance(value, list):
        return None
    ids = [item.get("id") if isinstance(item, dict) else item for item in value]
    return [str(each).strip() for each in ids] if {*map(type, ids)} <= {str, int} else None


def _listed(ids: list[str]) -> str:
    return clipped(", ".join(ids)) or "nothing"
