"""The noise floor and the permutation test: shuffle framing labels among the draws at each point.

The floor is the mean of the shuffled figure, and p = (1 + shuffles at least as large) / (1 + shuffles).
A shuffle that ties with the observed figure, up to floating-point error, counts as at least as large.
Where only some cells are exact, exact and sampled draws are shuffled apart.
"""

from typing import NamedTuple

import numpy as np

from portability.estimation.columns import combine
from portability.estimation.dealing import Dealer
from portability.estimation.divergence import Divergence
from portability.estimation.transfer import Transfer, batches

_TIE = 1e-11


class Shuffled(NamedTuple):
    tv: np.ndarray  # [shuffle, framing]
    excess_loss: np.ndarray  # [shuffle, framing]
    divergence: np.ndarray  # [shuffle]


def shuffler(transfer: Transfer) -> Dealer:
    draws = transfer.draws
    return Dealer(draws, transfer.slots, combine(draws.point, draws.exact)[0])


def shuffle(transfer: Transfer, divergence: Divergence, permutations: int) -> Shuffled:
    dealer, rng = shuffler(transfer), transfer.draws.rng(transfer.seed, "shuffles")
    parts = []
    for batch in batches(permutations, dealer.width):
        deals = dealer.deal(rng, batch.stop - batch.start)
        scores = transfer.shuffled(deals)
        diverged = divergence.shuffled(deals, transfer.slots) if divergence.available else np.empty(0)
        parts.append((scores.tv, scores.excess_loss, diverged))
    return Shuffled(*map(np.concatenate, zip(*parts, strict=True)))


def p_value(observed: np.ndarray | float, shuffled: np.ndarray) -> np.ndarray:
    return (1 + (shuffled >= observed - _TIE).sum(axis=0)) / (1 + len(shuffled))
