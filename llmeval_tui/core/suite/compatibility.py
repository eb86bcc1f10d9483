"""What must hold between each case and each configuration before anything is called."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.tool import tool_meant
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.providers.attachments import refusal
from llmeval_tui.core.suite.defaults import FillError, render
from llmeval_tui.core.suite.problems import Problem
from llmeval_tui.core.suite.prompts import recorded_answer, rendered_bytes, variant_variables
from llmeval_tui.core.suite.schema import Configuration, JudgeSpec
from llmeval_tui.core.suite.suite import Case
from llmeval_tui.core.suite.template_errors import UnknownVariableError
from llmeval_tui.core.suite.templates import PLAIN_VARIABLE, texts_in

_IN_EVERY_BODY = frozenset(
    {"input", "instructions", "messages", "attachments", "case_id", "max_steps"}
)


class Pairs:
    def __init__(
        self,
        configurations: Mapping[int, Configuration],
        ids: Sequence[str],
        tools: Sequence[str],
        judges: Iterable[JudgeSpec],
    ) -> None:
        """`configurations` has the valid ones by index, and `ids` names the others too."""
        self._ids = ids
        self._tools = tools
        self._templates: dict[str, Keys] = {}
        self._body_variables: dict[str, Keys] = {}
        for index, each in configurations.items():
            for name, keys in body_variables(each.spec).items():
                self._body_variables.setdefault(name, ("configurations", index, "spec", *keys))
            variant = each.prompt.model_dump() if each.prompt else None
            for keys, text in texts_in(variant, ("configurations", index, "prompt")):
                self._templates.setdefault(text, keys)
        valid = configurations.values()
        self._specs = {each.id: each.spec for each in valid}
        self._judges = {each.id: each.spec for each in judges}
        self._recorded = [each for each in valid if each.spec.kind.answers == "recording"]
        self._caps = {
            each.id: cap for each in valid if (cap := each.spec.max_context_bytes) is not None
        }
        self._without_history = next(
            (each.id for each in valid if body_omits(each.spec, "messages")), None
        )
        self._without_memory = [
            each.id
            for each in valid
            if body_omits(each.spec, "messages") and body_omits(each.spec, "trial_id")
        ]
        self.need_input = any(map(_sends_input, valid))
        self.reads_all = any(map(takes_all_variables, valid))

    def problems(self, case: Case) -> Iterator[Problem]:
        """Raises FillError if the case cannot fill a prompt variant or a request's body."""
        for each in self._recorded:
            if recorded_answer(each.spec, case) is None:
                yield _no_answer(each, case)
        for name in case.fixtures or ():
            if name not in self._ids:
                message = f"a fixture is for the unknown configuration {quoted(name)}"
                fix = suggest(name, self._ids, "configurations")
                yield Problem(("fixture_by_configuration", name), message, fix, at_key=True)
        for index, result in enumerate(case.tool_results):
            if self._tools and result.tool not in self._tools:
                message = f"a result is for the unknown tool {quoted(result.tool)}"
                fix = suggest(result.tool, self._tools, "tools")
                yield Problem(("tool_results", index, "tool"), message, fix)
        if self._tools:
            yield from self._misspelt_tools(case)
        if case.messages and self._without_history:
            message = f'the body of {quoted(self._without_history)} leaves out its "messages"'
            yield Problem(("messages",), message, 'Put "{{ messages }}" in the body.')
        if case.turns or case.user:
            yield from self._conversation_problems("turns" if case.turns else "user")
        if case.context and self._caps:
            yield from self._context_problems(case)
        if case.attachments or case.messages or case.turns:
            yield from self._attachment_problems(case)
        self._fill_templates(case)

    def _attachment_problems(self, case: Case) -> Iterator[Problem]:
        if not (files := attached(case.parts)):
            return
        for name, spec in self._specs.items():
            if why := refusal(spec, [part.attachments for part in case.parts]):
                fix = "Convert or shrink the file, or use another provider."
                yield Problem(("attachments",), f"the configuration {quoted(name)} {why}", fix)
            if attached((case, *case.turns)) and body_omits(spec, "attachments"):
                message = f'the body of {quoted(name)} leaves out its "attachments"'
                yield Problem(("attachments",), message, 'Put "{{ attachments }}" in the body.')
        needs = (check.needs() for check in case.checks)
        for name in {each.models["judge"] for each in needs if each.attachments} & {*self._judges}:
            spec = self._judges[name]
            why = "has a body without them" if body_omits(spec, "attachments") else None
            if why := why or refusal(spec, [files]):
                fix = "Use another judge, or give its checks attachments: false."
                message = f"it has attachments, and the judge {quoted(name)} {why}"
                yield Problem(("attachments",), message, fix)

    def _conversation_problems(self, field: str) -> Iterator[Problem]:
        for each in self._recorded:
            message = f"the configuration {quoted(each.id)} has one answer, and cannot converse"
            fix = 'Give the turns so far as "messages", or grade transcripts with `traces check`.'
            yield Problem((field,), message, fix)
        for name in self._without_memory:
            message = f"the body of {quoted(name)} says nothing of the turns so far"
            fix = 'Put "{{ messages }}" in it, or "{{ trial_id }}" if the server keeps them.'
            yield Problem((field,), message, fix)

    def _misspelt_tools(self, case: Case) -> Iterator[Problem]:
        """A rule against a tool that nobody offers can never fail."""
        for check in case.checks:
            for name in check.needs().tools:
                if name not in self._tools and (meant := tool_meant(name, self._tools)):
                    message = f"the check {quoted(check.id)} names the unknown tool {quoted(name)}"
                    fix = f'Did you mean {quoted(meant)}? If not, add it to "tools".'
                    yield Problem(("checks",), message, fix)

    def _fill_templates(self, case: Case) -> None:
        for name, keys in self._body_variables.items():
            is_given = name == "trial_id" or (name == "state" and case.state is not None)
            if name not in case.variables and not is_given:
                raise FillError(keys, UnknownVariableError(name, variant_variables(case)))
        if self._templates:
            variables = variant_variables(case)
            for text, keys in self._templates.items():
                render(text, variables, keys)

    def _context_problems(self, case: Case) -> Iterator[Problem]:
        needed = sum(rendered_bytes(item) for item in case.context if item.required)
        for name, cap in self._caps.items():
            if needed > cap:
                message = f"its required context does not fit the configuration {quoted(name)}"
                fix = f'Raise "max_context_bytes" from {cap} to {needed}, or require less.'
                yield Problem(("context",), message, fix)


def body_variables(spec: Spec) -> dict[str, Keys]:
    """Those that an `http` spec needs of every case, each with a place where it is used."""
    return {
        name: keys
        for keys, text in texts_in(spec.body, ("body",))
        for name in PLAIN_VARIABLE.findall(text)
        if name not in _IN_EVERY_BODY
    }


def body_omits(spec: Spec, name: str) -> bool:
    """Whether the spec has a `body` of its own, in which `{{ name }}` has no place."""
    used = (PLAIN_VARIABLE.findall(text) for _, text in texts_in(spec.body))
    return spec.body is not None and not any(name in names for names in used)


def takes_all_variables(configuration: Configuration) -> bool:
    """It is handed the whole case, and what it reads of that cannot be seen."""
    spec = configuration.spec
    return spec.kind.answers == "agent" and spec.body is None


def _no_answer(configuration: Configuration, case: Case) -> Problem:
    column, pointer = configuration.spec.column, configuration.spec.output_pointer
    wanted = quoted(column or "output")
    fix = f'The provider "recorded" grades each case\'s {wanted}.'
    if column and column not in case.variables:
        fix = suggest(column, case.variables, "columns") or fix
    elif pointer and (column or case.output is not None):
        wanted = f"value at {quoted(pointer)} of {wanted}"
    return Problem((), f"it has no {wanted} for the configuration {quoted(configuration.id)}", fix)


def _sends_input(configuration: Configuration) -> bool:
    spec, variant = configuration.spec, configuration.prompt
    has_its_own = (variant and variant.input is not None) or spec.body is not None
    return spec.kind.answers != "recording" and not has_its_own
