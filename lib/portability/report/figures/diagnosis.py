"""Where portability fails. Each figure takes a table from `Analysis`, `estimate` or `compare`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from portability.estimation.inference import ALPHA
from portability.report.figures.theme import (
    BLUE,
    FLOOR,
    GREEN,
    GREY,
    ORANGE,
    key,
    name_rows,
    new_figure,
    new_rows,
    words,
)
from portability.report.figures.transfer import TV

_MEASURES = {"tv": "TV", "excess_loss": "excess loss", "divergence": "framing divergence"}
_PARTS = {"payoff": BLUE, "framing": ORANGE, "interaction": GREEN, "noise": FLOOR}


def transfer_matrix(matrix: pd.DataFrame, label: str = TV) -> Figure:
    figure, axes = new_figure(5.6)
    values = matrix.to_numpy(dtype=float)
    low, high = min(0, np.nanmin(values)), max(np.nanmax(values), 1e-3)
    image = axes.imshow(values, cmap="viridis_r", vmin=low, vmax=high, aspect="auto")
    for axis, names in ((axes.xaxis, matrix.columns), (axes.yaxis, matrix.index)):
        shown = range(0, len(names), len(names) // 40 + 1)
        axis.set_ticks(shown, [words(names[index]) for index in shown], fontsize=7)
    axes.tick_params(axis="x", labelrotation=90)
    axes.set(xlabel="Target framing", ylabel="Source framing")
    figure.colorbar(image, ax=axes, label=label, shrink=0.8)
    return figure


def _intervals(figure: Figure, axes: Any, table: pd.DataFrame, column: str, missing: str) -> None:
    for row, each in enumerate(table.to_dict("records")):
        colour, face = (BLUE, BLUE) if each["p_holm"] <= ALPHA else (GREY, "white")
        axes.hlines(row, each["low"], each["high"], color=colour)
        axes.plot(each[column], row, "o", color=colour, markerfacecolor=face, markersize=5)
        if pd.isna(each[column]):
            axes.text(0.01, row, missing, transform=axes.get_yaxis_transform(), va="center", fontsize=7)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    found = key(f"p ≤ {ALPHA} after Holm's adjustment", "o", BLUE)
    handles = [found, key("not detected", "o", GREY, markerfacecolor="white")]
    figure.legend(handles=handles, loc="outside upper center", ncols=2)


def factor_effects(effects: pd.DataFrame) -> Figure:
    names = effects["factor"].astype(str) + ": " + effects["level"].astype(str)
    if "option" in effects:
        names = effects["option"].astype(str) + ", " + names
    figure, axes = new_rows(names, 0.18)
    _intervals(figure, axes, effects, "effect", "cannot be told apart")
    for row in np.flatnonzero(effects["factor"] != effects["factor"].shift())[1:]:
        axes.axhline(row - 0.5, color=FLOOR, linewidth=0.6)
    axes.set_xlabel("Shift in mean action from the average level (share of the range, 95% interval)")
    return figure


def paired_comparison(comparison: pd.DataFrame, difference: str = "first − second") -> Figure:
    """`difference` says in words what was subtracted from what."""
    figure, axes = new_rows(comparison["comparison"], 0.3)
    _intervals(figure, axes, comparison, "difference", "not comparable")
    axes.set_xlabel(f"Difference in {_MEASURES[comparison['measure'].iloc[0]]} (95% interval)\n{difference}")
    return figure


def responsiveness(summary: pd.DataFrame, label: str | list[str] = "game") -> Figure:
    """The split for each row of `estimate`, named by the `label` columns, with the size of what is split."""
    names = summary[[label] if isinstance(label, str) else label].astype(str).agg(", ".join, axis=1)
    figure, (shares, sizes) = new_figure(1.4 + 0.3 * len(names), 1, 2, sharey=True, width_ratios=[3, 2])
    rows, left = np.arange(len(names)), np.zeros(len(names))
    for part, colour in _PARTS.items():
        share = summary[f"{part}_share"].fillna(0).to_numpy()
        shares.barh(rows, share, 0.7, left=left, color=colour, label=part, linewidth=0)
        left = left + share
    for row in rows[left == 0]:
        shares.text(0.01, row, "nothing to split", va="center", fontsize=7)
    for part, offset in (("payoff", -0.18), ("framing", 0.18)):
        sizes.barh(rows + offset, summary[f"{part}_sd"], 0.36, color=_PARTS[part], linewidth=0)
    name_rows(shares, names)
    shares.set(xlim=(0, 1), xlabel="Share of the variation in mean action")
    shares.xaxis.set_major_formatter(PercentFormatter(1))
    sizes.set(xlim=(0, None), xlabel="S.d. (share of the range)")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def by_sources(table: pd.DataFrame) -> Figure:
    figure, panels = new_figure(2.8, 1, 2)
    for axes, name, label in zip(panels, ("tv", "excess_loss"), ("TV", "Excess squared error"), strict=True):
        low, high = table[f"{name}_q10"], table[f"{name}_q90"]
        axes.fill_between(table["sources"], low, high, color=BLUE, alpha=0.2, label="middle 80% of transfers")
        axes.plot(table["sources"], table[name], "o-", color=BLUE, markersize=4, label="mean")
        axes.set(xlabel="Source framings", ylabel=label, ylim=(min(0, low.min()), None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def unusable(table: pd.DataFrame) -> Figure:
    table = table.sort_values("unusable_share", ascending=False, kind="stable")
    figure, axes = new_rows(table["framing"], 0.2)
    bars = axes.barh(np.arange(len(table)), table["unusable_share"].fillna(0), 0.7, color=ORANGE)
    axes.bar_label(bars, [f"{share:.1%}" for share in table["unusable_share"]], padding=3, fontsize=7)
    axes.set(xlim=(0, 1), xlabel="Unusable answers, or probability outside the legal answers")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
