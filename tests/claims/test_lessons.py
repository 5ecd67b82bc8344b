"""What each game's lesson says of the recorded subjects."""

import pandas as pd
import pytest

from portability import Study
from portability.games import BUILT_IN
from portability.report import notebook
from tests.claims.prose import GRANITE, GRANITE_2B, SMOLLM3, cells, text

LARGEST = "granite-3.3-8b-instruct"


def means(game):
    """The lesson's own table, with a row for each kind of payoff point and a column for each subject."""
    namespace = {}
    for cell in cells(f"games/{game}"):
        tags = cell.metadata.get("tags", ())
        if cell.cell_type == "code" and "setup" not in tags:
            with notebook.collected(()):
                exec(cell.source, namespace)
        if "shared:recorded" in tags:
            return pd.DataFrame(namespace["means"])
    raise AssertionError(f"{game} shows no recorded subjects")


@pytest.mark.parametrize("game", BUILT_IN)
def test_no_recorded_subject_has_an_identified_preference(game):
    assert "No recorded subject has an identified preference" in text(f"games/{game}")
    subjects = (
        [GRANITE, SMOLLM3] if game.endswith(("responder", "returner")) else [GRANITE, GRANITE_2B, SMOLLM3]
    )
    studies = [Study(**subject, games=game, framings=16, points=12) for subject in subjects]
    studies.append(Study(**SMOLLM3, games=game, framings=12, points=8, draws=2, prompting="chain-of-thought"))
    for study in studies:
        pooled = study.analysis().preferences().query("pooled")
        assert len(pooled) and pooled["estimate"].isna().all()


def test_dictator():
    given = means("dictator")
    assert given.stack().between(1 / 3, 1 / 2).all()
    assert (given.iloc[0] - given.iloc[-1]).between(0.01, 0.15).all()


def test_ultimatum():
    assert means("ultimatum").stack().between(0.47, 0.53).all()


def test_trust():
    sent = means("trust")
    assert "by more than 0.06" in text("games/trust") and (sent.iloc[-1] - sent.iloc[0]).max() <= 0.06


def test_public_goods():
    below, above = means("public_goods").to_numpy()
    assert "to within 0.02" in text("games/public_goods") and abs(above - below).max() <= 0.02


def test_beauty_contest():
    assert means("beauty_contest").stack().between(0.4, 0.6).all()


def test_lottery():
    gambled = means("lottery")
    better, worse = gambled.pop(LARGEST)
    assert f"from {worse:.0%} to {better:.0%}" in text("games/lottery")
    assert gambled.diff().abs().max().max() < 0.05


def test_normal_form():
    cooperated = means("normal_form")
    assert (cooperated.loc["harmony"] - cooperated.loc["dilemma"]).between(0.05, 0.2).all()


def test_trust_returner():
    less, more = means("trust_returner").to_numpy()
    assert len(less) == 2 and abs(more - less).max() < 0.02


def test_ultimatum_responder():
    accepted = means("ultimatum_responder")
    above, below = accepted.loc["offer above it"], accepted.loc["offer below the fallback"]
    assert len(above) == 2 and (above > below).all()
    assert f"accepts {below[LARGEST]:.0%} of the offers" in text("games/ultimatum_responder")
