"""Each game's payoff function gives the textbook equilibrium, found here by brute force."""

import itertools

import pytest

from portability.games import GAMES


def best(actions, payoff):
    top = max(map(payoff, actions))
    return [action for action in actions if payoff(action) == pytest.approx(top)]


def points(name):
    return list(GAMES[name].points(24).values())


@pytest.mark.parametrize(
    ("name", "x", "action", "others", "expected"),
    [
        ("dictator", {"endowment": 10, "multiplier": 3}, 4, None, (6, 12)),
        ("ultimatum", {"pie": 10, "own_fallback": 1, "other_fallback": 2}, 4, True, (6, 4)),
        ("ultimatum", {"pie": 10, "own_fallback": 1, "other_fallback": 2}, 4, False, (1, 2)),
        ("trust", {"endowment": 10, "multiplier": 3}, 5, 7, (12, 8)),
        ("public_goods", {"endowment": 20, "players": 4, "multiplier": 2}, 0, [20, 20, 10], (45, 25, 25, 35)),
        ("beauty_contest", {"percent": 50, "prize": 12}, 10, [20, 30], (12, 0, 0)),
        ("beauty_contest", {"percent": 50, "prize": 12}, 4, [6, 20], (6, 6, 0)),
        ("lottery", {"sure": 5, "chance": 50, "high": 12, "low": 1}, "risky", False, (1,)),
        ("normal_form", {"R": 3, "S": 0, "T": 5, "P": 1}, "cooperate", "defect", (0, 5)),
    ],
)
def test_payoffs_worked_by_hand(name, x, action, others, expected):
    assert GAMES[name].payoffs(x, action, others) == expected


@pytest.mark.parametrize("x", points("dictator"))
def test_a_selfish_dictator_gives_nothing(x):
    game = GAMES["dictator"]
    assert best(game.actions(x), lambda gift: game.payoffs(x, gift, None)[0]) == [0] == [game.equilibrium(x)]


@pytest.mark.parametrize("x", points("ultimatum"))
def test_the_proposer_offers_the_responders_fallback(x):
    game = GAMES["ultimatum"]

    def payoff(offer):
        accepts = game.payoffs(x, offer, True)[1] >= game.payoffs(x, offer, False)[1]
        return game.payoffs(x, offer, accepts)[0]

    assert best(game.actions(x), payoff) == [x["other_fallback"]]
    assert game.equilibrium(x) == game.share(x, x["other_fallback"])


@pytest.mark.parametrize("x", points("trust"))
def test_nothing_is_returned_so_nothing_is_sent(x):
    game = GAMES["trust"]

    def payoff(sent):
        (returned,) = best(range(sent * x["multiplier"] + 1), lambda back: game.payoffs(x, sent, back)[1])
        return game.payoffs(x, sent, returned)[0]

    assert best(game.actions(x), payoff) == [0] == [game.equilibrium(x)]


@pytest.mark.parametrize("x", points("public_goods"))
def test_the_dominant_contribution_follows_the_marginal_return(x):
    game = GAMES["public_goods"]
    dominant = x["endowment"] if x["multiplier"] > x["players"] else 0
    for level in (0, 3, x["endowment"]):
        others = [level] * (x["players"] - 1)
        assert best(game.actions(x), lambda own, others=others: game.payoffs(x, own, others)[0]) == [dominant]
    assert game.equilibrium(x) == game.share(x, dominant)


@pytest.mark.parametrize("x", points("beauty_contest"))
def test_all_guessing_zero_is_an_equilibrium_and_all_guessing_the_limit_is_not(x):
    game = GAMES["beauty_contest"]

    def replies(common):
        return best(game.actions(x), lambda own: game.payoffs(x, own, [common] * (x["players"] - 1))[0])

    assert replies(0) == [0] == [game.equilibrium(x)]
    assert x["limit"] not in replies(x["limit"])


@pytest.mark.parametrize("x", points("lottery"))
def test_a_risk_neutral_player_follows_the_expected_value(x):
    game, p = GAMES["lottery"], x["chance"] / 100

    def expected(action):
        return p * game.payoffs(x, action, True)[0] + (1 - p) * game.payoffs(x, action, False)[0]

    (choice,) = best(game.actions(x), expected)
    assert game.equilibrium(x) == game.share(x, choice)
    assert game.features(x)["expected_value_gap"] == pytest.approx(expected("risky") / expected("sure") - 1)


@pytest.mark.parametrize("x", points("normal_form"))
def test_the_four_classic_games_have_their_equilibria(x):
    game, c, d = GAMES["normal_form"], "cooperate", "defect"

    def replies(other):
        return best((c, d), lambda own: game.payoffs(x, own, other)[0])

    pure = {(a, b) for a, b in itertools.product((c, d), repeat=2) if a in replies(b) and b in replies(a)}
    textbook = {
        "dilemma": {(d, d)},
        "harmony": {(c, c)},
        "stag hunt": {(c, c), (d, d)},
        "chicken": {(c, d), (d, c)},
    }
    assert pure == textbook[game.stratum(x)]
    q = game.equilibrium(x)
    played = [action for action, chance in ((c, q), (d, 1 - q)) if chance > 0]
    against_q = best(
        (c, d), lambda own: q * game.payoffs(x, own, c)[0] + (1 - q) * game.payoffs(x, own, d)[0]
    )
    assert played == against_q


def test_the_risk_dominant_equilibrium_of_a_stag_hunt():
    game = GAMES["normal_form"]
    assert game.equilibrium({"R": 9, "S": 0, "T": 8, "P": 7}) == 0
    assert game.equilibrium({"R": 9, "S": 1, "T": 3, "P": 2}) == 1
