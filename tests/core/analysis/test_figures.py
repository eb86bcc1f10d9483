import pytest

from llmeval_tui.core.analysis import figures


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (figures.rate, 0, "0%"),
        (figures.rate, 1, "100%"),
        (figures.rate, 5 / 6, "83%"),
        (figures.rate, 0.996, "99.6%"),
        (figures.rate, 0.99999, ">99.9%"),
        (figures.rate, 0.004, "0.4%"),
        (figures.rate, 0.00001, "<0.1%"),
        (figures.exact_rate, 0.9995, "99.95%"),
        (figures.exact_rate, 0.57, "57%"),
        (figures.interval, (0.722, 1), "72–100%"),
        (figures.interval, (0.9, 0.997), "90–99.7%"),
        (figures.points, 0.123, "+12 points"),
        (figures.points, -0.01, "-1 point"),
        (figures.points, 0.0004, "+0.04 points"),
        (figures.points, -1e-17, "0 points"),
        (figures.points_interval, (-0.002, 0.31), "-0.2 to +31 points"),
        (figures.p_value, 0.04996, "0.049"),
        (figures.p_value, 0.00002, "<0.001"),
        (figures.p_value, 1, "1.000"),
        (figures.milliseconds, 0, "0 ms"),
        (figures.milliseconds, 0.0421, "0.042 ms"),
        (figures.milliseconds, 441.67, "442 ms"),
        (figures.milliseconds, 999.7, "1.00 s"),
        (figures.milliseconds, 73_000, "73.0 s"),
        (figures.tokens, 1184, "1,184"),
        (figures.dollars, 0, "$0.00"),
        (figures.dollars, 0.00000312, "$0.0000031"),
        (figures.dollars, 0.0999, "$0.10"),
        (figures.dollars, 1234.5, "$1,234.50"),
        (figures.dollars, -0.002, "-$0.0020"),
        (figures.names, ["a"], "a"),
        (figures.names, ["a", "b", "c"], "a, b and c"),
        (figures.names, list("abcde"), "a, b, c and 2 more"),
        (figures.name, "[/bold]\x1b[2J\nx", "[/bold]\ufffd[2J x"),
    ],
)
def test_figures(show, value, text):
    assert show(value) == text


@pytest.mark.parametrize(
    "show", [figures.rate, figures.points, figures.milliseconds, figures.tokens, figures.dollars]
)
def test_unknown_is_not_zero(show):
    assert show(None) == "unknown"


@pytest.mark.parametrize(
    ("share", "threshold", "text"),
    [
        (0.896, 0.9, "89.6%"),
        (0.9, 0.9, "90%"),
        (0.9952, 0.995, "99.52%"),
        (0.99999, 1, "99.999%"),
        (0.5, 0.9, "50%"),
        (1, 0.9, "100%"),
    ],
)
def test_a_rate_is_never_rounded_onto_or_past_its_threshold(share, threshold, text):
    assert figures.rate_beside(share, threshold) == text


def test_a_relative_change_keeps_its_sign():
    assert [figures.change(share) for share in (0.12, -0.004, None)] == ["+12%", "-0.4%", "unknown"]
