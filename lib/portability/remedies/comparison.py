"""What each remedy does to portability and to responsiveness, and what the probe says about each framing.

Remedies are ranked by framing divergence, not by TV. Restating makes an exact subject a sampled one, which
raises TV's floor, and averaging takes more answers, which lowers it. The divergence is unbiased in both.
Its change from no remedy is paired by framing, with a jackknife interval over framings.
"""

from typing import Any

import numpy as np
import pandas as pd

from portability.audit.evidence import departures, responds
from portability.estimation import Analysis, compare
from portability.estimation.verdict import SMALL_DIVERGENCE
from portability.remedies.conditions import NONE
from portability.remedies.study import RemedyStudy
from portability.study import analyse

UNDERSTOOD = 0.8
"""The share of right answers from which a framing counts as understood."""
MOSTLY = 0.5

_FIGURES = ("tv", "tv_low", "tv_high", "noise_floor", "divergence", "divergence_low", "divergence_high")
_SHUFFLES = 199


def _analyses(study: RemedyStudy, table: pd.DataFrame) -> dict[Any, Analysis]:
    return {
        case: analyse(rows, study.wordings[str(case[0])], seed=study.seed, permutations=_SHUFFLES)
        for case, rows in table.groupby(["game", "prompting"], sort=False)
    }


def compare_remedies(study: RemedyStudy) -> pd.DataFrame:
    """A row for each game, prompting and remedy. `change` is in divergence; `calls` is per decision."""
    tables = study.remedy_decisions()
    analyses = {remedy: _analyses(study, table) for remedy, table in tables.items()}
    rows = []
    for (game, prompting), plain in analyses[NONE].items():
        for remedy, table in tables.items():
            analysis = analyses[remedy][game, prompting]
            summary, own = (
                analysis.summary(),
                table[(table["game"] == game) & (table["prompting"] == prompting)],
            )
            row = {"game": game, "prompting": prompting, "remedy": remedy, "calls": study.calls(remedy)}
            row |= {name: summary[name] for name in ("exact", *_FIGURES, "payoff_sd", "payoff_p_value")}
            row["usable"] = np.average(own["mass"], weights=own["probability"])
            change = (np.nan,) * 3 if remedy == NONE else _change(analysis, plain)
            row |= dict(zip(("change", "change_low", "change_high"), change, strict=True))
            rows.append(row | {"finding": None if remedy == NONE else _finding(row, plain.summary())})
    return pd.DataFrame(rows)


def _change(analysis: Analysis, plain: Analysis) -> tuple[float, ...]:
    return tuple(compare({"": (analysis, plain)})[["difference", "low", "high"]].to_numpy(float)[0])


def _finding(row: dict[str, Any], plain: dict[str, Any]) -> str:
    if np.isnan(row["change_low"]):
        return "too little data"
    if row["change_high"] >= -1e-12:
        return "less portable" if row["change_low"] > 1e-12 else "no clear change"
    if row["usable"] < MOSTLY:
        return "more portable, but most answers are unusable"
    if plain["points"] == 1:
        return "more portable, at one payoff point"
    if not responds(row):
        return f"more portable, but {'' if responds(plain) else 'still '}ignores payoffs"
    flattened = row["payoff_sd"] < MOSTLY * plain["payoff_sd"]
    return "more portable, but flattens the response to payoffs" if flattened else "more portable"


def comprehension(study: RemedyStudy) -> pd.DataFrame:
    """A row for each game, prompting and framing: how often the probe was right, and the `diagnosis`.

    `correct` is among usable answers, and `divergence` is from the average framing, with no remedy.
    """
    answers = study.probe_answers()
    if answers.empty:
        return answers
    keys = ["game", "prompting", "framing"]
    weighed = answers.assign(correct=answers["correct"].fillna(0) * answers["usable"])
    table = (
        weighed.groupby(keys, sort=False)[["correct", "guessing", "copying", "usable"]].mean().reset_index()
    )
    table["correct"] /= table["usable"].where(table["usable"] > 0)
    found = {case: departures(analysis) for case, analysis in _analyses(study, study.decisions()).items()}
    rows = sorted(
        table.to_dict("records"), key=lambda row: list(found).index((row["game"], row["prompting"]))
    )
    for row in rows:
        apart, noise = found[row["game"], row["prompting"]]
        row["divergence"] = apart.get(row["framing"], np.nan)
        row["diagnosis"] = _diagnosis(row, noise)
    return pd.DataFrame(rows)


def _diagnosis(row: dict[Any, Any], noise: float) -> str:
    if not row["usable"] >= MOSTLY:
        return "too few usable answers"
    if row["correct"] < UNDERSTOOD:
        return "misread the rules"
    if np.isnan(row["divergence"]):
        return "too few usable answers"
    departs = row["divergence"] > max(SMALL_DIVERGENCE, noise)
    return "understood and chose otherwise" if departs else "understood, no clear departure"


def remedy_findings(comparison: pd.DataFrame) -> list[str]:
    """A sentence for each row of `compare_remedies` that has a remedy."""
    plain = comparison[comparison["remedy"] == NONE].set_index(["game", "prompting"]).to_dict("index")
    sentences = []
    for row in comparison[comparison["remedy"] != NONE].to_dict("records"):
        before = plain[row["game"], row["prompting"]]
        sentence = f"{row['game']}, {row['prompting']}, {row['remedy']}: {row['finding']}."
        if not np.isnan(row["change_low"]):
            sentence += (
                f" The divergence goes from {before['divergence']:.4f} to {row['divergence']:.4f} (change "
                f"{row['change_low']:+.4f} to {row['change_high']:+.4f}), and the s.d. due to payoffs from "
                f"{before['payoff_sd']:.3f} to {row['payoff_sd']:.3f}."
            )
        if row["usable"] < MOSTLY:
            sentence += f" Caution: only {row['usable']:.0%} of the answers are usable."
        sentences.append(sentence)
    return sentences


def probe_findings(table: pd.DataFrame) -> list[str]:
    """A sentence for each game and prompting in a table from `comprehension`."""
    sentences = []
    for (game, prompting), rows in table.groupby(["game", "prompting"], sort=False) if len(table) else ():
        guessing, copying = rows[["guessing", "copying"]].mean()
        correct = (rows["correct"] * rows["usable"]).sum() / (rows["usable"].sum() or np.nan)
        counts = "; ".join(f"{name}, {count}" for name, count in rows["diagnosis"].value_counts().items())
        right = "no answer is usable" if np.isnan(correct) else f"{correct:.0%} of usable answers are right"
        sentences.append(
            f"{game}, {prompting}: in the probe {right}, against {guessing:.0%} for a blind guess and "
            f"{copying:.0%} for copying a number from the prompt. Of {len(rows)} framings: {counts}."
        )
    return sentences
