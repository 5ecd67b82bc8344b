"""What the answers so far say about every framing, asked or not.

An answer's vector, less what the payoff features explain, is split along its principal axes. Each axis gives
two outputs: its level, and its slope on the first feature, so that a framing which reverses the response to
payoffs counts as well as one that shifts it. Each output is a Gaussian process over framings: an effect for
each factor level, a smaller one for each pair of levels, and a still smaller one for each framing. The ratio
of signal to noise is averaged over a grid, by restricted likelihood.

A framing's *loss* is half the squared length of its outputs: its divergence from the average framing.
"""

from typing import NamedTuple

import numpy as np

_LEVELS, _PAIRS, _OWN = 0.7, 0.2, 0.1
_RATIOS = np.geomspace(1e-4, 100, 19)


class Belief(NamedTuple):
    """Each is [framing, output]."""

    mean: np.ndarray
    spread: np.ndarray

    def worst(self, among: np.ndarray) -> int:
        return int(np.where(among, (self.mean**2).sum(axis=1), -1).argmax())

    def sample_losses(self, rng: np.random.Generator) -> np.ndarray:
        return ((self.mean + self.spread * rng.standard_normal(self.mean.shape)) ** 2).sum(axis=1) / 2


def outputs(answers: np.ndarray, features: np.ndarray) -> np.ndarray:
    """From [answer, level] and [answer, feature] to [answer, output]."""
    varied = features[:, np.ptp(features, axis=0) > 0]
    scaled = (varied - varied.mean(axis=0)) / varied.std(axis=0)
    left = answers - answers.mean(axis=0)
    left -= scaled @ np.linalg.lstsq(scaled, left)[0]
    variance, axes = np.linalg.eigh(left.T @ left)
    levels = left @ axes[:, variance > 1e-12]
    return np.hstack([levels, levels * scaled[:, :1]]) if scaled.size else levels


def _covariance(codes: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """[framing, asked framing], of departures from the mean over all framings."""
    factors = codes.shape[1]
    shared = sum((column[:, None] == column[asked]).astype(float) for column in codes.T)
    pairs = shared * (shared - 1) / max(factors * (factors - 1), 1)
    kernel = np.asarray(_LEVELS * shared / factors + _PAIRS * pairs + _OWN * (shared == factors))
    return kernel - kernel.mean()


def believe(codes: np.ndarray, framing: np.ndarray, observed: np.ndarray) -> Belief:
    """`codes` is [framing, factor]. Answer i, in `framing[i]`, has the outputs `observed[i]`."""
    asked, place, count = np.unique(framing, return_inverse=True, return_counts=True)
    root = np.sqrt(count)
    totals = np.zeros((len(asked), observed.shape[1]))
    np.add.at(totals, place, observed)
    within = (observed**2).sum(axis=0) - (totals**2 / count[:, None]).sum(axis=0)
    kernel = _covariance(codes, asked)
    # Only contrasts are used: the search favours odd framings, so the mean of its answers is not the average.
    contrasts = np.eye(len(asked)) - np.outer(root, root) / count.sum()
    across = kernel * root @ contrasts
    strength, axes = np.linalg.eigh(contrasts @ (root[:, None] * across[asked]))
    strength, across = np.maximum(strength, 0), across @ axes
    along = axes.T @ contrasts @ (totals / root[:, None])
    shrink = 1 / (1 + np.outer(_RATIOS, strength))
    noise = np.maximum(within + shrink @ along**2, 1e-12) / (len(framing) - 1)
    fit = (np.log(shrink).sum(axis=1)[:, None] - (len(framing) - 1) * np.log(noise)) / 2
    weight = np.exp(fit - fit.max(axis=0))
    weight /= weight.sum(axis=0)
    ratio, variance = _RATIOS @ weight, (noise * weight).sum(axis=0)
    gain = ratio / (1 + np.outer(strength, ratio))
    unexplained = np.maximum(kernel[asked[0], 0] - across**2 @ gain, 0)
    return Belief(across @ (gain * along), np.sqrt(variance * ratio * unexplained))
