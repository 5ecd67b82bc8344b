"""How figures are saved."""

import matplotlib.image
import pytest

from portability.report.figures.theme import new_figure, save


@pytest.mark.parametrize("height", [2.0, 2.8, 3.8])
def test_a_long_upright_label_stays_whole_and_on_the_page(tmp_path, height):
    label = "predicted share of the endowment contributed to the fund that all members share"
    figure, axes = new_figure(height)
    axes.set(xlabel="return", ylabel=label)
    save(figure, tmp_path, "long")
    pixels = matplotlib.image.imread(tmp_path / "long.png")
    assert pixels[[0, -1]].min() == 1 and pixels[:, 0].min() == 1
    assert axes.get_ylabel().split() == label.split()
