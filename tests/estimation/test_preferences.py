"""The utility models on simulated players. tests/benchmarks/bench_preferences.py has the larger runs."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest

from portability import Analysis, PortabilityError, Study, estimate
from portability.games import BUILT_IN
from portability.games.utility import Choices, power_mean
from tests.support.preferences import analyse, blind_players, people, planted, table, truth

each_game = pytest.mark.parametrize("game", BUILT_IN)
ROLES = {"environment": "framing", "action": "action"}


def covers(fits, true):
    known = fits.dropna(subset="estimate")
    return known["parameter"].map(true).between(known["low"], known["high"])


@each_game
def test_parameters_are_recovered_and_a_change_is_put_down_to_its_own(game):
    usual = truth(game)
    players = [*(usual | planted(game, name) for name in usual), *[usual] * len(usual), usual]
    fits = analyse(game, table(game, players, draws=None)).preferences().query("not pooled")
    assert fits["estimate"].tolist() == pytest.approx(
        [v for each in players for v in each.values()], rel=2e-3
    )
    assert fits.loc[fits["moved"], ["framing", "parameter"]].to_numpy().tolist() == [
        *map(list, enumerate(usual))
    ]
    assert set(fits["over"]) == {"payoff points"}


def test_framings_that_differ_in_a_preference_get_no_pooled_precision():
    def pooled(**odd):
        players = [truth("lottery"), truth("lottery"), truth("lottery", **odd)]
        return analyse("lottery", table("lottery", players, draws=None)).preferences().query("pooled")

    mixed = pooled(risk_aversion=-0.6)
    assert mixed[["estimate", "low", "high"]].notna().to_numpy().tolist() == [[True] * 3, [False] * 3]
    assert mixed["status"][1].endswith("takes that for noise")
    assert pooled()["estimate"][1] == pytest.approx(8, rel=1e-3)
    assert pooled(risk_aversion=0.42)["estimate"][1] == pytest.approx(8, rel=1e-2)


def test_intervals_cover_sampled_answers():
    fits = {game: analyse(game, table(game, [truth(game)] * 6, draws=8)).preferences() for game in BUILT_IN}
    hits = pd.concat(covers(own, truth(game)) for game, own in fits.items())
    assert len(hits) > 120
    assert 0.9 <= hits.mean() < 1
    assert fits["lottery"]["over"][0] == "framings and payoff points"


def test_the_responders_logit_agrees_with_statsmodels():
    from scipy import optimize, stats
    from statsmodels.discrete.discrete_model import Logit

    game, points = "ultimatum_responder", list(BUILT_IN["ultimatum_responder"].points(5).values())
    rows = table(game, [truth(game)] * 2, points=points, draws=40)
    envy, precision = analyse(game, rows).preferences().query("framing == 0").to_dict("records")
    rows = rows[rows["framing"] == 0].reset_index(drop=True)
    rows = rows.loc[rows.index.repeat(rows["count"])]
    gain, lead = rows["offer"] - rows["fallback"], rows["kept"] - rows["offer"]
    gain, lead = (each / (rows["offer"] + rows["kept"]) for each in (gain, lead))
    theirs = Logit(rows["action"].to_numpy(), np.column_stack([gain, -lead])).fit(disp=False)
    assert precision["estimate"] == pytest.approx(theirs.params[0], rel=1e-4)
    assert envy["estimate"] == pytest.approx(theirs.params[1] / theirs.params[0], rel=1e-4)

    def beyond(value):
        held = Logit(rows["action"].to_numpy(), (gain - value * lead).to_numpy()).fit(disp=False)
        return 2 * (theirs.llf - held.llf) - stats.t.ppf(0.975, len(rows) - 1) ** 2

    ends = [optimize.brentq(beyond, envy["estimate"], end) for end in (-0.5, 3)]
    assert envy["over"] == "draws"
    assert [envy["low"], envy["high"]] == pytest.approx(ends, abs=0.01)


@each_game
@pytest.mark.parametrize("draws", [None, 4])
def test_a_player_that_ignores_payoffs_gets_no_number(game, draws):
    players = blind_players(np.random.default_rng(0)).values()
    fits = analyse(game, table(game, players, draws=draws)).preferences()
    assert fits[["estimate", "low", "high", "shift"]].isna().all(axis=None)
    assert set(fits["status"]) == {"not identified: the answers do not follow changes in the payoffs"}


def test_a_blind_framing_gets_no_number_among_others_that_do():
    players = [truth("lottery"), truth("lottery"), lambda actions: [0.1, 0.9]]
    fits = analyse("lottery", table("lottery", players, draws=None)).preferences()
    assert fits.query("parameter == 'risk_aversion'")["estimate"].notna().tolist()[1:] == [True, True, False]


@pytest.mark.parametrize(
    ("game", "keep", "statuses"),
    [
        ("trust", lambda x: x["multiplier"] == 3, ["the payoff points vary too little"] * 2),
        ("ultimatum_responder", lambda x: x["offer"] == x["kept"], ["not identified"] * 2),
        ("public_goods", lambda x: x["endowment"] == 5 and x["players"] == 3, ["too few answers"] * 2),
    ],
)
def test_a_design_that_cannot_pin_a_parameter_down_gets_no_number(game, keep, statuses):
    points = [x for _, x in BUILT_IN[game].shuffled_points(0) if keep(x)][:16]
    fits = analyse(game, table(game, [truth(game)] * 2, points=points, draws=None)).preferences()
    assert fits["estimate"].isna().all()
    assert all(part in status for part, status in zip(statuses, fits["status"], strict=False))


def test_an_estimate_on_its_bound_gets_no_number():
    fits = analyse(
        "dictator", table("dictator", [truth("dictator", curvature=1)] * 2, draws=None)
    ).preferences()
    assert fits["estimate"][0] == pytest.approx(0.35, abs=1e-3)
    assert fits["estimate"][1:3].isna().all()
    assert fits["status"][1] == "not identified: on its bound"


@pytest.mark.parametrize("exact", [True, False])
def test_a_player_that_never_errs_is_bracketed_by_its_choices(exact):
    rows = pd.DataFrame({"framing": framing, "offer": n} for framing in "ab" for n in range(1, 11))
    rows = rows.assign(
        kept=20 - rows["offer"], fallback=0, action=np.where(rows["offer"] > 4, "accept", "reject")
    )
    fits = Analysis(rows, **ROLES, game="ultimatum_responder", exact=exact).preferences()
    # Rejecting 4 of 20 takes an envy over 4/12, and accepting 5 one under 5/10.
    assert 0.1 < fits["low"][0] <= 4 / 12 + 0.01 < fits["estimate"][0] < 5 / 10 - 0.01 <= fits["high"][0] < 1
    assert np.isnan(fits["estimate"][1])


def test_people_who_answer_many_times_count_once():
    rows = people("lottery", 30, 0.8, points=4, seed=1)
    fits = analyse("lottery", rows, participant="person").preferences().iloc[0]
    repeated = rows.assign(count=25)
    again = analyse("lottery", repeated, participant="person").preferences().iloc[0]
    unnamed = analyse("lottery", repeated).preferences().iloc[0]
    widths = [each["high"] - each["low"] for each in (fits, again, unnamed)]
    assert fits["over"] == "participants"
    assert widths[1] > 0.6 * widths[0] > 2 * widths[2]


def test_money_lost_and_dominated_choices_by_hand():
    rows = pd.DataFrame({"framing": [*"aabb"], "multiplier": [2, 6, 2, 6], "action": [0, 10, 4, 2]})
    costs = Analysis(rows.assign(endowment=10, players=4), **ROLES, game="public_goods").money_lost()
    # In b, 4 given at a return of 0.5 lose 2, and 8 held back at a return of 1.5 lose 4.
    expected = [[1.5, 0.15, np.nan, 0.5], [0, 0, -0.3, 0], [3, 0.3, 0.3, 1]]
    assert costs[["money_lost", "share_lost", "to_framing", "dominated"]].to_numpy() == pytest.approx(
        np.array(expected), nan_ok=True
    )
    undefined = analyse("trust", table("trust", [truth("trust")] * 2, points=4)).money_lost()
    assert undefined[["money_lost", "to_framing", "dominated"]].isna().all(axis=None)


def test_the_interval_of_money_lost_to_a_framing_covers():
    players, points = [truth("lottery", precision=2), truth("lottery")], BUILT_IN["lottery"].points(400)
    true = analyse("lottery", table("lottery", players, points=[*points.values()], draws=None), point="point")
    target = true.money_lost()["to_framing"][1]
    costs = pd.DataFrame(
        analyse("lottery", table("lottery", players, seed=n)).money_lost().iloc[1] for n in range(30)
    )
    assert ((costs["low"] <= target) & (target <= costs["high"])).sum() >= 27
    assert (costs["low"] > 0).sum() >= 15


@pytest.mark.parametrize("game", ["lottery", "dictator", "normal_form"])
def test_the_transfer_under_a_utility_model_matches_its_true_predictions(game):
    players = [truth(game), truth(game, **planted(game, next(iter(truth(game)))))]
    rows = table(game, players, draws=None)
    means = (rows["action"] * rows["probability"]).groupby([rows["point"], rows["framing"]]).sum().unstack()
    found = analyse(game, rows, model="utility", point="point").summary()
    assert found["excess_loss"] == pytest.approx(((means[0] - means[1]) ** 2).mean(), rel=0.03)
    assert analyse(game, table(game, players[:1] * 3, draws=None), model="utility").summary()["tv"] < 1e-6


def test_the_utility_model_copes_with_shuffles_and_with_a_point_that_lost_every_answer():
    rows = table("lottery", [truth("lottery"), truth("lottery", risk_aversion=-1)], points=12, draws=8)
    without = analyse("lottery", rows[rows["point"] != 3], model="utility", permutations=19).summary()
    blank = rows.assign(action=rows["action"].mask(rows["point"] == 3))
    analysis = analyse("lottery", blank, model="utility", permutations=19)
    found = analysis.summary()
    assert found["tv_min"] <= found["tv"] == pytest.approx(without["tv"])
    assert found["p_value"] == 0.05
    assert analysis.sensitivity(["linear", "utility"], [5], 0)["model"].tolist()[:2] == ["utility", "linear"]


def test_amounts_names_and_shares_give_the_same_fit():
    for game, column in (("trust", "endowment"), ("lottery", None)):
        rows = table(game, [truth(game)] * 2, points=12)
        own = (
            (rows["action"] * rows[column]).round() if column else rows["action"].map({0: "Sure", 1: "risky"})
        )
        named = Analysis(rows.assign(action=own), **ROLES, count="count", game=game, permutations=0)
        pd.testing.assert_frame_equal(named.preferences(), analyse(game, rows).preferences())
        by_estimate = estimate(rows.assign(action=own), **ROLES, count="count", game=game, permutations=0)
        assert by_estimate["tv"][0] == named.summary()["tv"]


GIFTS = pd.DataFrame(
    {"framing": [*"aabb"], "endowment": 10, "multiplier": [1, 2, 1, 2], "action": [2, 3, 4, 5]}
)
BETS = GIFTS.assign(sure=5, chance=50, high=12, low=0, action="sure")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (GIFTS, {"game": "dictater"}, "Did you mean 'dictator'"),
        (GIFTS, {"game": "ultimatum"}, "Add pie, own_fallback, other_fallback"),
        (GIFTS.assign(action=11), {}, "a whole number from 0 to 10"),
        (GIFTS.assign(action=2.5), {}, "holds 2.5"),
        (GIFTS.assign(action=0.25), {}, "none of the 11 legal actions"),
        (GIFTS.assign(action=[0, 1, 1, 0]), {}, "amounts or shares"),
        (GIFTS.assign(endowment=10.5), {}, "whole amounts"),
        (GIFTS.assign(endowment=0), {}, "no decision to make"),
        (GIFTS.assign(endowment=10**6), {}, "larger unit"),
        (GIFTS.assign(multiplier=-1), {}, "negative"),
        (GIFTS, {"range": (0, 10)}, "Leave range out"),
        (GIFTS, {"features": "multiplier", "model": "utility"}, "Leave features out"),
        (GIFTS, {"features": "multiplier", "game": None}, "Name it as game"),
        (BETS.assign(chance=0.5), {"game": "lottery"}, "in percent"),
        (BETS.assign(action="A"), {"game": "lottery"}, "Choose from: sure, risky"),
    ],
)
def test_a_table_that_is_not_of_the_game_is_refused(rows, options, message):
    with pytest.raises(PortabilityError, match=message):
        Analysis(rows, **ROLES, **{"game": "dictator"} | options).preferences()


def test_a_table_with_no_usable_answer_gets_no_number():
    analysis = Analysis(GIFTS.assign(action=np.nan), **ROLES, game="dictator")
    assert set(analysis.preferences()["status"]) == {"not identified: too few answers"}
    assert analysis.money_lost()["money_lost"].isna().all()


@pytest.mark.parametrize(("game", "name"), [("ultimatum_responder", "envy"), ("trust_returner", "weight")])
def test_a_simulated_subject_is_recovered_through_the_prompts(game, name, tmp_path):
    model = f"simulated:utility:exact=true:{name}=0.3:{name}@memo=0.6:precision=12"
    study = Study(model=model, games=game, bank="varied", framings=16, points=8, out=tmp_path)
    fits = study.analysis().preferences().query("parameter == @name and not pooled")
    is_memo = fits["framing"].str.startswith("memo")
    assert fits["estimate"].tolist() == pytest.approx(np.where(is_memo, 0.6, 0.3), abs=1e-3)
    assert fits["moved"].tolist() == is_memo.tolist()


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ("envie=1", "Did you mean 'envy'"),
        ("shift=1", "Unknown trait"),
        ("envy=9", "at most 5"),
        ("envy@labs=1", "Did you mean 'lab'"),
    ],
)
def test_a_simulated_subject_refuses_what_it_would_ignore(traits, message, tmp_path):
    with pytest.raises(PortabilityError, match=message):
        Study(
            model=f"simulated:utility:{traits}", games="ultimatum_responder", points=1, out=tmp_path
        ).decisions()


@pytest.mark.parametrize("documented", [Analysis.preferences, Choices, power_mean])
def test_the_example_runs(documented):
    (example,) = doctest.DocTestFinder(recurse=False).find(
        documented, globs=vars(inspect.getmodule(documented))
    )
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed
