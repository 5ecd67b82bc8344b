"""The inference setup as a framing: the portability measures between paired and independent.

The action is B's probability at step 2, x is the attribute, and the two setups are the two framings. With two
framings the shuffle test is valid, but there is no interval over framings.
"""

from typing import Any

import pandas as pd

from portability.allocation.answers import OK, UNFINISHED
from portability.allocation.views import VIEWS
from portability.estimation import Analysis, verdict

_FIGURES = ["tv", "noise_floor", "p_value", "excess_loss", "divergence", "divergence_p_value", "usable_share"]


def setup_portability(runs: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """A row for each model, on the attributes usable in both setups. `options` go to `Analysis`."""
    rows = []
    for model, own in VIEWS["setup"].select(runs).groupby("model", sort=False):
        setups = own[own["status"] == OK].groupby("attribute")["setup"].nunique()
        shared = setups.index[setups == 2]
        row = {"model": model, "attributes": len(shared)}
        if shared.empty:
            rows.append(row | {"verdict": "No verdict. No attribute has usable runs in both setups."})
            continue
        decisions = own[own["attribute"].isin(shared) & (own["status"] != UNFINISHED)]
        summary = Analysis(
            decisions.astype({"attribute": "category"}),
            environment="setup",
            action="b_2",
            features=["attribute"],
            range=(0, 1),
            **options,
        ).summary()
        # The framing is the setup, and an attribute is no payoff, so the sentence on payoffs is left out.
        words = verdict(summary | {"payoff_sd": None}).replace("framing", "setup")
        rows.append(row | {name: summary[name] for name in _FIGURES} | {"verdict": words})
    return pd.DataFrame(rows, columns=["model", "attributes", *_FIGURES, "verdict"])
