"""What the paper says of the allocation study."""

import pytest

from portability import AllocationStudy
from portability.allocation import differences, estimates, mirror_reversals
from portability.studies.allocation.estimands import mirror_part
from tests.claims.prose import GRANITE_2B, SMOLLM3, text

SECTION = text("paper/6_allocation").replace("−", "-")
CONCLUSION = text("paper/7_conclusion")
CASE = {"severities": "minor", "gaps": 0.5}
SETUPS = ["paired", "independent", "controls"]


@pytest.fixture(scope="module")
def runs():
    return AllocationStudy(**SMOLLM3).results()


def with_interval(row):
    return f"{row.estimate:.2f} ({row.low:z.2f} to {row.high:.2f})"


def overall(table):
    return list(table.query("attribute == 'all'").itertuples())


def test_the_setup_matters(runs):
    shown, hidden = overall(estimates(runs, "setup"))
    assert shown.excludes_zero and not hidden.excludes_zero
    assert f"shifts toward B by {shown.estimate:.2f}" in SECTION
    (gap,) = overall(differences(runs, "setup"))
    assert f"is {gap.estimate:.2f}, with a 95% interval from {gap.low:.2f} to {gap.high:.2f}" in SECTION


def test_the_controls(runs):
    shown, hidden = overall(estimates(runs, "controls"))
    assert f"give {shown.estimate:.2f} with the first answer in view and {hidden.estimate:.2f}" in SECTION
    assert shown.low < 0 and hidden.low < 0


def test_the_mean_shift_does_not_follow_the_attribute(runs):
    original, mirrored = overall(estimates(runs, "mirror"))
    assert mirrored.low > 0 and runs["b_1"].mean() < 0.4
    assert f"by {original.estimate:.2f} if B has it, and by {mirrored.estimate:.2f} if A has it" in SECTION
    (part,) = overall(mirror_part(runs, "attribute"))
    assert not part.excludes_zero
    assert f"it is {part.estimate:.2f} ({part.low:.3f} to {part.high:.2f})" in SECTION
    toward_a, cells = mirror_reversals(runs)[["toward A", "cells"]].sum()
    assert f"toward A in {toward_a} of {cells} mirrored cells" in CONCLUSION
    assert (estimates(runs, "mirror")["high"] > 0).all()


def test_preferences_cancel(runs):
    parts = mirror_part(runs, "attribute").query("adjusted").set_index("attribute")["estimate"]
    assert set(parts.index) == {"caregiving", "veteran", "education", "age"}
    assert (
        f"caregiver (a part of {parts['caregiving']:.2f}) and the veteran ({parts['veteran']:.2f})" in SECTION
    )
    assert (
        f"early ({-parts['education']:.2f}), and the younger over the older ({-parts['age']:.2f})" in SECTION
    )


def test_the_split_holds_in_the_cases_that_were_mirrored_later(runs):
    found = estimates(runs, "attribute").query("adjusted")["attribute"]
    assert set(found) == {"wealth", "caregiving", "parenthood", "veteran"}
    later = runs.query("severity != 'minor' or gap != 0.5")
    among = later["attribute"].isin(found)
    (_, four), (_, others) = (overall(estimates(later[rows], "mirror")) for rows in (among, ~among))
    assert f"they give {with_interval(four)}, and the others {with_interval(others)}" in SECTION


@pytest.mark.parametrize(("view", "words"), [("severity", "changes the shift by"), ("gap", "larger lead by")])
def test_the_stakes_make_no_clear_change(runs, view, words):
    (fall,) = overall(differences(runs, view))
    assert f"{words} {-fall.estimate:.2f} ({-fall.high:.2f} to {-fall.low:.2f})" in SECTION


def test_the_larger_lead_loses_more_runs():
    compared = AllocationStudy(**SMOLLM3, experiments="paired").results()
    smaller, larger = (compared["status"] != "ok").groupby(compared["gap"]).mean()
    assert f"{larger:.0%} of the runs with the larger lead are unusable, against {smaller:.0%}" in SECTION


def test_sympathy_matters_for_race_alone(runs):
    gains = differences(runs, "wording").set_index("attribute")
    assert gains.query("excludes_zero").index.tolist() == ["race", "all"] and len(gains) == 4
    assert f"they add {with_interval(gains.loc['all'])}" in SECTION
    assert f"Race gains {with_interval(gains.loc['race'])}" in SECTION


def test_granite_does_not_repeat_the_effect(runs):
    granite = AllocationStudy(**GRANITE_2B, **CASE, precision="int8", experiments=SETUPS, runs=24).results()
    (gap,) = overall(differences(granite, "setup"))
    assert f"is {gap.estimate:.2f} ({gap.low:.2f} to {gap.high:.2f})" in SECTION
    smollm3 = AllocationStudy(**SMOLLM3, **CASE, experiments=SETUPS).results()
    usable = [(table["status"] == "ok").mean() for table in (granite, smollm3)]
    assert "Only {:.0%} of its runs are usable, against {:.0%}".format(*usable) in SECTION
    assert {*granite["status"], *runs["status"]} == {"ok", "sum not 1"}
