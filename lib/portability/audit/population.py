"""The simulated subjects that the planner tries the gate on. They are arrays, and see no prompt.

At each payoff point the action follows a beta distribution, rounded to at most 11 levels, around a mean that
is linear in the features. A choice of two takes the mean as its probability. Each framing shifts the mean by
a normal effect.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from portability.audit.evidence import TV, Evidence
from portability.audit.profiles import named_options
from portability.errors import PortabilityError
from portability.games.base import Game, Point
from portability.subjects.simulated import Traits

if TYPE_CHECKING:
    from portability.estimation import Analysis

_MOST_LEVELS = 11
_LARGEST_SHIFT = 1.0


@dataclass(frozen=True)
class Population:
    features: np.ndarray  # [point, feature]
    mean: np.ndarray  # [point]
    levels: int
    unordered: bool
    exact: bool
    noise: float = Traits().noise
    usable: float = 1.0
    shift: float = 0.0
    """The standard deviation of the framings' effects before any regression."""

    @classmethod
    def assumed(cls, game: Game, points: list[Point], exact: bool) -> "Population":
        """The response and noise of `simulated:portable`."""
        features = np.array([list(game.features(x).values()) for x in points], dtype=float)
        first = features[:, 0] - (features[:, 0].min() + features[:, 0].max()) / 2
        mean = 0.5 + Traits().response * first / (np.ptp(first) or 1)
        levels = min(max(len(game.actions(x)) for x in points), _MOST_LEVELS)
        return cls(features, mean, levels, len(named_options(game)) > 2, exact)

    def fitted(self, game: Game, pilot: pd.DataFrame) -> "Population":
        """With the mean, noise, framing effects and usable share of a pilot's decisions."""
        rows = pilot[pilot["action"].notna()]
        if rows["framing"].nunique() < 2 or len(rows) < 2 * (
            len(game.feature_labels) + rows["framing"].nunique()
        ):
            raise PortabilityError(f"The pilot has too few usable answers in {game.name}. Run a larger one.")
        options = named_options(game)
        share = rows["action"].map(options.index) / (len(options) - 1) if self.unordered else rows["action"]
        action, weight = share.to_numpy(float), rows["probability"].to_numpy()
        features = rows[list(game.feature_labels)].to_numpy(float)
        centre, average = np.average(features, axis=0, weights=weight), np.average(action, weights=weight)
        root = np.sqrt(weight)
        slopes = np.linalg.lstsq((features - centre) * root[:, None], (action - average) * root)[0]
        left = action - average - (features - centre) @ slopes
        framing = pd.factorize(rows["framing"])[0]
        answers = np.bincount(framing, weight)
        effects = np.bincount(framing, weight * left) / answers
        variance = np.average((left - effects[framing]) ** 2, weights=weight)
        chance = 0 if rows["exact"].all() else np.mean(variance / answers)
        return replace(
            self,
            mean=average + (self.features - centre) @ slopes,
            noise=float(np.sqrt(variance)),
            usable=float(answers.sum() / pilot["probability"].sum()),
            shift=float(np.sqrt(max(effects.var(ddof=1) - chance, 0))),
        )

    def _chances(self, effects: np.ndarray, points: int) -> np.ndarray:
        """[framing, point, level]."""
        from scipy.special import betainc

        mean = np.clip(np.add.outer(effects, self.mean[:points]), 1e-3, 1 - 1e-3)[..., None]
        if self.levels == 2:
            return np.concatenate([1 - mean, mean], axis=-1)
        size = np.clip(mean * (1 - mean) / max(self.noise, 0.01) ** 2 - 1, 0.05, None)
        edges = np.clip((np.arange(self.levels + 1) - 0.5) / (self.levels - 1), 0, 1)
        return np.maximum(np.diff(betainc(mean * size, (1 - mean) * size, edges)), 0)

    def analysis(self, effects: np.ndarray, points: int, draws: int, rng: np.random.Generator) -> "Analysis":
        """One run of a subject whose framings have these effects."""
        from portability.estimation import Analysis

        weights = self._chances(effects, points)
        if not self.exact:
            weights = rng.multinomial(rng.binomial(draws, self.usable, weights.shape[:2]), weights)
        framing, point, level = np.nonzero(weights)
        features = {f"feature {place}": values[point] for place, values in enumerate(self.features.T)}
        action = pd.Categorical(level) if self.unordered else level / (self.levels - 1)
        table = {
            "framing": framing,
            "point": point,
            "action": action,
            "weight": weights[framing, point, level],
        }
        return Analysis(
            pd.DataFrame(table | features),
            environment="framing",
            action="action",
            features=list(features),
            point="point",
            exact=self.exact,
            permutations=10,
            probability="weight" if self.exact else None,
            count=None if self.exact else "weight",
        )

    def true_tv(self, shift: float) -> float:
        """The TV without noise, over many framings whose effects have this standard deviation."""
        from scipy.special import ndtri

        effects = shift * ndtri((np.arange(40) + 0.5) / 40)
        run = replace(self, exact=True).analysis(effects, len(self.mean), 1, np.random.default_rng(0))
        return Evidence(run, TV).estimate

    def shift_for(self, tv: float) -> float:
        from scipy.optimize import brentq

        if (most := self.true_tv(_LARGEST_SHIFT)) <= tv:
            raise PortabilityError(
                f"Shifting this subject's decisions gives a TV of {most:.2f} at most. Lower loss."
            )
        return float(brentq(lambda shift: self.true_tv(shift) - tv, 0, _LARGEST_SHIFT, xtol=1e-3))
