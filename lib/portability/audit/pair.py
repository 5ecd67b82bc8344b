"""The worst pair of prompts in a run. Picked for being extreme, it illustrates and does not estimate."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from portability.audit.profiles import named_options, vectors
from portability.framings.wording import Wording
from portability.games.base import Point


def worst_pair(
    rows: pd.DataFrame, wording: Wording, prompting: str, asked: Mapping[int, Point]
) -> dict[str, Any] | None:
    """The two framings whose answers differ most, at the payoff point where they differ most."""
    game, rows = wording.game, rows[rows["action"].notna()]
    if rows.empty:
        return None
    weighted = vectors(list(rows["action"]), named_options(game)) * rows[["probability"]].to_numpy()
    totals = (
        pd.DataFrame(weighted, pd.MultiIndex.from_frame(rows[["framing", "point"]]))
        .groupby(level=[0, 1])
        .sum()
    )
    means = totals.div(totals.sum(axis=1), axis=0)
    names, points = means.index.levels  # type: ignore[attr-defined]
    flat = means.reindex(pd.MultiIndex.from_product([names, points])).to_numpy()
    cells = flat.reshape(len(names), len(points), -1)
    gaps = {
        pair: ((cells[pair[0]] - cells[pair[1]]) ** 2).sum(axis=1)
        for pair in itertools.combinations(range(len(names)), 2)
    }
    sizes = {pair: np.nanmean(gap) for pair, gap in gaps.items() if not np.isnan(gap).all()}
    if not sizes:
        return None
    pair = max(sizes, key=sizes.__getitem__)
    point = points[np.nanargmax(gaps[pair])]
    here = rows[rows["point"] == point]
    x = dict(asked[point])
    framings = {framing.name: framing for framing in wording.every_framing}
    sides = []
    for name in names[list(pair)]:
        chances = here[here["framing"] == name].groupby("choice")["probability"].sum()
        sides.append(
            {
                "framing": name,
                "levels": dict(framings[name].levels),
                "prompt": wording.render(framings[name], x).text(prompting),
                "actions": (chances / chances.sum()).sort_values(ascending=False, kind="stable").to_dict(),
            }
        )
    return {"x": x, "framings": sides}
