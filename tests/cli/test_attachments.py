import pytest

from tests.support.attachments import image


def test_the_receipts_sample_reads_its_pictures(llmeval, samples, folder):
    result = llmeval("run receipts/suite.yaml --format json -o report.html")
    assert result.status == 0
    assert [c["pass_rate"] for c in result.json["candidates"]] == pytest.approx([4 / 12, 1])
    assert (folder / "report.html").read_text(encoding="utf-8").count("data:image/jpeg") == 8


@pytest.mark.real_model
def test_a_vision_model_sees_the_picture(llmeval, folder, write_suite, vision_url):
    spec = {
        "provider": "openai",
        "model": "smolvlm-256m",
        "base_url": vision_url.removesuffix("/v1") + "/v1",
        "temperature": 0,
        "max_output_tokens": 128,
    }
    cases = []
    for colour in "red", "blue":
        (folder / f"{colour}.png").write_bytes(image(colour, size=(64, 64)))
        check = {"kind": "contains", "text": colour, "ignore_case": True}
        asked = {"input": "Which colour is it? One word.", "attachments": [f"{colour}.png"]}
        cases.append({"id": colour, **asked, "checks": [check]})
    write_suite([{"id": "vision", "spec": spec}], cases, run={"timeout": 900})
    results = llmeval("run suite.json --format json --with-outputs").json["results"]
    assert [each["passed"] for each in results] == [True, True], [r["output"] for r in results]
