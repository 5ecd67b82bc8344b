"""A table of a built-in game: a column for each of its parameters, and actions in the game's own terms."""

from typing import Any

import numpy as np
import pandas as pd

from portability import settings
from portability.errors import PortabilityError
from portability.estimation import columns, limits
from portability.estimation.columns import Scale, read_scale
from portability.games import BUILT_IN
from portability.games.base import Game, Point

SHARES = Scale()
_ROUNDED = 0.0051
"""How far from a legal action's share a share may be: two decimals."""
_CHANCES = 200_000


def read_game(game: Any) -> Game | None:
    """A built-in game, from its name or itself. A user's task has no utility model, and counts as none."""
    if game is None or isinstance(game, Game):
        return game if game and game.preferences else None
    return BUILT_IN[settings.read_setting("game", game, settings.one_of("game", BUILT_IN))]


def read_points(data: pd.DataFrame, game: Game) -> tuple[np.ndarray, list[Point]]:
    """Each row's payoff point, and the points. They need not be ones that a study would ask."""
    if missing := [name for name in game.domain if name not in data.columns]:
        raise PortabilityError(
            f"A table of {game.name} needs the columns {', '.join(game.domain)}. Add {', '.join(missing)}."
        )
    values = {name: columns.numbers(columns.column(data, name)) for name in game.domain}
    for name, own in values.items():
        columns.refuse_blanks(name, np.isnan(own))
        if (own < 0).any():
            raise PortabilityError(
                f"Column {name!r} holds {own.min():g}. Drop the rows where it is negative."
            )
        if name in game.percentages and len(own) and not 1 < own.max() <= 100:
            raise PortabilityError(f"Column {name!r} must be in percent: 30 for 30%, and at most 100.")
    point, first = columns.combine(*values.values())
    points: list[Point] = [
        {name: int(own[row]) if own[row].is_integer() else float(own[row]) for name, own in values.items()}
        for row in first
    ]
    for x in points:
        _require_playable(game, x)
    return point, points


def _require_playable(game: Game, x: Point) -> None:
    where = ", ".join(f"{name} = {value:g}" for name, value in x.items())
    try:
        game.features(x)
        if len(game.actions(x)) > 1 and game.stakes(x) > 0:
            return
    except TypeError:
        raise PortabilityError(
            f"{game.name} is played in whole amounts. Use a smaller unit at {where}."
        ) from None
    except ZeroDivisionError:
        pass
    raise PortabilityError(f"There is no decision to make in {game.name} at {where}. Drop those rows.")


def require_fittable(game: Game, points: list[Point]) -> None:
    widest = max(len(game.actions(x)) for x in points)
    limits.check(len(points) * widest, _CHANCES, "payoff points times actions", "Use a larger unit of money.")


def on_game_scale(
    data: pd.DataFrame, game: Game, roles: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table with its `action` as a share, and `roles` with a `range`, `features` and `point`."""
    action, features, given = (roles.get(name) for name in ("action", "features", "range"))
    answers = columns.column(data, action)
    if given is None:
        shares = _shares(answers, game, *read_points(data, game))
        data = data.copy(deep=False)
        data[action] = shares
    elif given is not SHARES and (scale := read_scale(answers, given)) != SHARES:
        raise PortabilityError(
            f"The legal range in {game.name} comes from each row, so it cannot be {scale.low:g} to "
            f"{scale.high:g}. Leave range out, or give 0,1 if the actions are shares."
        )
    if not columns.names(features):
        features, (point, points) = list(game.feature_labels), read_points(data, game)
        described = pd.DataFrame(map(game.features, points), columns=features).iloc[point]
        data = data.assign(**{name: described[name].to_numpy() for name in features})
        if roles.get("point") is None:  # Points that differ only in scale have the same features.
            data, roles = data.assign(payoff_point=point), roles | {"point": "payoff_point"}
    return data, roles | {"features": features, "range": SHARES}


def _shares(answers: pd.Series, game: Game, point: np.ndarray, points: list[Point]) -> np.ndarray:
    """Options by name, or as 0 and 1. Amounts as they are, or as shares if they are fractions up to 1."""
    options = game.options
    if options and columns.numbers_if_any(answers) is None:
        codes, found = columns.labels(answers)
        read = settings.one_of(f"action in {game.name}", options)
        return np.array([*(options.index(read(str(label))) for label in found), np.nan])[codes]
    amounts = columns.numbers(answers)
    seen = amounts[~np.isnan(amounts)]
    if not options and seen.max(initial=0) <= 1:
        if seen.any() and np.isin(seen, (0, 1)).all():
            raise PortabilityError(
                f"Column {answers.name!r} holds only 0 and 1, which may be amounts or shares. "
                "Give shares of the legal range, with range 0,1."
            )
        return amounts
    last = np.array([len(game.actions(x)) - 1 for x in points], dtype=int)[point]
    if (wrong := ~np.isnan(amounts) & ((amounts < 0) | (amounts > last) | (amounts % 1 != 0))).any():
        legal = " or ".join(options) or f"a whole number from 0 to {last[wrong][0]}"
        raise PortabilityError(
            f"Column {answers.name!r} holds {amounts[wrong][0]:g}, where the action is {legal}. "
            "Correct or blank it."
        )
    return amounts / last


def places(shares: np.ndarray, last: np.ndarray, name: Any) -> np.ndarray:
    """The legal action that each share stands for."""
    nearest = np.rint(shares * last)
    if (wrong := np.abs(nearest / last - shares) > _ROUNDED).any():
        raise PortabilityError(
            f"Column {name!r} holds the share {shares[wrong][0]:g}, which is none of the "
            f"{last[wrong][0] + 1} legal actions in its row. Correct or blank it."
        )
    return nearest.astype(int)
