"""The filters of a run. One that matches nothing is a mistake, not an empty run."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, Suite


def select_cases(
    suite: Suite, *, globs: Sequence[str] = (), tags: Sequence[str] = (), limit: int | None = None
) -> Sequence[Case]:
    """The first `limit` cases that match any of `globs` and have any of `tags`, in suite order."""
    if limit is not None and limit < 1:
        raise InputError(f"a limit of {limit} leaves no case to run. Give 1 or more.")
    cases = suite.cases
    if globs:
        ids = _matching_ids(suite, globs)
        cases = tuple(case for case in cases if case.id in ids)
    if tags:
        known = {tag for case in suite.cases for tag in case.tags}
        for tag in tags:
            if tag not in known:
                hint = suggest(tag, sorted(known), "tags")
                raise InputError(f"no case has the tag {quoted(tag)}. {hint}")
        cases = tuple(case for case in cases if any(tag in tags for tag in case.tags))
        if not cases:
            raise InputError(
                f"no case that matches {' or '.join(map(quoted, globs))} has the tag "
                f"{' or '.join(map(quoted, tags))}. Leave out one of the two filters."
            )
    return cases if limit is None else cases[:limit]


def select_configurations(suite: Suite, ids: Sequence[str]) -> list[Configuration]:
    """Those named, in suite order, or all of them if none is."""
    known = [configuration.id for configuration in suite.configurations]
    for wanted in ids:
        if wanted not in known:
            hint = suggest(wanted, known, "configurations")
            raise InputError(f"the suite has no configuration {quoted(wanted)}. {hint}")
    return [each for each in suite.configurations if not ids or each.id in ids]


def _matching_ids(suite: Suite, globs: Sequence[str]) -> set[str]:
    known = dict.fromkeys(case.id for case in suite.cases)
    matched: set[str] = set()
    for glob in globs:
        # An exact id is no pattern, so that `sum[1]` picks that case and not `sum1`.
        found = [glob] if glob in known else [name for name in known if fnmatchcase(name, glob)]
        if not found:
            raise InputError(f"no case matches {quoted(glob)}. {suggest(glob, known, 'ids', 5)}")
        matched.update(found)
    return matched
