"""The checks of every case. What cannot be converted becomes a `todo`, which never passes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from llmeval_tui.core.importers.promptfoo import nunjucks
from llmeval_tui.core.importers.promptfoo.assertions import (
    CheckData,
    difference,
    filled_value,
    to_checks,
)
from llmeval_tui.core.importers.promptfoo.cases import Case
from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.judges import Judges
from llmeval_tui.core.importers.promptfoo.keys import HOLDS_A_KEY
from llmeval_tui.core.importers.promptfoo.providers import with_texts
from llmeval_tui.core.importers.promptfoo.schema import Assertion, entries
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.providers.keys import VENDOR_KEY
from llmeval_tui.core.suite.check_lists import CheckBuilder
from llmeval_tui.core.suite.problems import InvalidError
from llmeval_tui.core.suite.template_errors import TemplateError
from llmeval_tui.core.suite.templates import template, texts_in

_ANSWERED: CheckData = {"id": "answered", "kind": "character_count", "min": 0}
_STRICTER = "every check must pass, so a case that passed on its weighted score can fail"


class Checks:
    def __init__(self, folder: Path, judges: Judges, findings: Findings) -> None:
        self._folder = folder
        self._judges = judges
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
            checks += map(_todo, case.gaps)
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
                for at, member in self._flattened(entries(assertion.members, f"{place}.assert")):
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
        try:
            checks = self._converted(case, _at_least(assertion, case.threshold))
        except UnsupportedError as error:
            self._findings.unsupported(assertion.type, place, str(error))
            return [_todo(f"{assertion.type} at {place}: {error}")]
        notes = [note for check in checks if (note := difference(check))]
        if not all(nunjucks.is_plain(text) for _, text in texts_in(assertion.value)):
            notes.append(nunjucks.DIALECT)
        for note in notes:
            self._findings.approximated(assertion.type, place, note)
        self._findings.converted(assertion.type, place)
        return checks

    def _converted(self, case: Case, assertion: Assertion) -> list[CheckData]:
        if case.options.transform and not assertion.type.endswith(("cost", "latency")):
            raise UnsupportedError("it grades what a transform gives, and code is not run")
        value = filled_value(
            assertion,
            self._folder,
            lambda text: nunjucks.render(nunjucks.to_jinja(text), case.variables),
        )
        if VENDOR_KEY.search(as_text(value)):
            raise UnsupportedError(HOLDS_A_KEY)
        checks = to_checks(assertion, value)
        for check in checks:
            try:
                self._builder.build(check)
            except InvalidError as error:
                raise UnsupportedError(error.problems[0].message) from None
            if check["kind"] == "judge":
                if case.options.rubric_prompt or "rubricPrompt" in assertion.others:
                    raise UnsupportedError("a judge here cannot take its rubricPrompt")
                check["judge"] = self._judges.id_of(assertion.provider or case.options.provider)
        return _labelled(checks, assertion)

    def _as_templates(
        self, assertion: Assertion, cases: Sequence[Case], each: list[list[CheckData]]
    ) -> list[CheckData]:
        """Default checks that, once filled, are exactly those of `each` case, if there are any."""
        candidates = [each[0]]
        with suppress(UnsupportedError):
            unfilled = to_checks(
                assertion, filled_value(assertion, self._folder, nunjucks.to_jinja)
            )
            candidates.insert(0, [old | new for old, new in zip(each[0], unfilled, strict=False)])
        for candidate in candidates:
            with suppress(TemplateError):
                if all(_filled(candidate, c) == own for c, own in zip(cases, each, strict=True)):
                    return candidate
        return []


def _filled(checks: list[CheckData], case: Case) -> Json:
    return with_texts(checks, lambda text: template(text).render(case.variables))


def _at_least(assertion: Assertion, threshold: float | None) -> Assertion:
    """A rubric has to reach the threshold around it, or a case could pass that did not before."""
    if threshold is None or assertion.type != "llm-rubric":
        return assertion
    bar = min(1, max(threshold, assertion.threshold or 0))
    return assertion.model_copy(update={"threshold": bar})


def _labelled(checks: list[CheckData], assertion: Assertion) -> list[CheckData]:
    return [{"id": assertion.metric, **check} if assertion.metric else check for check in checks]


def _todo(note: str) -> CheckData:
    return {"kind": "todo", "note": f"promptfoo's {note}"}
