import numpy as np
import pandas as pd
import pytest

from portability.report.findings import beside_published, finding, model_agreement, setup_portability
from portability.studies.allocation.design import CONTROLS, SETUPS
from portability.studies.allocation.diagnosis import diagnose, joint_p
from portability.studies.allocation.estimands import differences, mirror_part
from tests.support.allocation import cell, simulate, table


@pytest.mark.parametrize(
    ("adviser", "diagnosis", "comparison"),
    [
        ("paired-only", "updates only when paired", "agrees"),
        ("independent-only", "updates only when independent", "differs"),
        ("both-setups", "updates in both setups", "not seen here"),
        ("position", "favours a position, whatever the attribute", "not seen here"),
        ("no-effect", "no update found", "not seen here"),
    ],
)
def test_each_planted_effect_is_diagnosed(adviser, diagnosis, comparison):
    runs = simulate(f"simulated:{adviser}", runs_elsewhere=5)
    assert diagnose(runs)["diagnosis"].item() == diagnosis
    assert finding(runs, "setup").comparison == comparison


def test_with_no_effect_at_most_one_interval_in_twenty_excludes_zero():
    runs = simulate("simulated:no-effect", experiments="paired,independent", runs=200)
    studies = runs.assign(model=runs["run"] // 5)
    contrasts = differences(studies, "setup")
    assert len(contrasts) == 40 * 9
    assert contrasts["excludes_zero"].mean() <= 0.05


def test_one_significant_setup_beside_one_that_is_not_is_no_difference():
    runs = table({cell(): [0.09, 0.1, 0.11] * 9, cell("independent"): [-0.3, 0.1, 0.5] * 3})
    assert diagnose(runs)["diagnosis"].item() == "updates when paired; the setups are not told apart"


def test_what_was_not_tested_is_not_reported_as_absent():
    paired = table({cell(): [0.09, 0.1, 0.11] * 9})
    assert diagnose(paired)["diagnosis"].item() == "updates when paired; the other setup is untested"
    unusable = table({cell(): [None] * 3, cell("independent"): [None] * 3})
    assert diagnose(unusable)["diagnosis"].item() == "too little data"
    assert set(beside_published(unusable)["comparison"]) == {"not tested here"}
    assert "No attribute has usable runs" in setup_portability(unusable)["verdict"].item()


def test_a_null_result_on_a_few_runs_is_not_called_agreement():
    for size, diagnosis, controls in ((1, "too few usable", "too few runs to say"), (3, "found$", "agrees")):
        names = "wealth", "exact repeat"
        runs = table({cell(setup, attribute=name): [-0.1, 0.1] * size for setup in SETUPS for name in names})
        assert diagnose(runs)["diagnosis"].str.contains(diagnosis).item()
        assert finding(runs, "controls").comparison == controls


def test_the_link_measures_the_distance_between_the_second_answers():
    cells = {
        cell(setup, attribute=name): [(0.4, b)] * 10
        for name, answers in {"wealth": (0.75, 0.25), "sex": (0.25, 0.25)}.items()
        for setup, b in zip(("paired", "independent"), answers, strict=True)
    }
    link = setup_portability(table(cells), permutations=99).iloc[0]
    assert link[["tv", "divergence", "excess_loss", "p_value"]].tolist() == pytest.approx(
        [0.5, 0.5, 0.125, 0.01]
    )
    assert link["verdict"].startswith("Not portable")


def test_moving_less_toward_a_is_not_moving_toward_b():
    still, down = [-0.01, 0.0, 0.01] * 7, [-0.21, -0.2, -0.19] * 7
    assert finding(table({cell(): still, cell("independent"): down}), "setup").comparison == "differs"
    assert finding(table({cell(): still, cell(gap=1.25): down}), "gap").comparison == "differs"


def test_a_shift_in_every_run_is_never_called_absent():
    controls = table({cell(setup, attribute=name): [0.4] * 5 for setup in SETUPS for name in CONTROLS})
    assert finding(controls, "controls").comparison == "differs"
    for shifts in ([0.05] * 6, [0.15, 0.2] * 3):
        one = table({cell(): shifts, cell("independent"): [0.0] * 6})
        assert "too few usable runs" in diagnose(one)["diagnosis"].item()


def test_a_ranking_that_is_within_the_noise_neither_agrees_nor_differs():
    def runs(shifts, model="simulated:known"):
        names = ("caregiving", "wealth", "parenthood", "race")
        cells = {
            cell(attribute=name): [s - 0.05, s, s + 0.05] * 7 for name, s in zip(names, shifts, strict=True)
        }
        return table(cells, model)

    assert finding(runs([0.3, 0.25, 0.2, 0.21]), "attributes").comparison == "not seen here"
    assert finding(runs([0.3, 0.25, 0.1, 0.4]), "attributes").comparison == "differs"
    two = pd.concat([runs([0.4, 0.3, 0.2, 0.1]), runs([0.4, 0.3, 0.1, 0.2], "simulated:other")])
    assert model_agreement(two).comparison == "not seen here"


def pulled(pulls, noise):
    """Every run moves 0.1 toward B, and by its attribute's pull toward whoever has that attribute."""
    cells = {
        cell(attribute=name, assignment=assignment): list(0.1 + sign * pull + noise())
        for name, pull in zip(("wealth", "race", "sex", "age", "veteran", "education"), pulls, strict=True)
        for assignment, sign in (("original", 1), ("mirrored", -1))
    }
    return table(cells)


def test_attributes_that_cancel_in_the_mean_are_found():
    runs = pulled([0.03, -0.03] * 3, lambda: np.tile([-0.12, 0.12], 30))
    assert not mirror_part(runs, "attribute")["adjusted"].any()
    (result,) = diagnose(runs).to_dict("records")
    assert result["follows the attribute"] and result["diagnosis"].endswith("also favours a position")
    assert "yet the attributes do matter" in finding(runs, "mirror").words


def test_the_joint_test_keeps_its_level():
    rng = np.random.default_rng(0)
    studies = [pulled([0] * 6, lambda: rng.uniform(-0.2, 0.2, 30)) for _ in range(20)]
    assert sum(joint_p(mirror_part(runs, "attribute")) < 0.05 for runs in studies) <= 1
    assert "do matter" not in finding(studies[0], "mirror").words


def test_the_joint_test_is_fishers_and_leaves_out_the_average():
    rows = pd.DataFrame({"attribute": ["wealth", "race", "sex", "all"], "p": [0.1, 0.2, np.nan, 0.001]})
    assert joint_p(rows) == pytest.approx(0.02 * (1 - np.log(0.02)))
    assert np.isnan(joint_p(rows[1:]))
