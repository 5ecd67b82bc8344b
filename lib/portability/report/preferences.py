"""The fitted utility models and what the answers cost, as sentences and as columns of results."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from portability.estimation.analysis import Analysis
from portability.estimation.columns import refuse_taken
from portability.estimation.identification import Status
from portability.games.base import Game
from portability.games.utility import LAPSES, LEANING, parameters
from portability.report.words import number

KEYS = ["model", "game", "prompting"]
_NAMED = 3
"""Framings named in a sentence, at most."""


def labels(game: Game) -> dict[str, str]:
    """Each parameter of the game's utility model, in words."""
    named = {parameter.name: parameter.label for parameter in parameters(game)}
    if LEANING.name in named:
        named[LEANING.name] = f'leaning toward "{game.options[1]}"'
    return named


def _pooled_columns(analysis: Analysis) -> dict[str, Any]:
    fits = analysis.preferences()
    pooled = fits[fits["pooled"]].set_index("parameter")
    unknown = pooled.loc[pooled["status"] != Status.IDENTIFIED, "status"]
    reasons = [f"{', '.join(alike.index)} {status}" for status, alike in unknown.groupby(unknown, sort=False)]
    row: dict[str, Any] = {
        "not_identified": "; ".join(reasons),
        "moved": ", ".join(fits.loc[fits["moved"], "parameter"].unique()),
    }
    costs = analysis.money_lost().iloc[0]
    row |= {name: costs[name] for name in ("money_lost", "share_lost", "dominated")}
    for name, fit in pooled.iterrows():
        row |= {f"{name}": fit["estimate"], f"{name}_low": fit["low"], f"{name}_high": fit["high"]}
    return row


def with_preferences(results: pd.DataFrame, analyses: Iterable[Analysis | None]) -> pd.DataFrame:
    """Rows of results, each with the pooled figures of its analysis if that has a utility model."""
    rows = [_pooled_columns(analysis) if analysis and analysis.game else {} for analysis in analyses]
    fitted = pd.DataFrame(rows)
    refuse_taken(results, fitted)
    return results.join(fitted)


def stacked(analyses: Mapping[Any, Analysis], keys: list[str] = KEYS) -> pd.DataFrame:
    """Every fit of several analyses, with each framing's costs beside it."""
    parts = []
    for key, analysis in analyses.items():
        if not analysis.game:
            continue
        fits = analysis.preferences()
        costs = analysis.money_lost().drop(columns=["framing", "pooled", "over"])
        costs = costs.rename(columns={"low": "to_framing_low", "high": "to_framing_high"})
        for_each_parameter = costs.loc[costs.index.repeat(len(fits) // len(costs))].reset_index(drop=True)
        group = pd.DataFrame([key] * len(fits), columns=keys)
        parts.append(pd.concat([group, fits, for_each_parameter], axis="columns"))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=keys)


def finding(analysis: Analysis) -> str:
    """The pooled preferences, which parameters moved, and what the answers cost."""
    game, fits = analysis.require_game(), analysis.preferences()
    fits["label"] = fits["parameter"].map(labels(game))
    sentences = (
        *_pooled(fits[fits["pooled"]], game),
        *_moved(fits[~fits["pooled"]]),
        *_cost(analysis.money_lost()),
    )
    return " ".join(sentences)


def _pooled(fits: pd.DataFrame, game: Game) -> Iterator[str]:
    if fits["explained"].isna().all():  # No interval was sought, for one reason that holds for all.
        yield f"Over all framings, the utility model is {fits['status'].iloc[0]}."
        return
    by_name = fits.set_index("parameter").to_dict("index")
    tastes = [by_name[preference.name] for preference in game.preferences]
    if all(pd.isna(fit["estimate"]) for fit in tastes):
        yield "The answers follow the payoffs, but do not pin the model down."
    for fit in tastes:
        if pd.isna(fit["estimate"]):
            yield f"Over all framings, the {fit['label']} is {fit['status']}."
        else:
            interval = f"95% interval over {fit['over']}: {_ends(fit)}"
            yield f"Over all framings, the {fit['label']} is {number(fit['estimate'], 2)} ({interval})."
    leaning, lapses = by_name.get(LEANING.name), by_name[LAPSES.name]
    if leaning and (leaning["low"] > 0 or leaning["high"] < 0):
        yield f"The {leaning['label']} is {number(leaning['estimate'], 2)} in log odds ({_ends(leaning)})."
    if lapses["low"] > 0:
        ends = f"{lapses['low']:.0%} to {lapses['high']:.0%}"
        yield f"The model puts {lapses['estimate']:.0%} of the answers down to chance ({ends})."


def _ends(fit: Mapping[Hashable, Any]) -> str:
    return f"{number(fit['low'], 2)} to {number(fit['high'], 2)}"


def _moved(fits: pd.DataFrame) -> Iterator[str]:
    known = fits.dropna(subset="estimate")
    framings, total = known["framing"].nunique(), fits["framing"].nunique()
    yield f"A parameter is identified in {framings or 'none'} of the {total} framings."
    for label, estimates in known.groupby("label", sort=False):
        # Shifts that look alike keep the framings' order, since their last digits differ between processors.
        largest_first = (-estimates["shift"].abs()).round(2).sort_values(kind="stable").index
        moved = estimates.loc[largest_first].query("moved")
        if moved.empty:
            continue
        named = [f"{number(row.estimate, 2)} in {row.framing}" for row in moved.head(_NAMED).itertuples()]
        sentence = f"The {label} moved: it is {', '.join(named)}"
        if len(moved) > _NAMED:
            sentence += f" and {len(moved) - _NAMED} more framings"
        if len(estimates) > 2:
            sentence += f", against a median of {number(estimates['estimate'].median(), 2)}"
        yield f"{sentence}."
    if known["p_holm"].notna().any() and not known["moved"].any():
        yield "None is seen to differ between them, which does not show that none does."
    if 0 < framings < total:
        yield "A framing that gets no number may be the one that differs most."


def _cost(costs: pd.DataFrame) -> Iterator[str]:
    pooled, by_framing = costs.iloc[0], costs.iloc[1:].dropna(subset="share_lost")
    if len(by_framing):
        least, most = by_framing["share_lost"].agg(["min", "max"])
        yield (
            f"Against the best-paying action, a decision gives up {pooled['money_lost']:.2f} on average, or"
            f" {pooled['share_lost']:.1%} of the stakes: from {least:.1%} to {most:.1%}, by framing."
        )
    if pd.notna(pooled["dominated"]):
        yield f"Where some action is dominated, {pooled['dominated']:.1%} of the choices are."
