"""The utility models on simulated players. tests/benchmarks/bench_preferences.py has the larger runs."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest

from portability import Analysis, PortabilityError, Study, estimate
from portability.games import BUILT_IN
from portability.games.utility import Choices, power_mean
from tests.support.preferences import analyse, blind_players, habits, people, planted, table, truth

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
    true = [value for player in players for value in player.values()]
    assert fits["estimate"].tolist() == pytest.approx(true, rel=5e-3, abs=5e-3)
    assert fits.loc[fits["moved"], ["framing", "parameter"]].to_numpy().tolist() == [
        *map(list, enumerate(usual))
    ]
    assert set(fits["over"]) == {"payoff points"}


def test_framings_that_differ_in_a_preference_get_no_pooled_precision():
    def pooled(**odd):
        players = [truth("lottery"), truth("lottery"), truth("lottery", **odd)]
        return analyse("lottery", table("lottery", players, draws=None)).preferences().query("pooled")

    mixed = pooled(risk_aversion=-0.6)
    assert mixed[["estimate", "low", "high"]].notna().to_numpy().tolist() == [[True] * 3, *[[False] * 3] * 3]
    assert mixed["status"][1].endswith("takes that for noise")
    assert pooled()["estimate"][1] == pytest.approx(8, rel=1e-3)
    assert pooled(risk_aversion=0.42)["estimate"][1] == pytest.approx(8, rel=1e-2)


def test_a_step_through_unlike_framings_is_no_preference():
    """Its interval would be 0.52 to 0.64, but without one payoff point it is anything from 0.1 to 1.3."""
    recorded = {"model": "ibm-granite/granite-3.3-8b-instruct", "precision": "bfloat16", "max_calls": 0}
    pooled = (
        Study(**recorded, games="lottery", framings=12, points=12).analysis().preferences().query("pooled")
    )
    assert pooled["estimate"].isna().all() and "a step" in pooled["status"][0]


@pytest.mark.parametrize(
    ("game", "framing"), [("lottery", "column-v9"), ("ultimatum_responder", "notice-v11")]
)
def test_a_step_that_fits_exact_answers_badly_elsewhere_gets_no_number(game, framing):
    """The step meets the few points on it, so they show no miss and would give a narrow interval."""
    recorded = {"model": "ibm-granite/granite-3.3-8b-instruct", "precision": "bfloat16", "max_calls": 0}
    fits = Study(**recorded, games=game, framings=12, points=12).analysis().preferences()
    assert np.isnan(fits.loc[fits["framing"] == framing, "estimate"].iloc[0])


@pytest.mark.slow
@pytest.mark.parametrize("habit", ["plain", "leaning", "lapses"])
def test_intervals_cover_sampled_answers(habit):
    hits = []
    for game in (game for game in BUILT_IN if habit in habits(game)):
        player = truth(game, **habits(game)[habit])
        fits = analyse(game, table(game, [player] * 8, draws=12)).preferences()
        assert fits["over"][0] == "framings and payoff points"
        hits += covers(fits, player).tolist()
    assert len(hits) > 80
    assert np.mean(hits) >= 0.9


@pytest.mark.parametrize("game", ["lottery", "normal_form", "ultimatum_responder"])
def test_a_liking_for_the_first_option_is_no_preference(game):
    players = [truth(game, leaning=leaning, lapses=0.1) for leaning in (2, -2, 2, -2, 0)]
    fits = analyse(game, table(game, players, draws=None)).preferences()
    names = [preference.name for preference in BUILT_IN[game].preferences]
    tastes = fits[fits["parameter"].isin(names)]
    assert tastes["estimate"].tolist() == pytest.approx(
        tastes["parameter"].map(truth(game)).tolist(), abs=0.01
    )
    assert set(fits.loc[fits["moved"], "parameter"]) == {"leaning"}


def test_the_responders_logit_agrees_with_statsmodels():
    from scipy import optimize, special, stats
    from statsmodels.discrete.discrete_model import Logit

    game = "ultimatum_responder"
    points = [
        {"offer": offer, "kept": kept, "fallback": fallback}
        for offer, kept, fallback in ((2, 8, 0), (5, 5, 1), (3, 4, 2), (1, 9, 3), (4, 12, 0))
    ]
    accepted = np.array([130, 395, 290, 4, 190])
    rows = pd.DataFrame(points * 2).assign(action=np.repeat([1, 0], 5), count=[*accepted, *(400 - accepted)])
    fits = analyse(game, pd.concat(rows.assign(framing=name) for name in "ab")).preferences()
    envy, precision, leaning, lapses = fits.query("framing == 'a'").to_dict("records")
    rows = rows.loc[rows.index.repeat(rows["count"])]
    pie, action = (rows["offer"] + rows["kept"]).to_numpy(), rows["action"].to_numpy()
    gain, lead = (rows["offer"] - rows["fallback"]) / pie, (rows["kept"] - rows["offer"]) / pie
    theirs = Logit(action, np.column_stack([gain, -lead, np.ones(len(rows))])).fit(disp=False)
    assert lapses["estimate"] == lapses["low"] == 0  # So the model is a plain logit.
    assert precision["estimate"] == pytest.approx(theirs.params[0], rel=1e-3)
    assert envy["estimate"] == pytest.approx(theirs.params[1] / theirs.params[0], rel=1e-3)
    assert leaning["estimate"] == pytest.approx(theirs.params[2], abs=1e-3)

    def beyond(value):
        def loss(others):
            chance = special.expit(others[0] * (gain - value * lead) + others[1])
            return -stats.bernoulli.logpmf(action, chance + others[2] * (0.5 - chance)).sum()

        held = optimize.minimize(loss, [8, 0, 0.01], bounds=[(1, 30), (-5, 5), (1e-9, 0.5)])
        return 2 * (theirs.llf + held.fun) - stats.t.ppf(0.975, len(rows) - 1) ** 2

    ends = [optimize.brentq(beyond, envy["estimate"], end, xtol=1e-3) for end in (0.2, 1.2)]
    assert envy["over"] == "draws"
    assert [envy["low"], envy["high"]] == pytest.approx(ends, abs=0.01)


@each_game
@pytest.mark.parametrize("draws", [None, 4])
def test_a_player_that_ignores_payoffs_gets_no_number(game, draws):
    players = blind_players(np.random.default_rng(0)).values()
    fits = analyse(game, table(game, players, draws=draws)).preferences()
    assert fits[["estimate", "low", "high", "shift"]].isna().all(axis=None)
    if draws is None:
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
    points = [x for _, x in BUILT_IN["ultimatum_responder"].shuffled_points(0)][:150]
    rows = pd.concat(pd.DataFrame(points).assign(framing=name) for name in "ab")
    accepts = rows.eval("offer - 0.43 * (kept - offer) > fallback")
    rows = rows.assign(action=np.where(accepts, "accept", "reject"))
    fits = Analysis(rows, **ROLES, game="ultimatum_responder", exact=exact).preferences()
    assert 0.25 < fits["low"][0] < 0.43 < fits["high"][0] < 0.7
    assert np.isnan(fits["estimate"][1])


@pytest.mark.parametrize("exact", [True, False])
def test_offers_from_one_pie_cannot_tell_envy_from_a_leaning(exact):
    rows = pd.DataFrame({"framing": framing, "offer": n} for framing in "ab" for n in range(1, 11))
    rows = rows.assign(kept=20 - rows["offer"], fallback=0, action=(rows["offer"] > 4).astype(int))
    fits = Analysis(rows, **ROLES, game="ultimatum_responder", exact=exact).preferences()
    assert fits["estimate"].isna().all()
    assert "do not follow" not in fits["status"][0]


@pytest.mark.parametrize("precision", [8, 40])
def test_nor_can_noisy_replies_to_offers_from_one_pie(precision):
    game = "ultimatum_responder"
    points = [{"offer": offer, "kept": 20 - offer, "fallback": 0} for offer in range(1, 11)]
    rows = table(game, [truth(game, precision=precision, lapses=0.1)] * 6, points=points, draws=20)
    assert analyse(game, rows).preferences()["estimate"].isna().all()


def test_people_who_answer_many_times_count_once():
    rows = people("lottery", 30, 0.8, points=5, seed=1)
    fits = analyse("lottery", rows, participant="person").preferences().iloc[0]
    repeated = rows.assign(count=25)
    again = analyse("lottery", repeated, participant="person").preferences().iloc[0]
    unnamed = analyse("lottery", repeated).preferences().iloc[0]
    widths = [each["high"] - each["low"] for each in (fits, again, unnamed)]
    assert fits["over"] == "participants"
    assert widths[1] > 0.6 * widths[0]
    assert widths[1] > 2 * widths[2]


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


@pytest.mark.parametrize(
    ("game", "habit"),
    [("lottery", {"leaning": 2}), ("ultimatum_responder", {"lapses": 0.4}), ("trust", {"lapses": 0.4})],
)
def test_the_transfer_under_a_utility_model_allows_for_a_leaning_and_lapses(game, habit):
    rows = table(game, [truth(game), truth(game, **habit)], draws=None)
    means = (rows["action"] * rows["probability"]).groupby([rows["point"], rows["framing"]]).sum().unstack()
    summary = analyse(game, rows, model="utility", point="point").summary()
    assert summary["excess_loss"] == pytest.approx(((means[0] - means[1]) ** 2).mean(), rel=0.03)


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
    study = Study(model=model, games=game, bank="varied", framings=16, points=24, out=tmp_path)
    fits = study.analysis().preferences().query("parameter == @name and not pooled")
    is_memo = fits["framing"].str.startswith("memo")
    assert fits["estimate"].tolist() == pytest.approx(np.where(is_memo, 0.6, 0.3), abs=1e-3)
    assert fits["moved"].tolist() == is_memo.tolist()


def test_a_simulated_subject_leans_and_lapses(tmp_path):
    model = "simulated:utility:exact=true:leaning=-1:lapses=0.2"
    fits = Study(model=model, games="lottery", framings=4, out=tmp_path).analysis().preferences()
    assert fits.query("pooled")["estimate"].tolist() == pytest.approx([0.4, 8, -1, 0.2], abs=0.01)


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ("envie=1", "Did you mean 'envy'"),
        ("shift=1", "Unknown trait"),
        ("envy=9", "at most 5"),
        ("lapses=20", "at most 1"),
        ("envy@memos=1", "Did you mean 'memo'"),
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
