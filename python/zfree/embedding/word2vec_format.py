"""word2vec's files: a line "COUNT SIZE", then each word, a space and its vector.

The vector is a line of numbers in the text format, and little-endian float32 in the binary one.
GloVe's files are the text format without the first line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np

from zfree.embedding.rows import blocks
from zfree.embedding.settings import MAX_VECTOR_SIZE
from zfree.io.atomic import PathLike, replacing
from zfree.io.compression import CODECS
from zfree.io.files import open_files

MAX_ENTRY_BYTES = 1 << 22
_HEADER = re.compile(rb"[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
_TEXT_HINT = "If the file is binary, pass binary=True."

Entries = Iterator[tuple[list[bytes], np.ndarray]]


def read(path: PathLike, binary: bool | None, encoding: str) -> tuple[list[str], np.ndarray]:
    files = open_files(path, any_extension=True)
    file = next(files)
    more = partial(file.read, MAX_ENTRY_BYTES)
    start = more().removeprefix(b"\xef\xbb\xbf")
    header = _HEADER.match(start)
    count, size = map(int, header.groups()) if header else (None, None)
    start = start[header.end() if header else 0 :]
    words: list[str] = []
    data = bytearray()  # It grows with what is really there, whatever the header claims.
    try:
        if size is not None and not 1 <= size <= MAX_VECTOR_SIZE:
            raise ValueError(f"its vector size, {size}, is not from 1 to {MAX_VECTOR_SIZE:,}.")
        entries = _binary_entries if _is_binary(path, binary) else _text_entries
        for keys, rows in entries(start, more, size):
            for key in keys:
                words.append(key.decode(encoding))
            data += rows.tobytes()
            size = rows.shape[1]
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{file.name}: word {len(words) + 1} is not {encoding}. Set encoding=."
        ) from error
    except ValueError as error:
        raise ValueError(f"{file.name} is not a word2vec file: {error}") from error
    if count not in (None, len(words)) or size is None:
        raise ValueError(
            f"{file.name} should hold {count or 'some'} vectors, but has {len(words)}."
        )
    if next(files, None) is not None:
        raise ValueError(f"{path} holds several files. Name the one with the vectors.")
    return words, np.frombuffer(data, "<f4").reshape(len(words), size)


def _binary_entries(data: bytes, more: Callable[[], bytes], size: int | None) -> Entries:
    if size is None:
        raise ValueError("its first line is not the count and the size of the vectors.")
    entry = re.compile(rb"\n*([^ \n]+) (.{%d})" % (4 * size), re.DOTALL)
    for piece in chain([b""], iter(more, b"")):
        data, end, found = data + piece, 0, []
        while match := entry.match(data, end):
            found.append(match.groups())
            end = match.end()
        rows = np.frombuffer(b"".join(vector for _, vector in found), "<f4")
        yield [word for word, _ in found], rows.reshape(-1, size)
        data = _within_limit(data[end:])
    if data.strip():
        raise ValueError("it ends in the middle of a vector. If it is text, pass binary=False.")


def _text_entries(data: bytes, more: Callable[[], bytes], size: int | None) -> Entries:
    number = int(size is not None)
    for piece in chain([b""], iter(more, b""), [b"\n"]):
        *lines, data = (data + piece).split(b"\n")
        _within_limit(data)
        words, rows = [], []
        for line in lines:
            number += 1
            if not (cells := line.split()):
                continue
            size = size or len(cells) - 1
            if not size or len(cells) != size + 1:
                found = f"{len(cells) - 1} numbers, not {size or 'some'}"
                raise ValueError(f"line {number} has {found}. {_TEXT_HINT}")
            try:
                rows.append(list(map(float, cells[1:])))
            except ValueError:
                raise ValueError(
                    f"line {number} has a value that is no number. {_TEXT_HINT}"
                ) from None
            words.append(cells[0])
        if words:
            with np.errstate(over="ignore"):
                matrix = np.array(rows, "<f4")
            yield words, matrix


def _within_limit(unfinished: bytes) -> bytes:
    if len(unfinished) > MAX_ENTRY_BYTES:
        raise ValueError(f"an entry is longer than the limit of {MAX_ENTRY_BYTES >> 20} MiB.")
    return unfinished


def write(path: PathLike, keys: Sequence[Any], matrix: np.ndarray, binary: bool | None) -> None:
    if (suffix := PurePath(path).suffix.lower()) == ".zip":
        raise ValueError(f"{path} would be an archive. Compress it as {', '.join(CODECS)}.")
    words = [str(key).encode() for key in keys]
    if (bad := next((word for word in words if word.split() != [word]), None)) is not None:
        raise ValueError(
            f"word2vec's format cannot hold the key {bad.decode()!r}, as it splits at spaces."
        )
    if len(set(words)) < len(words):
        raise ValueError("Two keys, a number and a string, would be the same word in this format.")
    binary, line = _is_binary(path, binary), b" %.9g" * matrix.shape[1]
    with (
        replacing(path) as temporary,
        temporary.open("wb") as raw,
        CODECS[suffix](raw, "wb") if suffix in CODECS else raw as file,
    ):
        file.write(b"%d %d\n" % matrix.shape)
        for block in blocks(len(matrix), 16 * matrix.shape[1]):
            for word, row in zip(words[block], matrix[block].astype("<f4"), strict=True):
                vector = b" " + row.tobytes() if binary else line % tuple(row.tolist())
                file.write(word + vector + b"\n")


def _is_binary(path: PathLike, binary: bool | None) -> bool:
    return ".bin" in PurePath(str(path).lower()).suffixes if binary is None else binary
