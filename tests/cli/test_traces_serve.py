import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from llmeval_tui.core.api.samples import samples_directory
from llmeval_tui.core.suite.load import load_suite

DOC = Path(__file__).parents[2] / "docs" / "traces.md"


def test_the_documented_walk_through_fails_the_bad_agent_and_passes_the_fixed(llmeval, spawn):
    shutil.copytree(samples_directory() / "flywheel", ".", dirs_exist_ok=True)
    section = DOC.read_text(encoding="utf-8").partition("## From production to a gate")[2]
    block = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    statuses = []
    for line in block.splitlines():
        command, _, comment = line.partition("#")
        program, _, arguments = command.strip().partition(" ")
        if arguments.startswith("traces serve"):
            server = spawn(f"{arguments} --port 0")
            url = server.stdout.readline().strip()
            continue
        if program == "python":
            environment = os.environ | {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": url}
            statuses.append(subprocess.run([sys.executable, arguments], env=environment).returncode)
        else:
            statuses.append(llmeval(arguments).status)
        assert comment == f" exits {statuses[-1]}", line
    assert statuses == [0, 0, 1, 0, 1, 0]

    assert len(load_suite(Path("suite.yaml")).cases) == 2 + 3
    # A trace's random id and a file's time can hold any four digits.
    source = r"source: trace [0-9a-f]{32} at traces-\d{8}-\d{6}-[0-9a-f]{4}\.jsonl:\d\n"
    written, sources = re.subn(source, "", Path("suite.yaml").read_text())
    assert sources == 3
    assert not re.search("second@|third@|0143|0178", written)
    report = llmeval("run suite.yaml --configuration bad --baseline baseline.json --format json")
    assert len(report.json["comparisons"][0]["only_in_b"]) == 3
    assert [each["passed"] for each in report.json["results"]] == [True, True, False, False, False]

    server.send_signal(signal.SIGINT)
    assert re.search(r"Stopped. Wrote \d+ spans to traces", server.communicate(timeout=30)[1])
    assert server.returncode == 0


def test_it_listens_on_this_machine_and_refuses_a_large_body(spawn, folder):
    server = spawn("traces serve --port 0 --max-body-mib 1")
    url = server.stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:")
    assert httpx.post(url, json={"resourceSpans": [], "pad": "x" * 2**20}).status_code == 413
    assert httpx.post(url, json={"resourceSpans": []}).status_code == 200
    server.terminate()
    assert server.communicate(timeout=30)[1].endswith("Stopped. No spans came.\n")
    assert server.returncode == 0
    assert not list((folder / "traces").iterdir())


def test_a_port_in_use_is_explained(llmeval):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = llmeval(f"traces serve --port {taken.getsockname()[1]}")
    assert result.status == 2
    assert "already in use" in result.err
    assert "Choose another" in result.err
