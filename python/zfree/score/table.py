"""A user's X and row weights as arrays, with errors that name the row and the column."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

Names = Sequence[str] | None


class Table(NamedTuple):
    values: np.ndarray  # two dimensions, of any real type and layout; a copy only if it must be
    names: list[str] | None


def as_table(X: Any, first_row: int = 0) -> Table:
    """An array, nested lists, or a pandas, Polars or Arrow frame. It may still hold NaN."""
    if sparse.issparse(X):
        raise TypeError("X is sparse, but score matching needs dense data: pass X.toarray().")
    names = column_names(X)
    values = X.astype(float).filled(np.nan) if np.ma.is_masked(X) else np.asarray(X)
    require_rows(values.shape)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    if values.dtype.kind not in "biuf":
        values = _as_floats(values, names, first_row)
    return Table(values, names)


def column_names(X: Any) -> list[str] | None:
    labels = getattr(X, "column_names", getattr(X, "columns", None))
    if labels is None or not all(isinstance(label, str) for label in labels):
        return None
    if repeated := [name for name, count in Counter(labels).items() if count > 1]:
        raise ValueError(f"X has more than one column named {repeated[0]!r}.")
    return list(labels)


def require_rows(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must have a row for each observation and a column for each variable, but its shape "
            f"is {shape}. Reshape your data: X.reshape(-1, 1) if it is one variable."
        )
    if 0 in shape:
        part = "sample(s)" if shape[0] == 0 else "feature(s)"
        raise ValueError(f"X has 0 {part} (shape={shape}) while a minimum of 1 is required.")


def _as_floats(values: np.ndarray, names: Names, first_row: int) -> np.ndarray:
    if values.dtype.kind in "mM":
        raise ValueError(f"X must hold numbers, not {values.dtype}.")
    try:
        return values.astype(float)
    except (TypeError, ValueError) as error:
        for (row, column), value in np.ndenumerate(values):
            try:
                float(value)
            except (TypeError, ValueError):
                if isinstance(value, dict):  # scikit-learn's checks ask for NumPy's own error.
                    break
                where = place(first_row + row, column, names)
                raise ValueError(f"X must hold numbers, but {where} is {str(value)!r}.") from error
        raise


def column_label(column: int, names: Names) -> str:
    return f"column {column}" if names is None else f"column {names[column]!r}"


def place(row: int, column: int, names: Names) -> str:
    """Rows and columns count from 0, as they index X."""
    return f"row {row}, {column_label(column, names)}"


def first_true(mask: np.ndarray) -> tuple[int, int]:
    row, column = divmod(int(np.argmax(mask)), mask.shape[1])
    return row, column


def require_finite(values: np.ndarray, names: Names, first_row: int = 0) -> None:
    if not (finite := np.isfinite(values)).all():
        row, column = first_true(~finite)
        fault = "NaN" if np.isnan(values[row, column]) else "infinity"
        raise ValueError(
            f"X has {fault} at {place(first_row + row, column, names)}. "
            "Drop that row or fill in the value."
        )


def require_same_columns(table: Table, count: int, names: Names, estimator: str) -> None:
    """Refuse columns other than those of the fit, in words that scikit-learn's users know."""
    if names is not None and table.names is not None and list(names) != table.names:
        lines = ["The feature names should match those that were passed during fit."]
        for heading, odd in (
            ("unseen at fit time", set(table.names) - set(names)),
            ("seen at fit time, yet now missing", set(names) - set(table.names)),
        ):
            if odd:
                lines += [f"Feature names {heading}:", *(f"- {name}" for name in sorted(odd)[:5])]
        if len(lines) == 1:
            lines.append("Feature names must be in the same order as they were in fit.")
            lines.append("Select them with X[fit.feature_names_in_].")
        raise ValueError("\n".join(lines) + "\n")
    if table.values.shape[1] != count:
        raise ValueError(
            f"X has {table.values.shape[1]} features, but {estimator} is expecting {count} "
            "features as input."
        )


def require_weight_shape(shape: tuple[int, ...], rows: int) -> None:
    if shape != (rows,):
        raise ValueError(
            f"sample_weight must have one number for each of the {rows} rows, "
            f"but its shape is {shape}."
        )


def as_weights(sample_weight: Any, rows: int, first_row: int = 0) -> np.ndarray | None:
    """Finite weights, none negative, one for each row."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float, order="C")
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    require_weight_shape(weights.shape, rows)
    if rows and not (weights.min() >= 0 and weights.max() < np.inf):
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise ValueError(
            "sample_weight must be finite and not negative, "
            f"but row {first_row + row} has {weights[row]}."
        )
    return weights
