"""What moves the mean action: payoffs, framing, their interaction, or noise.

A two-way analysis of variance of the cell means. Each main effect is adjusted for the other, so absent
cells do not pass one off as the other. What sampling noise adds to each sum of squares is moved to noise,
so the split for a sampled subject tends to its exact one. With one draw a cell the interaction cannot be
told from noise, and counts as noise. Where framings share few points, "payoffs" is a line in the features.

The framing's part is the variance of the framing effects, each framing counting once however many cells it
has. Cells weigh by their precision in those effects, so that thin cells do not drown well-measured ones.

For factors, each framing gives one number: its mean action, adjusted for the points at which it was asked. A
factor is tested by an F test in a least-squares fit to those numbers, with Holm's adjustment across factors.
It is adjusted for all the other factors where that leaves enough degrees of freedom. Otherwise it is adjusted
for the factors that are found, strongest first, so that a real factor does not lend its effect to an absent
one.

A factor that changes only the slope or the spread of actions does not show here. `held_fixed` sees it.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from portability.estimation import inference
from portability.estimation.draws import MEAN, Draws

PARTS = ("payoff", "framing", "interaction", "noise")
MOSTLY_SHARED = 0.5
CONFOUNDED = "The features differ by framing in a way that hides which of the two moves the action."


class Additive(NamedTuple):
    """mean action = payoff effect + framing effect, fitted to the cells."""

    framing_effects: np.ndarray  # [framing, channel], centred
    effect_noise: float
    """What sampling noise adds to their variance."""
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
    """The sums of squares weigh cells equally, and the framing effects weigh them by precision."""
    noise, equal = np.nan_to_num(_noise(draws)[0]), np.ones(len(draws.size))
    if draws.shared < MOSTLY_SHARED or not (fit := _fit(draws, equal, noise, by_line=False)).identified:
        fit = _fit(draws, equal, noise, by_line=True)
    if np.ptp(draws.size) == 0 or draws.exact.any() or not noise.any():
        return fit
    # The variance of the interaction, by DerSimonian and Laird's moments.
    draw_noise = float(np.mean(noise * draws.size))
    by_size = _fit(draws, draws.size.astype(float), noise, by_line=fit.by_line)
    typical = (draws.size.sum() - (draws.size**2.0).sum() / draws.size.sum()) / (len(draws.size) - 1)
    interaction = max(by_size.squares[2] / max(by_size.freedom[2], 1) - draw_noise, 0) / typical
    weight = 1 / (draw_noise / draws.size + interaction)
    precise = _fit(draws, weight / weight.mean(), noise, by_line=fit.by_line)
    if not precise.identified:
        return fit
    return fit._replace(framing_effects=precise.framing_effects, effect_noise=precise.effect_noise)


def _fit(draws: Draws, weight: np.ndarray, noise: np.ndarray, *, by_line: bool) -> Additive:
    """Weighted least squares. `noise` is the sampling variance of each cell's mean."""
    root, cells = np.sqrt(weight)[:, None], len(draws.size)
    means = root * (draws.means - draws.means.mean(axis=0))
    if not by_line:
        spread = root[:, 0] / np.sqrt(np.bincount(draws.point, weight))[draws.point]
        basis = scipy.sparse.csr_array((spread, draws.point, np.arange(cells + 1)))
    else:
        vectors, lengths, _ = np.linalg.svd(
            root * np.column_stack([np.ones(cells), draws.design[draws.point]]), False
        )
        basis = scipy.sparse.csr_array(vectors[:, lengths > 1e-7 * lengths[0]])
    asked = np.bincount(draws.framing, weight)
    member = scipy.sparse.csr_array(
        (root[:, 0], np.arange(cells), np.append(0, np.cumsum(np.bincount(draws.framing))))
    )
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
    freedom = np.array([rank - len(asked), real.sum(), cells - rank])

    noisy, solve = basis.multiply((weight * noise)[:, None]), axes[:, real] / information[real]
    across = member @ noisy @ overlap.T
    covariance = (overlap @ (basis.T @ noisy) @ overlap.T - across - across.T).toarray()
    covariance += np.diag(np.bincount(draws.framing, weight**2 * noise))
    effect_noise = float((solve * (covariance @ solve)).sum()) / len(asked)
    return Additive(effects, effect_noise, squares, freedom, by_line)


def split(draws: Draws) -> Split:
    fit = additive(draws)
    squares, freedom, notes = fit.squares, fit.freedom, []
    if fit.by_line:
        notes.append(
            "Framings share too few payoff points, so the response to payoffs is measured by a line."
        )
    by_cell, noise_freedom = _noise(draws)
    noise, effect_noise = float(by_cell.mean()), fit.effect_noise
    if np.isnan(noise):
        if not freedom[2]:
            return Split(np.full(4, np.nan), np.nan, ["Too few rows to split the variation in the action."])
        noise, noise_freedom = squares[2] / freedom[2], freedom[2]
        equal = np.ones(len(by_cell))
        effect_noise = _fit(draws, equal, noise * equal, by_line=fit.by_line).effect_noise
        notes.append("With one draw a cell, the interaction of payoffs and framing is counted as noise.")
        signal = np.append(np.maximum(squares - noise * freedom, 0)[:2], np.nan)
    else:
        signal = np.maximum(squares - noise * freedom, 0)
    if not fit.identified or (not freedom[0] and len(draws.points) > 1):
        notes.append(CONFOUNDED)
        return Split(np.full(4, np.nan), np.nan, notes)
    p_value = 1.0 if squares[0] == 0 or not freedom[0] else 0.0
    if noise > 0 and freedom[0]:
        p_value = float(scipy.special.fdtrc(freedom[0], noise_freedom, squares[0] / freedom[0] / noise))
    variance = np.append(signal, noise * freedom.sum()) / len(draws.size)
    between = fit.framing_effects.var(axis=0).sum() * draws.channel_weight
    variance[1] = max(round(between - effect_noise, 14), 0)
    return Split(variance, np.nan if draws.exact.all() else p_value, notes)


def _noise(draws: Draws) -> tuple[np.ndarray, float]:
    """The sampling variance of each cell's mean, and their degrees of freedom."""
    if draws.exact.all():
        return np.zeros(len(draws.size)), np.inf
    repeated = draws.size > 1
    if not repeated.any():
        return np.full(len(draws.size), np.nan), 0
    scatter = (draws.cell_means(draws.kinds[..., MEAN] ** 2) - draws.means**2).sum(axis=1)
    scatter = np.maximum(np.round(scatter, 14), 0) * draws.channel_weight
    freedom = (draws.size - 1).sum()
    pooled = (scatter * draws.size).sum() / freedom
    by_cell = np.where(repeated, scatter / np.maximum(draws.size - 1, 1), pooled * ~draws.exact)
    return by_cell, float(freedom)


Factors = dict[Any, tuple[np.ndarray, list[Any]]]
"""For each factor, the level of each framing of the draws, and the levels that occur."""

_SPARE_FREEDOM = 4
_TREE_DEPTH = 2


class _Fit(NamedTuple):
    effects: np.ndarray
    margins: np.ndarray
    p_value: float
    freedom: int
    note: str


def _framing_means(draws: Draws, options: tuple[Any, ...]) -> dict[Any, np.ndarray]:
    """Each framing's adjusted mean action. With three or more options, one such array an option."""
    fit = additive(draws)
    means = fit.framing_effects + (draws.means.mean(axis=0) if fit.identified else np.nan)
    return dict(zip(options if means.shape[1] > 1 else [None], np.round(means.T, 12), strict=True))


def _design(factors: Factors, names: list[Any], framings: int) -> np.ndarray:
    parts = [np.eye(len(factors[name][1]))[factors[name][0]] for name in names]
    return np.column_stack([np.ones(framings), *parts])


def _factor_fit(means: np.ndarray, factors: Factors, name: Any, others: list[Any]) -> _Fit:
    levels = len(factors[name][1])
    small, full = (_design(factors, names, len(means)) for names in (others, [*others, name]))
    rank = int(np.linalg.matrix_rank(full))
    own, freedom = rank - int(np.linalg.matrix_rank(small)), len(means) - rank
    unknown = np.full(levels, np.nan)
    if np.isnan(means).any():
        return _Fit(unknown, unknown, np.nan, freedom, CONFOUNDED)
    if levels == 1:
        return _Fit(unknown, unknown, np.nan, freedom, "It has one level only.")
    tangled = f"cannot be told apart from {', '.join(map(str, others))}."
    if not own:
        return _Fit(unknown, unknown, np.nan, freedom, f"It {tangled}")

    solve = np.linalg.pinv(full, 1e-10)
    contrasts = np.hstack([np.zeros((levels, small.shape[1])), np.eye(levels) - 1 / levels])
    estimable = np.abs(contrasts @ solve @ full - contrasts).max(axis=1) < 1e-8
    weights = np.where(estimable[:, None], contrasts @ solve, np.nan)
    if not freedom:
        return _Fit(weights @ means, unknown, np.nan, 0, "There are too few framings to test it.")
    left = ((means - full @ solve @ means) ** 2).sum()
    gain = ((means - small @ np.linalg.pinv(small, 1e-10) @ means) ** 2).sum() - left
    p_value = (
        1.0
        if gain < 1e-16
        else float(scipy.special.fdtrc(own, freedom, gain / own / max(left / freedom, 1e-30)))
    )
    margins = inference.margin(np.sqrt(left / freedom), freedom) * np.linalg.norm(weights, axis=1)
    return _Fit(
        weights @ means, margins, p_value, freedom, "" if estimable.all() else f"Its levels {tangled}"
    )


def _adjustments(means: np.ndarray, factors: Factors) -> list[Any]:
    """The factors to adjust for."""
    names = [name for name in factors if len(factors[name][1]) > 1]
    if len(means) - np.linalg.matrix_rank(_design(factors, names, len(means))) >= _SPARE_FREEDOM:
        return names
    found: list[Any] = []
    while rest := [name for name in names if name not in found]:
        p_values = np.nan_to_num([_factor_fit(means, factors, name, found).p_value for name in rest], nan=1)
        if p_values.min() * len(rest) > 1 - inference.LEVEL:
            break
        # Factors that fit equally well are all kept, so that none is credited by the order of the list.
        found += [name for name, p in zip(rest, p_values, strict=True) if p <= p_values.min() * (1 + 1e-6)]
    return found


def factor_effects(draws: Draws, options: tuple[Any, ...], factors: Factors) -> pd.DataFrame:
    tables, p_values = [], []
    for option, means in _framing_means(draws, options).items():
        adjust = _adjustments(means, factors)
        for name, (level, levels) in factors.items():
            others = [other for other in adjust if other != name]
            fit = _factor_fit(means, factors, name, others)
            table = {} if option is None else {"option": option}
            table |= {"factor": name, "level": levels, "framings": np.bincount(level), "effect": fit.effects}
            table |= {"low": fit.effects - fit.margins, "high": fit.effects + fit.margins}
            table |= {"p_value": fit.p_value, "p_holm": np.nan, "freedom": fit.freedom}
            table |= {"adjusted_for": ", ".join(map(str, others)), "note": fit.note}
            tables.append(pd.DataFrame(table))
            p_values.append(fit.p_value)
    adjusted = np.repeat(inference.holm(np.array(p_values)), [len(table) for table in tables])
    return pd.concat(tables, ignore_index=True).assign(p_holm=adjusted)


def factor_tree(draws: Draws, options: tuple[Any, ...], factors: Factors) -> pd.DataFrame:
    """The leaves of a shallow tree. A split must explain a tenth of the variation between framings."""
    from sklearn.tree import DecisionTreeRegressor

    responses = _framing_means(draws, options)
    means = np.column_stack(list(responses.values()))
    questions = [(name, index) for name, (_, levels) in factors.items() for index in range(len(levels))]
    answers = _design(factors, list(factors), len(means))[:, 1:]
    scaled = (means - means.mean(axis=0)) / max(1e-6, np.sqrt(means.var(axis=0).mean()))
    tree = DecisionTreeRegressor(
        max_depth=_TREE_DEPTH,
        min_samples_leaf=1 + (len(means) > 7),
        min_impurity_decrease=0.1,
        random_state=0,
    ).fit(answers, np.nan_to_num(scaled))
    leaves, paths = tree.apply(answers), tree.decision_path(answers).toarray()

    def condition(node: int, framing: int) -> str:
        question = tree.tree_.feature[node]
        name, index = questions[question]
        level, levels = factors[name]
        if answers[framing, question] or len(levels) == 2:
            return f"{name} is {levels[level[framing]]}"
        return f"{name} is not {levels[index]}"

    rows = []
    for leaf, framing in zip(*np.unique(leaves, return_index=True), strict=True):
        rule = " and ".join(condition(node, framing) for node in np.flatnonzero(paths[framing])[:-1])
        row = {"rule": rule or "every framing", "framings": int((leaves == leaf).sum())}
        for option, values in responses.items():
            row["mean_action" if option is None else f"share_{option}"] = values[leaves == leaf].mean()
        rows.append(row)
    table = pd.DataFrame(rows)
    return table.sort_values([table.columns[2], "rule"], ignore_index=True)
