"""LangChain and LangGraph: a callback handler that joins every run, beside the user's own."""

# mypy: disable-error-code="import-not-found, misc"

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.tracers.context import register_configure_hook

from llmeval_tui.core.targets.child.hooks.recorder import SeenCall, SeenStep, harmless, recorder
from llmeval_tui.core.targets.recording import describe

_MIDDLEWARE = (".before_agent", ".before_model", ".after_model", ".after_agent")
"""How the nodes are named in which guardrails and summaries run."""


def install() -> None:
    # As the variable's default, the handler is found from every thread and task.
    register_configure_hook(ContextVar("llmeval", default=_Handler()), inheritable=True)  # noqa: B039


class _Place(NamedTuple):
    """Where in the agent a run is."""

    agent: str | None = None
    named: str | None = None
    """The name in the run's metadata, which a sub-agent without one inherits from its caller."""
    in_tool: bool = False
    is_prebuilt: bool = False
    """It is `create_agent`'s own loop."""


class _Handler(BaseCallbackHandler):
    run_inline = True

    def __init__(self) -> None:
        self._places: dict[UUID | None, _Place] = {None: _Place()}
        self._calls: dict[UUID, SeenCall] = {}
        self._structured: set[UUID] = set()
        self._steps: dict[UUID, SeenStep] = {}
        self._always_seen: set[str] = set()
        """Tools of `create_agent`, which cannot run unseen as a graph's own functions can."""

    def _enter(self, run: dict[str, Any]) -> _Place:
        place = self._places.get(run.get("parent_run_id"), _Place())
        metadata = run.get("metadata") or {}
        named = metadata.get("lc_agent_name")
        if metadata.get("ls_integration") == "langchain_create_agent":
            place = place._replace(is_prebuilt=True)
        if named and named != place.named:
            place = place._replace(agent=named, named=named)
        self._places[run["run_id"]] = place
        return place

    @harmless
    def on_chain_start(self, *_: Any, **run: Any) -> None:
        self._enter(run)

    on_retriever_start = on_chain_start

    @harmless
    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        inner = self._places.get(run_id, _Place()).in_tool
        for update in _updates(outputs):
            for message in _tool_messages(update.get("messages")):
                if update.get("structured_response") is None:
                    self._settle(message)
                else:
                    recorder.was_the_reply(message.tool_call_id, inner=inner)

    @harmless
    def on_chat_model_start(self, _: Any, prompts: list[Any], **run: Any) -> None:
        for message in _tool_messages(prompts[0]):
            self._settle(message)
        place, metadata = self._enter(run), run.get("metadata") or {}
        inner = place.in_tool or str(metadata.get("langgraph_node")).endswith(_MIDDLEWARE)
        call = self._calls[run["run_id"]] = recorder.model_started(place.agent, inner=inner)
        call.model, call.provider = metadata.get("ls_model_name"), metadata.get("ls_provider")
        offered = (run.get("invocation_params") or {}).get("tools") or ()
        recorder.offered(names := _names(offered))
        if place.is_prebuilt:
            self._always_seen.update(names)
        # `with_structured_output` may get its answer as a call of the one tool that it offers.
        if "ls_structured_output_format" in (run.get("options") or {}) and len(offered) == 1:
            form = run["options"]["ls_structured_output_format"]
            if form["kwargs"].get("method") == "function_calling":
                self._structured.add(run["run_id"])

    on_llm_start = on_chat_model_start

    @harmless
    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        call, generation = self._calls.pop(run_id), response.generations[0][0]
        if (message := getattr(generation, "message", None)) is None:
            recorder.model_ended(call, [], generation.text)
            return
        call.model = message.response_metadata.get("model_name") or call.model
        call.usage = message.usage_metadata
        asked = [
            SeenStep(each["name"], each["args"], each["id"])
            for each in (*message.tool_calls, *message.invalid_tool_calls)
        ]
        if asked and run_id in self._structured:
            recorder.model_ended(call, [], asked[0].args)
        else:
            recorder.model_ended(call, asked, generation.text, _hosted(message))

    @harmless
    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        recorder.model_failed(self._calls.pop(run_id), error)

    @harmless
    def on_tool_start(self, tool: dict[str, Any], _: str, **run: Any) -> None:
        place, name = self._enter(run), tool["name"]
        step = recorder.tool_started(name, run.get("inputs"), run.get("tool_call_id"), place.agent)
        self._steps[run["run_id"]] = step
        self._places[run["run_id"]] = place._replace(agent=name, in_tool=True, is_prebuilt=False)

    @harmless
    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        step = self._steps.pop(run_id)
        if _is_command(output):
            told = [m for each in _updates(output) for m in _tool_messages(each.get("messages"))]
            output = told[-1] if told else None
        if isinstance(output, ToolMessage):
            recorder.tool_ended(step, *_result_and_error(output))
        else:
            recorder.tool_ended(step, output)

    @harmless
    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        step, kinds = self._steps.pop(run_id), {kind.__name__ for kind in type(error).__mro__}
        if "GraphInterrupt" in kinds:
            recorder.tool_held(step)
        elif "ParentCommand" in kinds:  # A hand-off from within the tool.
            recorder.tool_ended(step)
        else:
            recorder.tool_ended(step, error=describe(error))

    def _settle(self, message: Any) -> None:
        step = recorder.waiting(message.tool_call_id)
        # A middleware or a person answered in its place. Broken arguments are the model's error.
        if step and step.tool in self._always_seen and isinstance(step.args, dict):
            recorder.tool_answered(step.call_id, message.content, ran=False)
        else:
            recorder.tool_answered(message.tool_call_id, *_result_and_error(message))


def _is_command(value: Any) -> bool:
    return type(value).__name__ == "Command"


def _updates(outputs: Any) -> Iterator[dict[str, Any]]:
    """The changes to a graph's state that a node gives back."""
    for each in outputs if isinstance(outputs, list) else [outputs]:
        if isinstance(update := each.update if _is_command(each) else each, dict):
            yield update


def _tool_messages(messages: Any) -> Iterable[Any]:
    listed = messages if isinstance(messages, list) else [messages]
    return (message for message in listed if isinstance(message, ToolMessage))


def _names(tools: Iterable[Any]) -> list[str]:
    """Each provider's package gives them in that provider's own format."""
    described = (tool.get("function", tool) for tool in tools if isinstance(tool, dict))
    return [each["name"] for each in described if "name" in each]


def _result_and_error(message: Any) -> tuple[Any, str | None]:
    if message.status == "error":
        return None, str(message.content) or "failed"
    return message.content, None


def _hosted(message: Any) -> list[SeenStep]:
    blocks = getattr(message, "content_blocks", ())
    results = {b["tool_call_id"]: b for b in blocks if b["type"] == "server_tool_result"}
    steps = []
    for block in blocks:
        if block["type"] == "server_tool_call":
            result = results.get(block["id"], {})
            error = "failed" if result.get("status") == "error" else None
            steps.append(
                SeenStep(block["name"], block.get("args"), block["id"], result.get("output"), error)
            )
    return steps
