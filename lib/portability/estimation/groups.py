"""Estimates for each group of a table."""

from typing import Any

import pandas as pd

from portability.errors import PortabilityError
from portability.estimation import columns
from portability.estimation.analysis import Analysis
from portability.estimation.decisions import OneFraming
from portability.estimation.scale import scale_of_groups


def estimate(
    data: pd.DataFrame, *, environment: Any, action: Any, features: Any, by: Any = None, **options: Any
) -> pd.DataFrame:
    """`Analysis.summary()` as a row for each group of `by` (a column, or several), in order of appearance.

    The other arguments are those of `Analysis`. Amounts and two-way choices are on one scale in all groups. A
    group with too little to go on gets NaN and a note; if no group has enough, that is an error.
    """
    keys = columns.names(by)
    options["range"] = scale_of_groups(columns.column(data, action), options.get("range"))
    for key in keys:
        columns.complete_labels(columns.column(data, key))
    groups: Any = data.groupby(keys, sort=False, observed=True) if keys and len(data) else [((), data)]
    rows = []
    for key, group in groups:
        try:
            row = Analysis(
                group, environment=environment, action=action, features=features, **options
            ).summary()
        except OneFraming as error:
            row = {"targets": 0, "notes": str(error)}
        except PortabilityError as error:
            if not key:
                raise
            raise PortabilityError(f"In the group {', '.join(map(str, key))}: {error}") from None
        for name in set(keys) & set(row):
            raise PortabilityError(
                f"{name!r} is also the name of a result. Rename that column to group by it."
            )
        rows.append(dict(zip(keys, key, strict=True)) | row)
    if not any(row["targets"] for row in rows):
        raise PortabilityError(rows[0]["notes"])
    complete = next(row for row in rows if "tv" in row)
    return pd.DataFrame(rows, columns=list(complete))
