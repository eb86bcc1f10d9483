"""When two cases are the same case: across runs, for pairing, and within a run, as copies.

A new field of `Case` counts whenever it is set, and needs no line here. Only one that is no part
of what is asked or expected, such as a label for reports, joins `_LABELS`.
"""

from collections.abc import Mapping

from llmeval_tui.core.model.attachment import by_digest
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of, short_digest
from llmeval_tui.core.model.trial import CaseRow
from llmeval_tui.core.suite.suite import Case

OWN_TEXT = frozenset({"input", "instructions"})
_LABELS = frozenset({"id", "tags", "critical", "complexity", "source", "group"})
_ANSWERS = ("output", "fixtures")
"""They belong to a candidate, so they tell copies apart and leave a case paired."""
_DIGESTED = frozenset({"variables", "own_text_digest", "has_examples", "variable_digests"})
_NOT_ASKED = _LABELS | _DIGESTED | {*_ANSWERS}
_AFTER_DEFAULTS = OWN_TEXT | {"dependencies_sha256"}
"""An edit to the prompt under `defaults` changes these, and the case is still the same."""


def case_row(case: Case, data: Mapping[str, Json]) -> CaseRow:
    """`data` is the case as it is stored, without the fields that have their defaults."""
    asked = {name: value for name, value in by_digest(data).items() if name not in _NOT_ASKED}
    sha256 = sha256_of(asked)
    labelled = case.id, sha256, case.complexity, case.tags, case.critical
    if case.variable_digests is None:
        return CaseRow(*labelled, group=case.group)
    prompt = _AFTER_DEFAULTS | {"messages"} if case.has_examples else _AFTER_DEFAULTS
    rest = short_digest({name: asked[name] for name in asked.keys() - prompt})
    text = case.own_text_digest or own_text_digest(case.input, case.instructions)
    read, every, answers = case.variable_digests
    # Recorded answers that come without their questions are not known to be copies.
    unknown = [case.id] if not case.input and (answers or case.output is not None) else []
    return CaseRow(
        *labelled,
        group=case.group,
        identities=tuple(short_digest(rest + text + each) for each in dict.fromkeys((read, every))),
        content=short_digest([sha256, answers, *map(data.get, _ANSWERS), *unknown]),
    )


def own_text_digest(text: Json, instructions: Json) -> str:
    return short_digest([text or "", instructions or ""])
