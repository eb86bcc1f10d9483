"""An HTTP endpoint as the thing under evaluation."""

import re
from collections.abc import Mapping
from dataclasses import replace

from llmeval_tui.core.checks.json_values import find
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json, text_or_json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.targets import reports
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import cannot_start, failure_of

_VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
_FRAMED = {
    "an event stream": re.compile(r"\s*((:|event:|id:|retry:).*\n\s*)*data:.*\n\r?\n|data: ?[{\[]"),
    "a stream of JSON": re.compile(r'\s*(\w:)?(\{.*\}|".*")\r?\n\s*(\w:["{\[]|\{")'),
    "a web page": re.compile(r"\s*<(!doctype html|html[\s>])", re.IGNORECASE),
}
"""Bodies in which an answer, if there is one, is cut into pieces or buried."""


class HttpAgent:
    def __init__(self, spec: Spec, resources: Resources) -> None:
        self._spec = spec
        self._keys = resources.keys
        self._http = resources.http
        self._pacer = resources.pacer

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        try:
            url = self._keys.expand_url(self._spec.url or "")
            headers = self._keys.expand_headers(self._spec.headers)
            body = self._body(prompt)
            self._http.open()
            reply = await self._pacer.call(lambda: self._http.post(url, headers, body))
        except Exception as error:
            attempts = error.attempts if isinstance(error, CallError) else 1
            return Outcome(failure=failure_of(error), attempts=attempts)
        try:
            outcome = reports.read_report(self._report(reply.value), self._spec.prices)
        except Exception as error:
            outcome = Outcome(failure=failure_of(error))
        return replace(
            outcome,
            started_at=reply.started_at,
            elapsed_ms=reply.elapsed_ms,
            attempts=reply.attempts,
        )

    def _body(self, prompt: Prompt) -> Json:
        case = reports.case_of(prompt)
        if self._spec.body is None:
            return case
        variables = {"case_id": case.pop("id"), "max_steps": case.pop("max_steps")}
        variables["trial_id"] = case.pop("trial_id", None)  # A variable of that name prevails.
        variables["attachments"] = []
        return self._filled(self._spec.body, variables | case.pop("vars") | case)

    def _filled(self, template: Json, variables: Mapping[str, Json]) -> Json:
        """Filled in one pass, so that neither `{{ … }}` nor `${…}` in a case's text is obeyed."""
        if isinstance(template, dict):
            return {key: self._filled(item, variables) for key, item in template.items()}
        if isinstance(template, list):
            return [self._filled(item, variables) for item in template]
        if not isinstance(template, str):
            return template
        if whole := _VARIABLE.fullmatch(template):
            return _look_up(whole[1], variables)
        parts = _VARIABLE.split(template)
        if any("{{" in text or "{%" in text for text in parts[::2]):
            raise cannot_start(
                f"The body cannot be filled: {excerpt(template)}. It takes only plain "
                "{{ name }}. Put anything more in defaults.input or the configuration's prompt."
            )
        parts[::2] = map(self._keys.expand, parts[::2])
        parts[1::2] = (text_or_json(_look_up(name, variables)) for name in parts[1::2])
        return "".join(parts)

    def _report(self, body: bytes) -> dict[str, Json]:
        text, reply = reports.read_output(body, "The endpoint")
        report = dict(reply) if reports.is_report(reply) else {}
        if (self._spec.output_pointer, self._spec.steps_pointer) != (None, None):
            # A reply that needs pointers was not written for us, so its other keys are no typos.
            report = {key: report[key] for key in reports.REPORT_KEYS if key in report}
        if self._spec.output_pointer is not None:
            answer = self._found(reply, self._spec.output_pointer, "output_pointer")
            report["output"] = text if answer is reply else answer
        elif not report:
            if isinstance(reply, dict):  # It may be an error, or echo the input beside the answer.
                raise CallError(
                    f'The reply has no "output": {_shown(reply)}. Set output_pointer to the '
                    'answer, such as /reply, or to "" for the whole reply.'
                )
            for what, start in _FRAMED.items():
                if reply is text and start.match(text):
                    raise CallError(
                        f"The reply is {what}, not an answer: {_shown(text)}. Have the endpoint "
                        'send one JSON object, or set output_pointer to "" to grade it as it is.'
                    )
            report["output"] = reply if isinstance(reply, str) else text
        if self._spec.steps_pointer is not None:
            report["steps"] = self._found(reply, self._spec.steps_pointer, "steps_pointer")
        if isinstance(reply, dict):
            report["usage"] = reply.get("usage") if reports.is_usage(reply.get("usage")) else None
        return report

    def _found(self, reply: Json, pointer: str, setting: str) -> Json:
        try:
            return find(reply, pointer)
        except LookupError:
            raise CallError(
                f"{setting} finds nothing at {pointer} in the reply: {_shown(reply)}"
            ) from None


def _shown(reply: Json) -> str:
    return excerpt(text_or_json(reply), 200)


def _look_up(name: str, variables: Mapping[str, Json]) -> Json:
    if name not in variables:
        raise CallError(
            f'The body uses "{name}", which this case lacks. It has: {", ".join(variables)}.'
        )
    return variables[name]
