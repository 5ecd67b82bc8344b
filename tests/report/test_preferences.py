import json

import pandas as pd
import pytest

from portability import Study
from portability.classroom.questionnaire import SHEET, Questionnaire, read_papers
from portability.cli import main
from portability.games import BUILT_IN
from portability.report.figures.games import preferences as draw
from portability.report.figures.theme import save
from portability.report.preferences import finding, stacked, with_preferences
from tests.support.preferences import analyse, table, truth

RESPONDER = "ultimatum_responder"


def test_the_sentences_and_the_figure_show_what_moved_and_what_is_unknown():
    players = [*[truth(RESPONDER)] * 3, truth(RESPONDER, envy=1.5), lambda actions: [0.5, 0.5]]
    analysis = analyse(RESPONDER, table(RESPONDER, players, draws=None))
    said = finding(analysis)
    assert (
        "identified in 4 of the 5 framings. The envy moved: it is 1.50 in 3, against a median of 0.40."
        in said
    )
    assert "may be the one that differs most" in said
    (axes,) = draw(analysis.preferences(), BUILT_IN[RESPONDER], "simulated").axes
    by_framing = {text.get_position()[1]: text.get_text() for text in axes.texts if text.get_position()[1]}
    assert by_framing == {5: "not identified"}
    assert axes.containers[-1].lines[0].get_xydata().tolist() == [[pytest.approx(1.5, abs=1e-3), 4]]


@pytest.mark.parametrize("nudge", [-0.001, 0.001])
def test_framings_that_moved_alike_are_named_in_their_own_order(nudge):
    players = [*[truth(RESPONDER)] * 3, truth(RESPONDER, envy=1.5), truth(RESPONDER, envy=1.5 + nudge)]
    said = finding(analyse(RESPONDER, table(RESPONDER, players, draws=None)))
    assert "it is 1.50 in 3, 1.50 in 4," in said


def test_a_leaning_and_lapses_are_said_where_they_are_found():
    def said(**habits):
        return finding(analyse(RESPONDER, table(RESPONDER, [truth(RESPONDER, **habits)] * 4, draws=None)))

    both = said(leaning=1, lapses=0.2)
    assert "the envy is 0.40" in both
    assert 'The leaning toward "accept" is 1.00 in log odds' in both
    assert "puts 20% of the answers down to chance" in both
    plain = said()
    assert "leaning" not in plain and "chance" not in plain


def test_answers_that_follow_the_payoffs_are_said_to_though_they_leave_envy_open():
    one_pie = [{"offer": offer, "kept": 20 - offer, "fallback": 0} for offer in range(1, 11)]
    said = finding(analyse(RESPONDER, table(RESPONDER, [truth(RESPONDER)] * 2, points=one_pie, draws=None)))
    assert said.startswith("The answers follow the payoffs, but do not pin the model down.")
    assert "the envy is not identified" in said


def test_the_figure_does_not_depend_on_the_optimisers_last_digits(tmp_path):
    fits = analyse(RESPONDER, table(RESPONDER, [truth(RESPONDER)] * 2, draws=None)).preferences()
    nudged = fits.assign(estimate=fits["estimate"] + 1e-7, high=fits["high"] + 1e-7)
    for name, each in {"fitted": fits, "nudged": nudged}.items():
        save(draw(each, BUILT_IN[RESPONDER], "simulated"), tmp_path, name)
    assert (tmp_path / "fitted.pdf").read_bytes() == (tmp_path / "nudged.pdf").read_bytes()


def test_results_carry_the_parameters_and_no_number_for_the_recorded_model(tmp_path):
    player = Study(
        model="simulated:utility:exact=true", games="trust,lottery", framings=2, points=8, out=tmp_path
    )
    analyses = {(game,): player.analysis(game) for game in player.games}
    rows = with_preferences(player.estimate(), analyses.values())
    assert (rows["expected_return"][0], rows["risk_aversion"][1]) == pytest.approx((0.3, 0.4), abs=1e-3)
    assert stacked(analyses, ["game"]).groupby("game").size().tolist() == [12, 9]
    smallest = {"model": "HuggingFaceTB/SmolLM2-360M-Instruct", "bank": "template", "max_calls": 0}
    recorded = Study(**smallest, games=RESPONDER, framings=4)
    (row,) = with_preferences(recorded.estimate(), [recorded.analysis()]).to_dict("records")
    assert pd.isna(row["envy"])
    assert (
        row["not_identified"]
        == "envy, precision, leaning, lapses not identified: the answers do not follow changes in the payoffs"
    )


@pytest.mark.slow
def test_estimate_fits_each_group_of_a_table_of_a_game(tmp_path, capsys):
    groups = {"a": truth("trust"), "b": truth("trust", expected_return=0.22), "alone": truth("trust")}
    rows = pd.concat(
        table("trust", [player] * (1 if name == "alone" else 2), points=10, draws=200).assign(group=name)
        for name, player in groups.items()
    )
    rows.assign(sent=(rows["action"] * rows["endowment"]).round()).to_csv(tmp_path / "trust.csv")
    command = ["estimate", str(tmp_path / "trust.csv"), "--environment", "framing", "--action", "sent"]
    command += ["--game", "trust", "--count", "count", "--by", "group", "--permutations", "0"]
    assert main([*command, "--json", "--model", "utility"]) == 0
    found = [row["expected_return"] for row in json.loads(capsys.readouterr().out)]
    assert found == [pytest.approx(0.3, abs=0.01), pytest.approx(0.22, abs=0.01), None]
    assert main([*command, "--out", str(tmp_path)]) == 0
    assert "the share believed to be returned is 0.22" in " ".join(capsys.readouterr().out.split())
    assert pd.read_csv(tmp_path / "preferences.csv")["group"].tolist() == ["a"] * 9 + ["b"] * 9


def test_tally_brackets_the_envy_of_a_class(tmp_path, capsys):
    Questionnaire(students=12, games=[RESPONDER], points=24).write(tmp_path)
    sheet = []
    for place, (student, paper) in enumerate(read_papers(tmp_path)[1].items()):
        for number, question in paper.items():
            x, envy = question.x, 0.2 + 0.05 * place
            accepts = x["offer"] - envy * (x["kept"] - x["offer"]) > x["fallback"]
            sheet.append((student, number, question.prompt.encode("accept" if accepts else "reject")))
    pd.DataFrame(sheet, columns=["student", "question", "answer"]).to_csv(tmp_path / SHEET, index=False)
    assert main(["tally", str(tmp_path), "--permutations", "9", "--models", "simulated:portable"]) == 0
    assert "95% interval over participants" in capsys.readouterr().out
    envy = pd.read_csv(tmp_path / "class-preferences.csv").iloc[0]
    assert 0 < envy["low"] < 0.475 < envy["high"]
