"""Any program as the thing under evaluation: the case goes in, the answer comes out."""

import asyncio
import json
from dataclasses import replace

from llmeval_tui.core.model.limits import MAX_REPLY_BYTES
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.targets import reports
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import (
    failure_of,
    timed_out,
    too_much_output,
)
from llmeval_tui.core.targets.processes import Process, start_command

_WHO = "The command"


class CommandAgent:
    def __init__(self, spec: Spec, resources: Resources) -> None:
        self._command = spec.command
        self._prices = spec.prices
        self._directory = resources.directory
        self._environment = resources.keys.environment(spec.env)
        self._timeout_s = resources.timeout_s

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        output = bytearray()
        try:
            process = await self._execute(prompt, output)
            outcome = self._read(output)
        except Exception as error:
            return reports.ended_by(failure_of(error), self._salvage(output))
        return replace(outcome, started_at=process.started_at, elapsed_ms=process.elapsed_ms)

    async def _execute(self, prompt: Prompt, output: bytearray) -> Process:
        """Run it to a clean exit, adding what it writes to `output`."""
        process = await start_command(
            self._command, self._directory, self._environment, prompt.folder
        )
        try:
            async with asyncio.timeout(self._timeout_s):
                process.stdin.write(json.dumps(reports.case_of(prompt)).encode() + b"\n")
                process.stdin.write_eof()
                while chunk := await process.stdout.read(MAX_REPLY_BYTES):
                    output += chunk
                    if len(output) > MAX_REPLY_BYTES:
                        raise too_much_output(_WHO)
        except TimeoutError:
            raise timed_out(_WHO, self._timeout_s) from None
        finally:
            await process.kill()
        if process.status != 0:
            raise CallError(f"{_WHO} {process.ending()}")
        return process

    def _read(self, output: bytearray) -> Outcome:
        text, report = reports.read_output(output, _WHO)
        if reports.is_report(report):
            return reports.read_report(report, self._prices)
        answer = text.removesuffix("\n").removesuffix("\r")
        return reports.read_report({"output": answer}, self._prices)

    def _salvage(self, output: bytearray) -> Outcome:
        """What it reported before it failed."""
        try:
            return self._read(output)
        except CallError:
            return Outcome()
