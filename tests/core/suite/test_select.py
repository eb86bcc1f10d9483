import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.suite.select import select_cases, select_configurations


@pytest.fixture
def suite(load):
    return load(
        "defaults: {input: i, checks: [{kind: json_valid}]}\n"
        "cases: [{id: sum1, tags: [maths]}, {id: 'sum[1]'}, {id: poem, tags: [art]}]"
    )


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"globs": ["poem", "sum*"], "limit": 2}, ["sum1", "sum[1]"]),
        ({"globs": ["sum[1]"]}, ["sum[1]"]),
        ({"tags": ["art", "maths"]}, ["sum1", "poem"]),
    ],
)
def test_filters_keep_the_suite_order(suite, filters, ids):
    assert [case.id for case in select_cases(suite, **filters)] == ids


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"globs": ["sum*", "poems"]}, 'Did you mean "poem"'),
        ({"tags": ["math"]}, 'Did you mean "maths"'),
        ({"globs": ["poem"], "tags": ["maths"]}, "Leave out one"),
        ({"limit": 0}, "leaves no case"),
    ],
)
def test_a_filter_that_matches_nothing_is_an_error(suite, filters, message):
    with pytest.raises(InputError, match=message):
        select_cases(suite, **filters)


def test_configurations(suite):
    assert select_configurations(suite, []) == select_configurations(suite, ["a"]) != []
    with pytest.raises(InputError, match='no configuration "b"'):
        select_configurations(suite, ["b"])
