"""Google's generateContent, as the Gemini API speaks it."""

from collections.abc import Iterator
from itertools import groupby

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import Bill, Reply, Request, ToolCall, ToolResult, Turn
from llmeval_tui.core.providers.wire.base import (
    Embeddings,
    Fields,
    Problem,
    Wire,
    describe,
    only_set,
    parse_arguments,
    spoken,
    usage_of,
)
from llmeval_tui.core.providers.wire.effort import budget_of, effort_problems
from llmeval_tui.core.providers.wire.stop_reasons import finish_of, lasting_reason

_EFFORTS = ("none", "minimal", "low", "medium", "high")
_VERTEX_TIERS = {"ON_DEMAND_FLEX": "flex", "ON_DEMAND_PRIORITY": "priority"}


def write(request: Request) -> Fields:
    spec, schema = request.spec, request.response_schema
    settings = only_set(
        temperature=spec.temperature,
        maxOutputTokens=spec.max_output_tokens,
        thinkingConfig=_thinking(spec),
        responseMimeType=None if schema is None else "application/json",
        responseJsonSchema=schema,
    )
    tools = [describe(tool, "parametersJsonSchema") for tool in request.tools]
    # The results of one turn's calls all go into one turn of the user's.
    turns = groupby(spoken(request.turns), key=_role)
    return only_set(
        contents=[
            {"role": role, "parts": [part for turn in group for part in _parts(turn)]}
            for role, group in turns
        ],
        systemInstruction={"parts": [{"text": request.instructions}]}
        if request.instructions
        else None,
        tools=[{"functionDeclarations": tools}] if tools else None,
        generationConfig=settings or None,
    )


def _thinking(spec: Spec) -> Fields | None:
    if not spec.reasoning_effort:
        return None
    if spec.reasoning_effort == "none":
        return {"thinkingBudget": 0}
    if budget := budget_of(spec):
        return {"thinkingBudget": budget, "includeThoughts": True}
    return {"thinkingLevel": spec.reasoning_effort.upper(), "includeThoughts": True}


def _role(turn: Turn) -> str:
    if isinstance(turn, Message):
        return "user" if turn.role == "user" else "model"
    return "user" if isinstance(turn, ToolResult) else "model"


def _parts(turn: Turn) -> list[Fields]:
    if isinstance(turn, Message):
        files = ({"mimeType": each.media_type, "data": each.base64()} for each in turn.attachments)
        parts: list[Fields] = [{"inlineData": each} for each in files]
        return parts if parts and not turn.content.strip() else [*parts, {"text": turn.content}]
    if isinstance(turn, ToolResult):
        response = {"error" if turn.failed else "output": turn.content}
        call = turn.call
        return [
            {"functionResponse": only_set(id=call.id or None, name=call.name, response=response)}
        ]
    calls = [only_set(id=c.id or None, name=c.name, args=c.arguments) for c in turn.tool_calls]
    text: list[Fields] = [{"text": turn.text}] if turn.text else []
    return turn.echo or [*text, *({"functionCall": call} for call in calls)]


def read(reply: Fields) -> Reply:
    if blocked := (reply.get("promptFeedback") or {}).get("blockReason"):
        return Reply(finish="refused", stop_reason=blocked)
    candidate = reply["candidates"][0]
    parts = (candidate.get("content") or {}).get("parts") or []
    return Reply(
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        finish=finish_of(candidate.get("finishReason")),
        tool_calls=tuple(_call(part["functionCall"]) for part in parts if "functionCall" in part),
        server_calls=tuple(_server_calls(candidate, parts)),
        reasoning="".join(part.get("text", "") for part in parts if part.get("thought")) or None,
        stop_reason=candidate.get("finishReason"),
        echo=parts,
    )


def _call(call: Fields) -> ToolCall:
    return ToolCall(call.get("id") or "", call["name"], parse_arguments(call.get("args")))


def _server_calls(candidate: Fields, parts: list[Fields]) -> Iterator[ToolCall]:
    for part in parts:
        if "executableCode" in part:
            yield ToolCall("", "code_execution", part["executableCode"])
        elif call := part.get("toolCall"):
            yield ToolCall("", call["toolType"].lower(), call.get("args") or {})
    if not any("toolCall" in part for part in parts):
        for query in _searches(candidate):
            yield ToolCall("", "google_search", {"query": query})


def _searches(candidate: Fields) -> list[str]:
    return (candidate.get("groundingMetadata") or {}).get("webSearchQueries") or []


def bill(reply: Fields) -> Bill:
    counts = reply.get("usageMetadata") or {}
    thoughts = counts.get("thoughtsTokenCount") or 0
    usage = usage_of(
        (counts.get("promptTokenCount") or 0) + (counts.get("toolUsePromptTokenCount") or 0),
        (counts.get("candidatesTokenCount") or 0) + thoughts,
        counts.get("cachedContentTokenCount"),
        reasoning=thoughts,
    )
    tier = counts.get("serviceTier") or _VERTEX_TIERS.get(counts.get("trafficType") or "")
    searches = sum(len(_searches(each)) for each in reply.get("candidates") or ())
    terms = {"service_tier": tier and tier.lower()}
    return Bill(usage, reply.get("modelVersion"), terms=terms, counts={"web_searches": searches})


class GeminiJoiner:
    """Each event is a partial reply, and only a finish reason shows that all have come."""

    def __init__(self) -> None:
        self.ended = False
        self._reply: Fields = {}
        self._candidate: Fields = {}
        self._parts: list[Fields] = []

    def add(self, event: Fields) -> str | None:
        candidate = (event.get("candidates") or [{}])[0]
        self._reply |= event
        reason = lasting_reason(self._candidate.get("finishReason"), candidate.get("finishReason"))
        self._candidate |= {name: value for name, value in candidate.items() if value}
        self._candidate["finishReason"] = reason
        parts = (candidate.get("content") or {}).get("parts") or []
        # An empty text is refused when it is sent back, unless it carries a signature.
        parts = [part for part in parts if part != {"text": ""}]
        self._parts += parts
        answer = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        return answer if parts else None

    def reply(self) -> Fields | None:
        blocked = (self._reply.get("promptFeedback") or {}).get("blockReason")
        if not (blocked or self._candidate.get("finishReason")):
            return None
        return self._reply | {"candidates": [self._candidate | {"content": {"parts": self._parts}}]}


def _problems(spec: Spec) -> Iterator[Problem]:
    if spec.reasoning_effort and spec.reasoning_effort not in _EFFORTS:
        fix = f"Write one of: {', '.join(_EFFORTS)}."
        yield ("reasoning_effort",), f"{spec.model} has no such effort", fix
    else:
        yield from effort_problems(spec)
    if spec.model and spec.model.startswith("models/"):
        yield ("model",), "this is a path, not a name", 'Leave out "models/".'
    settings = spec.params.get("generationConfig")
    if isinstance(settings, dict) and settings.get("candidateCount", 1) != 1:
        yield ("params", "generationConfig"), "only one candidate is graded", "Use --repeats."


def _embedding_requests(spec: Spec, texts: list[str]) -> Fields:
    model = f"models/{spec.model}"
    return {"requests": [{"model": model, "content": {"parts": [{"text": t}]}} for t in texts]}


WIRE = Wire(
    "/v1beta/models/{model}:generateContent",
    write,
    read,
    bill,
    GeminiJoiner,
    stream_path="/v1beta/models/{model}:streamGenerateContent?alt=sse",
    path_starts=("/v1beta",),
    key_header="x-goog-api-key",
    problems=_problems,
    embeddings=Embeddings(
        "/v1beta/models/{model}:batchEmbedContents",
        write=_embedding_requests,
        read=lambda reply: [each["values"] for each in reply["embeddings"]],
        bill=bill,
    ),
)
