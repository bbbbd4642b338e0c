"""Tables of numbers from files, a block at a time."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from zfree.io.files import open_files
from zfree.io.header import find_column, list_columns
from zfree.io.number_spelling import NumberSpelling, as_numpy
from zfree.io.table import Block, Request, Table, read_table

_NUMERIC = {pa.from_numpy_dtype(code) for code in "bhiqBHIQefd"}


def read_numbers(
    sources: Any,
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    *,
    decimal: str | None = None,
    **options: Any,
) -> Iterator[tuple[list[str], np.ndarray]]:
    """Yield the columns' names, and C-ordered float64 blocks of a few megabytes, never empty.

    The default is every column but an index that pandas or R wrote. Later files are matched to
    the first by name. A cell that is not a finite number is an error that names its place.
    ``options`` are ``format``, ``header`` and ``sheet``.
    """
    request = Request(list(columns or ()), True, encoding, **options)
    names: list[str] | None = None
    rows, name = 0, "The input"
    for file in open_files(sources, any_extension=request.format is not None):
        table, name = read_table(file, request), file.name
        if not table.names:
            continue
        chosen = _choose(table, columns, names, name)
        names = names or [table.names[column] or str(column + 1) for column in chosen]
        spelling = NumberSpelling(decimal, table.has_semicolons)
        for values in _file_values(table.blocks(chosen), names, spelling):
            rows += len(values)
            yield names, values
    if rows == 0:
        raise ValueError(f"{name} has no rows of data.")


def _file_values(
    blocks: Iterator[Block], names: list[str], spelling: NumberSpelling
) -> Iterator[np.ndarray]:
    """One file's blocks. A row of totals at its end would pass for data, so it is pointed out."""
    rows, sums, totals_at = 0, np.zeros(len(names)), None
    for block in blocks:
        if len(block.columns[0]):
            values = _values(block, names, spelling)
            with np.errstate(over="ignore", invalid="ignore"):
                rows, sums, last = rows + len(values), sums + np.einsum("ij->j", values), values[-1]
                adds_up = last.any() and np.allclose(sums - last, last, rtol=1e-3, atol=0)
            totals_at = block.place(len(values) - 1) if adds_up and rows > 4 else None
            yield values
    if totals_at is not None:
        warnings.warn(
            f"{totals_at}: this last row is the sum of the others, and was read as data. "
            "If it holds totals, delete it.",
            stacklevel=3,
        )


def _choose(
    table: Table, wanted: Sequence[str] | None, earlier: list[str] | None, name: str
) -> list[int]:
    if wanted:
        return [find_column(table.names, column, name) for column in wanted]
    chosen = [
        column
        for column, header in enumerate(table.names)
        if column not in table.row_labels and (header or any(table.sample(column)))
    ]
    names = [table.names[column] or str(column + 1) for column in chosen]
    if not chosen:
        raise ValueError(f"{name} has no columns of data.")
    if earlier is None or names == earlier:
        return chosen
    if len(names) != len(earlier):
        raise ValueError(
            f"{name} has {len(names)} columns, but the file before it has {len(earlier)}. "
            + list_columns(names)
        )
    return [chosen[find_column(names, column, name)] for column in earlier]


def _values(block: Block, names: list[str], spelling: NumberSpelling) -> np.ndarray:
    rows = len(block.columns[0])
    values = np.zeros((len(names), rows))

    def place(columns: Sequence[int], cell: int) -> str:
        return f"{block.place(cell % rows)}, column {names[columns[cell // rows]]!r}"

    written: dict[int, pa.Array] = {}  # Text is parsed together, as it shares one decimal mark.
    for index, column in enumerate(block.columns):
        if isinstance(column, list):
            if set(map(type, column)) == {float}:
                values[index] = column
            else:
                values[index] = [cell if type(cell) is float else 0 for cell in column]
                written[index] = _as_text(column)
        elif column.null_count:
            row = column.is_null().to_pylist().index(True)
            raise ValueError(f"{place([index], row)}: the value is missing.")
        elif column.type in _NUMERIC:
            values[index] = as_numpy(column)
        elif pa.types.is_boolean(column.type) or pa.types.is_decimal(column.type):
            values[index] = as_numpy(column.cast(pa.float64()))
        else:
            written[index] = column if column.type == pa.string() else _as_text(column.to_pylist())
    if written:
        parsed = spelling.parse(written.values(), partial(place, list(written)))
        values[list(written)] += parsed.reshape(-1, rows)
    if not np.isfinite(values).all():
        row, index = np.argwhere(~np.isfinite(values.T))[0]
        raise ValueError(f"{place([index], row)}: {values[index, row]} is not a finite number.")
    return np.ascontiguousarray(values.T)


def _as_text(cells: list[Any]) -> pa.Array:
    """The cells as text, with "0" for a float, whose point must not count as a decimal mark."""
    spell = {float: lambda _: "0", bool: "{:d}".format, type(None): lambda _: ""}
    return pa.array([spell.get(type(cell), str)(cell) for cell in cells], pa.string())
