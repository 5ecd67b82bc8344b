"""Simulated subjects whose portability is known, as tables of decisions.

At each of `points` payoff points, with features x and w in [0, 1], a subject's intended action is
0.5 + slope × (x − 0.5) + 0.1 × (w − 0.5), plus its framing's shift. Shifts are normal with s.d. `shift`,
plus `planted` if the framing's answer format is 1. An amount is the intended action plus normal noise,
rounded to tenths of the range if `tenths`, and clipped. A choice is 1 with the intended action as its chance.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from portability.estimation.analysis import Analysis

FACTORS = {"story": 8, "voice": 3, "layout": 3, "unit": 4, "answer_format": 2}
_TENTHS = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Simulated:
    framings: int = 12
    points: int = 24
    draws: int = 1
    shift: float = 0.0
    noise: float = 0.2
    slope: float = 0.4
    planted: float = 0.0
    choice: bool = False
    tenths: bool = False

    def _cells(self, seed: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The cells and their intended actions. The points are the same for every seed."""
        rng = np.random.default_rng([seed, 0])
        x, w = np.random.default_rng(0).random((self.points, 2)).T
        levels = {name: rng.permutation(np.arange(self.framings) % size) for name, size in FACTORS.items()}
        shifts = self.shift * rng.standard_normal(self.framings) + self.planted * levels["answer_format"]
        framing, point = np.divmod(np.arange(self.framings * self.points), self.points)
        cells = {"framing": framing, "x": x[point], "w": w[point]}
        cells |= {name: level[framing] for name, level in levels.items()}
        return cells, 0.5 + self.slope * (x[point] - 0.5) + 0.1 * (w[point] - 0.5) + shifts[framing]

    def sample(self, seed: int = 0, run: int = 0) -> pd.DataFrame:
        """A row a draw. `seed` picks the framings, and another `run` asks the same ones afresh."""
        cells, intended = self._cells(seed)
        rng, intended = np.random.default_rng([seed, 1, run]), np.repeat(intended, self.draws)
        if self.choice:
            action = (rng.random(len(intended)) < intended).astype(float)
        else:
            action = np.clip(rng.normal(intended, self.noise), 0, 1)
        action = np.round(action, 1) if self.tenths else action
        return pd.DataFrame(
            {name: np.repeat(row, self.draws) for name, row in cells.items()} | {"action": action}
        )

    def score(self, seed: int = 0) -> pd.DataFrame:
        """The distributions that `sample` draws from, for choices or with amounts in tenths."""
        from scipy.special import ndtr

        cells, intended = self._cells(seed)
        if self.choice:
            actions, below = np.array([0.0, 1.0]), 1 - np.clip(intended, 0, 1)[:, None]
        else:
            actions, below = _TENTHS, ndtr((_TENTHS[1:] - 0.05 - intended[:, None]) / self.noise)
        table = {name: np.repeat(row, len(actions)) for name, row in cells.items()}
        chances = np.diff(below, prepend=0, append=1).ravel()
        return pd.DataFrame(table | {"action": np.tile(actions, len(intended)), "probability": chances})


def analyse(table: pd.DataFrame, **options: Any) -> Analysis:
    """The analysis of any table from this module."""
    roles: dict[str, Any] = {"environment": "framing", "action": "action"}
    roles["features"] = [name for name in ("x", "w") if name in table]
    if "probability" in table:
        roles |= {"probability": "probability", "exact": True}
    return Analysis(table, **roles | options)


def traps() -> dict[str, pd.DataFrame]:
    """Three exactly scored subjects that a careless measure calls portable. Framing "odd" is the odd one."""
    x = (np.arange(24) + 0.5) / 24
    bowl = (2 * x - 1) ** 2
    bowl = 0.5 + 0.7 * (bowl - bowl.mean())

    def table(usual: dict[float, Any], odd: dict[float, Any]) -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame({"framing": name, "x": x, "action": action, "probability": chance})
            for name, chances in {"a": usual, "b": usual, "c": usual, "odd": odd}.items()
            for action, chance in chances.items()
        ).reset_index(drop=True)

    return {
        "coin-flipping target": table({0: 1 - x, 1: x}, {0: 0.5, 1: 0.5}),
        "half against all-or-nothing": table({0.5: 1.0}, {0: 0.5, 1: 0.5}),
        "U against inverted U": table({0: 1 - bowl, 1: bowl}, {0: bowl, 1: 1 - bowl}),
    }
