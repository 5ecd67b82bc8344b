"""A row of results in plain words."""

from typing import Any

import pandas as pd

ALPHA = 0.05
SMALL_TV = 0.05
"""TV this close to its floor is called small."""
SMALL_DIVERGENCE = 0.0025
"""Two choice probabilities 0.05 apart."""
SMALL_RESPONSE = 0.03
"""An s.d. across payoff points, as a share of the range: about 0.1 from end to end."""
FEW_USABLE = 0.8
_CHANGES = "Not portable: framing changes behaviour."


def verdict(row: Any) -> str:
    """What a row of `estimate`, or `Analysis.summary()`, says about portability."""
    figures = {name: float("nan") if pd.isna(value) else value for name, value in dict(row).items()}
    if pd.isna(figures["tv"]):
        return f"No verdict. {figures['notes']}"
    sentences = [_finding(figures), _evidence(figures), _response(figures)]
    if figures["usable_share"] < FEW_USABLE:
        sentences.append(f"Caution: only {figures['usable_share']:.0%} of the answers were usable.")
    return " ".join(filter(None, sentences))


def _finding(row: dict[str, Any]) -> str:
    if row["exact"]:
        by_tv, by_divergence = row["tv"] > 1e-9, row["divergence"] > 1e-9
        if not (by_tv or by_divergence):
            unseen = pd.isna(row["divergence"])
            return (
                "Portable: the "
                + ("fitted mean" if unseen else "behaviour")
                + " is the same in every framing."
            )
        if row["divergence"] <= 1e-9:
            return (
                "Undecided: framings agree at the payoff points that they share. Their fitted means differ,"
                " as they can when some points are not shared."
            )
    else:
        tests = int(pd.notna(row["p_value"])) + int(pd.notna(row["divergence_p_value"]))
        # Either test can condemn, so they share the 5%.
        level = ALPHA / max(tests, 1)
        if not tests or 1 / (1 + row["permutations"]) > level:
            reason = "there were too few shuffles" if tests else "there is no test"
            return f"Undecided: {reason} to tell a framing effect from sampling noise."
        by_tv, by_divergence = row["p_value"] <= level, row["divergence_p_value"] <= level
        if pd.isna(row["noise_floor"]):
            if by_divergence and row["divergence"] >= SMALL_DIVERGENCE:
                return _CHANGES
            return "Undecided: no sizeable effect is found where framings share points, and TV has no test."
        if not (by_tv or by_divergence):
            if row["p_value"] <= ALPHA or row["divergence_p_value"] <= ALPHA:
                return "Borderline: one test sees a framing effect at 5%, but not once both are allowed for."
            return "No framing effect detected, which does not prove that there is none."
    large_tv = row["tv"] - row["noise_floor"] >= SMALL_TV
    if not (large_tv or row["divergence"] >= SMALL_DIVERGENCE):
        return "Nearly portable: framing changes behaviour, but only a little."
    if by_divergence and not (by_tv or large_tv):
        return "Not portable: framing changes the distribution of actions, in a way that TV does not show."
    return _CHANGES


def _p(value: float) -> str:
    return "" if pd.isna(value) else " (p < 0.001)" if value < 0.001 else f" (p = {value:.3f})"


def _evidence(row: dict[str, Any]) -> str:
    if row["exact"]:
        floor = ", with no sampling noise"
    elif pd.isna(row["noise_floor"]):
        floor = ", with its noise floor unknown"
    else:
        floor = f" against a noise floor of {row['noise_floor']:.3f}{_p(row['p_value'])}"
    if pd.isna(row["divergence"]):
        divergence = "the divergence is unavailable, so only the fitted mean is checked"
    else:
        divergence = (
            f"the divergence is {round(row['divergence'], 4) + 0.0:.4f}{_p(row['divergence_p_value'])}"
        )
    return f"TV is {row['tv']:.3f}{floor}; {divergence}."


def _response(row: dict[str, Any]) -> str:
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
