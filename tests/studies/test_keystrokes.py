import re

import pytest

from portability import Study


def results(model, tmp_path, **design):
    study = Study(model=f"simulated:{model}:exact=true", framings=8, points=6, out=tmp_path, **design)
    return study.estimate()


def test_a_player_who_only_repeats_keystrokes_is_its_own_baseline(tmp_path):
    rows = results("first-option", tmp_path, games="dictator,lottery", bank="template")
    assert rows["keystrokes_tv"].tolist() == pytest.approx(rows["tv"].tolist()) and rows["tv"].min() > 0.5


def test_with_one_answer_format_keystrokes_explain_nothing(tmp_path):
    row = results("framed", tmp_path, games="beauty_contest").iloc[0]
    assert row["keystrokes_tv"] == pytest.approx(0) and row["tv"] > 0.1


def test_a_habit_of_position_is_found_where_the_labels_change_places(tmp_path):
    row = results("first-option", tmp_path, games="lottery").iloc[0]
    assert row["keystrokes_tv"] == pytest.approx(row["tv"]) and row["tv"] > 0.5


def first_letter(messages):
    return "Answer: A" if re.search(r"\bB\b", messages[-1]["content"]) else "Answer: X"


def test_so_is_a_habit_of_label(tmp_path):
    study = Study(model=first_letter, games="lottery", framings=8, points=6, draws=2, out=tmp_path)
    row = study.estimate().iloc[0]
    assert row["usable_share"] == 1
    assert row["keystrokes_tv"] == pytest.approx(row["tv"]) and row["tv"] > 0.5


def test_a_preference_that_moves_is_no_habit(tmp_path):
    model = "simulated:utility:risk_aversion=0.9:risk_aversion@loss=-0.9:exact=true"
    row = Study(model=model, games="lottery", framings=8, points=6, out=tmp_path).estimate().iloc[0]
    assert row["keystrokes_tv"] < 0.05 and row["tv"] > 0.3
