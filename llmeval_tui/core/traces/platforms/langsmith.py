"""A run as LangSmith's API and its client's `Run` give it, alone or with its `child_runs`."""

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.platforms.common import as_attributes, nanoseconds, parent_id, span_id
from llmeval_tui.core.traces.values import as_object, first, parsed

_NOT_FAILED = (None, "success", "completed")


def run_spans(run: Json) -> list[Span]:
    return [
        _span(run),
        *(span for child in run.get("child_runs") or () for span in run_spans(child)),
    ]


def _span(run: Json) -> Span:
    extra = as_object(run.get("extra"))
    metadata = as_object(extra.get("metadata"))
    kind = run["run_type"]
    inputs, outputs = as_object(run.get("inputs")), as_object(run.get("outputs"))
    attributes = {
        "openinference.span.kind": kind,
        "input.value": _given(inputs, kind),
        # The client wraps whatever is not an object, and a response has an `output` of its own.
        "output.value": (outputs or None) if "object" in outputs else _returned(outputs),
        "session.id": first(metadata, "thread_id", "session_id", "conversation_id"),
    }
    if kind == "tool":
        attributes["tool.name"] = run["name"]
    elif kind == "llm":
        attributes |= _model(run, extra, metadata)
    status = run.get("status")
    error = run.get("error") or ("error" if status == "error" else None)
    return Span(
        trace_id=span_id(run["trace_id"]),
        id=span_id(run["id"]),
        parent_id=parent_id(run.get("parent_run_id")),
        name=str(run.get("name") or ""),
        start_ns=nanoseconds(run["start_time"]),
        end_ns=nanoseconds(run.get("end_time")),
        attributes=as_attributes(attributes),
        error=str(error) if error else None,
        in_doubt=not error and (status not in _NOT_FAILED or not run.get("end_time")),
        resource={**metadata, "metadata": metadata, "extra": {"metadata": metadata}},
        child_ids=tuple(map(span_id, run.get("child_run_ids") or ())),
    )


def _given(inputs: dict[str, Json], kind: str) -> Json:
    """Empty inputs may have been hidden, so they are unknown."""
    only = next(iter(inputs.values())) if len(inputs) == 1 else None
    if kind == "tool":
        # LangChain puts a tool's arguments under `input` where it has them only as text.
        is_wrapped = "input" in inputs and isinstance(only, str) and only.startswith("{")
        return only if is_wrapped else inputs or None
    return only if isinstance(only, str) and "messages" not in inputs else inputs or None


def _returned(outputs: dict[str, Json]) -> Json:
    return outputs.get("output", outputs or None)


def _model(run: Json, extra: dict[str, Json], metadata: dict[str, Json]) -> dict[str, Json]:
    outputs = as_object(run.get("outputs"))
    usage = as_object(outputs.get("usage_metadata") or metadata.get("usage_metadata"))
    details = as_object(run.get("prompt_token_details") or usage.get("input_token_details"))
    counted = bool(run.get("prompt_tokens"))
    tools = as_object(extra.get("invocation_params")).get("tools")
    return {
        "output.mime_type": "text/plain" if isinstance(outputs.get("output"), str) else None,
        "llm.provider": metadata.get("ls_provider"),
        "llm.model_name": metadata.get("ls_model_name"),
        "llm.token_count.prompt": run["prompt_tokens"] if counted else usage.get("input_tokens"),
        "llm.token_count.completion": (
            run.get("completion_tokens") if counted else usage.get("output_tokens")
        ),
        "llm.token_count.prompt_details.cache_read": details.get("cache_read"),
        "llm.token_count.prompt_details.cache_write": details.get("cache_creation"),
        "llm.cost.total": parsed(run.get("total_cost")) or None,
        "gen_ai.tool.definitions": tools or as_object(run.get("inputs")).get("tools"),
    }
