"""What the paper and the README say of the games. A test computes a figure, and finds it in the prose."""

from dataclasses import replace

import pandas as pd
import pytest

from portability import Analysis, Study, compare
from portability.audit import Explainer
from portability.games import BUILT_IN, GAMES
from portability.remedies import RemedyStudy, compare_remedies, comprehension
from tests.claims.prose import GRANITE, GRANITE_2B, README, SMOLLM3, gambles, text

ABSTRACT, PROBLEM, RESULTS, CONTROLS, CAUSE, CONCLUSION = (
    text(f"paper/{name}")
    for name in ("0_abstract", "1_problem", "3_results", "4_controls", "5_cause_and_fix", "7_conclusion")
)
CHOICES = ["lottery", "normal_form"]
LOTTERY = GRANITE | {"games": "lottery", "framings": 16, "points": 12}


@pytest.fixture(scope="module")
def answer_only():
    """The estimates of Granite 8B, Granite 2B and SmolLM3."""
    studies = (Study(**subject, framings=16, points=12) for subject in (GRANITE, GRANITE_2B, SMOLLM3))
    return [study.estimate().set_index("game") for study in studies]


@pytest.fixture(scope="module")
def both():
    """By game, the study of SmolLM3 with and without chain of thought."""
    design = SMOLLM3 | {"framings": 12, "points": 8, "prompting": ["answer-only", "chain-of-thought"]}
    return {game: Study(**design, games=game, draws=6 if game == "lottery" else 2) for game in GAMES}


@pytest.fixture(scope="module")
def by_prompting(both):
    return pd.concat(study.estimate() for study in both.values()).set_index(["prompting", "game"])


@pytest.fixture(scope="module")
def pairs(both):
    return {game: [study.analysis(game, name) for name in study.prompting] for game, study in both.items()}


@pytest.fixture(scope="module")
def probes():
    """Of Granite 8B and SmolLM3: a row for each framing, with its traits and its mean action."""
    tables = []
    for subject in (GRANITE, SMOLLM3):
        design = subject | {"games": list(BUILT_IN), "framings": 8}
        rows = Study(**design, points=12).decisions().dropna(subset="action")
        rows["probability"] /= rows.groupby(["game", "framing", "point"])["probability"].transform("sum")
        rows["mean"] = rows["action"] * rows["probability"] / 12
        how = {"mean": "sum", "outcome": "first", "answer_format": "first"}
        framings = rows.groupby(["game", "framing"]).agg(how).reset_index()
        tables.append(comprehension(RemedyStudy(**design, points=4, remedies=[])).merge(framings))
    return tables


def test_the_opening_pair():
    study = Study(**LOTTERY)
    pair = study.analysis().worst_pair()
    assert pair["mean_action"].min() < 0.01 and pair["mean_action"].max() > 0.99
    x = gambles(study).set_index("point").loc[pair["point"].iloc[0]].iloc[0]
    assert x["chance"] == 20
    assert (
        f"{x['sure']} dollars for sure, or a one-in-five chance of {x['high']} and otherwise {x['low']}"
        in PROBLEM
    )
    worse, better = gambles(study).query("outcome == 'gain'").groupby("better")["probability"].mean()
    assert (
        f"takes {better:.0%} of the gambles that are worth more than the sure amount, and {worse:.0%}"
        in PROBLEM
    )


def test_no_model_is_portable_in_any_game(answer_only):
    for results in answer_only:
        assert results["verdict"].tolist() == ["Not portable"] * 7
        assert set(results["tv"].nlargest(2).index) == set(CHOICES)
    means = [results["tv"].mean() for results in answer_only]
    assert all(f"{min(means):.2f} to {max(means):.2f}" in page for page in (ABSTRACT, CONCLUSION))
    assert answer_only[2].query("tv_low <= 0.2").index.tolist() == ["beauty_contest"]
    assert answer_only[0]["loss_ratio"].median() == pytest.approx(2, abs=0.2)


def test_size_helps_little(answer_only):
    large, small, _ = answer_only
    assert (large["tv"] < small["tv"]).sum() == 6
    assert f"falls from {small['tv'].mean():.2f} to {large['tv'].mean():.2f}" in RESULTS
    assert (large["payoff_sd"] / small["payoff_sd"])["lottery"] == pytest.approx(2, abs=0.5)
    assert (large["framing_sd"] / large["payoff_sd"])["lottery"] >= 3


def test_chain_of_thought_seems_to_help(by_prompting, pairs):
    before, after = by_prompting.groupby("prompting")["tv"].mean()
    assert all(f"from {before:.2f} to {after:.2f}" in page for page in (RESULTS, CONCLUSION))
    verdicts = by_prompting.xs("chain-of-thought")["verdict"]
    assert verdicts.pop("lottery") == "Not portable" and set(verdicts) == {"Undecided"}
    falls = compare(pairs, "tv").set_index("comparison")
    assert falls.query("low > 0 or high < 0").index.tolist() == CHOICES and sum(falls["difference"] < 0) == 2
    for fall in falls.loc[CHOICES].itertuples():
        assert f"at {fall.difference:.2f} (" in RESULTS and f"{fall.low:.2f} to {fall.high:.2f})" in RESULTS


def test_keystrokes(answer_only):
    share = answer_only[0]["keystrokes_tv"] / answer_only[0]["tv"]
    assert set(share[share >= 1].index) == {"public_goods", "normal_form"}
    assert share[["dictator", "ultimatum"]].between(0.75, 1).all() and 0.45 < share["lottery"] < 0.5
    assert set(share[share < 1 / 4].index) == {"trust", "beauty_contest"}


def test_the_habit_in_the_normal_form_is_one_of_position():
    study = Study(**GRANITE, games="normal_form", framings=16, points=12)
    rows = study.decisions().dropna(subset="action")
    rows["probability"] /= rows.groupby(["framing", "point"])["probability"].transform("sum")
    rows["second"] = [not row.order.startswith(row.choice) for row in rows.itertuples()]
    assert f"listed second {rows.query('second')['probability'].mean():.0%} of the time" in CONTROLS
    rows["probability"] = rows.groupby(["point", "second"])["probability"].transform("mean")
    roles = {name: name for name in ("action", "probability", "draw", "exact", "point")}
    features = list(study.wordings["normal_form"].game.feature_labels)
    habit = Analysis(rows, environment="framing", features=features, range=(0, 1), independent=True, **roles)
    assert habit.targets()["tv"].mean() == pytest.approx(study.estimate()["keystrokes_tv"].item())


def test_in_the_games_of_amounts_scatter_would_give_the_gain(by_prompting, pairs):
    compared = compare(pairs).set_index("comparison")
    amounts = compared.drop(CHOICES)
    assert (amounts.query("difference > 0")["scatter_share"] >= 0.995).all()
    assert (compared.loc[CHOICES, "low"] > 0).tolist() == [True, False]
    assert (compared.loc[CHOICES, "scatter_share"] < 1 / 3).all()
    reasoned = by_prompting.xs("chain-of-thought")
    assert reasoned.query("payoff_p_value <= 0.05").index.tolist() == CHOICES


def test_chain_of_thought_follows_gains_better_than_losses(both):
    chances = gambles(both["lottery"]).groupby(["prompting", "outcome", "better"])["probability"].mean()
    direct, reasoned = chances["answer-only"].unstack(), chances["chain-of-thought"]
    assert (direct[True] - direct[False]).abs().max() < 0.02
    assert (
        f"{reasoned['gain', True]:.0%} of the better gambles and {reasoned['gain', False]:.0%} of" in CONTROLS
    )
    assert f"the figures are {reasoned['loss', True]:.0%} and {reasoned['loss', False]:.0%}" in CONTROLS


def test_two_replies_a_prompt_understated_the_divergence(both):
    six, two = (replace(both["lottery"], prompting="cot", draws=draws).estimate().iloc[0] for draws in (6, 2))
    assert six["divergence_low"] > 0.02 and f"the divergence of {six['divergence']:.3f}" in CONTROLS
    assert f"gave only {two['divergence']:.3f}" in CONTROLS


def test_sums_do_not_do_what_losses_do(both):
    plain, summed = (replace(both["lottery"], prompting="cot", bank=bank) for bank in ("varied", "sums"))
    told_as = gambles(plain).groupby("framing")["outcome"].first()
    before, after = (
        (rows["probability"] - ~rows["better"]).abs().groupby(rows["framing"].map(told_as)).mean()
        for rows in (gambles(plain), gambles(summed))
    )
    assert (told_as == "loss").sum() == 6
    assert f"{after['loss']:.0%} of the time, up from {before['loss']:.0%}" in CONTROLS
    assert f"With plain gains it is {before['gain']:.0%}" in CONTROLS
    (fall,) = compare({"lottery": [plain.analysis(), summed.analysis()]}).itertuples()
    assert f"falls to {fall.second:.3f}, by {fall.difference:.3f}" in CONTROLS
    assert f"interval {fall.low:.3f} to {fall.high:.3f}" in CONTROLS


def test_few_framings_are_understood(probes):
    understood = [probe.query("correct >= 0.8") for probe in probes]
    granite, smollm3 = map(len, understood)
    assert f"{granite} of the {len(probes[0])} framings, and SmolLM3 understands {smollm3}." in CONTROLS
    assert f"{granite} and {smollm3} of {len(probes[1])} wordings" in ABSTRACT
    either = pd.concat(understood)
    assert either["usable"].min() >= 0.5
    never = {"public_goods", "beauty_contest", "normal_form", "trust_returner"}
    assert set(BUILT_IN) - set(either["game"]) == never
    assert probes[0].query("0.78 < correct < 0.8")["game"].tolist() == ["normal_form"]


def test_taking_is_misread_more_than_giving(probes):
    granite, smollm3 = (
        probe.query("game == 'dictator'").groupby("answer_format")["correct"].mean() for probe in probes
    )
    assert f"rightly {granite['give']:.0%} of the time, and SmolLM3 {smollm3['give']:.0%}" in CONTROLS
    assert f"they are right {granite['take']:.0%} and {smollm3['take']:.0%} of the time" in CONTROLS


def test_losses_are_misread_more_than_gains(probes):
    assert pd.concat(probes).query("outcome == 'loss'")["correct"].max() < 0.8
    gain, loss = probes[0].query("game == 'lottery'").groupby("outcome")["correct"].mean()
    assert f"right {gain:.0%} of the time with gains, and {loss:.0%} with losses" in CONTROLS


def test_framings_that_are_understood_still_differ(probes):
    gaps = []
    for probe in probes:
        means = probe.query("correct >= 0.8").groupby("game")["mean"].agg(["size", "min", "max"])
        several = means.query("size > 1")
        assert len(several) == 3
        gaps += list(100 * (several["max"] - several["min"]))
    assert f"by {min(gaps):.0f} to {max(gaps):.0f} points" in CONTROLS
    offers = probes[0].query("game == 'ultimatum' and correct >= 0.8 and answer_format == 'take'")["mean"]
    assert len(offers) == 3
    for page in (ABSTRACT, CONTROLS, README):
        assert f"offers from {offers.min():.0%} to {offers.max():.0%} of" in page


def test_the_responder(probes):
    granite, smollm3 = (probe.query("game == 'ultimatum_responder' and correct >= 0.8") for probe in probes)
    assert len(granite) == 3 and granite["correct"].min() >= 0.99
    rows = Study(**GRANITE, games="ultimatum_responder", framings=8, points=12).decisions()
    rows = rows[rows["framing"].isin(granite["framing"])]
    accepts = rows.query("choice == 'accept'").groupby("framing")["probability"].mean()
    assert f"accepts {accepts.min():.0%} of the offers in one and {accepts.max():.0%} in another" in CONTROLS
    letter = rows.query("answer in ('B', 'Y')").groupby("framing")["probability"].mean()
    assert f'answers "B" {letter.max():.0%} of the time' in CONTROLS
    assert letter.idxmax() == accepts.idxmin() == smollm3.set_index("framing")["mean"].idxmin()


def test_the_phrase():
    (explanation,) = Explainer(**LOTTERY).explain()
    edits = explanation.table()
    assert edits["before"].str.split(":").str[0].tolist() == ["outcome", "story", "labels"]
    assert edits["blamed"].tolist() == (edits["shift_high"] < 0).tolist() == [True, False, False]
    rows = explanation.decisions.query("choice == 'risky'").set_index("framing")
    gains, losses = rows.loc["host-v2"], rows.loc["host-v26"]
    assert (set(gains["outcome"]), set(losses["outcome"])) == ({"gain"}, {"loss"})
    assert gains.query("chance <= 30")["probability"].max() < 0.02
    assert gains.query("chance > 50")["probability"].min() > 0.8
    assert f"at least {int(100 * losses['probability'].min())}% of the time" in CAUSE


def test_half_of_the_loss_framings_make_the_gap():
    means = gambles(Study(**LOTTERY)).groupby(["outcome", "framing"])["probability"].mean()
    gains, losses = means["gain"], means["loss"].sort_values()
    assert f"{losses.mean():.0%} of the time with losses and {gains.mean():.0%} with gains" in CAUSE
    assert (
        f"{gains.mean():.0%} of the time in the wordings that tell of gains, and {losses.mean():.0%}"
        in ABSTRACT
    )
    assert len(losses) == 8 and (losses - gains.mean()).tail(4).sum() > 0.9 * (losses - gains.mean()).sum()


def test_the_instruction_does_not_work():
    tried = RemedyStudy(**LOTTERY, remedies=["instruction"], probe=False)
    plain, told = compare_remedies(tried).itertuples()
    assert told.finding == "hardly any change"
    assert f"{told.first_mean:.0%} of the time against {told.second_mean:.0%}" in CAUSE
    assert all(f"TV stays at {row.tv:.2f}" in CAUSE for row in (plain, told))
    (quoted,) = (line[2:] for line in CAUSE.splitlines() if line.startswith("> "))
    assert quoted.split(" compared = ")[0] in tried.examples()["instruction"]
