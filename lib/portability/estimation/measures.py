"""The headline figures of one study. Whatever is unavailable is NaN, with a note that says why.

A noise floor is the mean of the shuffled figure, and p = (1 + shuffles at least as large) / (1 + shuffles).
A shuffle that ties with the observed figure, up to floating-point error, counts as at least as large.
Where only some cells are exact, exact and sampled draws are shuffled apart.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portability.estimation import inference
from portability.estimation.columns import combine
from portability.estimation.divergence import Divergence, divergence_interval
from portability.estimation.draws import Draws
from portability.estimation.responsiveness import MOSTLY_SHARED, PARTS, Split, additive, split
from portability.estimation.shuffles import Shuffler, Shuffles, points_follow_framing, redealt
from portability.estimation.transfer import Scores, Transfer, batches

_TIE = 1e-11


class Shuffled(NamedTuple):
    tv: np.ndarray  # [shuffle, framing]
    excess_loss: np.ndarray  # [shuffle, framing]
    divergence: np.ndarray  # [shuffle]


def _deals(transfer: Transfer, permutations: int) -> Iterator[Shuffles]:
    draws = transfer.draws
    shuffler = Shuffler(draws, transfer.slots, combine(draws.point, draws.exact)[0])
    rng = draws.rng(transfer.seed, "shuffles")
    return (
        shuffler.shuffle(rng, batch.stop - batch.start) for batch in batches(permutations, shuffler.width)
    )


def _transfers(transfer: Transfer, permutations: int) -> Iterator[tuple[Transfer, Shuffles | None]]:
    """Batches of deals into this study's slots, or a study of its own for each deal of people."""
    draws = transfer.draws
    if draws.answers:
        others = redealt(draws, draws.answers, transfer.seed, permutations)
        return ((Transfer(other, transfer.model, transfer.seed), None) for other in others)
    return ((transfer, deals) for deals in _deals(transfer, permutations))


def shuffle(
    transfer: Transfer, permutations: int, divergence: Divergence | None, sources: Any = None
) -> Shuffled:
    parts = []
    for study, deals in _transfers(transfer, permutations):
        scores, diverged = study.dealt(deals, sources), np.empty(0)
        if divergence and divergence.available and deals:
            diverged = divergence.shuffled(deals, study.slots)
        elif divergence and divergence.available:
            diverged = np.array([Divergence(study.draws).observed])
        # A deal of people can leave the divergence undefined. The test is among the others.
        parts.append((scores.tv, scores.excess_loss, diverged[~np.isnan(diverged)]))
    return Shuffled(*map(np.concatenate, zip(*parts, strict=True)))


def p_value(observed: np.ndarray | float, shuffled: np.ndarray) -> np.ndarray:
    return (1 + (shuffled >= observed - _TIE).sum(axis=0)) / (1 + len(shuffled))


FIGURES = (
    *("tv", "tv_low", "tv_high", "worst_tv", "worst_target", "noise_floor", "p_value"),
    *("excess_loss", "excess_loss_floor", "loss_ratio", "oracle_loss"),
    *("divergence", "divergence_low", "divergence_high", "divergence_p_value"),
    *(f"{part}_share" for part in PARTS),
    *("payoff_sd", "framing_sd", "interaction_sd", "payoff_p_value"),
)

Figures = dict[str, Any]
_MOSTLY_LINKED = 0.9
_MANY_FRAMINGS = 8
_DEALS_OF_PEOPLE = 39
MOSTLY_GONE = 0.25
"""If no more of the divergence is left without one framing or cell, that one accounts for it."""


def listed(names: list[Any], most: int = 5) -> str:
    shown = sorted(map(str, names))
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


class Measures:
    def __init__(self, draws: Draws, model: Any, permutations: int, seed: int) -> None:
        self.draws, self.permutations = draws, permutations
        self.transfer, self.divergence = Transfer(draws, model, seed), Divergence(draws)
        self.exact = bool(draws.exact.all())
        by_name = np.argsort(draws.source)
        self.by_name, self.targets = by_name, by_name[self.transfer.is_target[by_name]]

    @cached_property
    def shuffled(self) -> Shuffled:
        return shuffle(self.transfer, self.permutations, self.divergence)

    @cached_property
    def split(self) -> Split:
        found, answers = split(self.draws), self.draws.answers
        if not answers or np.isnan(found.variance).all():
            return found
        # People differ, and what that adds to the variance between framings is noise.
        others = redealt(self.draws, answers, self.transfer.seed, _DEALS_OF_PEOPLE)
        by_chance = np.mean([additive(other).framing_effects.var(axis=0).sum() for other in others])
        between = additive(self.draws).framing_effects.var(axis=0).sum()
        framing = max(between - by_chance, 0) * self.draws.channel_weight
        moved = found.variance[1] - framing
        return found._replace(variance=np.maximum(found.variance + moved * np.array([0, -1, 0, 1]), 0))

    @cached_property
    def untested(self) -> str | None:
        """Why TV has no p-value, if it has none."""
        if self.exact:
            return "Nothing was sampled, so the noise floor is 0 and there are no p-values."
        if not self.permutations:
            return "No shuffles were asked for, so there is no noise floor and no permutation test."
        if self.draws.shared < MOSTLY_SHARED:
            return (
                f"Only {self.draws.shared:.0%} of draws are at payoff points that framings share, "
                "so TV has no noise floor and no valid test."
            )
        if self.draws.linked < _MOSTLY_LINKED:
            return (
                "The framings fall into blocks that share no payoff point, or that are exact and sampled, "
                "so TV has no noise floor and no valid test."
            )
        answers = self.draws.answers
        if answers and points_follow_framing(self.draws, answers, self.transfer.seed):
            return (
                "The framings were asked at different payoff points, so people cannot be shuffled between "
                "them, and TV has no noise floor and no valid test."
            )
        return None

    def mean(self, by_framing: np.ndarray) -> np.ndarray:
        """The mean over targets."""
        return by_framing[..., self.transfer.is_target].mean(axis=-1)

    @property
    def tv(self) -> float:
        return self.value("tv")

    def value(self, measure: str) -> float:
        if measure == "divergence":
            return self.divergence.observed
        return float(self.mean(getattr(self.transfer.observed, measure)[0]))

    def units(self, measure: str) -> np.ndarray:
        """Which framings a measure rests on."""
        if measure == "divergence":
            return np.bincount(self.divergence.framing, minlength=len(self.draws.names)) > 0
        return self.transfer.is_target

    def noise(self, measure: str) -> tuple[float, float]:
        """The floor of TV or of the divergence, and the s.d. that sampled answers alone cause."""
        if self.exact:
            return 0.0, 0.0
        shuffled = self.mean(self.shuffled.tv) if measure == "tv" else self.shuffled.divergence
        return float(shuffled.mean()) * (measure == "tv"), float(shuffled.std())

    def without(self, kept: np.ndarray, measure: str) -> np.ndarray:
        """A measure in each smaller study `kept[r]`."""
        return (
            self.divergence.without(kept) if measure == "divergence" else self.transfer.without(kept, measure)
        )

    def summary(self) -> tuple[Figures, list[str]]:
        figures: Figures = dict.fromkeys(FIGURES, np.nan)
        notes: list[str] = []
        for part in (
            self.transfer_figures,
            self.tv_interval,
            self.floors,
            self.divergence_figures,
            self._responsiveness,
        ):
            figures |= part(notes)
        return figures, notes

    def transfer_figures(self, notes: list[str]) -> Figures:
        scores, draws = self.transfer.observed, self.draws
        worst = self.targets[scores.tv[0, self.targets].argmax()]
        tv, transported, oracle = (float(self.mean(part[0])) for part in scores)
        if len(self.targets) < len(draws.names):
            lone = [draws.names[index] for index in np.flatnonzero(~self.transfer.is_target)]
            notes.append(f"With one usable answer, these framings are sources only: {listed(lone)}.")
        if self.exact and np.bincount(draws.framing).min() <= draws.design.shape[1] + 1:
            notes.append("Some framing has so few points that its oracle may fit them perfectly.")
        if not self.exact and draws.framing_size[self.targets].min() < 2 * (draws.design.shape[1] + 1):
            notes.append("Some framing has under two answers for each coefficient, so its oracle is poor.")
        if oracle < 1e-12:
            notes.append("The oracle makes no error, so the loss ratio is undefined.")
        return {
            "tv": tv,
            "worst_tv": float(scores.tv[0, worst]),
            "worst_target": draws.names[worst],
            "excess_loss": transported - oracle,
            "loss_ratio": transported / oracle if oracle >= 1e-12 else np.nan,
            "oracle_loss": oracle,
        }

    def tv_interval(self, notes: list[str]) -> Figures:
        if len(self.targets) < inference.FEWEST_FRAMINGS:
            notes.append(f"An interval for TV needs {inference.FEWEST_FRAMINGS} or more target framings.")
            return {}
        replicates = self.without(inference.leave_out(self.units("tv")), "tv")
        low, high = inference.tv_interval(self.tv, replicates, len(self.targets))
        return {"tv_low": low, "tv_high": high}

    def floors(self, notes: list[str]) -> Figures:
        if self.untested:
            notes.append(self.untested)
            floor = 0.0 if self.exact else np.nan
            return {"noise_floor": floor, "p_value": np.nan, "excess_loss_floor": floor}
        if self.draws.answers:
            notes.append("The shuffles move whole participants, or framings within one who saw several.")
        elif self.draws.shared < 1:
            notes.append(
                f"The shuffles move only the {self.draws.shared:.1%} of draws at shared payoff points."
            )
        if self.draws.exact.any():
            notes.append("Only some cells are exact. They are shuffled apart from the sampled ones.")
        tv = self.mean(self.shuffled.tv)
        return {
            "noise_floor": float(tv.mean()),
            "p_value": float(p_value(self.tv, tv)),
            "excess_loss_floor": float(self.mean(self.shuffled.excess_loss).mean()),
        }

    def divergence_figures(self, notes: list[str]) -> Figures:
        divergence, cells = self.divergence, len(self.draws.size)
        if not divergence.available:
            what = "participants" if self.draws.answers else "draws"
            notes.append(
                f"The divergence needs two or more {what} a cell, at payoff points that framings share."
            )
            return {}
        if len(divergence.cells) < cells:
            notes.append(
                f"The divergence uses the {len(divergence.cells):,} of {cells:,} cells that have "
                "repeated draws and a shared point."
            )
        figures = {"divergence": divergence.observed}
        # No shuffle exchanges an exact framing with a sampled one, though the divergence compares them.
        apart = self.draws.exact.any() and self.draws.linked < _MOSTLY_LINKED
        if self.permutations and not (self.exact or apart):
            figures["divergence_p_value"] = float(p_value(divergence.observed, self.shuffled.divergence))
        units = self.units("divergence")
        if units.sum() < inference.FEWEST_FRAMINGS:
            answers = self.draws.answers
            if answers and (interval := divergence_interval(self.draws, answers)):
                notes.append("The divergence's interval is over participants, for these framings only.")
                return figures | interval
            notes.append(
                f"An interval for the divergence needs {inference.FEWEST_FRAMINGS} or more framings."
            )
            return figures
        replicates = divergence.without(inference.leave_out(units))
        if np.isnan(replicates).any():
            notes.append(inference.HINGES_ON_ONE)
            return figures
        rests_on_one = replicates.min() < MOSTLY_GONE * divergence.observed
        if len(replicates) >= _MANY_FRAMINGS and self.diverges and rests_on_one:
            notes.append(
                "One framing accounts for most of the divergence, so its interval is rough: "
                "see which in the TV by framing, and ask more framings."
            )
        low, high = inference.distance_interval(divergence.observed, replicates, divergence.noise)
        return figures | {"divergence_low": low, "divergence_high": high}

    @property
    def diverges(self) -> bool:
        """Whether the divergence is clearly above 0."""
        observed = self.divergence.observed
        if self.exact or not (self.permutations and observed > 1e-9):
            return self.exact and observed > 1e-9
        return bool(p_value(observed, self.shuffled.divergence) <= 1 - inference.LEVEL + 1e-9)

    def _responsiveness(self, notes: list[str]) -> Figures:
        share, sd = self._shares(notes)
        figures = {f"{part}_share": float(value) for part, value in zip(PARTS, share, strict=True)}
        figures |= {f"{part}_sd": float(value) for part, value in zip(PARTS[:3], sd[:3], strict=True)}
        return figures | {"payoff_p_value": self.split.payoff_p_value}

    def _shares(self, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        variance = self.split.variance
        total = np.nansum(variance)
        notes += self.split.notes
        if total == 0 and not np.isnan(variance).all():
            notes.append("The mean action is constant, so there is no variation to split.")
        return variance / (total or np.nan), np.sqrt(variance)

    def responsiveness(self) -> pd.DataFrame:
        notes: list[str] = []
        share, sd = self._shares(notes)
        note = np.where(np.isnan(share), " ".join(notes), "")
        return pd.DataFrame({"source": PARTS, "share": share, "sd": sd, "note": note})

    def by_target(self, scores: Scores) -> pd.DataFrame:
        """One arrangement's scores, a row a target, in order of name."""
        figures = {name: getattr(scores, name)[0] for name in ("tv", "excess_loss", *Scores._fields[1:])}
        names = [self.draws.names[index] for index in self.targets]
        return pd.DataFrame({"framing": names} | {name: row[self.targets] for name, row in figures.items()})

    def target_table(self) -> pd.DataFrame:
        table = self.by_target(self.transfer.observed)
        if self.untested:
            floor, p_values = np.full(len(table), 0.0 if self.exact else np.nan), np.full(len(table), np.nan)
        else:
            shuffled = self.shuffled.tv[:, self.targets]
            floor, p_values = shuffled.mean(axis=0), p_value(table["tv"].to_numpy(), shuffled)
        table.insert(2, "noise_floor", floor)
        table.insert(3, "p_value", p_values)
        table.insert(4, "p_holm", inference.holm(p_values))
        if len(self.draws.kinds) == 1:
            means = np.bincount(self.draws.framing, self.draws.means[:, 0]) / np.bincount(self.draws.framing)
            table["mean_action"] = means[self.targets]
        return table.assign(draws=self.draws.framing_size[self.targets])


def jackknife(measure: str, first: Measures, second: Measures | None = None) -> tuple[float, int]:
    """The standard error of a measure or of first − second, NaN if it has none, and its degrees of freedom.

    A framing that both have is dropped from both at once, so what the two share cancels.
    """
    runs = [first, second] if second else [first]
    fewest = min(int(run.units(measure).sum()) for run in runs)
    if fewest < inference.FEWEST_FRAMINGS:
        return np.nan, 1
    names = dict.fromkeys(
        run.draws.names[each] for run in runs for each in np.flatnonzero(run.units(measure))
    )
    kept = inference.leave_out(np.ones(len(names), dtype=bool))
    column, always = dict(zip(names, kept.T, strict=True)), np.ones(len(kept), dtype=bool)
    own = [
        run.without(np.column_stack([column.get(n, always) for n in run.draws.names]), measure)
        for run in runs
    ]
    return inference.standard_error(own[0] - (own[1] if second else 0)), min(fewest, len(kept)) - 1
