"""Every kind of request, on all six formats, fits the vendor's own description of its API."""

import json
from base64 import b64decode
from contextlib import suppress
from functools import cache

import jsonschema_rs
import pytest
import yaml

from llmeval_tui.core.files.media import attach
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.providers.attachments import refusal
from llmeval_tui.core.providers.base import CallError, Completion, ToolCall, ToolResult
from llmeval_tui.core.providers.wire.base import wire_of
from tests.support.attachments import PDF, RED, encoded
from tests.support.wire import WEATHER, Canned

SCHEMA = {"type": "object", "properties": {"score": {"type": "number", "minimum": 0}}}
CALLS = (ToolCall("call_1", "get_weather", {"city": "Oslo"}), ToolCall("call_2", "ping", {}))
LOOP = (
    Message("user", "Hi"),
    Message("assistant", "Hello"),
    Message("user", "Weather?"),
    Completion(text="Looking.", tool_calls=CALLS),
    ToolResult(CALLS[0], "Rain"),
    ToolResult(CALLS[1], "Error: down", failed=True),
)
SETTINGS = [
    {},
    {"temperature": 0.5, "max_output_tokens": 4000, "stream": True, "cache_mode": "prefix"},
    {"reasoning_effort": "low"},
    {"reasoning_effort": "none"},
]
SPECS = {
    "chat": [
        {"provider": name, "model": "m"}
        for name, vendor in VENDORS.items()
        if vendor.wire == "chat" and name != "openrouter"  # It adds fields of its own.
    ],
    "responses": [
        {"provider": name, "model": "gpt-5", "api": "responses"} for name in ("openai", "azure")
    ],
    "messages": [{"provider": "anthropic", "model": f"claude-sonnet-4-{n}"} for n in (5, 6)],
    "ollama": [{"provider": "ollama", "model": "m"}],
    "gemini": [
        {"provider": "gemini", "model": "gemini-2.5-flash"},
        {"provider": "vertex", "model": "gemini-3-pro", "project": "p"},
    ],
    "converse": [
        {"provider": "bedrock", "model": name}
        for name in ("us.anthropic.claude-sonnet-4-5-v1:0", "anthropic.claude-opus-4-6", "nova")
    ],
}


async def bodies(wire):
    files = [
        attach(f"data:{kind};base64,{encoded(data)}", [])
        for kind, data in (("image/png", RED), ("application/pdf", PDF))
    ]
    for fields in SPECS[wire]:
        for settings in SETTINGS:
            spec = Spec(**fields, **settings, base_url="http://127.0.0.1:1")
            taken = tuple(each for each in files if not refusal(spec, [[each]]))
            for request in (
                {"instructions": "Be brief.", "response_schema": SCHEMA},
                {"turns": LOOP, "tools": (WEATHER, Tool(name="ping"))},
                {"turns": (Message("user", "Read these.", attachments=taken),)},
            ):
                server = Canned({}, status=400)
                with suppress(CallError):
                    await server.ask(spec, **request)
                yield server.body


@cache
def openapi(path, name):
    """Closed at the top, where the descriptions let any field through."""
    text = path.read_text(encoding="utf-8")
    text = text.replace('"oneOf"', '"anyOf"')  # Two of OpenAI's kinds of message overlap.
    document = json.loads(text) if path.suffix == ".json" else yaml.safe_load(text)
    schema = {"$ref": f"#/components/schemas/{name}", "unevaluatedProperties": False}
    return jsonschema_rs.Draft202012Validator(schema | {"components": document["components"]})


@pytest.mark.parametrize(
    ("wire", "file", "name"),
    [
        ("chat", "openai-openapi.json", "CreateChatCompletionRequest"),
        ("responses", "openai-openapi.json", "CreateResponse"),
        ("ollama", "ollama-openapi.yaml", "ChatRequest"),
    ],
)
async def test_requests_fit_the_openapi_description(data, wire, file, name):
    validator = openapi(data / "schemas" / file, name)
    async for body in bodies(wire):
        if wire == "ollama":  # Its api/types.go has these two, which the description lacks.
            assert (body.pop("truncate"), body.pop("shift")) == (False, False)
        validator.validate(body)
    assert not validator.is_valid(body | {"misspelt": 1})


async def test_requests_fit_anthropics_types():
    from anthropic.types import message_create_params
    from pydantic import TypeAdapter

    types = message_create_params
    adapter = TypeAdapter(
        types.MessageCreateParamsStreaming | types.MessageCreateParamsNonStreaming
    )

    def whole(value):
        """Its lists are checked only when they are read, and unknown fields are dropped."""
        if isinstance(value, dict):
            return {name: whole(item) for name, item in value.items()}
        return value if isinstance(value, str | int | float | None) else list(map(whole, value))

    async for body in bodies("messages"):
        body.pop("temperature", None)  # The SDK describes a later version than we ask for.
        assert whole(adapter.validate_python(body)) == body


async def test_requests_fit_googles_types():
    from google.genai import types

    models = {
        "contents": types.Content,
        "systemInstruction": types.Content,
        "tools": types.Tool,
        "generationConfig": types.GenerationConfig,
    }
    async for body in bodies("gemini"):
        for name, value in body.items():
            for item in value if isinstance(value, list) else [value]:
                models[name].model_validate_json(json.dumps(item))
        roles = [turn["role"] for turn in body["contents"]]
        assert roles == ["user", "model"] * (len(roles) // 2) + ["user"]


async def test_requests_fit_bedrocks_service_model():
    from botocore.session import Session
    from botocore.validate import validate_parameters

    shape = Session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape

    def check_choices(value, shape):
        """botocore leaves enumerations to the server."""
        if shape.type_name == "structure" and not shape.is_document_type:
            for name, item in value.items():
                check_choices(item, shape.members[name])
        elif shape.type_name == "list":
            for item in value:
                check_choices(item, shape.member)
        elif shape.type_name == "blob":
            assert b64decode(value, validate=True) in (RED, PDF)
        elif getattr(shape, "enum", None):
            assert value in shape.enum

    async for body in bodies("converse"):
        validate_parameters(body | {"modelId": "m"}, shape)
        check_choices(body, shape)
        roles = [turn["role"] for turn in body["messages"]]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]


def test_embedding_requests_fit_too(data):
    from google.genai import types

    def body(provider):
        spec = Spec(provider=provider, model="m")
        return wire_of(spec).embeddings.write(spec, ["a", "b"])

    openapi(data / "schemas/openai-openapi.json", "CreateEmbeddingRequest").validate(body("openai"))
    openapi(data / "schemas/ollama-openapi.yaml", "EmbedRequest").validate(body("ollama"))
    contents = [types.Content(**each["content"]) for each in body("gemini")["requests"]]
    assert [each.parts[0].text for each in contents] == ["a", "b"]
