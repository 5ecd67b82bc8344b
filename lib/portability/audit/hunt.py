"""The search for the worst framing, and its confirmation, on arrays.

`ask(framings, points)` makes one call for each pair, never the same draw twice, and returns the answers as
vectors: [call, level], NaN where unusable.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from portability.audit.surrogate import believe, outputs
from portability.errors import PortabilityError

Ask = Callable[[np.ndarray, np.ndarray], np.ndarray]

_ROUNDS = 8
_FIRST_SHARE = 0.3
_MOST_FIRST = 300
"""Framings in the first round, however many calls it has."""
_GIVE_UP = 4
"""Unusable answers, net of usable ones, after which a framing gets no more calls."""


def hunt(
    ask: Ask, codes: np.ndarray, features: np.ndarray, calls: int, exact: bool, rng: np.random.Generator
) -> int:
    """The framing that seems worst after at most `calls` calls. `codes` lists framings in a balanced order.

    A first round spreads calls evenly. Each later call goes to the framing that is worst in a random draw
    from what is believed so far (Thompson sampling, with framings drawn independently).
    """
    framings, points = len(codes), len(features)
    # An exact answer is the same every time, so a framing has only one for each point.
    room = np.full(framings, points if exact else calls)
    turn = rng.permuted(np.tile(np.arange(points), (framings, 1)), axis=1)
    used = np.zeros(framings, dtype=int)
    calls = min(calls, int(room.sum()))
    opening = min(framings, _MOST_FIRST)
    batch = list(np.arange(min(max(round(_FIRST_SHARE * calls), 2), opening * room[0])) % opening)
    framing, point, answers = np.empty(0, dtype=int), np.empty(0, dtype=int), []
    for rounds_left in range(_ROUNDS, -1, -1):
        at = []
        for each in batch:
            at.append(turn[each, used[each] % points])
            used[each] += 1
        if batch:
            answers.append(ask(np.array(batch), np.array(at)))
            framing, point = np.append(framing, batch), np.append(point, at)
        vectors = np.vstack(answers)
        usable = ~np.isnan(vectors[:, 0])
        if len(np.unique(framing[usable])) < 2:
            raise PortabilityError(
                "Fewer than two framings gave a usable answer. Read the replies, or raise budget."
            )
        lost = np.bincount(framing, np.where(usable, -1, 1), framings)
        belief = believe(codes, framing[usable], outputs(vectors[usable], features[point[usable]]))
        free = np.where(lost < _GIVE_UP, room - used, 0)
        batch = []
        for _ in range(min((calls - len(framing)) // rounds_left, free.sum()) if rounds_left else 0):
            batch.append(int(np.where(free > 0, belief.sample_losses(rng), -1).argmax()))
            free[batch[-1]] -= 1
    return belief.worst(lost < _GIVE_UP)


class Confirmed(NamedTuple):
    """By payoff point, where both sides had enough usable answers."""

    losses: np.ndarray
    own: np.ndarray  # [point, level]
    others: np.ndarray  # [point, level]


def confirm(
    ask: Ask, worst: int, framings: int, points: np.ndarray, calls: int, exact: bool, rng: np.random.Generator
) -> Confirmed:
    """Half the squared distance from `worst` to the average framing, without bias.

    The average is sampled by framings drawn independently at random. Squared lengths are mean inner products
    of distinct draws, as in the framing divergence.
    """
    points = points[: calls // 4]
    each = calls // len(points)
    own = 1 if exact else each // 2
    asked = np.column_stack(
        [np.full((len(points), own), worst), rng.integers(framings, size=(len(points), each - own))]
    )
    answers = ask(asked.ravel(), np.repeat(points, each)).reshape(len(points), each, -1)
    found = []
    for row in answers:
        first, second = (side[~np.isnan(side[:, 0])] for side in (row[:own], row[own:]))
        if len(first) >= min(own, 2) and len(second) >= 2:
            p, q = first.mean(axis=0), second.mean(axis=0)
            found.append(((_squared_length(first) + _squared_length(second)) / 2 - p @ q, p, q))
    if len(found) < 2:
        raise PortabilityError(
            "Too few fresh answers were usable to measure the loss. Read the replies, or raise budget."
        )
    return Confirmed(*map(np.array, zip(*found, strict=True)))


def _squared_length(draws: np.ndarray) -> float:
    total, squares = draws.sum(axis=0), (draws**2).sum()
    return float(squares if len(draws) == 1 else (total @ total - squares) / (len(draws) * (len(draws) - 1)))
