import pandas as pd
import pytest

from portability import shipped
from portability.estimation.analysis import estimate
from portability.report.export import draws_and_answers, write_tidy
from portability.studies.games import Study

TIDY = shipped.DATA / "tidy"


@pytest.mark.slow
def test_the_shipped_export_is_that_of_the_shipped_replies(tmp_path):
    write_tidy(tmp_path)
    for name in ("draws.csv", "answers.csv", "allocation_runs.csv"):
        written, kept = (pd.read_csv(folder / name, low_memory=False) for folder in (tmp_path, TIDY))
        pd.testing.assert_frame_equal(written, kept, atol=1e-7)
        assert kept.columns.str.fullmatch(r"[A-Za-z]\w{0,31}").all()  # Legal names in Stata.
        assert kept.columns.str.lower().is_unique


def test_the_export_alone_gives_the_papers_tv():
    draws = pd.read_csv(TIDY / "draws.csv", low_memory=False)
    draws = draws[draws["model"].str.contains("8b")].query("game == 'trust' and prompting == 'answer-only'")
    rows = draws.merge(pd.read_csv(TIDY / "answers.csv", low_memory=False), on="id")
    columns = {"environment": "framing", "action": "action", "probability": "probability", "point": "point"}
    found = estimate(rows, features=["multiplier", "endowment"], exact=True, range=(0, 1), **columns)
    paper = Study(games="trust", framings=draws["framing"].nunique(), max_calls=0).estimate()
    assert found["tv"].item() == pytest.approx(paper["tv"].item(), abs=1e-6)


def test_the_control_of_sums_is_neither_lost_nor_mixed_with_the_lottery():
    draws = pd.read_csv(TIDY / "draws.csv", low_memory=False)
    reasoned = draws[draws["model"].str.contains("SmolLM3")].query("prompting == 'chain-of-thought'")
    counts = reasoned[reasoned["game"].str.startswith("lottery")].value_counts(["game", "outcome"])
    assert counts.to_dict() == {
        ("lottery (sums)", "sum"): 576,
        ("lottery", "gain"): 288,
        ("lottery", "loss"): 288,
    }


def test_an_unusable_draw_keeps_its_row_and_has_no_action(tmp_path):
    study = Study(model="simulated:portable:refusals=0.5", games="trust", framings=2, points=3, out=tmp_path)
    draws, answers = draws_and_answers(study.decisions())
    assert draws["id"].tolist() == answers["id"].tolist() == list(range(1, 25))
    assert set(draws["status"]) == {"ok", "refused"}
    assert draws["mean_action"].isna().tolist() == (draws["status"] == "refused").tolist()
