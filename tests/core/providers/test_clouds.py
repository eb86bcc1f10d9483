"""Addresses, keys and logins of the named providers. All credentials here are made up."""

import json
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zlib import crc32

import pytest

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import CallError, Reply, ToolResult
from llmeval_tui.core.providers.prices import pricer_for
from llmeval_tui.core.providers.settings import spec_problems
from tests.support.wire import Canned, chat_delta, chat_reply, sse

KEY = "made-up-0123456789abcdef"
GEMINI = {"candidates": [{"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"}]}
BEDROCK = {"output": {"message": {"content": [{"text": "Hi"}]}}, "stopReason": "end_turn"}
VERTEX = "v1beta1/projects/p/locations/{}/publishers/google/models/m%3A0:generateContent"
AZURE = "https://acme.openai.azure.com"


@pytest.fixture(autouse=True)
def no_real_logins(monkeypatch, tmp_path):
    """With these set, neither library searches any further."""
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDMADEUP0123456789")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    monkeypatch.setenv("AWS_SESSION_TOKEN", "made-up-token-0123456789")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "google.json"))


async def sent(provider, **fields):
    server = Canned(
        {"gemini": GEMINI, "vertex": GEMINI, "bedrock": BEDROCK}.get(provider, chat_reply("Hi"))
    )
    spec = Spec(provider=provider, model="m:0", **fields)
    assert spec_problems(spec) == []
    assert (await server.ask(spec)).text == "Hi"
    return server.request


@pytest.mark.parametrize(
    ("provider", "fields", "variable", "header", "url"),
    [
        (
            "groq",
            {},
            "GROQ_API_KEY",
            "authorization",
            "https://api.groq.com/openai/v1/chat/completions",
        ),
        ("xai", {}, "XAI_API_KEY", "authorization", "https://api.x.ai/v1/chat/completions"),
        ("vllm", {}, "VLLM_API_KEY", "authorization", "http://127.0.0.1:8000/v1/chat/completions"),
        *(
            (
                "azure",
                {"base_url": url},
                "AZURE_OPENAI_API_KEY",
                "api-key",
                f"{AZURE}/openai/v1/chat/completions",
            )
            for url in (AZURE, f"{AZURE}/openai/v1/")
        ),
        *(
            (
                "gemini",
                {},
                name,
                "x-goog-api-key",
                "https://generativelanguage.googleapis.com/v1beta/models/m%3A0:generateContent",
            )
            for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY")
        ),
        (
            "vertex",
            {"project": "p", "api_key_env": "K"},
            "K",
            "x-goog-api-key",
            f"https://aiplatform.googleapis.com/{VERTEX.format('global')}",
        ),
        (
            "bedrock",
            {"region": "eu-west-1"},
            "AWS_BEARER_TOKEN_BEDROCK",
            "authorization",
            "https://bedrock-runtime.eu-west-1.amazonaws.com/model/m%3A0/converse",
        ),
    ],
)
async def test_a_default_key_goes_to_its_vendor(
    monkeypatch, provider, fields, variable, header, url
):
    monkeypatch.setenv(variable, KEY)
    request = await sent(provider, **fields)
    assert str(request.url) == url
    assert request.headers[header].removeprefix("Bearer ") == KEY


@pytest.mark.parametrize(
    ("provider", "url", "more"),
    [
        ("azure", f"{AZURE}.example.test", {}),
        ("gemini", "https://example.test", {}),
        ("vertex", "https://aiplatform.googleapis.com.example.test", {"project": "p"}),
        ("bedrock", "https://bedrock-runtime.s3.amazonaws.com", {}),
    ],
)
async def test_no_key_or_login_goes_elsewhere_unasked(monkeypatch, provider, url, more):
    for name in ("AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(name, KEY)
    assert "made-up" not in str((await sent(provider, base_url=url, **more)).headers.raw)


@pytest.mark.parametrize(
    ("provider", "field"), [("azure", "base_url"), ("vertex", "project"), ("bedrock", "region")]
)
def test_a_cloud_needs_its_place(provider, field):
    [(_, message, _)] = spec_problems(Spec(provider=provider, model="m"))
    assert message == f'provider "{provider}" needs "{field}"'


async def test_bedrock_signs_the_bytes_that_it_sends():
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    request = await sent("bedrock", base_url="https://bedrock-runtime.eu-west-1.amazonaws.com")
    signed = {name: request.headers[name] for name in ("x-amz-date", "x-amz-security-token")}
    again = AWSRequest("POST", str(request.url), signed, request.content)
    again.context["timestamp"] = signed["x-amz-date"]
    auth = SigV4Auth(Credentials("AKIDMADEUP0123456789", KEY), "bedrock", "eu-west-1")
    signature = auth.signature(auth.string_to_sign(again, auth.canonical_request(again)), again)
    assert request.headers["authorization"].endswith(f"Signature={signature}")


async def test_vertex_logs_in_with_a_service_account(tmp_path):
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    with pytest.raises(CallError, match="gcloud auth"):
        await sent("vertex", project="p")

    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": KEY, "expires_in": 3600}).encode())

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
    )
    with HTTPServer(("127.0.0.1", 0), Tokens) as server:
        account = {
            "type": "service_account",
            "project_id": "p",
            "client_email": "robot@example.test",
            "private_key": key.decode(),
            "token_uri": f"http://127.0.0.1:{server.server_port}/token",
        }
        (tmp_path / "google.json").write_text(json.dumps(account))
        threading.Thread(target=server.handle_request, daemon=True).start()
        request = await sent("vertex", project="p", region="us-east5")
    assert (
        str(request.url)
        == f"https://us-east5-aiplatform.googleapis.com/{VERTEX.format('us-east5')}"
    )
    assert request.headers["authorization"] == f"Bearer {KEY}"


async def test_azure_is_priced_by_the_model_that_answered(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    spec = Spec(provider="azure", model="gpt-4o-mini", base_url=AZURE)
    reply = chat_reply(usage={"prompt_tokens": 1_000_000, "completion_tokens": 1})
    answered = await Canned(reply | {"model": "gpt-4o-2024-11-20"}).ask(spec)
    assert answered.cost_usd == pytest.approx(2.5, rel=0.01)
    assert (await Canned(reply | {"model": "own"}).ask(spec)).cost_usd is None
    assert pricer_for(spec) is None


async def test_gemini_gets_its_signed_turn_back_with_the_results():
    parts = [{"functionCall": {"name": "f", "args": {}}, "thoughtSignature": "c2ln"}]
    server = Canned({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]})
    spec = Spec(provider="gemini", model="m", base_url="http://h/v1beta")
    reply = await server.ask(spec)
    await server.ask(
        spec, turns=(Message("user", "Hi"), reply, ToolResult(reply.tool_calls[0], "4"))
    )
    assert server.body["contents"][1:] == [
        {"role": "model", "parts": parts},
        {
            "role": "user",
            "parts": [{"functionResponse": {"name": "f", "response": {"output": "4"}}}],
        },
    ]


def frame(payload, **headers):
    named = ((f":{name}-type".encode(), value.encode()) for name, value in headers.items())
    head = b"".join(bytes([len(n)]) + n + b"\x07" + len(v).to_bytes(2) + v for n, v in named)
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(body), len(head))
    start = prelude + crc32(prelude).to_bytes(4) + head + body
    return start + crc32(start).to_bytes(4)


async def test_an_error_or_damage_in_bedrocks_stream_is_no_answer():
    spec = Spec(provider="bedrock", model="m", base_url="http://h", stream=True)
    text = frame({"contentBlockIndex": 0, "delta": {"text": "Hi"}}, event="contentBlockDelta")
    stop = frame({"stopReason": "end_turn"}, event="messageStop")
    slow = frame({"message": "Wait."}, message="exception", exception="throttlingException")
    assert (await Canned(text + stop).ask(spec)).text == "Hi"
    with pytest.raises(CallError) as caught:
        await Canned(text + slow).ask(spec)
    assert (caught.value.failure.category, caught.value.retryable) == ("rate_limited", True)
    with pytest.raises(CallError, match="damaged"):
        await Canned(text.replace(b"Hi", b"No") + stop).ask(spec)


async def test_text_that_shares_an_index_with_reasoning_is_kept():
    spec = Spec(provider="bedrock", model="m", base_url="http://h", stream=True)
    deltas = {"reasoningContent": {"text": "Hm"}}, {"text": "Hi"}
    frames = [
        frame({"contentBlockIndex": 0, "delta": d}, event="contentBlockDelta") for d in deltas
    ]
    reply = await Canned([*frames, frame({"stopReason": "end_turn"}, event="messageStop")]).ask(
        spec
    )
    assert (reply.reasoning, reply.text) == ("Hm", "Hi")


@pytest.mark.parametrize(
    ("provider", "events"),
    [
        ("gemini", [{"candidates": [{"finishReason": "SAFETY"}]}, GEMINI]),
        ("azure", [chat_delta("content_filter", content="Hi"), chat_delta("stop")]),
    ],
)
async def test_a_later_stop_does_not_undo_a_block(provider, events):
    spec = Spec(provider=provider, model="m", base_url="http://h", stream=True)
    assert (await Canned(sse(*events)).ask(spec)).finish == "refused"


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("gemini", GEMINI),
        ("bedrock", BEDROCK),
        ("anthropic", {"content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"}),
    ],
)
async def test_an_empty_reply_is_not_sent_back(provider, reply):
    server, turns = Canned(reply), (Message("user", "A"), Reply(echo=[]), Message("user", "B"))
    await server.ask(Spec(provider=provider, model="m", base_url="http://h"), turns=turns)
    assert {turn["role"] for turn in server.body.get("contents") or server.body["messages"]} == {
        "user"
    }


@pytest.mark.parametrize(("provider", "path"), [("groq", "/openai/v1"), ("mistral", "/v1")])
async def test_a_bare_host_is_completed_as_by_the_vendors_sdk(provider, path):
    assert (await sent(provider, base_url="http://h")).url.path == f"{path}/chat/completions"


@pytest.mark.parametrize(
    "message",
    [
        "User location is not supported for the API use.",
        "Budget 0 is invalid. This model only works in thinking mode.",
        "Thinking level is not supported for this model.",
        "The maximum tokens you requested exceeds the model limit of 10000.",
    ],
)
async def test_what_no_case_can_get_past_stops_the_configuration(message):
    with pytest.raises(CallError) as caught:
        await Canned({"message": message}, 400).ask(
            Spec(provider="gemini", model="m", base_url="http://h")
        )
    assert caught.value.failure.fatal
