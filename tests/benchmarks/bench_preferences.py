"""Time, coverage and false findings of the utility models: python tests/benchmarks/bench_preferences.py"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[2]))

from portability import Study  # noqa: E402
from portability.games import BUILT_IN  # noqa: E402
from tests.support.preferences import analyse, blind_players, people, planted, table, truth  # noqa: E402

FRAMINGS = 12
UNLIKE = {"lottery": 0.5, "dictator": 0.15, "ultimatum_responder": 0.4}
"""How far to each side the first parameter varies, between people or between framings."""
POPULATION = {"lottery": 2000, "dictator": 80, "ultimatum_responder": 120}
"""Payoff points: many, and no more than still hold every kind equally often."""


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(runs):
    with tempfile.TemporaryDirectory() as folder:
        for model in ("simulated:utility:exact=true", "simulated:utility"):
            study = Study(model=model, games=list(BUILT_IN), out=folder)
            fits = sum(seconds(study.analysis(game).preferences) for game in BUILT_IN)
            transfer = sum(seconds(study.analysis(game, model="utility").summary) for game in BUILT_IN)
            print(f"{model}, {len(BUILT_IN)} games: fits {fits:.1f} s; transfer under them {transfer:.1f} s")


def covered(fits, true):
    """By parameter, pooled and by framing: the share with a number, and of those the share that covers."""
    known = fits.dropna(subset="estimate")
    target = known["parameter"].map(true)
    assert target.notna().all(), "An interval has no true value to cover."
    hit = ((known["low"] <= target) & (target <= known["high"])).groupby(
        [known["parameter"], known["pooled"]]
    )
    figures = {
        "given": fits["estimate"].notna().groupby([fits["parameter"], fits["pooled"]]).mean(),
        "covers": hit.mean(),
    }
    return pd.DataFrame(figures).unstack().rename(columns={False: "by framing", True: "pooled"})


def show(parts):
    print(pd.concat(parts).round(3).to_string(), end="\n\n", flush=True)


def sampled(runs):
    parts, alarms = {}, 0
    for game in BUILT_IN:
        tables = (table(game, [truth(game)] * FRAMINGS, seed=seed) for seed in range(runs))
        fits = [analyse(game, rows).preferences() for rows in tables]
        parts[game] = covered(pd.concat(fits, ignore_index=True), truth(game))
        alarms += sum(each["moved"].any() for each in fits)
    print(f"Sampled, at the default design. Something moved in {alarms} of {runs * len(BUILT_IN)} studies.")
    show(parts)


def twice(rows):
    """The same answers in two framings. Framings that differ would get no pooled precision."""
    return pd.concat((rows.assign(framing=framing) for framing in (0, 1)), ignore_index=True)


def exact(runs):
    """A player whose first parameter is drawn anew at each point, against the fit to all that it does."""
    parts = {}
    for game, rules in BUILT_IN.items():
        rng, name = np.random.default_rng(0), next(iter(truth(game)))
        values = truth(game)[name] + np.linspace(-0.5, 0.5, 21) * (
            planted(game, name)[name] - truth(game)[name]
        )
        points = [x for _, x in islice(rules.shuffled_points(0), 1000)]
        rows = table(game, [truth(game, **{name: value}) for value in values], points=points, draws=None)
        rows = rows.assign(kind=rows["framing"])
        whole = analyse(game, twice(rows), point="point", draw="kind").preferences().query("pooled")
        fits = []
        for _ in range(5 * runs):
            chosen = {"point": rng.choice(len(points), 24, replace=False), "kind": rng.integers(21, size=24)}
            asked = rows.merge(pd.DataFrame(chosen))
            fits.append(analyse(game, twice(asked), point="point").preferences().query("framing == 0"))
        parts[game] = covered(pd.concat(fits, ignore_index=True), whole.set_index("parameter")["estimate"])
    print("Exact distributions that the model misfits, at 24 payoff points.")
    show(parts)


def framings(runs):
    """Framings that differ in the first parameter: against the fit to all, and the precision of each."""
    parts = {}
    for game, spread in UNLIKE.items():
        rng, name = np.random.default_rng(0), next(iter(truth(game)))
        players = [truth(game, **{name: truth(game)[name] + by}) for by in np.linspace(-spread, spread, 40)]
        points = list(BUILT_IN[game].points(POPULATION[game]).values())
        rows = table(game, players, points=points, draws=None)
        rows = rows.assign(kind=rows["framing"], framing=rows["framing"] % 2)
        whole = analyse(game, rows, point="point", draw="kind").preferences().query("pooled")
        true = {**whole.set_index("parameter")["estimate"], "precision": truth(game)["precision"]}
        for draws in (None, 4):
            tables = (
                table(game, rng.choice(players, FRAMINGS), draws=draws, seed=n) for n in range(3 * runs)
            )
            fits = (analyse(game, each).preferences().query("pooled") for each in tables)
            parts[game, "sampled" if draws else "exact"] = covered(pd.concat(fits, ignore_index=True), true)
    print("Framings that differ.")
    show(parts)


def classes(runs):
    parts = {}
    for game, spread in UNLIKE.items():
        everyone = people(game, 400, spread).groupby(["framing", "point", "action"], as_index=False).mean()
        whole = (
            analyse(game, everyone.assign(**everyone[list(BUILT_IN[game].domain)].round()))
            .preferences()
            .query("pooled")
            .set_index("parameter")["estimate"]
        )
        tables = (people(game, 30, spread, seed=seed) for seed in range(1, 4 * runs + 1))
        fits = [analyse(game, rows, participant="person").preferences() for rows in tables]
        parts[game] = covered(pd.concat(fits, ignore_index=True), whole)
        print(
            f"{game}: something moved in {sum(each['moved'].any() for each in fits)} of {len(fits)} classes."
        )
    print("Classes of 30 unlike people, 8 answers each, against the fit to their whole population.")
    show(parts)


def changes(runs):
    parts = {}
    for game in BUILT_IN:
        for name in truth(game):
            players, found = [truth(game, **planted(game, name)), *[truth(game)] * (FRAMINGS - 1)], Counter()
            for draws, seed in [(None, 0), *((4, seed) for seed in range(max(runs // 4, 1)))]:
                moved = (
                    analyse(game, table(game, players, draws=draws, seed=seed)).preferences().query("moved")
                )
                right = (moved["framing"] == 0) & (moved["parameter"] == name)
                kind = "sampled" if draws else "exact"
                found.update({f"{kind}, found": right.any(), f"{kind}, also another": (~right).any()})
            change = f"{truth(game)[name]:g} to {planted(game, name)[name]:.2f}"
            parts[game, name] = pd.DataFrame({key: int(n) for key, n in found.items()}, index=[change])
    print(f"A change in one framing: in 1 exact study, and {max(runs // 4, 1)} sampled ones.")
    show(parts)


def blind(runs):
    numbers, studies = Counter(), Counter()
    for game in BUILT_IN:
        for seed in range(max(runs // 4, 1)):
            ways = [blind_players(np.random.default_rng([seed, framing])) for framing in range(FRAMINGS)]
            for way in ways[0]:
                for draws in (None, 4):
                    rows = table(game, [each[way] for each in ways], draws=draws, seed=seed)
                    kind = way, "sampled" if draws else "exact"
                    numbers[kind] += analyse(game, rows).preferences()["estimate"].notna().any()
                    studies[kind] += 1
    for kind, count in studies.items():
        print(f"Blind to payoffs ({', '.join(kind)}): got a number in {numbers[kind]} of {count} studies.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, sampled, exact, framings, classes, changes, blind)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="studies of each game")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    options = parser.parse_args()
    analyse("lottery", table("lottery", [truth("lottery")] * 2)).preferences()  # Imports are not timed.
    print("Simulated players. Times are CPU seconds.")
    for name in options.only:
        parts[name](options.runs)
