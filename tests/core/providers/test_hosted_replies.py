"""Real replies of Gemini and Bedrock read as the vendors' SDKs and genai-prices read them."""

import json
from base64 import b64decode

import pytest
from genai_prices.data_snapshot import get_snapshot

from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import CallError
from tests.support.wire import Canned


def recordings(data, name):
    for line in (data / "hosted" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        yield json.loads(line)


async def read(provider, recording, cut=None):
    """A stream arrives seven bytes at a time."""
    body = recording.get("json")
    if body is None:
        whole = (
            recording["text"].encode() if "text" in recording else b64decode(recording["base64"])
        )
        body = [whole[:cut][start : start + 7] for start in range(0, len(whole), 7)]
    spec = Spec(provider=provider, model="m", base_url="http://h", stream="json" not in recording)
    return await Canned(body, recording["status"]).ask(spec)


def extracted(reply, provider):
    """None where the reply has no counts, as for a blocked prompt."""
    if provider == "google" and "promptTokenCount" not in reply["usageMetadata"]:
        return None
    return get_snapshot().find_provider(None, provider, None).extract_usage(reply)[1]


def tokens(usage):
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    return [getattr(usage, name, 0) or 0 for name in names]


async def test_gemini(data):
    from google.genai.types import GenerateContentResponse

    count = 0
    for count, recording in enumerate(recordings(data, "gemini"), start=1):
        lines = recording.get("text", "").splitlines()
        events = [json.loads(line[5:]) for line in lines if line] or [recording["json"]]
        theirs = [GenerateContentResponse._from_response(response=e, kwargs={}) for e in events]
        ours, where = await read("gemini", recording), (count, recording["cassette"])
        reason = theirs[-1].candidates and theirs[-1].candidates[0].finish_reason
        finish = {"STOP": "complete", "MAX_TOKENS": "truncated"}.get(reason, "refused")
        calls = [(call.name, call.args) for each in theirs for call in each.function_calls or ()]
        assert ours.finish == finish, where
        assert ours.text == "".join(each.text or "" for each in theirs), where
        assert [(call.name, call.arguments) for call in ours.tool_calls] == calls, where
        counted = extracted(events[-1], "google")
        assert tokens(ours.usage) == tokens(counted), where
        signed = [part for e in events for part in _parts(e) if "thoughtSignature" in part]
        assert all(part in ours.echo for part in signed), where
    assert count == 51


def _parts(event):
    return event.get("candidates", [{}])[0].get("content", {}).get("parts", [])


def from_botocore(recording):
    """The text, the calls and the usage."""
    from botocore.eventstream import EventStreamBuffer

    if "json" in recording:
        blocks = recording["json"]["output"]["message"]["content"]
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
        return "".join(block.get("text", "") for block in blocks), uses, recording["json"]
    frames, text, uses = EventStreamBuffer(), "", []
    frames.add_data(b64decode(recording["base64"]))
    for event in (json.loads(frame.payload) for frame in frames):
        delta = event.get("delta", {})
        text += delta.get("text", "")
        if "toolUse" in event.get("start", {}):
            uses.append(event["start"]["toolUse"] | {"input": ""})
        if "toolUse" in delta:
            uses[-1]["input"] += delta["toolUse"]["input"]
    return text, [use | {"input": json.loads(use["input"] or "{}")} for use in uses], event


async def test_bedrock(data):
    found = list(recordings(data, "bedrock"))
    assert len(found) == 34
    for recording in found:
        where = recording["cassette"]
        if recording["status"] != 200:
            with pytest.raises(CallError, match="Check the model's name"):
                await read("bedrock", recording)
            continue
        text, uses, last = from_botocore(recording)
        ours = await read("bedrock", recording)
        thought, _, answer = text.rpartition("</thinking>")  # Nova's reasoning is never graded.
        assert ours.text == (answer.lstrip() if thought else text), where
        calls = [(c.id, c.name, c.arguments) for c in (*ours.server_calls, *ours.tool_calls)]
        assert calls == [(use["toolUseId"], use["name"], use["input"]) for use in uses], where
        assert len(ours.server_calls) == sum(u.get("type") == "server_tool_use" for u in uses)
        counted = extracted(last, "aws")
        assert tokens(ours.usage) == tokens(counted), where


@pytest.mark.parametrize("provider", ["gemini", "bedrock"])
async def test_half_a_stream_is_no_answer(data, provider):
    streams = [each for each in recordings(data, provider) if "json" not in each]
    assert streams
    for recording in streams:
        with pytest.raises(CallError, match="ended before"):
            await read(provider, recording, cut=200)
