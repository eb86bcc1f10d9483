"""What a configuration sends for a case: its prompt variant, and the context that fits."""

import json
from collections.abc import Iterable, Sequence

from llmeval_tui.core.checks.json_values import find
from llmeval_tui.core.model.prompt import Dialogue, Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.suite.nested_values import opened_for, parsed
from llmeval_tui.core.suite.schema import Configuration, ContextItem, SuiteSettings
from llmeval_tui.core.suite.suite import Case
from llmeval_tui.core.suite.templates import template


def build_prompt(settings: SuiteSettings, configuration: Configuration, case: Case) -> Prompt:
    instructions, text = case.instructions, case.input
    if variant := configuration.prompt:
        variables = variant_variables(case)
        if variant.instructions is not None:
            instructions = _filled(variant.instructions, variables)
        if variant.input is not None:
            text = _filled(variant.input, variables)
    kept_ids: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    if case.context:
        kept, left_out = _pack(case.context, configuration.spec.max_context_bytes)
        kept_ids = tuple(item.id for item in kept)
        instructions = _joined([instructions, *(_rendered(item) for item in kept if item.stable)])
        text = _joined([*(_rendered(item) for item in kept if not item.stable), text])
    return Prompt(
        input=text,
        instructions=instructions,
        messages=case.messages,
        attachments=case.attachments,
        case_id=case.id,
        variables=case.variables,
        max_steps=settings.run.max_steps,
        recorded_output=recorded_answer(configuration.spec, case),
        tool_results=case.tool_results,
        workspace=case.workspace,
        context_kept=kept_ids,
        context_left_out=left_out,
        dialogue=(
            Dialogue(opening=case.input or text, turns=case.turns, user=case.user)
            if case.turns or case.user
            else None
        ),
        state=case.state,
    )


def reference_context(case: Case) -> str:
    """All of the case's context, whatever a configuration had room for."""
    return _joined(map(_rendered, sorted(case.context, key=lambda item: item.id)))


def variant_variables(case: Case) -> dict[str, Json]:
    return {
        "case_id": case.id,
        **case.variables,
        "input": case.input,
        "instructions": case.instructions,
    }


def recorded_answer(spec: Spec, case: Case) -> str | None:
    """The case's `output` or the spec's `column`, at its `output_pointer`. None if it has none."""
    value = case.output if spec.column is None else case.variables.get(spec.column)
    if spec.output_pointer and spec.kind.answers == "recording":
        try:
            value = find(parsed(value), spec.output_pointer)
        except LookupError:
            return None
    return None if value is None else as_text(value)


def _filled(text: str, variables: dict[str, Json]) -> str:
    return template(text).render(opened_for(text, variables))


def rendered_bytes(item: ContextItem) -> int:
    """What the item adds to a prompt, with its marks and the blank line beside it."""
    return len(utf8(_rendered(item))) + 2


def _pack(
    items: Sequence[ContextItem], room: int | None
) -> tuple[list[ContextItem], tuple[str, ...]]:
    """The items that are sent and the ids of those that are not, both in id order."""
    left_out = set()
    if room is not None:
        for item in sorted(items, key=lambda item: (not item.required, -item.priority, item.id)):
            size = rendered_bytes(item)
            if size <= room or item.required:
                room -= size
            else:
                left_out.add(item.id)
    kept = sorted((item for item in items if item.id not in left_out), key=lambda item: item.id)
    return kept, tuple(sorted(left_out))


def _rendered(item: ContextItem) -> str:
    text = item.text.replace("</reference_data", "<\\/reference_data")
    name = json.dumps(item.id, ensure_ascii=False)
    return f"<reference_data id={name}>\n{text}\n</reference_data>"


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))
