"""A study's results as a table and as sentences. Every sentence is computed, so it holds for any subject."""

from dataclasses import replace
from typing import Any

import pandas as pd

from portability.elicitation.decisions import draw_table
from portability.estimation.inference import ALPHA, SMALL_RESPONSE, holm
from portability.framings.equivalence import faults
from portability.framings.prompt import ANSWER_ONLY
from portability.report.verdict import Verdict, classify
from portability.report.words import count_games, headed, listed, number, span
from portability.studies.games import Study


def design(study: Study) -> str:
    """Who was asked what, in a sentence."""
    draws = draw_table(study.decisions())
    games = "one game" if len(study.games) == 1 else f"{len(study.games)} games"
    if draws["exact"].all():
        how = "reading the probability of every legal answer"
    else:
        how = f"taking {study.draws} {'answer' if study.draws == 1 else 'answers'} in each sampled cell"
    framings = draws.groupby("game")["framing"].nunique().max()
    sizes = [study.size(name) for name in study.wordings]
    most = "up to " * (len(set(sizes)) > 1)
    return (
        f"We asked {study.subject.name} to play {games}, each in {most}{framings} framings at {most}"
        f"{max(points for _, points in sizes)} payoff points, with {listed(study.prompting)} prompts, {how}."
    )


def caveats(study: Study) -> list[str]:
    """What a reader must know of this subject before any result."""
    said = [f"{name}: {' '.join(scope)}" for name in study.wordings if (scope := study.scope(name))]
    if study.subject.name.startswith("HuggingFaceTB/SmolLM2-"):
        said += [
            "This model is tiny. Its results show the method at work, and say little about large models."
        ]
    return said


def by_prompting(study: Study, framings: int | None, points: int | None) -> list[Study]:
    """A study for each prompting. Reasoning is costly, so it takes at most so many framings and points."""
    fewer = {
        "framings": min(study.framings, framings or study.framings),
        "points": min(study.points, points or study.points),
    }
    changes: list[dict[str, Any]] = [
        {"prompting": name} | ({} if name == ANSWER_ONLY else fewer) for name in study.prompting
    ]
    return [replace(study, **change) for change in changes]


def results_table(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of `Study.estimate`, rounded and with headings in words. A star marks a flagged result."""
    intervals = zip(results["tv_low"], results["tv_high"], strict=True)
    columns = {
        "game": results["game"],
        "prompting": results["prompting"],
        "TV": results["tv"].map(number),
        "95% interval": [
            f"{number(low, 2)}–{number(high, 2)}" if pd.notna(low) else "–" for low, high in intervals
        ],
        "floor": results["noise_floor"].map(number),
        "p": results["p_value"].map(number),
        **({"same keystrokes": results["keystrokes_tv"].map(number)} if "keystrokes_tv" in results else {}),
        "worst TV": results["worst_tv"].map(number),
        "divergence": results["divergence"].map(number),
        "payoff s.d.": results["payoff_sd"].map(number),
        "framing s.d.": results["framing_sd"].map(number),
        "usable": results["usable_share"].map("{:.0%}".format)
        + results["flagged"].map({True: "*", False: ""}),
    }
    return in_words(pd.DataFrame(columns))


def loss_table(results: pd.DataFrame) -> pd.DataFrame:
    """The squared errors behind the rows of `Study.estimate`."""
    losses = results[["game", "prompting", "oracle_loss", "excess_loss", "excess_loss_floor", "loss_ratio"]]
    own = {"oracle_loss": "oracle's loss", "excess_loss_floor": "its floor"}
    return in_words(headed(losses, **own, loss_ratio="transported ÷ oracle"))


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its games named as in prose."""
    return table.assign(game=table["game"].str.replace("_", " "))


def by_model(results: pd.DataFrame, measure: str, title: str) -> pd.DataFrame:
    """One measure, with a row for each model and a column for each game."""
    table = in_words(results).pivot_table(measure, "model", "game", sort=False, dropna=False)
    return table.rename_axis(index=title, columns=None).reset_index()


def verdicts(results: pd.DataFrame) -> str:
    """In which games the rows of one model and prompting are portable, and in which not."""
    outcomes = results.apply(classify, axis="columns")
    parts = [
        f"{outcome.value.lower()} in {listed(results.loc[outcomes == outcome, 'game'])}"
        for outcome in (Verdict.NOT_PORTABLE, Verdict.PORTABLE, Verdict.UNDECIDED, Verdict.NONE)
        if (outcomes == outcome).any()
    ]
    return "; ".join(parts) + "."


def beyond_noise(results: pd.DataFrame) -> pd.DataFrame:
    """The rows whose framing effect is no chance, after Holm's adjustment, with the largest first."""
    rows = results.dropna(subset="tv")
    p_values = rows[["p_value", "divergence_p_value"]].to_numpy(dtype=float)
    tested = pd.DataFrame(holm(p_values.ravel()).reshape(-1, 2) <= ALPHA, rows.index).any(axis="columns")
    exact = rows["exact"] & (rows[["tv", "divergence"]] > 1e-9).any(axis="columns")
    condemned = [classify(row) is Verdict.NOT_PORTABLE for row in rows.to_dict("records")]
    rows = rows[tested | exact | pd.Series(condemned, rows.index, dtype=bool)]
    return rows.loc[(rows["noise_floor"] - rows["tv"]).sort_values(kind="stable").index]


def lead(results: pd.DataFrame) -> list[str]:
    """The finding that a report opens with."""
    said = [
        f"**With {prompting} prompts, {rows['model'].iloc[0]} is {verdicts(rows)}**".replace(
            " is no ", " has no "
        )
        for prompting, rows in results.groupby("prompting", sort=False)
    ]
    if quiet := [game for game in results["game"].unique() if game not in set(beyond_noise(results)["game"])]:
        said.append(
            f"No framing effect stands out from the noise in {listed(quiet)}, so none is taken apart."
        )
    return said


def findings(results: pd.DataFrame) -> list[str]:
    """What the rows of `Study.estimate` show: a paragraph for each prompting."""
    return [_finding(str(name), rows) for name, rows in results.groupby("prompting", sort=False)]


def _finding(prompting: str, every: pd.DataFrame) -> str:
    rows = every.dropna(subset="tv")
    lost = every.loc[every["tv"].isna(), "game"]
    unknown = f"Too few usable answers give no result in {listed(lost)}." if len(lost) else ""
    if rows.empty:
        return f"With {prompting} prompts: {unknown}"
    sentences = [
        f"With {prompting} prompts, TV is {span(rows['tv'])}{_against_noise(rows)}.",
        _response(rows),
    ]
    if rows["flagged"].any():
        flagged = listed(rows.loc[rows["flagged"], "game"])
        sentences.append(f"Few answers were usable, overall or in some framing, in {flagged}.")
    if (prose := rows["prose_share"].mean()) > 0:
        sentences.append(f"Of the decisions, {prose:.1%} stood in prose, which is the least sure reading.")
    return " ".join(filter(None, (*sentences, unknown)))


def _against_noise(rows: pd.DataFrame) -> str:
    if rows["exact"].all():
        return ", and none of it is sampling noise, as every answer was scored exactly"
    if rows["p_value"].isna().all():
        return ", with no test against sampling noise"
    seen = f"it exceeds the floor (p ≤ {ALPHA}, unadjusted) {count_games(rows['p_value'].dropna() <= ALPHA)}"
    tested = rows["divergence_p_value"].dropna()
    also = f", and the divergence clearly exceeds 0 {count_games(tested <= ALPHA)}" if len(tested) else ""
    return f" against a noise floor of {span(rows['noise_floor'])}: {seen}{also}"


def _response(every: pd.DataFrame) -> str:
    rows = every[every["points"] > 1].dropna(subset=["payoff_sd", "framing_sd"])
    if rows.empty:
        return ""
    detected = rows["exact"] | (rows[["p_value", "divergence_p_value"]] <= ALPHA).any(axis="columns")
    more = count_games(detected & (rows["framing_sd"] > rows["payoff_sd"]))
    sentence = (
        f"The framing is seen to move the mean action more than the payoffs do {more}"
        f" (s.d. {span(rows['framing_sd'])} of the range for framing, {span(rows['payoff_sd'])} for payoffs)."
    )
    deaf = rows["payoff_sd"] < SMALL_RESPONSE
    return sentence + (
        f" Averaged over framings, payoffs barely move it {count_games(deaf)}." if deaf.any() else ""
    )


def games(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "game": wording.game.title,
            "action": wording.game.action_label,
            "features": "; ".join(wording.game.feature_labels.values()),
            "stories": len(wording.factors["story"]),
            "framings available": len(wording.every_framing),
        }
        for wording in study.wordings.values()
    )


def check(study: Study) -> list[list[str]]:
    """What the equivalence check finds in each of the study's prompts."""
    return [
        faults(wording, framing, x)
        for wording in study.wordings.values()
        for x in wording.game.points(study.points, study.seed).values()
        for framing in wording.framings(study.framings, study.seed)
    ]
