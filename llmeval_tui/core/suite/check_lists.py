"""Checks from their data: named, validated, bound to their files, and shared when equal."""

import pickle
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.checks.kinds import KINDS
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.wording import listed, quoted, suggest
from llmeval_tui.core.suite.problems import InvalidError, Problem, Problems
from llmeval_tui.core.suite.shapes import CHECK
from llmeval_tui.core.suite.validation import validate, wrong_type

_MOST_REMEMBERED = 4096
"""Enough for checks that recur. A dataset may have another check in every row."""


class CheckBuilder:
    def __init__(
        self, directory: Path, judges: Sequence[str] | None, embedders: Sequence[str] | None = None
    ) -> None:
        """With None for either, a check's choice among them is left for whoever runs it."""
        self.directory = directory
        self._models = {"judge": judges, "embedder": embedders}
        self._built: dict[bytes, Check] = {}

    def build(self, data: Json) -> Check:
        """Raises InvalidError."""
        # As a key, a pickle tells true from 1, and two decimals that round to one float.
        key = pickle.dumps(data)
        if (check := self._built.get(key)) is None:
            if len(self._built) == _MOST_REMEMBERED:
                self._built.clear()
            check = self._with_models(validate_check(data))
            try:
                check = self._built[key] = check.bind(self.directory)
            except ValueError as error:
                raise InvalidError(Problem((), plain(str(error)))) from None
        return check

    def build_all(
        self, items: list[Json], keys: Keys, problems: Problems, owner: str = ""
    ) -> tuple[Check, ...]:
        """Those that are valid. The problems of the rest are added."""
        checks = []
        for index, data in enumerate(items):
            try:
                checks.append(self.build(data))
            except InvalidError as error:
                problems.add_under((*keys, index), error.problems, owner)
        return tuple(checks)

    def _with_models(self, check: Check) -> Check:
        for role, name in check.needs().models.items():
            if (known := self._models.get(role)) is not None and name not in known:
                check = check.model_copy(update={role: _only_model(role, name, known)})
        return check


def _only_model(role: str, name: str, known: Sequence[str]) -> str:
    """The model of a check that names none. Raises InvalidError if it names an unknown one."""
    if not known:
        fix = f'Add "{role}s" to the suite: a list of {{id, spec}}.'
        raise InvalidError(Problem((role,), f"the suite has no {role} for this check", fix))
    if name:
        fix = suggest(name, known, f"{role}s")
        raise InvalidError(Problem((role,), f"unknown {role} {quoted(name)}", fix))
    if len(known) > 1:
        fix = f'Set "{role}" to one of: {listed(known)}.'
        raise InvalidError(Problem((), f"the suite has several {role}s", fix))
    return known[0]


def validate_check(data: Json) -> Check:
    """Raises InvalidError."""
    if not isinstance(data, dict):
        problem = wrong_type((), CHECK, data)
        raise InvalidError(problem._replace(fix="Write a check as {kind: contains, text: …}."))
    if "kind" not in data:
        fix = f"Add it, as one of: {listed(KINDS, len(KINDS))}."
        raise InvalidError(Problem((), 'the check has no "kind"', fix))
    kind = str(data["kind"])
    if kind not in KINDS:
        fix = suggest(kind, KINDS, "kinds", len(KINDS))
        raise InvalidError(Problem(("kind",), f"unknown check kind {quoted(kind)}", fix))
    check = validate(KINDS[kind], data)
    # Pydantic gives each model a set of its own, which is larger than all the rest of a check.
    object.__setattr__(check, "__pydantic_fields_set__", _shared(*sorted(check.model_fields_set)))
    return check


@cache
def _shared(*names: str) -> set[str]:
    return set(names)


def with_ids(
    items: list[Json], keys: Keys, problems: Problems, taken: Collection[str] = ()
) -> list[Json]:
    """The checks, where one without an id is named for its kind: `contains`, `contains-2`."""
    used = set(taken)
    for index, data in enumerate(items):
        name = data.get("id") if isinstance(data, dict) else None
        if name and isinstance(name, str):
            if name in used:
                other = "a default or an earlier check" if name in taken else "another check"
                message = f"the id {quoted(name)} is that of {other}"
                problems.add((*keys, index, "id"), message, "Give each check its own id.")
            used.add(name)
    named = []
    for data in items:
        if isinstance(data, dict) and data.get("id", "") == "":
            name = unused_name(str(data.get("kind")), used)
            used.add(name)
            data = {**data, "id": name}
        named.append(data)
    return named


def unused_name(stem: str, used: Collection[str]) -> str:
    name, number = stem, 1
    while name in used:
        number += 1
        name = f"{stem}-{number}"
    return name
