"""Shows that reading traces takes time in proportion to the file, and flat memory.

    python benchmarks/trace_reading.py [COUNT ...]

Each file is read in a process of its own. Spans are written as a batching exporter writes them:
in the order in which they end, so that traces straddle lines. Needs a Unix, for peak memory.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from llmeval_tui.core.traces.otlp import encode_attributes
from llmeval_tui.core.traces.read import Trace, read_traces

SPANS_PER_LINE = 50
QUESTION = {"role": "user", "content": "Where is order O-77?"}
CALL = {"id": "c1", "function": {"name": "get_order", "arguments": '{"order_id": "O-77"}'}}
ASKING = {"role": "assistant", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": '{"status": "shipped"}'}
ANSWER = {"role": "assistant", "content": "It has shipped."}


def chat(history: list[Any], reply: Any) -> dict[str, Any]:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(history),
        "gen_ai.output.messages": json.dumps([reply]),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
    }


def spans(count: int) -> Iterator[dict[str, Any]]:
    kinds = [
        chat([QUESTION], ASKING),
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_order"},
        chat([QUESTION, ASKING, RESULT], ANSWER),
        {"gen_ai.operation.name": "invoke_agent"},
    ]
    encoded = [encode_attributes(attributes) for attributes in kinds]
    root = len(kinds)
    for trace in range(1, count + 1):
        for number, attributes in enumerate(encoded, start=1):
            yield {
                # Scattered, as real ids are, so that no index gets them in order.
                "traceId": f"{trace * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}",
                "spanId": f"{number:016x}",
                "parentSpanId": "" if number == root else f"{root:016x}",
                "startTimeUnixNano": str(trace * 10**9 + number % root * 1000),
                "endTimeUnixNano": str(trace * 10**9 + number * 1000 + 500),
                "attributes": attributes,
            }


def otlp_lines(count: int) -> Iterator[Any]:
    stream = spans(count)
    while batch := list(islice(stream, SPANS_PER_LINE)):
        yield {"resourceSpans": [{"scopeSpans": [{"spans": batch}]}]}


def transcript_lines(count: int) -> Iterator[Any]:
    for _ in range(count):
        yield {"messages": [QUESTION, ASKING, RESULT, ANSWER]}


def measure(path: Path) -> tuple[int, float, float]:
    """Whole traces read, CPU seconds, and peak memory in MB."""
    start = time.process_time()
    whole = sum(
        isinstance(item, Trace)
        and len(item.outcome.steps or ()) == 2
        and not item.outcome.steps_incomplete
        for item in read_traces([path])
    )
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return whole, seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time and memory of reading trace files.")
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    counts = parser.parse_args().counts
    print("format        traces  file MB   CPU s  peak MB  time per trace  memory")
    for name, lines in (("otlp", otlp_lines), ("transcripts", transcript_lines)):
        baseline = None
        for count in counts:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "traces.jsonl")
                with path.open("w") as file:
                    file.writelines(json.dumps(line) + "\n" for line in lines(count))
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    whole, seconds, peak_mb = pool.submit(measure, path).result()
                file_mb = path.stat().st_size / 1e6
            if whole != count:
                sys.exit(f"only {whole:,} of {count:,} traces were read whole")
            baseline = baseline or (seconds / count, peak_mb)
            print(
                f"{name:<12}{count:>8,}{file_mb:>9.1f}{seconds:>8.2f}{peak_mb:>9.1f}"
                f"{seconds / count / baseline[0]:>15.2f}×{peak_mb / baseline[1]:>7.2f}×"
            )


if __name__ == "__main__":
    main()
