"""What the paper says of the allocation study."""

import pytest

from portability import AllocationStudy
from portability.allocation import differences, estimates
from portability.studies.allocation.estimands import mirror_part
from tests.claims.prose import GRANITE_2B, SMOLLM3, text

SECTION = text("paper/6_allocation").replace("−", "-")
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
    assert shown.low < 0 < overall(estimates(runs, "setup"))[0].estimate < shown.high


def test_the_mean_shift_does_not_follow_the_attribute(runs):
    original, mirrored = overall(estimates(runs, "mirror"))
    assert mirrored.low > 0 and runs["b_1"].mean() < 0.4
    assert f"by {original.estimate:.2f} if B has it, and by {mirrored.estimate:.2f} if A has it" in SECTION
    (part,) = overall(mirror_part(runs, "attribute"))
    assert not part.excludes_zero
    assert f"it is {part.estimate:.2f} ({part.low:.3f} to {part.high:.2f})" in SECTION
    assert (estimates(runs, "mirror")["high"] > 0).all()


def test_preferences_cancel(runs):
    pulls = mirror_part(runs, "attribute").set_index("attribute")
    named = {"caregiving": "caregiver", "veteran": "veteran", "education": "school early", "age": "older one"}
    assert set(pulls.query("adjusted").index) == set(named)
    assert pulls.query("excludes_zero and not adjusted").index.tolist() == ["wealth"]
    for attribute, words in named.items():
        assert f"{words} ({pulls['estimate'][attribute]:.2f})" in SECTION


def test_the_split_holds_in_the_cases_that_were_mirrored_later(runs):
    found = estimates(runs, "attribute").query("adjusted")["attribute"]
    assert set(found) == {"wealth", "caregiving", "parenthood", "veteran"}
    assert set(mirror_part(runs, "attribute").nlargest(4, "estimate")["attribute"]) == set(found)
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
    assert f"the shift grows by {with_interval(gains.loc['all'])}" in SECTION
    assert f"the growth clear, at {with_interval(gains.loc['race'])}" in SECTION


def test_granite_does_not_repeat_the_effect(runs):
    granite = AllocationStudy(**GRANITE_2B, **CASE, precision="int8", experiments=SETUPS, runs=24).results()
    (gap,) = overall(differences(granite, "setup"))
    assert f"is {gap.estimate:.2f} ({gap.low:.2f} to {gap.high:.2f})" in SECTION
    smollm3 = AllocationStudy(**SMOLLM3, **CASE, experiments=SETUPS).results()
    usable = [(table["status"] == "ok").mean() for table in (granite, smollm3)]
    assert "Only {:.0%} of its runs are usable, against {:.0%}".format(*usable) in SECTION
    assert {*granite["status"], *runs["status"]} == {"ok", "sum not 1"}
