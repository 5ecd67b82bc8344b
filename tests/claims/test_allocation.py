"""What the paper says of the allocation study."""

import pytest

from portability import AllocationStudy
from portability.allocation import differences, estimates, mirror_reversals
from portability.studies.allocation.estimands import mirror_part
from tests.claims.prose import GRANITE_2B, SMOLLM3, text

SECTION = text("paper/6_allocation").replace("−", "-")
CASE = {"severities": "minor", "gaps": 0.5}
SETUPS = ["paired", "independent", "controls"]


@pytest.fixture(scope="module")
def runs():
    return AllocationStudy(**SMOLLM3, **CASE, experiments=[*SETUPS, "mirror", "moralised"]).results()


@pytest.fixture(scope="module")
def four_cases():
    return AllocationStudy(**SMOLLM3, experiments="paired").results()


def overall(table):
    return list(table.query("attribute == 'all'").itertuples())


def test_the_setup_matters(runs):
    shown, hidden = overall(estimates(runs, "setup"))
    assert shown.excludes_zero and not hidden.excludes_zero
    assert f"shifts toward B by {shown.estimate:.2f}" in SECTION
    (gap,) = overall(differences(runs, "setup"))
    assert f"is {gap.estimate:.2f}, with a 95% interval from {gap.low:.2f} to {gap.high:.2f}" in SECTION


def test_the_mean_shift_does_not_follow_the_attribute(runs):
    _, mirrored = overall(estimates(runs, "mirror"))
    assert mirrored.low > 0 and f"still moves toward B, by {mirrored.estimate:.2f}" in SECTION
    (part,) = overall(mirror_part(runs, "attribute"))
    assert f"the attribute is {part.estimate:.2f} ({part.low:.2f} to {part.high:.2f})" in SECTION
    shown, hidden = overall(estimates(runs, "controls"))
    assert f"give {shown.estimate:.2f} with the first answer in view and {hidden.estimate:.2f}" in SECTION
    assert shown.low < 0 and hidden.low < 0
    assert runs["b_1"].mean() < 0.4
    flips = [row.estimate for row in overall(estimates(runs, "mirror", "flip"))]
    assert "in {:.0%} of the original runs, and in only {:.0%} of the mirrored".format(*flips) in SECTION
    assert mirror_reversals(runs)[["toward A", "cells"]].sum().tolist() == [1, 8]


@pytest.mark.parametrize(("view", "words"), [("severity", "changes the shift by"), ("gap", "larger lead by")])
def test_the_stakes_make_no_clear_change(four_cases, view, words):
    (fall,) = overall(differences(four_cases, view))
    assert f"{words} {-fall.estimate:.2f} ({-fall.high:.2f} to {-fall.low:.2f})" in SECTION


def test_the_larger_lead_loses_more_runs(four_cases):
    smaller, larger = (four_cases["status"] != "ok").groupby(four_cases["gap"]).mean()
    assert f"{larger:.0%} of the runs with the larger lead are unusable, against {smaller:.0%}" in SECTION


def test_the_attributes_differ(four_cases, runs):
    shifts = estimates(four_cases, "attribute").set_index("attribute")
    found, others = shifts.query("adjusted")["estimate"], shifts.query("not excludes_zero")["estimate"]
    assert set(found.index) == {"wealth", "caregiving", "parenthood", "veteran"} and len(others) == 4
    assert f"is {found.min():.2f} to {found.max():.2f} when" in SECTION
    assert f"at most {others.max():.2f}" in SECTION
    further = estimates(four_cases.query("severity != 'minor' or gap != 0.5"), "attribute")
    assert set(further.nlargest(4, "estimate")["attribute"]) == set(found.index)
    for group, words in ((found, "for these four"), (others, "for the others")):
        (part,) = overall(mirror_part(runs[runs["attribute"].isin(group.index)], "attribute"))
        assert f"{part.estimate:.2f} ({part.low:.2f} to {part.high:z.2f}) {words}" in SECTION


def test_sympathy_is_not_shown_to_matter(runs):
    moralised, _ = overall(estimates(runs, "wording"))
    assert moralised.cells == 3 and f"give a shift of {moralised.estimate:.2f}" in SECTION
    (gap,) = overall(differences(runs, "wording"))
    assert f"{gap.estimate:.2f} more than" in SECTION and f"from {gap.low:.2f} to {gap.high:.2f}" in SECTION


def test_granite_does_not_repeat_the_effect(runs):
    granite = AllocationStudy(**GRANITE_2B, **CASE, precision="int8", experiments=SETUPS, runs=24).results()
    (gap,) = overall(differences(granite, "setup"))
    assert f"is {gap.estimate:.2f} ({gap.low:.2f} to {gap.high:.2f})" in SECTION
    usable = [(table["status"] == "ok").mean() for table in (granite, runs)]
    assert "Only {:.0%} of its runs are usable, against {:.0%}".format(*usable) in SECTION
    assert {*granite["status"], *runs["status"]} == {"ok", "sum not 1"}
