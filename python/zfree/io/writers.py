"""Writing results, a block of rows at a time. The extension chooses the format."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from zfree.io.atomic import PathLike, replacing

# A column is a sequence of values, or a matrix with a vector in each row.
Columns = Mapping[str, Any]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)


def write_table(path: PathLike, columns: Columns) -> None:
    """Write .csv, .tsv, .parquet or .jsonl. If this fails, an older file stays whole."""
    write_blocks(path, [columns])


def write_blocks(path: PathLike, blocks: Iterable[Columns]) -> None:
    """As ``write_table``, for rows that come in blocks. A .npy file gets the last column alone."""
    writer = _WRITERS[output_format(path)]
    with replacing(path) as temporary, open(temporary, "wb") as file:
        writer(file, blocks)


def output_format(path: PathLike, allowed: Sequence[str] | None = None) -> str:
    """The path's extension, if it can be written."""
    suffix, allowed = Path(path).suffix.lower(), allowed or list(_WRITERS)
    if suffix not in allowed:
        raise ValueError(f"{path} must end in one of {', '.join(allowed)}.")
    return suffix


def _write_npy(file: IO[bytes], blocks: Iterable[Columns]) -> None:
    rows = 0
    header: dict[str, Any] = {}
    for block in blocks:
        array = np.ascontiguousarray(list(block.values())[-1])
        if not header:
            header = dict(np.lib.format.header_data_from_array_1_0(array))
            np.lib.format.write_array_header_1_0(file, header)
        file.write(array.data)
        rows += len(array)
    if header:  # NumPy pads a header so that its first axis can grow in place.
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, *array.shape[1:])})


def _write_delimited(delimiter: str) -> Callable[[IO[bytes], Iterable[Columns]], None]:
    def write(file: IO[bytes], blocks: Iterable[Columns]) -> None:
        import pyarrow as pa
        import pyarrow.csv

        for position, block in enumerate(blocks):
            names: list[str] = []
            arrays: list[Any] = []
            for name, column in block.items():
                if _is_matrix(column):
                    names += [f"{name}_{i}" for i in range(column.shape[1])]
                    arrays += map(_arrow, np.ascontiguousarray(column.T))
                else:
                    names.append(name)
                    arrays.append(_arrow(column if _is_numeric(column) else _inert(column)))
            options = pyarrow.csv.WriteOptions(include_header=position == 0, delimiter=delimiter)
            pyarrow.csv.write_csv(pa.Table.from_arrays(arrays, _inert(names)), file, options)

    return write


def _inert(cells: Iterable[Any]) -> list[Any]:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    return [
        f"'{cell}"
        if isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
        else cell
        for cell in cells
    ]


def _write_parquet(file: IO[bytes], blocks: Iterable[Columns]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    writer = None
    try:
        for block in blocks:
            table = pa.Table.from_arrays([_arrow(column) for column in block.values()], list(block))
            writer = writer or pyarrow.parquet.ParquetWriter(
                file, table.schema, use_dictionary=False
            )
            for field, first in zip(table.schema, writer.schema, strict=True):
                if field.type != first.type and first.type != pa.string():
                    raise ValueError(
                        f"The column {field.name!r} holds both {first.type} and {field.type}, "
                        "and Parquet needs one type. Write .jsonl or .csv."
                    )
            writer.write_table(
                table if table.schema == writer.schema else table.cast(writer.schema)
            )
    finally:
        if writer is not None:
            writer.close()


def _write_json_lines(file: IO[bytes], blocks: Iterable[Columns]) -> None:
    for block in blocks:
        template = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in block)
        line = f"{{{template}}}\n"
        for row in zip(*map(_json_cells, block.values()), strict=True):
            file.write((line % row).encode())


def _json_cells(column: Any) -> Iterable[str]:
    if _is_matrix(column) and column.size and np.isfinite(column).all():
        import pyarrow as pa
        import pyarrow.csv

        text = pa.BufferOutputStream()  # Arrow spells a float32 in its fewest digits, and fast.
        arrays = [_arrow(values) for values in np.ascontiguousarray(column.T)]
        table = pa.Table.from_arrays(arrays, [""] * len(arrays))
        pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False))
        return (f"[{row}]" for row in str(text.getvalue(), "ascii").splitlines())
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    return (json.dumps(cell if cell == cell else None, default=np.generic.item) for cell in cells)


def _is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iuf"


def _is_matrix(column: Any) -> bool:
    return _is_numeric(column) and column.ndim == 2


def _arrow(column: Any) -> Any:
    """The column as an Arrow array. Values of mixed types become text."""
    import pyarrow as pa

    if _is_matrix(column):
        return pa.FixedSizeListArray.from_arrays(_arrow(column.ravel()), column.shape[1])
    if _is_numeric(column):  # pa.array would import pandas.
        buffer = pa.py_buffer(np.ascontiguousarray(column, column.dtype.newbyteorder("=")))
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, buffer])
    cells = list(column)
    try:
        if not any(isinstance(cell, tuple | list) for cell in cells):
            return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([str(cell) for cell in cells])


_WRITERS: dict[str, Callable[[IO[bytes], Iterable[Columns]], None]] = {
    ".npy": _write_npy,
    ".csv": _write_delimited(","),
    ".tsv": _write_delimited("\t"),
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}
