"""Vertex AI: the bodies of generateContent at other paths, and embeddings of its own."""

from dataclasses import replace

from llmeval_tui.core.providers.base import Bill
from llmeval_tui.core.providers.wire import gemini
from llmeval_tui.core.providers.wire.base import Embeddings, Fields, usage_of

_MODEL = "/v1beta1/projects/{project}/locations/{region}/publishers/google/models/{model}"


def _embeddings_bill(reply: Fields) -> Bill:
    counts = (each["embeddings"]["statistics"]["token_count"] for each in reply["predictions"])
    return Bill(usage_of(int(sum(counts)), 0))


WIRE = replace(
    gemini.WIRE,
    path=f"{_MODEL}:generateContent",
    stream_path=f"{_MODEL}:streamGenerateContent?alt=sse",
    path_starts=("/v1beta1",),
    embeddings=Embeddings(
        f"{_MODEL}:predict",
        write=lambda _, texts: {
            "instances": [{"content": text} for text in texts],
            "parameters": {"autoTruncate": False},
        },
        read=lambda reply: [each["embeddings"]["values"] for each in reply["predictions"]],
        bill=_embeddings_bill,
    ),
)
