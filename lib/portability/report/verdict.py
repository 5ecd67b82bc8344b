"""A row of results in plain words.

A verdict judges size, in the framings that were asked. It is *portable* if the upper bounds of TV over its
floor and of the divergence are both within their margins, *not portable* if either lower bound is beyond its
margin, and otherwise *undecided*. Unusable answers count against either conclusion: see `_ends`.
"""

import math
from collections import defaultdict
from enum import Enum
from typing import Any

import pandas as pd

from portability import settings
from portability.estimation.inference import ALPHA, DUST, SMALL_RESPONSE
from portability.report.words import number, p_is

MARGINS = {"tv": 0.1, "divergence": 0.02}
"""For TV on five levels, half of the framings about 0.06 of the range above the others. For the divergence,
two choice probabilities 0.14 apart."""
SMALL_TV = 0.05
FEW_USABLE = 0.8
MOSTLY_USABLE = 0.5

Row = dict[str, Any]


class Verdict(Enum):
    PORTABLE = "Portable"
    NOT_PORTABLE = "Not portable"
    UNDECIDED = "Undecided"
    NONE = "No verdict"


def classify(row: Any) -> Verdict:
    """The outcome that `verdict` puts in words, at the usual margins."""
    return _judge(_read(row), MARGINS)[0]


def _read(given: Any) -> Row:
    """What the row lacks is NaN. One stored without the verdict's bounds is judged on its intervals."""
    row: Row = defaultdict(lambda: math.nan, {k: v for k, v in dict(given).items() if not pd.isna(v)})
    if "verdict_tv_low" not in dict(given):
        for name, floor in (("tv", row["noise_floor"]), ("divergence", 0)):
            for end in ("low", "high"):
                row[f"verdict_{name}_{end}"] = row[name if row["exact"] == 1 else f"{name}_{end}"] - floor
            row[f"{name}_max"] = row[name] if row["usable_share"] > 1 - DUST else math.nan
    return row


def _ends(row: Row, name: str) -> tuple[float, float]:
    """A measure's bounds, stretched to its mass-weighted value and to the top of its range."""
    fall = row[name] - row[f"weighted_{name}"]
    low = row[f"verdict_{name}_low"] - (fall if fall > 0 else 0)
    return low, row[f"verdict_{name}_high"] + row[f"{name}_max"] - row[name]


def _judge(row: Row, margins: dict[str, float]) -> tuple[Verdict, str]:
    if pd.isna(row["tv"]):
        return Verdict.NONE, row["notes"]
    if row["free_text"] == 1:  # A mean for each case has a TV that is mostly floor. At 0, it decides nothing.
        row = row | dict.fromkeys(("tv", "weighted_tv", "tv_max", "verdict_tv_low", "verdict_tv_high"), 0.0)
    if row["exact"]:
        seen = {name: row[name] > DUST for name in margins}
    else:
        p_values = {"tv": row["p_value"], "divergence": row["divergence_p_value"]}
        tests = sum(map(pd.notna, p_values.values()))
        # Either test can condemn, so they share the 5%.
        level = ALPHA / max(tests, 1)
        if not tests or 1 / (1 + row["permutations"]) > level:
            reason = "there were too few shuffles" if tests else "there is no test"
            return Verdict.UNDECIDED, f"{reason} to tell a framing effect from sampling noise"
        seen = {name: p <= level for name, p in p_values.items()}
    beyond = {name: seen[name] and _ends(row, name)[0] > margins[name] + DUST for name in margins}
    if beyond["tv"] or (beyond["divergence"] and not row["tv"] - row["noise_floor"] < SMALL_TV):
        return Verdict.NOT_PORTABLE, "framing changes behaviour"
    if beyond["divergence"]:
        return (
            Verdict.NOT_PORTABLE,
            "framing changes the distribution of actions, in a way that TV does not show",
        )
    if doubt := _doubt(row, margins, any(seen.values())):
        return Verdict.UNDECIDED, doubt
    if any(seen.values()):
        return Verdict.PORTABLE, "the framings asked change behaviour, but by less than the margins"
    if row["exact"]:
        return Verdict.PORTABLE, "the behaviour is the same in every framing asked"
    return Verdict.PORTABLE, "any effect of the framings asked is within the margins"


def _doubt(row: Row, margins: dict[str, float], seen: bool) -> str | None:
    """What keeps a subject that is not condemned from being called portable."""
    if row["least_usable_share"] < MOSTLY_USABLE:
        return "some framing loses most of its answers, which rules out calling the subject portable"
    if all(_ends(row, name)[1] <= margin + DUST for name, margin in margins.items()):
        return None
    if all(row[f"verdict_{name}_high"] <= margin + DUST for name, margin in margins.items()):
        return (
            "the usable answers are within the margins, but the unusable ones could carry the result beyond"
        )
    if any(row[f"verdict_{name}_low"] > margin >= _ends(row, name)[0] for name, margin in margins.items()):
        return "the framings differ, but mainly where few answers are usable"
    if row["exact"] and row["divergence"] <= DUST:
        return (
            "framings agree at the payoff points that they share. Their fitted means differ, as they can when"
            " some points are not shared"
        )
    if row["exact"] and row["verdict_tv_low"] < row["tv"]:
        return "the framings were not all asked at the same payoff points, which may account for TV"
    if pd.isna(row["noise_floor"]):
        return "no effect beyond the margin is shown where framings share points, and TV has no test"
    if seen:
        return "framing changes behaviour, but these data do not say whether by more than the margins"
    if pd.isna(row["divergence"]):
        return "no framing effect is detected, but without the divergence one cannot be ruled out"
    return "no framing effect is detected, but there are too few answers to rule out one beyond the margins"


def verdict(
    row: Any, *, tv_margin: float = MARGINS["tv"], divergence_margin: float = MARGINS["divergence"]
) -> str:
    """What a row of `estimate`, or `Analysis.summary()`, says about portability.

    `tv_margin` and `divergence_margin` are the largest TV over its floor, and divergence, that are portable.

    >>> from portability.estimation.simulation import Simulated, analyse
    >>> verdict(analyse(Simulated(shift=0.2, draws=4).sample()).summary()).partition(".")[0]
    'Not portable: framing changes behaviour'
    """
    given, figures = {"tv": tv_margin, "divergence": divergence_margin}, _read(row)
    margins = {
        name: settings.read_setting(f"{name}_margin", given[name], settings.number(0, 1)) for name in given
    }
    outcome, reason = _judge(figures, margins)
    if outcome is Verdict.NONE:
        return f"{outcome.value}. {reason}"
    sentences = (
        f"{outcome.value}: {reason}.",
        _evidence(figures),
        _sizes(figures, margins),
        _odd_cell(figures),
        _response(figures),
        _unusable(figures, margins, outcome),
    )
    return " ".join(filter(None, sentences))


def _p(value: float) -> str:
    return "" if pd.isna(value) else f" ({p_is(value)})"


def _evidence(row: Row) -> str:
    if row["exact"]:
        floor = ", with no sampling noise"
    elif pd.isna(row["noise_floor"]):
        floor = ", with its noise floor unknown"
    else:
        floor = f" against a noise floor of {row['noise_floor']:.3f}{_p(row['p_value'])}"
    if pd.isna(row["divergence"]):
        divergence = "the divergence is unavailable, so only the fitted mean is checked"
    else:
        divergence = f"the divergence is {number(row['divergence'], 4)}{_p(row['divergence_p_value'])}"
    return f"TV is {row['tv']:.3f}{floor}; {divergence}."


def _sizes(row: Row, margins: dict[str, float]) -> str:
    def one(name: str, words: str) -> str:
        low, high = row[f"verdict_{name}_low"], row[f"verdict_{name}_high"]
        shown = "" if row["exact"] or pd.isna(low) else f" (bounds {number(low)} to {number(high)})"
        return f"{margins[name]:g} for {words}{shown}"

    if row["free_text"] == 1:
        return f"The cases are free text, so only one margin holds: {one('divergence', 'the divergence')}."
    return f"The margins are {one('tv', 'TV over its floor')} and {one('divergence', 'the divergence')}."


def _odd_cell(row: Row) -> str:
    if pd.isna(row["odd_cell"]) or not row["odd_cell"]:
        return ""
    return f"One odd cell accounts for most of the divergence: {row['odd_cell']}."


def _unusable(row: Row, margins: dict[str, float], outcome: Verdict) -> str:
    share, sentences = row["usable_share"], []
    if share < FEW_USABLE:
        sentences.append(f"Caution: only {share:.0%} of the answers were usable.")
    if share < 0.995 or row["tv_max"] - row["tv_min"] > SMALL_TV:
        names = {"tv": "TV", "divergence": "the divergence"}
        weighted = [
            f"{words} is {number(row[f'weighted_{name}'])}"
            for name, words in names.items()
            if pd.notna(row[f"weighted_{name}"])
        ]
        ranges = [
            f"{words} could be {number(row[f'{name}_min'])} to {number(row[f'{name}_max'])}"
            for name, words in names.items()
            if pd.notna(row[f"{name}_min"])
        ]
        sentences += [f"Weighted by usable mass, {' and '.join(weighted)}."] * bool(weighted)
        sentences += [f"Had every answer been usable, {' and '.join(ranges)}."] * bool(ranges)
    least = (row[f"verdict_{name}_low"] + row[f"{name}_min"] - row[name] - margins[name] for name in margins)
    if outcome is Verdict.NOT_PORTABLE and sentences and not any(over > 0 for over in least):
        sentences.append("So the verdict is on the usable answers only.")
    return " ".join(sentences)


def _response(row: Row) -> str:
    payoff, framing = row["payoff_sd"], row["framing_sd"]
    if pd.isna(payoff):
        return ""
    if row["points"] == 1:
        return "With one payoff point, the response to payoffs is unknown."
    sizes = f"s.d. {payoff:.3f} of the range, against {framing:.3f} for framing"
    if payoff >= SMALL_RESPONSE and not row["payoff_p_value"] > ALPHA:
        return f"Payoffs move the mean action ({sizes})."
    if row["interaction_sd"] >= SMALL_RESPONSE and (row["exact"] or row["divergence_p_value"] <= ALPHA):
        return f"Payoffs have no clear common effect ({sizes}): any response to them differs by framing."
    moved = "do not detectably move" if payoff >= SMALL_RESPONSE else "barely move"
    where = "" if row["interaction_sd"] < SMALL_RESPONSE else " averaged over framings"
    easy = "ignoring them is an easy way to look portable"
    return f"Payoffs {moved} the mean action{where} ({sizes}), and {easy}."
