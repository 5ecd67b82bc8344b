"""Reading one column of a table as numbers or labels, with an error that names the value at fault."""

from typing import Any

import numpy as np
import pandas as pd

from portability import settings
from portability.errors import PortabilityError


def names(columns: Any) -> list[Any]:
    """One column name or several, as a list without repeats."""
    if columns is None:
        return []
    return list(dict.fromkeys(columns)) if pd.api.types.is_list_like(columns) else [columns]


def column(data: pd.DataFrame, name: Any) -> pd.Series:
    if not isinstance(data, pd.DataFrame):
        raise PortabilityError(f"The decisions must be a pandas DataFrame, not a {type(data).__name__}.")
    if not pd.api.types.is_hashable(name) or name not in data.columns:
        raise settings.unknown("column", name, map(str, data.columns))
    values = data[name]
    if isinstance(values, pd.DataFrame):
        raise PortabilityError(f"Two columns are called {name!r}. Rename one of them.")
    return values


def labels(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the distinct values (-1 if blank), and those values in order."""
    try:
        codes, uniques = pd.factorize(values)
    except TypeError:
        raise PortabilityError(f"Column {values.name!r} holds lists. Give it one value a row.") from None
    found = uniques.tolist()

    def place(index: int) -> tuple[bool, float, str, str]:
        value = found[index]
        if isinstance(value, int | float):
            return False, value, "", ""
        return True, 0, str(value).casefold(), str(value)

    order = sorted((index for index, value in enumerate(found) if str(value).strip()), key=place)
    rank = np.full(len(found) + 1, -1)
    rank[order] = np.arange(len(order))
    return rank[codes], [found[index] for index in order]


def complete_labels(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    codes, found = labels(values)
    refuse_blanks(values.name, codes < 0)
    return codes, found


def refuse_blanks(name: Any, blank: np.ndarray) -> None:
    if blank.any():
        raise PortabilityError(
            f"Column {name!r} is blank in {blank.sum():,} of {len(blank):,} rows. Fill them in or drop them."
        )


def numbers_if_any(values: pd.Series) -> np.ndarray | None:
    """The column as floats (NaN if blank), or None if it holds labels. A mixture is an error."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return None
    if pd.api.types.is_numeric_dtype(values.dtype):
        parsed = values.to_numpy(dtype=float, na_value=np.nan)
    else:
        codes, found = labels(values)
        read = np.array([_number(value) for value in found] + [np.nan])
        text = np.isnan(read[:-1])
        if found and text.all():
            return None
        if text.any():
            raise PortabilityError(
                f"Column {values.name!r} mixes numbers with text, such as {found[int(text.argmax())]!r}. "
                "Correct or blank the text or, if all are labels, give the numbers names."
            )
        parsed = read[codes]
    if np.isinf(parsed).any():
        raise PortabilityError(f"Column {values.name!r} holds an infinite value. Correct or blank it.")
    return parsed


def numbers(values: pd.Series) -> np.ndarray:
    parsed = numbers_if_any(values.astype(object) if values.dtype == "category" else values)
    if parsed is None:
        example = labels(values)[1][0]
        raise PortabilityError(f"Column {values.name!r} must hold numbers, but it holds {example!r}.")
    return parsed


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


def combine(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct combinations of the keys in sorted order. Also gives one row of each."""
    order = np.lexsort(keys[::-1])
    new = np.zeros(len(order), dtype=bool)
    new[:1] = True
    for key in keys:
        ordered = key[order]
        new[1:] |= ordered[1:] != ordered[:-1]
    codes = np.empty(len(order), dtype=np.intp)
    codes[order] = np.cumsum(new) - 1
    return codes, order[new]
