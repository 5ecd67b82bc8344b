"""How TV depends on choices that the method leaves open. TVs on different grids are not comparable."""

from typing import Any

import pandas as pd

from portability import settings
from portability.estimation.decisions import Decisions
from portability.estimation.draws import gather
from portability.estimation.learners import model_name, read_model
from portability.estimation.measures import Measures
from portability.estimation.scale import ROUNDINGS, Grid


def sensitivity(
    decisions: Decisions, usual: Measures, models: Any, levels: Any, shuffles: int
) -> pd.DataFrame:
    shuffles = settings.read_setting("permutations", shuffles, settings.whole(0))
    model, grid = usual.transfer.model, usual.draws.grid
    models, levels = (each if isinstance(each, list | tuple | range) else [each] for each in (models, levels))
    variants = [
        *(("model", read_model(other), grid) for other in models),
        *(("levels", model, Grid.read(other, grid.rounding)) for other in levels),
        *(("rounding", model, Grid(grid.levels, other)) for other in ROUNDINGS),
    ]
    rows = [_row("nothing", usual)]
    for varied, other_model, other_grid in variants:
        if (other_model, other_grid) != (model, grid):
            draws = usual.draws if other_grid == grid else gather(decisions, other_grid)
            rows.append(_row(varied, Measures(draws, other_model, shuffles, usual.transfer.seed)))
    return pd.DataFrame(rows)


def _row(varied: str, measures: Measures) -> dict[str, Any]:
    grid, figures = measures.draws.grid, measures.transfer_figures([]) | measures.floors([])
    row = {"varied": varied, "model": model_name(measures.transfer.model), "levels": grid.levels}
    row |= {"rounding": grid.rounding} | {
        name: figures[name] for name in ("tv", "noise_floor", "excess_loss")
    }
    return row | {"oracle_loss": figures["oracle_loss"], "note": measures.untested or ""}
