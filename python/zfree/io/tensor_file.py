"""Named arrays in one safetensors file, with a format version and a checksum.

The safetensors package checks the layout. It does not move the data, because it would copy each
array and align none. docs/file-format.md describes the file.
"""

import json
import math
import mmap
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import safetensors
import xxhash

from zfree.io.atomic import PathLike, replacing

FORMAT_VERSION = 1
MAX_HEADER_BYTES = 16 << 20

_ALIGNMENT = 64
_BLOCK_BYTES = 1 << 20
_CHECKSUM_BYTES = 8
_DTYPES: dict[str, np.dtype] = {
    "BOOL": np.dtype("?"),
    **{f"U{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"I{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}


def write_tensors(path: PathLike, tensors: dict[str, np.ndarray]) -> None:
    """Write the arrays, each on a 64-byte boundary, and then the checksum of all before it."""
    padded = {}
    for name, array in tensors.items():
        padded[name] = array
        if gap := -array.nbytes % _ALIGNMENT:  # The format allows no holes, so a tensor fills it.
            padded[f"/padding/{name}"] = np.zeros(gap, np.uint8)
    header = _header({**padded, "/checksum": np.zeros(_CHECKSUM_BYTES, np.uint8)})
    checksum = xxhash.xxh3_64(header)
    with replacing(path) as temporary, open(temporary, "wb") as file:
        file.write(header)
        for array in padded.values():
            for block in _blocks(array):
                checksum.update(block)
                file.write(block)
        file.write(checksum.digest())


def read_tensors(path: PathLike, mapped: bool) -> dict[str, np.ndarray]:
    """The arrays of a file whose checksum holds. Mapped arrays are read-only."""
    with open(os.path.expanduser(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        entries = _read_header(file, size, path)
        start = file.tell()
        content = _read_checked(file, size, path, mapped)
    try:
        with safetensors.safe_open(os.path.expanduser(path), "numpy"):
            return {name: _view(content[start:], entry) for name, entry in entries.items()}
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is damaged: its shapes and types disagree ({error}).") from error


def _header(tensors: dict[str, np.ndarray]) -> bytes:
    entries: dict[str, Any] = {"__metadata__": {"format": "zfree", "version": str(FORMAT_VERSION)}}
    offset = 0
    for name, array in tensors.items():
        code = _CODES.get(array.dtype.newbyteorder("<"))
        if code is None:
            raise ValueError(f"{name} cannot be saved: a model file holds no {array.dtype}.")
        span = [offset, offset + array.nbytes]
        entries[name] = {"dtype": code, "shape": array.shape, "data_offsets": span}
        offset += array.nbytes
    text = json.dumps(entries, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % _ALIGNMENT)
    if len(text) > MAX_HEADER_BYTES:
        raise ValueError(f"{len(tensors):,} arrays are too many for one model file.")
    return len(text).to_bytes(8, "little") + text


def _blocks(array: np.ndarray) -> Iterator[memoryview]:
    """The array's bytes in C order, with no copy of the whole."""
    if array.size == 0:
        return
    array = np.atleast_1d(array)
    step = math.ceil(_BLOCK_BYTES * len(array) / array.nbytes)
    for first in range(0, len(array), step):
        block = np.ascontiguousarray(array[first : first + step], array.dtype.newbyteorder("<"))
        yield block.data.cast("B")


def _read_header(file: BinaryIO, size: int, path: PathLike) -> dict[str, Any]:
    length = int.from_bytes(file.read(8), "little")
    foreign = f"{path} is not a zfree model file, or its header is damaged."
    if length > MAX_HEADER_BYTES:
        raise ValueError(foreign)
    if size < 8 + length:
        raise ValueError(f"{path} is cut short: it ends inside its header, after {size:,} bytes.")
    try:
        entries: dict[str, Any] = json.loads(file.read(length))
        metadata = entries.pop("__metadata__")
        version = int(metadata["version"]) if metadata["format"] == "zfree" else 0
        end = 8 + length + max(entry["data_offsets"][1] for entry in entries.values())
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise ValueError(foreign) from None
    if version < 1:
        raise ValueError(foreign)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has a newer format, version {version}, and this zfree reads up to "
            f"version {FORMAT_VERSION}. Upgrade zfree."
        )
    if size < end:
        raise ValueError(f"{path} is cut short: it has {size:,} of its {end:,} bytes.")
    return entries


def _read_checked(file: BinaryIO, size: int, path: PathLike, mapped: bool) -> np.ndarray:
    """The file's bytes. A mapped file is checked through one buffer, so none of it is resident."""
    if mapped:
        buffer = np.empty(_BLOCK_BYTES, np.uint8)
    else:
        from zfree._runtime import require_memory

        require_memory(size, f"Loading {path}", "Open it with mmap=True.")
        buffer = np.empty(size + _ALIGNMENT, np.uint8)
        buffer = buffer[-buffer.ctypes.data % _ALIGNMENT :]
    checksum = xxhash.xxh3_64()
    file.seek(0)
    for first in range(0, size - _CHECKSUM_BYTES, _BLOCK_BYTES):
        count = min(_BLOCK_BYTES, size - _CHECKSUM_BYTES - first)
        block = buffer[0 if mapped else first :][:count].data
        file.readinto(block)  # type: ignore[attr-defined]
        checksum.update(block)
    if file.read() != checksum.digest():
        raise ValueError(f"{path} is damaged: its checksum does not match its content.")
    if mapped:
        return np.frombuffer(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ), np.uint8)
    return buffer[:size]


def _view(data: np.ndarray, entry: dict[str, Any]) -> np.ndarray:
    first, last = entry["data_offsets"]
    return data[first:last].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
