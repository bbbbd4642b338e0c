"""The compressed formats, and how far their content may grow."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, Any

# Past the free size, content may be at most so many times its compressed file. Prose is 3 to 5.
FREE_GROWTH_BYTES = 128 << 20
MAX_GROWTH = 500

DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def _arrow_stream(codec: str, stream: IO[bytes], mode: str) -> Any:
    import pyarrow as pa

    return (pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream)(stream, codec)


# Each takes a stream and "rb" or "wb".
CODECS: dict[str, Callable[[Any, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
    ".zst": partial(_arrow_stream, "zstd"),
    ".lz4": partial(_arrow_stream, "lz4"),
}


def require_modest_growth(name: str, packed: int, unpacked: int, free: int = 0) -> None:
    if unpacked > max(free, FREE_GROWTH_BYTES, MAX_GROWTH * packed):
        raise ValueError(
            f"{name} grows to more than {MAX_GROWTH} times its size, which is the limit for a "
            "compressed file. If that is right, decompress it first."
        )


class Counted(io.RawIOBase):
    """Counts what is read, as a pipe cannot tell its position."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.bytes = stream, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.bytes += len(data)
        return data
