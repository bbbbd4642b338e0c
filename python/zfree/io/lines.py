"""A text file as blocks of whole lines, in UTF-8."""

import codecs
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from zfree._native import text as kernels
from zfree.io.files import File

BLOCK_BYTES = 2 << 20
MAX_LINE_BYTES = 256 << 20

# Decoding trims its result, and glibc caches the offcut. After a whole block, that would keep the
# block's memory from being used again.
_DECODED_BYTES = 1 << 14
_LINE_FEED, _RETURN = b"\n\r"


class Lines(NamedTuple):
    data: bytes
    first: int  # the number of its first line, from 1

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each line starts and ends, without its line break."""
        data = np.frombuffer(self.data, np.uint8)
        ends = kernels.find_all(data, _LINE_FEED)
        if not self.data.endswith(b"\n"):
            ends = np.append(ends, len(data))
        starts = np.concatenate([[0], ends[:-1] + 1])
        return starts, ends - ((ends > starts) & (data[ends - 1] == _RETURN))


def decoded_blocks(file: File, encoding: str) -> Iterator[Lines]:
    """The file as UTF-8, cut anywhere, with no byte-order mark."""
    try:
        "".encode(encoding)  # This also refuses codecs that are not for text.
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, TypeError):
        raise ValueError(f"{encoding!r} is not the name of an encoding.") from None
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    line, old_mac, at_end = 1, None, False
    while not at_end:
        raw = file.read(BLOCK_BYTES)
        at_end = not raw
        texts = []
        try:
            for start in range(0, len(raw) or 1, _DECODED_BYTES):
                texts.append(decoder.decode(raw[start : start + _DECODED_BYTES], final=at_end))
        except UnicodeError as error:
            valid = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            texts.append(valid.decode(encoding, "ignore"))
            line += "".join(texts).count("\r" if old_mac else "\n")
            raise ValueError(_undecodable(file, line, encoding)) from None
        data = raw if is_utf8 else "".join(texts).encode("utf-8", "surrogatepass")
        if old_mac is None:
            data = data.removeprefix(codecs.BOM_UTF8)
            if len(data) >= 16 and 0.4 * len(data[:4096]) < data[:4096].count(0):
                raise ValueError(_undecodable(file, line, encoding))  # UTF-16 passes as UTF-8.
            old_mac = b"\n" not in data and b"\r" in data[:-1]
        if old_mac:
            data = data.replace(b"\r", b"\n")
        if data:
            yield Lines(data, line)
        line += len(kernels.find_all(np.frombuffer(data, np.uint8), _LINE_FEED))


def whole_lines(
    file: File,
    blocks: Iterator[Lines],
    last_end: Callable[[Lines], int] = lambda lines: lines.data.rfind(b"\n") + 1,
    least: int = 0,
) -> Iterator[Lines]:
    """Cut the blocks anew, each where ``last_end`` says that its last whole record ends.

    Blocks are joined until they have ``least`` bytes.
    """
    parts: list[bytes] = []
    line = size = searched = 0
    for block in blocks:
        line = line or block.first
        parts.append(block.data)
        size += len(block.data)
        if size < min(max(2 * searched, least), MAX_LINE_BYTES):
            continue  # Searching a long record again after every block would take quadratic time.
        data = b"".join(parts)
        if end := last_end(Lines(data, line)):
            yield Lines(data[:end], line)
            line += len(kernels.find_all(np.frombuffer(data, np.uint8, end), _LINE_FEED))
        parts = [data[end:]]
        size = searched = len(data) - end
        require_short(f"{file.name}, line {line}", size)
    data = b"".join(parts)
    if end := last_end(Lines(data, line)):
        yield Lines(data[:end], line)
    if end < len(data):
        yield Lines(data[end:], line + data.count(b"\n", 0, end))


def require_short(place: str, size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise ValueError(
            f"{place}: a document or row is longer than the limit of {MAX_LINE_BYTES >> 20} MB."
        )


def _undecodable(file: File, line: int, encoding: str) -> str:
    return (
        f"{file.name}, line {line}: this is not {encoding} text. Name the file's encoding with "
        "--encoding (encoding= in Python), such as cp1252 or utf-16."
    )
