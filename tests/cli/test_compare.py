import pytest

from tests.support.runs import cases, scripted


@pytest.fixture
def compared(llmeval, write_suite):
    write_suite([scripted("qwen3:8b", "question"), scripted("tiny", "pardon?")], cases(12))
    llmeval("run suite.json -o both.json")


def test_worse_exits_1_and_better_0(llmeval, compared):
    worse = llmeval("compare latest:qwen3:8b latest:tiny")
    assert worse.status == 1
    for words in ("tiny is worse than qwen3:8b", "Conservative rule", "before question"):
        assert words in worse.words
    better = llmeval("compare both.json:tiny both.json:qwen3:8b --format json")
    assert (better.status, better.json["verdict"], better.json["difference"]) == (0, "better", 1)


def test_a_smaller_difference_needs_more_cases(llmeval, compared):
    line = "compare latest:tiny latest:qwen3:8b --format json"
    assert (
        llmeval(f"{line} --difference 0.02").json["cases_needed"]
        > (llmeval(line).json["cases_needed"])
    )


def test_a_configuration_is_implied_by_the_other_side(llmeval, compared):
    llmeval("run suite.json --configuration tiny")
    assert llmeval("compare both.json latest --format json").json["difference"] == 0


def test_max_regressions(llmeval, compared):
    llmeval("run suite.json --limit 2")
    assert llmeval("compare latest:qwen3:8b latest:tiny").status == 0
    assert llmeval("compare latest:qwen3:8b latest:tiny --max-regressions 1").status == 1


def test_errors_are_no_verdict(llmeval, samples):
    llmeval("run tickets.yaml")
    assert llmeval("compare latest:nano latest:mini").status == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("latest latest", "as in latest:qwen3:8b"),
        ("latest:tiny latest:huge", '"huge"'),
        ("latest:tiny latest:qwen3:8b --difference 5", "0.05"),
        ("latest:tiny latest:qwen3:8b --format otlp", "no spans"),
        ("both.json:tiny latest:qwen3:8b -o both.json", "results come from it"),
    ],
)
def test_bad_usage(llmeval, compared, arguments, message):
    result = llmeval(f"compare {arguments}")
    assert result.status == 2
    assert message in result.err


def test_it_agrees_with_the_report_of_several_candidates(llmeval, write_suite):
    write_suite([scripted("a", "question"), scripted("b", "no"), scripted("c", "no")], cases(4))
    reported = llmeval("run suite.json --format json").json["comparisons"][0]
    asked = llmeval("compare latest:a latest:b --format json").json
    assert [asked[name] for name in ("verdict", "p_value")] == ["inconclusive", reported["p_value"]]
