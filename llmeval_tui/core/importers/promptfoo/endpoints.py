"""An HTTP provider as the spec of an `http` agent."""

import json

from llmeval_tui.core.importers.promptfoo import nunjucks
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.importers.promptfoo.javascript import reply_pointer
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.templates import as_text, texts_in

_SHAPING = ("request", "transformRequest", "queryParams", "auth", "signatureAuth", "multipart")


def is_endpoint(provider_id: str) -> bool:
    return provider_id.partition("://")[0] in ("http", "https")


def endpoint_spec(provider_id: str, settings: dict[str, Json]) -> dict[str, Json]:
    """Takes what it uses out of `settings`. Raises UnsupportedError."""
    for name in _SHAPING:
        if name in settings:
            raise UnsupportedError(f'its "{name}" has no equivalent')
    if as_text(settings.pop("method", "POST")).upper() != "POST":
        raise UnsupportedError("only POST is sent")
    parser = settings.pop("transformResponse", None) or settings.pop("responseParser", "text")
    return {
        "provider": "http",
        "url": settings.pop("url", provider_id),
        "body": _body(settings.pop("body", None)),
        "output_pointer": reply_pointer(as_text(parser)),
    }


def _body(body: Json) -> Json:
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except ValueError:
            body = None
    if not isinstance(body, dict | list):
        raise UnsupportedError("its body is not JSON")
    if not all(nunjucks.is_plain(text) for _, text in texts_in(body)):
        raise UnsupportedError("its body has expressions, and only plain variables are filled")
    return body
