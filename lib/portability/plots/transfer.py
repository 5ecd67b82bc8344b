"""The transfer results: TV by game, and TV by framing."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from portability.errors import PortabilityError
from portability.plots.theme import BLUE, GREY, INK, MARKERS, PALETTE, new_figure

TV = "Total variation distance (0 = portable)"
FLOOR = "#D4D4D4"


def words(name: Any, width: int = 40) -> str:
    """A name as a label."""
    return textwrap.fill(str(name).replace("_", " "), width, max_lines=2, break_long_words=False)


def key(label: str, marker: str, colour: str = INK, **style: Any) -> Line2D:
    return Line2D([], [], label=label, marker=marker, color=colour, linestyle="none", **style)


def name_rows(axes: Any, names: Any) -> None:
    """Label one row a name, from the top down."""
    labels = [words(name) for name in names]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)


def headline(summary: pd.DataFrame, game: str = "game", prompting: str | None = "prompting") -> Figure:
    """TV by game and prompting, with its interval, floor and worst target. `flagged` marks are hollow."""
    games = summary[game].astype(str)
    series = summary[prompting].astype(str) if prompting else pd.Series("mean over targets", summary.index)
    if pd.MultiIndex.from_arrays([games, series]).duplicated().any():
        raise PortabilityError(f"The headline figure takes one row for each {game} and {prompting}.")
    names, kinds = list(dict.fromkeys(games)), list(dict.fromkeys(series))
    step = min(0.8 / len(kinds), 0.3)
    figure, axes = new_figure(3.8)
    for name, kind, row in zip(games, series, summary.to_dict("records"), strict=True):
        index = kinds.index(kind)
        x, colour = names.index(name) + (index - (len(kinds) - 1) / 2) * step, PALETTE[index % len(PALETTE)]
        if pd.isna(row["tv"]):
            axes.text(x, 0.02, "too few usable answers", rotation=90, ha="center", color=colour, fontsize=7)
            continue
        axes.bar(x, row["noise_floor"], step * 0.85, color=FLOOR, linewidth=0)
        axes.vlines(x, row["tv_low"], row["tv_high"], color=colour, linewidth=1.6)
        axes.plot(x, row["worst_tv"], "x", color=colour, markersize=5, markeredgewidth=1.1, clip_on=False)
        face = "white" if row.get("flagged") else colour
        axes.plot(
            x, row["tv"], MARKERS[index % 7], color=colour, markerfacecolor=face, clip_on=False, zorder=4
        )
    handles: list[Any] = [key(words(kind), MARKERS[i % 7], PALETTE[i % 7]) for i, kind in enumerate(kinds)]
    handles += [
        key("95% interval, floor included", "|", markersize=11),
        key("worst target", "x", markersize=5),
    ]
    if summary["noise_floor"].gt(0).any():
        handles.append(Patch(color=FLOOR, label="noise floor"))
    if "flagged" in summary and summary["flagged"].any():
        handles.append(key("few usable answers", "o", markerfacecolor="white"))
    figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), 4))
    axes.set_xticks(range(len(names)), [words(name, max(10, 90 // len(names))) for name in names])
    axes.set(xlim=(-0.6, len(names) - 0.4), ylim=(0, 1), ylabel=TV)
    axes.grid(axis="y", color="#EEEEEE")
    return figure


def targets(table: pd.DataFrame) -> Figure:
    """`Analysis.targets()`: each framing's TV as the target, over its noise floor."""
    table = table.sort_values("tv", ascending=False, kind="stable")
    rows = np.arange(len(table))
    figure, axes = new_figure(min(1.3 + 0.2 * len(table), 11))
    if table["noise_floor"].gt(0).any():
        axes.barh(rows, table["noise_floor"], 0.7, color=FLOOR, linewidth=0, label="noise floor")
    axes.plot(table["tv"], rows, "o", color=BLUE, label="framing as the target", clip_on=False)
    axes.axvline(table["tv"].mean(), color=GREY, linestyle="--", linewidth=1, label="mean over targets")
    name_rows(axes, table["framing"])
    if len(table) > 60:
        axes.set(yticks=[], ylabel=f"{len(table)} framings, the worst first")
    axes.set(xlim=(0, 1), xlabel=TV)
    figure.legend(loc="outside upper center", ncols=3)
    return figure
