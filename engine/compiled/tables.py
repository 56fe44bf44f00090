"""Lists, arrays and data frames as one table of numbers, or a message that says where it fails."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np

from engine.compiled.kernels import Array
from engine.support.formatting import count, plain


def as_table(data: Any, name: str) -> Array:
    """Return the data as an array with a row for each example. A flat list is one column.

    A numeric array is not copied. `name` is what an error message calls the data.
    """
    if isinstance(data, str | Mapping) or not isinstance(data, Iterable):
        raise TypeError(
            f"{name} must be a list of rows, an array or a data frame, not {data!r:.40}"
        )
    if not isinstance(data, Sized):
        data = list(data)
    try:
        table = np.asarray(data)
        if table.dtype == object:  # as from a data frame whose columns differ in type
            table = np.array(table.tolist())
    except (ValueError, TypeError):
        raise ValueError(_problem(data, name)) from None
    if table.dtype.kind not in "biuf":  # bool, int, unsigned int or float
        raise ValueError(_problem(data, name))
    if table.ndim not in (1, 2):
        raise ValueError(
            f"{name} has the shape {table.shape}, but needs one flat row for each example: "
            f"write {name}.reshape(len({name}), -1)"
        )
    return table[:, None] if table.ndim == 1 else table


def finite_table(data: Any, name: str) -> Array:
    """Return the data as `as_table` does, but refuse it if it is empty or holds nan or inf."""
    table = as_table(data, name)
    if not table.size:
        raise ValueError(f"{name} is empty: it needs at least one example")
    if not np.isfinite([table.min(), table.max()]).all():
        i, j = np.argwhere(~np.isfinite(table))[0]
        column = repr(data.columns[j]) if hasattr(data, "columns") else j
        raise ValueError(
            f"{name} holds {table[i, j]} in row {i}, column {column}: drop that row, or fill it in"
        )
    return table


def _problem(data: Any, name: str) -> str:
    """Return a message that says where the data fails to be a table of numbers."""
    columns = list(getattr(data, "columns", []))
    rows = data.to_numpy().tolist() if hasattr(data, "to_numpy") else list(data)
    rows = [list(r) if isinstance(r, Iterable) and not isinstance(r, str) else [r] for r in rows]
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            return (
                f"{name} is ragged: row {i} has {count(len(row), 'number')} and row 0 has "
                f"{len(rows[0])}. Give every row the same length"
            )
        for j, cell in enumerate(row):
            if not isinstance(cell, int | float | np.integer | np.floating | np.bool_):
                where = f"row {i}, column {plain(repr(columns[j])) if columns else j}"
                return (
                    f"{name} holds {plain(repr(cell)):.40} in {where}, which is not a plain "
                    "number. Convert text and categories to numbers, and fill in what is missing"
                )
    return f"{name} must be a table of plain numbers"
