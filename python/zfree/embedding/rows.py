"""Matrices as the kernels take them: float32 rows, padded with zeros to whole cache lines."""

import tempfile
from collections.abc import Iterator

import numpy as np

from zfree._native import embedding as kernels
from zfree.io.atomic import PathLike

_BLOCK = 1 << 20  # Floats. Work in blocks needs no second copy, and hears Ctrl-C.


def padded(size: int) -> int:
    return -(-size // kernels.ROW_MULTIPLE) * kernels.ROW_MULTIPLE


def zero_rows(count: int, size: int, folder: PathLike | None = None) -> np.ndarray:
    """Rows that start on a cache line; with ``folder``, in a mapped temporary file there."""
    width = padded(size)
    if folder is not None and count > 0:
        with tempfile.TemporaryFile(dir=folder) as file:
            for block in blocks(count, width):  # A full disk must raise now, not signal later.
                file.write(bytes(4 * width * (block.stop - block.start)))
            file.flush()
            return np.asarray(np.memmap(file, np.float32, "r+", shape=(count, width)))
    flat = np.zeros(count * width + kernels.ROW_MULTIPLE, np.float32)
    start = -flat.__array_interface__["data"][0] // 4 % kernels.ROW_MULTIPLE
    return flat[start : start + count * width].reshape(count, width)


def blocks(count: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK // width)
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def copy_rows(matrix: np.ndarray, count: int = 0, folder: PathLike | None = None) -> np.ndarray:
    """A padded copy of any matrix, with rows of zeros added until it has ``count``."""
    rows = zero_rows(max(count, len(matrix)), matrix.shape[1], folder)
    for block in blocks(len(matrix), rows.shape[1]):
        rows[block, : matrix.shape[1]] = matrix[block]
    return rows


def require_array(array: object, name: str, dtype: type, *shape: int) -> None:
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.shape != shape:
        found = f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array)
        raise ValueError(f"The {name} must be {np.dtype(dtype)} of shape {shape}, not {found}.")
