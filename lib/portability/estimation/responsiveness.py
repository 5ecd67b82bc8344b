"""What moves the mean action: payoffs, framing, their interaction, or noise.

A two-way analysis of variance of the cell means. Each main effect is adjusted for the other, so absent
cells do not pass one off as the other. What sampling noise adds to each sum of squares is moved to noise,
so the split for a sampled subject tends to its exact one. With one draw a cell the interaction cannot be
told from noise, and counts as noise. Where framings share few points, "payoffs" is a line in the features.
"""

from typing import NamedTuple

import numpy as np

from portability.estimation.draws import MEAN, Draws

PARTS = ("payoff", "framing", "interaction", "noise")
MOSTLY_SHARED = 0.5
CONFOUNDED = "The features differ by framing in a way that hides which of the two moves the action."


class Additive(NamedTuple):
    """mean action = payoff effect + framing effect, fitted to the cells."""

    framing_effects: np.ndarray  # [framing, channel], centred
    squares: np.ndarray  # payoff, framing, residual
    freedom: np.ndarray
    by_line: bool
    """Whether the payoff effect is a line in the features, and not free at each point."""

    @property
    def identified(self) -> bool:
        return bool(self.freedom[1] == len(self.framing_effects) - 1)


class Split(NamedTuple):
    variance: np.ndarray  # by PARTS; NaN where it cannot be estimated
    payoff_p_value: float
    notes: list[str]


def additive(draws: Draws) -> Additive:
    if draws.shared >= MOSTLY_SHARED and (fit := _fit(draws, by_line=False)).identified:
        return fit
    return _fit(draws, by_line=True)


def _fit(draws: Draws, *, by_line: bool) -> Additive:
    from scipy.sparse import csr_array

    means, cells = draws.means - draws.means.mean(axis=0), len(draws.size)
    if not by_line:
        spread = 1 / np.sqrt(np.bincount(draws.point))
        basis = csr_array((spread[draws.point], draws.point, np.arange(cells + 1)))
    else:
        vectors, lengths, _ = np.linalg.svd(
            np.column_stack([np.ones(cells), draws.design[draws.point]]), False
        )
        basis = csr_array(vectors[:, lengths > 1e-7 * lengths[0]])
    asked = np.bincount(draws.framing)
    member = csr_array((np.ones(cells), np.arange(cells), np.append(0, np.cumsum(asked))))
    left = means - basis @ (basis.T @ means)
    overlap = member @ basis
    information, axes = np.linalg.eigh(np.diag(asked) - (overlap @ overlap.T).toarray())
    real = information > 1e-9 * asked.max()
    along = axes[:, real].T @ (member @ left)
    effects = axes[:, real] @ (along / information[real, None])
    framing = (along**2 / information[real, None]).sum()
    residual = (left**2).sum() - framing
    payoff = (means**2).sum() - ((member @ means) ** 2 / asked[:, None]).sum() - residual
    rank = basis.shape[1] + real.sum()
    squares = np.maximum(np.round([payoff, framing, residual], 12), 0) * draws.channel_weight
    return Additive(effects, squares, np.array([rank - len(asked), real.sum(), cells - rank]), by_line)


def split(draws: Draws) -> Split:
    from scipy.special import fdtrc

    fit = additive(draws)
    squares, freedom, notes = fit.squares, fit.freedom, []
    if fit.by_line:
        notes.append(
            "Framings share too few payoff points, so the response to payoffs is measured by a line."
        )
    noise, noise_freedom = _noise(draws)
    if np.isnan(noise):
        if not freedom[2]:
            return Split(np.full(4, np.nan), np.nan, ["Too few rows to split the variation in the action."])
        noise, noise_freedom = squares[2] / freedom[2], freedom[2]
        notes.append("With one draw a cell, the interaction of payoffs and framing is counted as noise.")
        signal = np.append(np.maximum(squares - noise * freedom, 0)[:2], np.nan)
    else:
        signal = np.maximum(squares - noise * freedom, 0)
    if not fit.identified or (not freedom[0] and len(draws.points) > 1):
        notes.append(CONFOUNDED)
        return Split(np.full(4, np.nan), np.nan, notes)
    p_value = 1.0 if squares[0] == 0 or not freedom[0] else 0.0
    if noise > 0 and freedom[0]:
        p_value = float(fdtrc(freedom[0], noise_freedom, squares[0] / freedom[0] / noise))
    variance = np.append(signal, noise * freedom.sum()) / len(draws.size)
    return Split(variance, np.nan if draws.exact.all() else p_value, notes)


def _noise(draws: Draws) -> tuple[float, float]:
    """The mean sampling variance of a cell's mean, and its degrees of freedom."""
    if draws.exact.all():
        return 0.0, np.inf
    repeated = draws.size > 1
    if not repeated.any():
        return np.nan, 0
    scatter = (draws.cell_means(draws.kinds[..., MEAN] ** 2) - draws.means**2).sum(axis=1)
    scatter = np.maximum(np.round(scatter, 14), 0) * draws.channel_weight
    freedom = (draws.size - 1).sum()
    pooled = (scatter * draws.size).sum() / freedom
    by_cell = np.where(repeated, scatter / np.maximum(draws.size - 1, 1), pooled * ~draws.exact)
    return float(by_cell.mean()), float(freedom)
