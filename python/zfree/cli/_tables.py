"""Opening the tables of numbers that ``fit`` and ``graph`` are given."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import numpy as np

    from zfree.score.data import Data
    from zfree.score.spool import Part

convert = click.option(
    "--convert",
    type=click.Choice(["degrees", "lat-lon", "counts"]),
    help="Turn degrees into radians, latitude and longitude into directions, or counts into "
    "proportions.",
)


@contextmanager
def opened(
    files: tuple[str, ...],
    convert: str | None,
    reading: dict[str, Any],
    threads: int | None,
    client: Any,
    weights: str | None = None,
) -> Iterator["Data"]:
    """The tables' rows. An error that names a row by its position says how they are counted."""
    from zfree.score.spool import spooled

    try:
        with spooled(_parts(files, weights, convert, reading), threads) as data:
            if client is None:
                yield data
            else:
                from zfree.dask.score import StreamedData

                yield StreamedData(data, client, threads)
    except ValueError as error:
        if re.search(r"\brow \d", str(error)) and not any(file in str(error) for file in files):
            raise ValueError(f"{error} (The first row of data is row 0.)") from error
        raise


def _parts(
    files: tuple[str, ...], weights: str | None, convert: str | None, reading: dict[str, Any]
) -> Iterator["Part"]:
    import numpy as np

    from zfree.io.header import find_column
    from zfree.io.numbers import read_numbers

    if weights is not None and reading["columns"] and weights not in reading["columns"]:
        reading["columns"].append(weights)
    for names, values in read_numbers(files, **reading):
        own = None
        if weights is not None:
            column = find_column(names, weights, files[0])
            own, values = values[:, column], np.delete(values, column, axis=1)
            if not (names := names[:column] + names[column + 1 :]):
                raise ValueError(f"{files[0]} has no column but the weights.")
        yield *_converted(names, values, convert), own


def _converted(
    names: list[str], values: "np.ndarray", convert: str | None
) -> tuple[list[str], "np.ndarray"]:
    import numpy as np

    if convert == "counts":
        totals = abs(values).sum(axis=1, keepdims=True)
        return names, values / np.where(totals > 0, totals, 1)
    if convert == "lat-lon":
        if len(names) != 2 or abs(values[:, 0]).max() > 90 or names[0].lower().startswith("lon"):
            raise ValueError(
                "lat-lon needs two columns: latitude, from -90 to 90, and then longitude. "
                f"Choose them with --columns, from: {', '.join(names[:8])}."
            )
        up, around = np.deg2rad(values.T)
        directions = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
        return ["x", "y", "z"], np.column_stack(directions)
    return names, np.deg2rad(values) if convert == "degrees" else values
