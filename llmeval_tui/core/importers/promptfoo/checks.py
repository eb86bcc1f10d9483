"""The checks of every case. What cannot be converted becomes a `todo`, which never passes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from llmeval_tui.core.importers.promptfoo import javascript, nunjucks, scores
from llmeval_tui.core.importers.promptfoo.assertions import (
    CheckData,
    difference,
    filled_value,
    text_of,
    to_check,
)
from llmeval_tui.core.importers.promptfoo.cases import Case
from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.judges import Graders
from llmeval_tui.core.importers.promptfoo.keys import HOLDS_A_KEY
from llmeval_tui.core.importers.promptfoo.providers import with_texts
from llmeval_tui.core.importers.promptfoo.schema import Assertion, entries
from llmeval_tui.core.importers.promptfoo.scripts import Scripts, names_a_script
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.providers.keys import VENDOR_KEY
from llmeval_tui.core.suite.check_lists import CheckBuilder
from llmeval_tui.core.suite.problems import InvalidError
from llmeval_tui.core.suite.template_errors import TemplateError
from llmeval_tui.core.suite.templates import template, texts_in

_ANSWERED: CheckData = {"id": "answered", "kind": "character_count", "min": 0}
_HARMLESS_FIELDS = frozenset({"config", "description", "rubricPrompt"})
_LANGUAGES = ("javascript", "python")
_OWN_VARIABLES = {name: f"{{{{ {name} }}}}" for name in ("context", "query")}
_STRICTER = "every check must pass, so a case that passed on its weighted score can fail"


class Checks:
    def __init__(
        self, folder: Path, graders: Sequence[Graders], scripts: Scripts, findings: Findings
    ) -> None:
        self._folder = folder
        self._graders: dict[str, Graders] = {each.role: each for each in graders}
        self._scripts = scripts
        self._findings = findings
        self._builder = CheckBuilder(folder, None)

    def of(
        self, defaults: list[Json], cases: Sequence[Case]
    ) -> tuple[list[CheckData], list[list[CheckData]]]:
        """Those that all the cases share, and the rest of each case's."""
        shared: list[CheckData] = []
        own: list[list[CheckData]] = [[] for _ in cases]
        for place, assertion in self._flattened(entries(defaults, "defaultTest.assert")):
            each = [
                [] if case.options.disable_default_asserts else self._for(case, assertion, place)
                for case in cases
            ]
            if common := self._as_templates(assertion, cases, each):
                shared += common
            else:
                own = [before + more for before, more in zip(own, each, strict=True)]
        for case, checks in zip(cases, own, strict=True):
            for place, assertion in self._flattened(case.assertions):
                checks += self._for(case, assertion, place)
            weightless = bool(defaults or case.assertions) and not (shared or checks)
            self._add_threshold(case, best_score=0 if weightless else 1)
            checks += map(todo, case.gaps)
            if not shared and not checks:
                note = "nothing is asserted, so as in promptfoo any complete answer passes"
                self._findings.approximated("test", case.place, note)
                checks.append(_ANSWERED)
        return shared, own

    def _flattened(self, written: list[tuple[str, Json]]) -> Iterator[tuple[str, Assertion]]:
        """Those that can fail a test, with the members of each set in its place."""
        for place, data in written:
            assertion = Assertion.read(data, place)
            is_set = assertion.type == "assert-set"
            if assertion.weight == 0 and not is_set:
                note = "its weight of 0 never fails a test, so it is left out"
                self._findings.approximated(assertion.type, place, note)
            elif is_set and not assertion.others and (assertion.threshold or 0) <= 1:
                if assertion.threshold is None:
                    self._findings.converted(assertion.type, place)
                else:
                    self._findings.approximated(assertion.type, place, _STRICTER)
                members = list(self._flattened(entries(assertion.members, f"{place}.assert")))
                for at, member in members or [(place, assertion)]:
                    yield at, _at_least(member, assertion.threshold)
            else:
                yield place, assertion

    def _add_threshold(self, case: Case, best_score: int) -> None:
        if case.threshold is not None and case.threshold > best_score:
            reason = f"its checks add up to no more than {best_score}"
            case.lose(self._findings, "threshold", case.place, reason)
        elif case.threshold == 1:
            self._findings.converted("threshold", case.place)
        elif case.threshold is not None:
            self._findings.approximated("threshold", case.place, _STRICTER)

    def _for(self, case: Case, assertion: Assertion, place: str) -> list[CheckData]:
        assertion = _at_least(assertion, case.threshold)
        if _is_weightless_set(assertion) and not assertion.min_score:
            return []
        try:
            checks = self._converted(case, assertion)
        except UnsupportedError as error:
            self._findings.unsupported(assertion.type, place, str(error))
            return [todo(f"{assertion.type} at {place}: {error}")]
        notes = [note for check in checks if (note := difference(check))]
        if not all(nunjucks.is_plain(text) for _, text in texts_in(assertion.value)):
            notes.append(nunjucks.DIALECT)
        for note in notes:
            self._findings.approximated(assertion.type, place, note)
        needs = "it needs Node" if checks[0]["kind"] == "command" else ""
        self._findings.converted(assertion.type, place, needs)
        return _labelled(checks, assertion)

    def _converted(self, case: Case, assertion: Assertion) -> list[CheckData]:
        if case.options.transform and not assertion.type.endswith(("cost", "latency")):
            raise UnsupportedError("it grades what a transform gives, and code is not run")
        if unknown := sorted(assertion.others.keys() - _HARMLESS_FIELDS):
            raise UnsupportedError(f'its "{unknown[0]}" has no equivalent')
        is_code, value = assertion.name in _LANGUAGES, assertion.value
        if not (is_code and names_a_script(value)):
            value = filled_value(
                assertion,
                self._folder,
                lambda text: nunjucks.render(nunjucks.to_jinja(text), case.variables),
            )
        if VENDOR_KEY.search(as_text([value, assertion.others.get("config")])):
            raise UnsupportedError(HOLDS_A_KEY)
        if is_code:
            checks = self._from_code(assertion, value, case)
        else:
            checks = self._without_code(assertion, value, case.variables)
        for check in checks:
            self._complete(check, case, assertion)
        return checks

    def _from_code(self, assertion: Assertion, value: Json, case: Case) -> list[CheckData]:
        """Plain checks where its shape shows what it does with a text."""
        if not self._scripts.gets_objects(case):
            with suppress(UnsupportedError):
                return self._without_code(assertion, value, case.variables)
        return [self._scripts.check(assertion, value, case)]

    def _without_code(
        self, assertion: Assertion, value: Json, variables: Mapping[str, Json]
    ) -> list[CheckData]:
        """The checks of an assertion that needs none of the user's code."""
        if assertion.type == "javascript":
            checks = javascript.to_checks(text_of(value))
        elif assertion.name in scores.TYPES:
            checks = scores.scored_checks(assertion, value, variables)
        else:
            checks = [to_check(assertion, value)]
        for check in checks:
            if "entry" in check:
                check["entry"] = self._scripts.entry(check["entry"])
        return checks

    def _complete(self, check: CheckData, case: Case, assertion: Assertion) -> None:
        """Validate it, and name the model that grades it."""
        try:
            built = self._builder.build(check)
        except InvalidError as error:
            raise UnsupportedError(error.problems[0].message) from None
        has_prompt = case.options.rubric_prompt or "rubricPrompt" in assertion.others
        if check["kind"] == "judge" and has_prompt:
            raise UnsupportedError("a judge here cannot take its rubricPrompt")
        for role in built.needs().models:
            check[role] = self._graders[role].id_of(assertion.provider or case.options.provider)

    def _as_templates(
        self, assertion: Assertion, cases: Sequence[Case], each: list[list[CheckData]]
    ) -> list[CheckData]:
        """Default checks that, once filled, are exactly those of `each` case, if there are any."""
        candidates = [each[0]]
        with suppress(UnsupportedError):
            value = filled_value(assertion, self._folder, nunjucks.to_jinja)
            unfilled = self._without_code(
                _at_least(assertion, cases[0].threshold), value, _OWN_VARIABLES
            )
            pairs = zip(each[0], _labelled(unfilled, assertion), strict=False)
            # In `args`, a template would give a number where a text is meant.
            if not any("args" in check for check in unfilled):
                candidates.insert(0, [old | new for old, new in pairs])
        for candidate in candidates:
            with suppress(TemplateError):
                if all(_filled(candidate, c) == own for c, own in zip(cases, each, strict=True)):
                    return candidate
        return []


def _filled(checks: list[CheckData], case: Case) -> Json:
    return with_texts(checks, lambda text: template(text).render(case.variables))


def _is_weightless_set(assertion: Assertion) -> bool:
    """It passes with a score of 0, so it fails only where a threshold applies."""
    weights = (isinstance(each, dict) and each.get("weight") == 0 for each in assertion.members)
    is_plain_set = assertion.type == "assert-set" and not assertion.others
    return is_plain_set and not assertion.threshold and all(weights)


def _at_least(assertion: Assertion, threshold: float | None) -> Assertion:
    if threshold is None:
        return assertion
    return assertion.model_copy(update={"min_score": max(threshold, assertion.min_score or 0)})


def _labelled(checks: list[CheckData], assertion: Assertion) -> list[CheckData]:
    if not assertion.metric:
        return checks
    return [{"id": "", **check} | {"id": assertion.metric} for check in checks]


def todo(note: str) -> CheckData:
    return {"kind": "todo", "note": f"promptfoo's {note}"}
