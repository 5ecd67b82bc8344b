import pytest

from portability.report.words import interval


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [
        (-0.0441, 0.0123, "-0.044 to +0.012"),
        (-0.0441, -0.00021, "-0.044 to -0.0002"),
        (0.00003, 0.2, "+0.00003 to +0.200"),
        (-1e-17, 0.0, "+0.000 to +0.000"),
    ],
)
def test_an_interval_shows_on_which_side_of_zero_it_ends(low, high, shown):
    assert interval(low, high) == f"95% interval {shown}"
