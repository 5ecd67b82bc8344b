"""Portability where each student gives several answers, all in one framing.

A student's answers resemble one another, so the rows are not exchangeable: shuffling them would take the
differences between students for an effect of framing. Framings were dealt to students, and so each shuffle
deals them again, a student's answers moving together. If no answer depends on the framing, the test is exact
whatever the students are like. The floor and the p-values are otherwise those of `estimation.shuffles`.

The draws in a cell come from different students, so the divergence stays unbiased. Its interval is a
jackknife over students: it is for more students like these, in these same framings. The divergence plus its
noise correction is a squared distance, so the interval is symmetric on the scale of that sum's square root.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from portability.estimation import Analysis
from portability.estimation.decisions import Decisions, Roles
from portability.estimation.divergence import Divergence
from portability.estimation.draws import TooFewAnswers, gather
from portability.estimation.inference import leave_out, margin, standard_error
from portability.estimation.measures import Measures
from portability.estimation.scale import Grid, Scale
from portability.estimation.shuffles import p_value

FEWEST_FOR_INTERVAL = 3
"""Students in each framing. With one of them left out, a cell still has two draws."""


class ClassAnswers:
    """One game's rows of a filled sheet: `student`, `framing`, `action` and the features."""

    def __init__(self, answers: pd.DataFrame, features: Sequence[str]) -> None:
        self._answers, self._roles = answers, Roles("framing", "action", tuple(features))
        self._usable = answers.dropna(subset="action")
        self._student = pd.factorize(self._usable["student"], sort=True)[0]
        self._dealt = self._usable["framing"].groupby(self._student).first().to_numpy()

    def summary(self, permutations: int, seed: int = 0) -> dict[str, Any]:
        """TV and the divergence, with floor, tests and interval by student. `notes` says what is missing."""
        row = {"students": len(self._dealt), "permutations": permutations}
        if len(set(self._dealt)) < 2:
            return row | {"tv": np.nan, "notes": "Fewer than two framings have a usable answer."}
        plain = Analysis(
            self._answers,
            environment="framing",
            action="action",
            features=self._roles.features,
            range=(0, 1),
            permutations=0,
        ).summary()
        row |= {name: plain[name] for name in ("tv", "divergence", "usable_share", "exact", "notes")}
        if np.isnan(row["tv"]):
            return row
        return row | self.test(permutations, seed) | self.interval() | {"notes": ""}

    def test(self, permutations: int, seed: int = 0) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        observed = self._measure(self._dealt)
        shuffled = np.array([self._measure(rng.permutation(self._dealt)) for _ in range(permutations)])
        # Where many answers are blank, a deal can leave a measure undefined. The test is among the others.
        tv, divergence = (column[~np.isnan(column)] for column in shuffled.T)
        return {
            "noise_floor": float(tv.mean()) if len(tv) else np.nan,
            "p_value": float(p_value(observed[0], tv)),
            "divergence_p_value": np.nan
            if np.isnan(observed[1])
            else float(p_value(observed[1], divergence)),
        }

    def interval(self) -> dict[str, float]:
        if np.unique(self._dealt, return_counts=True)[1].min() < FEWEST_FOR_INTERVAL:
            return {}
        decisions, kept = self._decisions(self._dealt), leave_out(np.ones(len(self._dealt), dtype=bool))
        whole = Divergence(gather(decisions, Grid()))
        fewer = np.array(
            [Divergence(gather(decisions, Grid(), keep=on[self._student])).observed for on in kept]
        )
        half, squared = margin(standard_error(fewer), len(fewer) - 1), whole.observed + whole.noise
        if not (half > 1e-12 and squared > 1e-12):  # An interval of no width would claim certainty.
            return {}
        ends = np.maximum(np.sqrt(squared) + np.array([-half, half]) / (2 * np.sqrt(squared)), 0) ** 2
        low, high = np.minimum(ends - whole.noise, 1).tolist()
        return {"divergence_low": low, "divergence_high": high}

    def _decisions(self, dealt: np.ndarray) -> Decisions:
        return Decisions(self._usable.assign(framing=dealt[self._student]), self._roles, Scale())

    def _measure(self, dealt: np.ndarray) -> tuple[float, float]:
        """TV and the divergence, had the students been dealt these framings."""
        draws = gather(self._decisions(dealt), Grid())
        try:
            measures = Measures(draws, "linear", permutations=0, seed=0)
        except TooFewAnswers:
            return np.nan, np.nan
        return float(measures.mean(measures.transfer.observed.tv[0])), measures.divergence.observed
