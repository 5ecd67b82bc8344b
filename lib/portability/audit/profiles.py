"""An answer as a vector: s(a) on the grid of five levels or, among three or more options, an indicator.

The framing divergence is half the squared distance between mean vectors.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from portability.estimation.scale import Grid
from portability.games.base import Game


def named_options(game: Game) -> tuple[str, ...]:
    """The game's options, or nothing if its action is an amount."""
    legal = game.actions(next(game.shuffled_points(0))[1])
    return legal if isinstance(legal, tuple) else ()


def vectors(actions: Sequence[Any], options: Sequence[str]) -> np.ndarray:
    """[action, level], for actions as `Game.share` gives them."""
    if len(options) > 2:
        return np.equal.outer(np.array(actions, dtype=object), np.array(options, dtype=object)).astype(float)
    return Grid().spread(np.array(actions, dtype=float)).T
