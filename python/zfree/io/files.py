"""From what a user names (paths, folders, URLs, standard input) to streams of bytes."""

import errno
import glob
import io
import os
import sys
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import IO, Any

from zfree.io.compression import CODECS, DAMAGE, MAX_GROWTH, Counted, require_modest_growth

FORMATS = {
    "text": (".txt", ".text", ".cor", ""),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "whole": (),
}


@dataclass
class File:
    """An open input. Reading it decompresses it."""

    name: str  # for messages
    key: str  # its path within the folder or archive that was named
    format: str | None  # by its extension
    stream: IO[bytes]
    packed_bytes: Callable[[], int] | None = None  # how much compressed input has been read
    _bytes: int = 0
    _ahead: deque[bytes] = field(default_factory=deque)

    def read(self, size: int) -> bytes:
        """The next block. While the content outgrows the limit it is held back, not handed on, so
        that a refusal comes before any slow work."""
        if not self._ahead:
            self._ahead.append(self._next(size))
            while (
                self._ahead[-1]
                and self.packed_bytes
                and self._bytes > MAX_GROWTH * self.packed_bytes()
            ):
                self._ahead.append(self._next(size))
        return self._ahead.popleft()

    def _next(self, size: int) -> bytes:
        try:
            data = self.stream.read(size)
        except (*DAMAGE, OSError) as error:
            if getattr(error, "errno", None) or self.packed_bytes is None:
                raise
            raise ValueError(f"{self.name} cannot be decompressed: {error}.") from error
        self._bytes += len(data)
        if self.packed_bytes is not None:
            require_modest_growth(self.name, self.packed_bytes(), self._bytes)
        return data

    def seekable(self) -> IO[bytes]:
        """A stream for the formats that keep their index at the end."""
        if self.packed_bytes is None and self.stream.seekable():
            return self.stream
        return io.BytesIO(b"".join(iter(lambda: self.read(1 << 22), b"")))


def open_files(sources: Any, any_extension: bool = False) -> Iterator[File]:
    """Each file in turn, open until the next is asked for. All are found before one is read."""
    if isinstance(sources, str | os.PathLike) or hasattr(sources, "read"):
        sources = [sources]
    if not isinstance(sources, Iterable) or isinstance(sources, bytes):
        raise ValueError(f"Expected a path or several, not {type(sources).__name__}.")
    found = [entry for source in sources for entry in _expand(source, any_extension)]
    for name, key, opener in found:
        with opener() as stream:
            yield from _unpacked(name, key, stream, any_extension)


_Entry = tuple[str, str, Callable[[], Any]]


def _expand(source: Any, any_extension: bool) -> list[_Entry]:
    if isinstance(source, str) and source == "-":
        return [("standard input", "-", lambda: nullcontext(sys.stdin.buffer))]
    if isinstance(source, io.TextIOBase):
        raise ValueError("Open the file in binary mode ('rb'), or pass its path.")
    if hasattr(source, "read"):
        name = str(getattr(source, "name", "the stream"))
        return [(name, name, lambda: nullcontext(source))]
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"Expected a path or a URL, not {type(source).__name__}.")
    name = os.fspath(source)
    files: Any = _LocalFiles
    path = os.path.expanduser(name)
    if "://" in name:
        import fsspec

        files, path = fsspec.core.url_to_fs(name)

    def entry(shown: str, key: str, path: str) -> _Entry:
        return shown, key, lambda: files.open(path, "rb")

    if files.isdir(path) and not name.startswith(("http:", "https:")):
        root = path.rstrip("/") + "/"
        keys = _wanted(
            [found.removeprefix(root) for found in files.find(root)], name, any_extension
        )
        return [entry(f"{name.rstrip('/')}/{key}", key, root + key) for key in keys]
    if files.exists(path):
        return [entry(name, name, path)]
    if matches := sorted(files.glob(path)) if glob.has_magic(path) else []:
        return [entry(match, match, match) for match in matches if not files.isdir(match)]
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


class _LocalFiles:
    """The calls that we make of an fsspec file system, without the 50 ms of importing it."""

    isdir, exists, open = os.path.isdir, os.path.exists, open

    @staticmethod
    def glob(pattern: str) -> list[str]:
        return glob.glob(pattern, recursive=True)

    @staticmethod
    def find(root: str) -> list[str]:
        """Links are followed, but into no folder twice. One that cannot be read is an error."""
        seen, paths = {os.path.realpath(root)}, []
        for folder, folders, names in os.walk(root, onerror=_raise, followlinks=True):
            for name in sorted(folders):
                real = os.path.realpath(os.path.join(folder, name))
                if name.startswith(".") or real in seen:
                    folders.remove(name)
                else:
                    seen.add(real)
            paths += [os.path.join(folder, name) for name in names]
        return paths


def _raise(error: OSError) -> None:
    raise error


def _wanted(keys: list[str], container: str, any_extension: bool) -> list[str]:
    """The data files of a folder or an archive, in order, without what programs leave there."""
    litter = (".", "~$", "__MACOSX", "_SUCCESS", "_metadata", "_common_metadata")
    keys = sorted(key for key in keys if not any(p.startswith(litter) for p in key.split("/")))
    known = [key for key in keys if any_extension or format_of(key) or key.lower().endswith(".zip")]
    if not known:
        hint = " of a known format. Name their format with --format" if keys else ""
        raise ValueError(f"{container} holds no files{hint}.")
    if skipped := sorted(set(keys) - set(known)):
        warnings.warn(
            f"Skipped {len(skipped):,} of the files in {container}, such as {skipped[0]}, whose "
            "extension is not known. To read them all, name their format with --format.",
            stacklevel=2,
        )
    return known


def _suffixes(name: str) -> tuple[str, str]:
    """The extension of the content, and that of the compression or ""."""
    if "://" in name:  # Neither a query nor the outer URLs of a chain name the content.
        name = name.partition("::")[0].partition("?")[0]
    stem, suffix = os.path.splitext(name.lower())
    return (os.path.splitext(stem)[1], suffix) if suffix in CODECS else (suffix, "")


def format_of(name: str) -> str | None:
    suffix, _ = _suffixes(name)
    return next((format for format, suffixes in FORMATS.items() if suffix in suffixes), None)


def _unpacked(name: str, key: str, stream: IO[bytes], any_extension: bool) -> Iterator[File]:
    suffix, compression = _suffixes(name)
    if suffix in (".tar", ".tgz", ".7z", ".rar"):
        raise ValueError(f"{name} is an archive that zfree cannot read. Unpack it first.")
    if suffix == ".zfree":
        raise ValueError(f"{name} was saved by zfree. A saved corpus is for training, by itself.")
    if suffix == ".zip":
        yield from _members(name, stream, any_extension)
    elif compression:
        counted = Counted(stream)
        with CODECS[compression](counted, "rb") as inflated:
            yield File(name, key, format_of(name), inflated, lambda: counted.bytes)
    else:
        yield File(name, key, format_of(name), stream)


def _members(name: str, stream: IO[bytes], any_extension: bool) -> Iterator[File]:
    try:
        with zipfile.ZipFile(stream) as archive:
            members = {info.filename: info for info in archive.infolist() if not info.is_dir()}
            packed = sum(info.compress_size for info in members.values())
            require_modest_growth(name, packed, sum(info.file_size for info in members.values()))
            for key in _wanted(list(members), name, any_extension):
                codec = CODECS.get(_suffixes(key)[1], lambda member, _: member)
                with archive.open(key) as member, codec(member, "rb") as content:
                    yield File(f"{name}/{key}", key, format_of(key), content, lambda: packed)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise ValueError(f"{name} cannot be decompressed: {error}.") from error
