"""A simulated table to try things on."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from portability.tables.write import write_csv

SHIFTS = {"gift": 0.2, "tip": 0.05, "split": 0.0, "transfer": 0.0, "bonus": 0.0, "tax": -0.1}
"""How far each story moves the simulated share."""


def write_simulated(path: Path, seed: int = 0) -> Path:
    """Simulated dictators, who give more when the gift is multiplied and are swayed by some stories."""
    rng = np.random.default_rng(seed)
    design: dict[str, Any] = {
        "story": list(SHIFTS),
        "stake": [10, 50, 100],
        "multiplier": [1, 2, 3],
        "person": range(6),
    }
    table = pd.MultiIndex.from_product(list(design.values()), names=list(design)).to_frame(index=False)
    share = 0.15 + 0.1 * table["multiplier"] + table["story"].map(SHIFTS) + rng.normal(0, 0.1, len(table))
    table["share"] = share.clip(0, 1).round(2).mask(rng.random(len(table)) < 0.02)
    write_csv(table.drop(columns="person"), path)
    return path
