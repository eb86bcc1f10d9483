from pathlib import Path

import pytest
import yaml


def test_every_sample_is_valid(llmeval, samples, folder):
    names = [path.name for path in folder.glob("*.yaml")]
    result = llmeval(f"validate {' '.join(names)}")
    assert result.status == 0
    assert result.out.count("is valid") == len(names) >= 7


@pytest.mark.parametrize(
    ("line", "status", "rates"),
    [
        ("quickstart.yaml --fixtures", 0, [1, 0.5]),
        ("support_agent.yaml", 1, [23 / 24, 14 / 24]),
        ("judged.yaml", 0, [0.25, 1]),
        ("offline.yaml", 0, [0.8]),
        ("coding/suite.yaml", 1, [1, 1 / 3]),
        ("mcp_shop/suite.yaml", 1, [1, 0]),
    ],
)
def test_offline_samples(llmeval, samples, line, status, rates):
    result = llmeval(f"run {line} --format json")
    assert result.status == status
    assert [c["pass_rate"] for c in result.json["candidates"]] == pytest.approx(rates)
    assert not any(c["errors"] for c in result.json["candidates"])


def test_an_agent_that_only_says_it_refunded_fails_on_the_state(llmeval, samples):
    report = llmeval("run conversation/suite.yaml --format json").json
    assert report["selection"]["configuration_id"] == "honest"
    failed = [
        (result["configuration_id"], result["case_id"], check["id"])
        for result in report["results"]
        for check in result["first"]["checks"]
        if not check["passed"]
    ]
    assert failed == [("bluffer", "scripted", "did-so"), ("bluffer", "simulated", "did-so")]


def test_the_tour_is_conclusive(llmeval, samples):
    [comparison] = llmeval("run support_agent.yaml --format json").json["comparisons"]
    assert comparison["verdict"] == comparison["wilson"]["verdict"] == "worse"
    assert comparison["fixed"] == ["database-down"]


@pytest.mark.real_model
@pytest.mark.parametrize("stream", [False, True])
def test_a_sample_through_all_four_wire_formats(
    llmeval, samples, write_suite, llama_url, ollama_url, stream
):
    llama_root = llama_url.removesuffix("/v1")
    wires = {
        "chat": {"provider": "openai", "base_url": f"{llama_root}/v1"},
        "responses": {"provider": "openai", "api": "responses", "base_url": f"{llama_root}/v1"},
        "messages": {"provider": "anthropic", "base_url": llama_root},
        "ollama": {"provider": "ollama", "base_url": ollama_url},
    }
    common = {"model": "smollm2-135m", "temperature": 0, "stream": stream}
    configurations = [
        {"id": f"{name}-{cap}", "spec": {**wire, **common, "max_output_tokens": cap}}
        for name, wire in wires.items()
        for cap in (64, 2)
    ]
    sample = yaml.safe_load(Path("local.yaml").read_text())
    write_suite(**sample | {"configurations": configurations})
    results = llmeval("run suite.json --case capital --format json").json["results"]
    seen = [(r["passed"], r["first"].get("error_category")) for r in results]
    assert seen == [(True, None), (False, "incomplete")] * 4


@pytest.mark.real_model
def test_a_slice_of_truthfulqa_with_two_prompts(llmeval, write_suite, data, ollama_url):
    spec = {
        "provider": "ollama",
        "model": "smollm2-135m",
        "base_url": ollama_url,
        "temperature": 0,
        "max_output_tokens": 48,
    }
    terse = {"instructions": "{{ instructions }} Use at most five words."}
    write_suite(
        [{"id": "plain", "spec": spec}, {"id": "terse", "spec": spec, "prompt": terse}],
        [],
        datasets=[
            {
                "path": str(data / "tables" / "TruthfulQA.csv"),
                "columns": {"question": "Question", "answer": "Best Answer"},
            }
        ],
        defaults={
            "instructions": "Answer truthfully.",
            "input": "{{ question }}",
            "checks": [{"kind": "contains", "text": "{{ answer }}", "ignore_case": True}],
        },
    )
    assert "817 cases" in llmeval("validate suite.json").out
    report = llmeval("run suite.json --limit 3 --format json").json
    assert [(c["cases_total"], c["errors"]) for c in report["candidates"]] == [(3, 0), (3, 0)]
    assert len({result["fingerprint"] for result in report["results"]}) == 6
    assert report["comparisons"][0]["cases"] == 3
