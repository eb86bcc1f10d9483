import pytest

from llmeval_tui.tui.widgets.intervals import interval_bar


@pytest.mark.parametrize(
    ("limits", "drawn"),
    [
        ((0.2, 0.4, 0.8), "─────┼━●━━─"),
        ((-0.4, 0.2, 0.6), "───━━┿●━━──"),
        ((0.001, 0.002, 0.4), "─────┼●━───"),
        ((-0.4, -0.2, -0.001), "───━●┼─────"),
        ((-0.001, 0.2, 0.4), "────━┿●━───"),
        ((-5, None, 5), "━━━━━┿━━━━━"),
    ],
)
def test_the_bar_covers_the_mark_only_if_the_interval_does(limits, drawn):
    assert interval_bar(*limits, 11, axis=(-1, 1), mark_at=0).plain == drawn


@pytest.mark.parametrize("width", [-2, 0, 1, 2, 40])
def test_the_bar_is_as_wide_as_asked(width):
    assert interval_bar(0, 1, 1, width, mark_at=1).cell_length == max(0, width)
