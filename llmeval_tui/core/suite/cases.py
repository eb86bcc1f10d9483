"""Making cases: defaults applied, and each case checked against every configuration."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.files.folders import is_folder
from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.files.text_stream import too_large
from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.model.limits import MAX_CASES, MAX_CHECKS, MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.prompt import Message, RecordedResult
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.model.workspace import Workspace
from llmeval_tui.core.suite.attachments import CaseFiles
from llmeval_tui.core.suite.check_lists import CheckBuilder, with_ids
from llmeval_tui.core.suite.compatibility import Pairs
from llmeval_tui.core.suite.conversations import Conversations, conversation_problems, turn_checks
from llmeval_tui.core.suite.defaults import (
    CheckTemplate,
    DefaultChecks,
    FillError,
    Variables,
    render,
)
from llmeval_tui.core.suite.identity import own_text_digest
from llmeval_tui.core.suite.nested_values import WHOLE_CHAT
from llmeval_tui.core.suite.packed_cases import PackedCases
from llmeval_tui.core.suite.problems import InvalidError, Problem, Problems, RowPlace
from llmeval_tui.core.suite.schema import CaseEntry, ContextItem, Defaults
from llmeval_tui.core.suite.suite import Case
from llmeval_tui.core.suite.template_errors import TemplateLimitError
from llmeval_tui.core.suite.templates import is_template, template

_MOST_BAD_FILES = 20
"""Looking for a like name takes long in a large folder."""
_NO_VARIABLES: Variables = {}
_NOTHING_MORE = CaseEntry.model_construct(id="")


@dataclass(slots=True, kw_only=True)
class Entry:
    """A case before the defaults, from a dataset's row or from the suite's `cases`."""

    place: RowPlace | int
    """A row, or an index in `cases`."""
    id: str
    id_is_derived: bool = False
    input: str | None
    instructions: str | None
    variables: Variables
    tags: Sequence[str]
    critical: bool | None
    output: str | None
    written: CaseEntry = _NOTHING_MORE
    """The fields that are lists or mappings."""
    checks: Sequence[Json] = ()
    chat: list[Json] | None = None
    """The messages that a row gave as its input."""
    unused: Sequence[Problem] = ()
    """What looks meant for the case, and is only a variable."""
    unasked: Sequence[Problem] = ()
    """What would change the case, had the suite asked for it."""


class CaseBuilder:
    def __init__(
        self,
        defaults: Defaults,
        pairs: Pairs,
        checks: CheckBuilder,
        conversations: Conversations,
        problems: Problems,
        directory: Path,
        cases: list[Case] | PackedCases,
    ) -> None:
        """Each case is added to `cases`."""
        self._directory = directory
        self._bad_files = 0
        self._cases = cases
        self._defaults = defaults
        self._has_examples = bool(defaults.messages) and not any(
            is_template(turn.content) or turn.attachments for turn in defaults.messages
        )
        self._pairs = pairs
        self._checks = checks
        self._conversations = conversations
        self._problems = problems
        self._default_checks = DefaultChecks(defaults, checks, problems)
        self._places: dict[str, RowPlace | int] = {}
        self._copies: Counter[str] = Counter()
        self._shared_tags: dict[tuple[str, ...], tuple[str, ...]] = {}

    def add(self, entry: Entry) -> None:
        """Adds the case, or its problems."""
        self._claim_id(entry)
        own_checks = self._own_checks(entry)
        dataset = entry.place.file if isinstance(entry.place, RowPlace) else None
        files = CaseFiles(self._directory, dataset)
        try:
            case = self._case(entry, own_checks, files)
            if files.problems or files.default_problems:
                self._report_files(entry, files)
                return
            for problem in self._problems_of(entry, case):
                self._report(entry, problem)
            if entry.unused or entry.unasked:
                self._warn(entry, case)
            self._cases.append(case)
        except FillError as error:
            self._report_template(entry, error)
        except InvalidError as error:
            for problem in error.problems:
                self._report(entry, problem)

    def _claim_id(self, entry: Entry) -> None:
        if len(self._places) == MAX_CASES:
            message = f"the suite has more cases than the limit of {MAX_CASES:,}"
            self._report(entry, Problem((), message, "Split it into several suites."))
            raise self._problems.error()
        if entry.id_is_derived and entry.id in self._places:
            self._copies[entry.id] += 1
            entry.id = f"{entry.id}-{self._copies[entry.id] + 1}"
        if entry.id in self._places:
            first = self._locate(self._places[entry.id], Problem(("id",), ""))
            fix = f"It is first used at {first.place}. Give each case its own id."
            self._report(entry, Problem(("id",), "its id is used twice", fix))
        else:
            self._places[entry.id] = entry.place

    def _own_checks(self, entry: Entry) -> tuple[Check, ...]:
        count = len(entry.checks) + len(self._default_checks.ids)
        count += sum(len(turn.checks) for turn in entry.written.turns)
        if not count:
            fix = 'Add "checks" to the case or to "defaults".'
            self._report(entry, Problem((), "it has no checks", fix))
        elif count > MAX_CHECKS:
            message = f"it has {count:,} checks, more than the limit of {MAX_CHECKS}"
            self._report(entry, Problem(("checks",), message, "Split it into several cases."))
            return ()
        if not (entry.checks or entry.written.turns):
            return ()
        built: list[Check] = []
        taken = set(self._default_checks.ids)
        owner = "in its checks" if isinstance(entry.place, RowPlace) else _name(entry)
        with self._inside(entry) as case_keys:
            for at, items in (("checks",), list(entry.checks)), *turn_checks(entry.written):
                keys = (*case_keys, *at)
                named = with_ids(items, keys, self._problems, taken)
                built += self._checks.build_all(named, keys, self._problems, owner)
                taken.update(check.id for check in built)
        return tuple(built)

    def _warn(self, entry: Entry, case: Case) -> None:
        """No variable is unused if the user's own code is handed them, and may well read it."""
        handed = self._pairs.reads_all or any(check.needs().variables for check in case.checks)
        with self._inside(entry) as keys:
            for problem in *entry.unasked, *(() if handed else entry.unused):
                self._problems.warn(problem._replace(keys=(*keys, *problem.keys)))

    @contextmanager
    def _inside(self, entry: Entry) -> Iterator[Keys]:
        """The keys under which the entry's problems are placed."""
        if isinstance(entry.place, RowPlace):
            with self._problems.in_row(entry.place):
                yield ()
        else:
            yield "cases", entry.place

    def _case(self, entry: Entry, own_checks: tuple[Check, ...], files: CaseFiles) -> Case:
        defaults, written = self._defaults, entry.written
        variables = {**defaults.vars, **entry.variables} if defaults.vars else entry.variables
        scope = {"case_id": entry.id, "instructions": "", **variables}
        for name, text in ("input", entry.input), ("instructions", entry.instructions):
            if text is not None:
                scope[name] = text
        if entry.chat:
            scope[WHOLE_CHAT] = entry.chat
        own = entry.input or scope.get("input"), entry.instructions or scope["instructions"]
        text = _wrapped("input", defaults.input, entry.input, scope)
        instructions = _wrapped("instructions", defaults.instructions, entry.instructions, scope)
        scope.setdefault("input", text)
        attachments = files.defaults(defaults.attachments, scope) + files.own(written.attachments)
        messages = self._messages(written, scope, files)
        turns = self._conversations.turns(written, files)
        return Case(
            id=entry.id,
            input=text,
            instructions=instructions,
            checks=(*self._filled_checks(entry, scope), *own_checks),
            messages=messages,
            attachments=attachments,
            context=(*self._default_context(scope), *written.context),
            variables=files.without_data(_as_spelt(variables)) or _NO_VARIABLES,
            tags=self._tags(entry, scope),
            critical=defaults.critical if entry.critical is None else entry.critical,
            complexity=written.complexity or defaults.complexity,
            output=entry.output,
            tool_results=tuple(
                RecordedResult(
                    tool=each.tool, args=each.args, result=each.returns, error=each.error
                )
                for each in written.tool_results
            ),
            workspace=self._workspace(entry, scope),
            source=written.source,
            fixtures=written.fixture_by_configuration or None,
            turns=turns,
            user=self._conversations.user(written, scope),
            state=self._conversations.state(written),
            group=self._group(written, scope),
            own_text_digest=None if own == (text, instructions) else own_text_digest(*own),
            has_examples=self._has_examples and not written.messages,
        )

    def _filled_checks(self, entry: Entry, scope: Variables) -> Iterator[Check]:
        for check in self._default_checks.entries:
            if not isinstance(check, CheckTemplate):
                yield check
                continue
            try:
                yield check.fill(scope)
            except FillError as error:
                self._report_template(entry, error)
            except InvalidError as error:
                for problem in error.problems:
                    self._report(entry, Problem(("vars",), check.describe(problem), problem.fix))

    def _messages(
        self, written: CaseEntry, scope: Variables, files: CaseFiles
    ) -> tuple[Message, ...]:
        if written.messages:
            return tuple(
                Message(turn.role, turn.content, files.own(turn.attachments, "messages", n))
                for n, turn in enumerate(written.messages)
            )
        return tuple(
            Message(
                turn.role,
                render(turn.content, scope, ("defaults", "messages", n, "content")),
                files.defaults(turn.attachments, scope, "messages", n),
            )
            for n, turn in enumerate(self._defaults.messages)
        )

    def _default_context(self, scope: Variables) -> Iterator[ContextItem]:
        for index, item in enumerate(self._defaults.context):
            if is_template(item.text):
                text = render(item.text, scope, ("defaults", "context", index, "text"))
                item = item.model_copy(update={"text": text})
            yield item

    def _group(self, written: CaseEntry, scope: Variables) -> str:
        default = self._defaults.group
        if written.group or not default:
            return (written.group or "").strip()
        return render(default, scope, ("defaults", "group")).strip()

    def _workspace(self, entry: Entry, scope: Variables) -> Workspace | None:
        path, default = entry.written.workspace, self._defaults.workspace
        if path is None and default is not None:
            path = render(default, scope, ("defaults", "workspace"))
        if path is None:
            return None
        return Workspace(path.strip() and PurePath(path.strip()).as_posix())

    def _workspace_problems(self, case: Case, path: str) -> Iterator[Problem]:
        directory = self._checks.directory
        if not path or not is_folder(directory / path):
            fix = f"Give the path of a folder, from {directory.absolute()}."
            yield Problem(("workspace",), f"its workspace {quoted(path)} is not a folder", fix)
            return
        for check in case.checks:
            if (
                check.stage == "code"
                and check.turn
                and (case.user or check.turn <= len(case.turns))
            ):
                message = f"the check {quoted(check.id)} is for one turn, but would see later files"
                fix = "A workspace is graded as the last turn left it. Leave out the turn."
                yield Problem(("workspace",), message, fix)
        for files in filter(None, (check.needs().files for check in case.checks)):
            if (directory / files).resolve().is_relative_to((directory / path).resolve()):
                message = f"{quoted(files)} is inside its workspace, where the agent would see it"
                yield Problem(("workspace",), message, "Move it out of that folder.")

    def _tags(self, entry: Entry, scope: Variables) -> tuple[str, ...]:
        if not (self._defaults.tags or entry.tags):
            return ()
        common = (
            render(tag, scope, ("defaults", "tags", index)).strip()
            for index, tag in enumerate(self._defaults.tags)
        )
        tags = tuple(dict.fromkeys(filter(None, (*common, *entry.tags))))
        return self._shared_tags.setdefault(tags, tags)

    def _problems_of(self, entry: Entry, case: Case) -> Iterator[Problem]:
        if entry.input is None and not (case.input or case.attachments) and self._pairs.need_input:
            fix = 'Give it an "input", or write "input" under "defaults" as a template.'
            fix = " ".join([fix, *(problem.fix for problem in entry.unasked)])
            yield Problem((), "it has no input", fix)
        for name in "input", "instructions", "output":
            if too_large(getattr(case, name) or ""):
                message = f"its {name} is larger than the limit of {MAX_TEXT_BYTES // MIB} MiB"
                yield Problem((name,), message, "Shorten it.")
        taken = {item.id for item in self._defaults.context}
        for index, item in enumerate(entry.written.context):
            if item.id in taken:
                message = f"the context id {quoted(item.id)} is used twice"
                yield Problem(("context", index, "id"), message, "Give each item its own id.")
            taken.add(item.id)
        yield from conversation_problems(case, entry.written)
        if case.workspace:
            yield from self._workspace_problems(case, case.workspace.path)
        yield from self._pairs.problems(case)

    def _report(self, entry: Entry, problem: Problem) -> None:
        """At the case. Of many cases with one problem, only the first few are shown."""
        if self._problems.admit(problem.message):
            named = problem._replace(message=f"{_name(entry)}: {problem.message}")
            self._problems.extend([self._locate(entry.place, named)], problem.message)

    def _report_files(self, entry: Entry, files: CaseFiles) -> None:
        self._problems.add_under((), files.default_problems)
        for problem in files.problems:
            self._report(entry, problem)
        self._bad_files += 1
        if self._bad_files == _MOST_BAD_FILES:
            message = f"checking stopped here, after {_MOST_BAD_FILES} cases with a bad attachment"
            self._report(entry, Problem((), message, "Mend those first."))
        if self._bad_files == _MOST_BAD_FILES or files.default_problems:
            raise self._problems.error()

    def _report_template(self, entry: Entry, error: FillError) -> None:
        """At the template, for the first case that cannot fill it."""
        if self._problems.admit(group := (error.keys, error.cause.message), shown=1):
            case = _name(entry)
            if isinstance(entry.place, RowPlace):
                case = f"the row at {entry.place.file}:{entry.place.line}"
            message = f"{error.cause.message} for {case}"
            found = self._problems.locate(error.keys, message, error.cause.suggestion())
            self._problems.extend([found], group)
        if isinstance(error.cause, TemplateLimitError):
            raise self._problems.error()  # Every further case could take as long to fail.

    def _locate(self, place: RowPlace | int, problem: Problem) -> Diagnostic:
        if isinstance(place, RowPlace):
            return Diagnostic(*place, 1, problem.message, problem.fix)
        return self._problems.locate(("cases", place, *problem.keys), *problem[1:])


def _name(entry: Entry) -> str:
    return "this row" if entry.id_is_derived else f"case {quoted(entry.id)}"


def _wrapped(name: str, default: str | None, own: str | None, scope: Variables) -> str:
    """The case's own text, unless it has none or the default wraps it."""
    if default is None or (own is not None and name not in template(default).names):
        return own or ""
    return render(default, scope, ("defaults", name))


def _as_spelt(variables: Variables) -> Mapping[str, Json]:
    """With `1.10` as text: a stored run would give it back as 1.1, and so send another prompt."""
    spelt = {
        name: value.text
        for name, value in variables.items()
        if type(value) is ExactNumber and value.text != repr(value)
    }
    return {**variables, **spelt} if spelt else variables
