"""One group of decisions, and everything that can be asked of it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portability import settings
from portability.estimation import columns
from portability.estimation.decisions import Decisions, Roles
from portability.estimation.draws import TooFewAnswers, gather
from portability.estimation.learners import read_model
from portability.estimation.measures import FIGURES, Measures
from portability.estimation.report import describe
from portability.estimation.scale import Grid, Scale, read_scale


class Analysis:
    """How well one subject's behaviour in one game carries from framing to framing.

    Args:
        data: The decisions. A blank action is an unusable answer: counted, and never imputed.
        environment: The column that names the framing.
        action: The column of amounts, or of labels.
        features: The columns of payoff features, numeric or categorical.
        count: A column that says how many times each draw occurred.
        draw, probability: The rows that share a framing, point and `draw` are one draw: a distribution
            over actions. Probability that is missing from it counts as unusable.
        exact: Whether nothing was sampled, or a column that says so.
        point: The column that names the payoff point. By default, points are the distinct features.
        range: The lowest and highest legal amount. By default 0 and 1 if the amounts lie there,
            and otherwise the observed range.
        model: "linear", "logistic", "tree" or a scikit-learn estimator.
        levels, rounding: The grid of TV, and "split" or "nearest".
        permutations: The number of shuffles behind noise floors and p-values. 0 skips them.
        seed: Seeds the folds and the shuffles.
    """

    def __init__(
        self,
        data: pd.DataFrame,
        *,
        environment: Any,
        action: Any,
        features: Any,
        count: Any = None,
        draw: Any = None,
        probability: Any = None,
        exact: Any = False,
        point: Any = None,
        range: Any = None,
        model: Any = "linear",
        levels: int = 5,
        rounding: str = "split",
        permutations: int = 999,
        seed: int = 0,
    ) -> None:
        roles = Roles(
            environment, action, tuple(columns.names(features)), count, draw, probability, exact, point
        )
        roles.check(data)
        self._grid, self._model = Grid.read(levels, rounding), read_model(model)
        self._permutations = settings.read_setting("permutations", permutations, settings.whole(0))
        self._seed = settings.read_setting("seed", seed, settings.whole(0))
        scale = range if isinstance(range, Scale) else read_scale(data[action], range)
        self._decisions = Decisions(data, roles, scale)

    @cached_property
    def _measures(self) -> Measures:
        return Measures(gather(self._decisions, self._grid), self._model, self._permutations, self._seed)

    @cached_property
    def _summary(self) -> dict[str, Any]:
        try:
            measures = self._measures
        except TooFewAnswers as error:
            figures, notes, targets, draws = dict.fromkeys(FIGURES, np.nan), [str(error)], 0, None
        else:
            (figures, notes), targets, draws = measures.summary(), len(measures.targets), measures.draws
        facts, more = describe(self._decisions, draws)
        design = {"levels": self._grid.levels, "permutations": self._permutations}
        return figures | {"targets": targets} | facts | design | {"notes": " ".join(notes + more)}

    def summary(self) -> dict[str, Any]:
        """The headline figures. One that is unavailable is NaN, and the text in `notes` says why."""
        return dict(self._summary)

    def targets(self) -> pd.DataFrame:
        """A row for each target `framing`: its TV, floor, p-values and losses."""
        return self._measures.target_table()

    def responsiveness(self) -> pd.DataFrame:
        """The `share` and `sd` of the variation in mean action, by `source`."""
        return self._measures.responsiveness()

    def unusable(self) -> pd.DataFrame:
        """For each `framing`, the draws `asked`, those left `blank`, and the `unusable_share` of probability."""
        return self._decisions.unusable()
