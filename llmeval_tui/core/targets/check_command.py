"""Running the program of a `command` check."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.processes import last_words, start_command

_OUTPUT_KEPT_BYTES = 6000


def program_path(program: str, directory: Path, folder: Path | None, *, from_suite: bool) -> str:
    """It is in one place, never either: a file beside the suite must not stand in for one that the
    agent was to write, nor the agent's for a grader.
    """
    if from_suite:
        return str(directory.absolute() / program)
    is_path = Path(program).name != program
    if folder and is_path and not (folder / program).exists() and (directory / program).exists():
        raise CallError(
            f"{program} is not in the folder where the check runs. "
            "To run the one beside the suite, give the check `from_suite: true`."
        )
    return program


async def run_check_command(
    command: Sequence[str],
    given: Json,
    directory: Path,
    folder: Path | None,
    environment: Mapping[str, str],
    timeout_s: float,
) -> tuple[int, str]:
    """Its status and the end of its output. Raises CallError if it gives no status."""
    if folder:
        environment = {**environment, "PWD": str(folder)}
    process = await start_command(command, folder or directory, environment)
    output = b""
    try:
        async with asyncio.timeout(timeout_s):
            process.stdin.write(json.dumps(given).encode() + b"\n")
            process.stdin.write_eof()
            while chunk := await process.stdout.read(1 << 16):
                output = (output + chunk)[-_OUTPUT_KEPT_BYTES:]
    except TimeoutError:
        raise CallError(
            f"The command did not finish in {timeout_s:g} s and was stopped. If it needs longer, "
            f"give the check a `timeout`.\n{last_words(output, _OUTPUT_KEPT_BYTES)}".rstrip()
        ) from None
    finally:
        await process.kill()
    assert process.status is not None
    said = (last_words(output, _OUTPUT_KEPT_BYTES), process.last_words())
    return process.status, "\n".join(filter(None, said))
