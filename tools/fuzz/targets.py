"""What must hold of each parser, for any bytes. The fuzzer and the test suite both run these."""

import json
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

import zfree
from zfree.io.numbers import read_numbers
from zfree.io.tensor_file import read_tensors, write_tensors


class Target(NamedTuple):
    seeds: list[bytes]
    check: Callable[[bytes, Path], None]  # It gets a folder to write in.


def word2vec() -> Target:
    """A file is refused, or read as vectors that can be written and read again."""

    def check(data: bytes, folder: Path) -> None:
        (path := folder / "vectors").write_bytes(data)
        for binary in (False, True):
            try:
                read = zfree.Vectors.read_word2vec(path, binary)
            except ValueError:
                continue
            assert all(key.encode() in data for key in read)
            if binary or not len(read):
                continue
            read.write_word2vec(folder / "again.bin")
            again = zfree.Vectors.read_word2vec(folder / "again.bin")
            assert again.keys == read.keys and np.array_equal(again.matrix, read.matrix)

    return Target([b"2 2\na 1 -2e3\n\xc3\xa9 .5 4\n", b"a 1\r\nb 2", b"1 1\nab \0\0\x80?\n"], check)


def tables() -> Target:
    """A file is refused, or gives texts with one id each, or finite numbers."""

    def check(data: bytes, folder: Path) -> None:
        for name in ("a.csv", "a.jsonl"):
            (path := folder / name).write_bytes(data)
            with suppress(ValueError):
                corpus = zfree.Corpus.read(path, "text", "id", n_jobs=1)
                assert len(set(corpus.ids)) == len(corpus) and not corpus.default_ids
            with suppress(ValueError):
                for names, block in read_numbers(path):
                    assert block.shape[1] == len(names) and np.isfinite(block).all()

    seeds = [b'Title\n\nid,text\n1,"a ""b""\nc"\n2,\n', b"id;text\r\n1,5;2.000,25\r\n;\r\n"]
    return Target([*seeds, b"# a b\n1 2\n3 4", b'{"id": 1, "text": ["a"]}\n'], check)


def models() -> Target:
    corpus = zfree.Corpus(["a b c a b", "c d a"] * 2, ["x", 7, -1, (1, 2)], tags=list("tutt"))
    small = {"vector_size": 3, "epochs": 1, "n_jobs": 1, "random_state": 0}
    paragraphs = zfree.ParagraphVectors
    return _saved(
        corpus,
        zfree.Vectors(["a", 2], np.eye(2)),
        paragraphs(ngrams=2, **small).fit(corpus),
        paragraphs("dm-concat", window=1, loss="hierarchical", **small).fit(corpus),
        zfree.WordVectors(**small).fit(corpus),
        zfree.ScoreGraph(alpha=0.1, n_jobs=1).fit(_ROWS),
    )


def expressions() -> Target:
    families, domains = zfree.families, zfree.domains
    custom = families.Custom(lambda x: [*x**2, np.log(1 + x[0] ** 2) * np.sin(x[1])])
    disc = domains.Region(lambda x: [9 - x[0] ** 2 - x[1] ** 2])
    return _saved(
        zfree.ScoreMatching(custom, n_jobs=1).fit(_ROWS),
        zfree.ScoreMatching(families.Polynomial(2), domain=disc, n_jobs=1).fit(_ROWS),
        zfree.ScoreMatching(families.Gaussian(), n_jobs=1).fit(_ROWS),
    )


TARGETS = {target.__name__: target for target in (word2vec, tables, models, expressions)}

_ROWS = np.random.default_rng(0).normal(size=(200, 2)) / 2
_VALUES = [None, True, 0, 1, -1, 2, 17, 2**31, 2**63, -(2**70), 0.5, 1e308, "", "a", [], [0], [[]]]
_CHANGE = struct.Struct("<BHH")  # what kind, where, and to what


def _saved(*objects: Any) -> Target:
    """The first byte picks a file, and the rest change it. Its checksum is then made right again.

    It must be refused with a ValueError, or give an object whose use crashes nothing.
    """
    with tempfile.TemporaryDirectory() as folder:
        for number, each in enumerate(objects):
            each.save(f"{folder}/{number}")
        files = [read_tensors(f"{folder}/{number}", False) for number in range(len(objects))]

    def check(data: bytes, folder: Path) -> None:
        data = data.ljust(1 + _CHANGE.size, b"\0")
        changes = [_CHANGE.unpack_from(data, at) for at in range(1, len(data) - 4, _CHANGE.size)]
        _write_changed(path := folder / "model", files[data[0] % len(files)], changes[:6])
        try:
            loaded = zfree.load(path)
        except ValueError as error:
            assert str(path) in str(error)
        else:
            with suppress(Exception):
                _use(loaded)

    seeds = [bytes([n, kind, 9, 0, 3, 0]) for n in range(len(objects)) for kind in range(5)]
    return Target(seeds, check)


def _write_changed(path: Path, tensors: dict[str, np.ndarray], changes: list[Any]) -> None:
    arrays = {name: array.copy() for name, array in tensors.items() if not name.startswith("/")}
    state = json.loads(tensors["/state"].tobytes())
    places, header_bytes = list(_places(state)), {}
    for kind, where, what in changes:
        parent, key = places[where % len(places)]
        name = list(arrays)[where % len(arrays)]
        match kind % 5:
            case 0:
                parent[key] = _VALUES[what % len(_VALUES)]
            case 1:  # Another part of the state makes a plausible change.
                other, other_key = places[what % len(places)]
                parent[key] = json.loads(json.dumps(other[other_key]))
            case 2 if arrays[name].size:
                values = arrays[name].reshape(-1)
                values[where % values.size] = np.int64(what - 8).astype(values.dtype)
            case 3:
                array = np.atleast_1d(arrays[name])
                arrays[name] = [array[1:], array[:0], array.T, array[None], array > 0][what % 5]
            case 4:
                header_bytes[where] = what % 128
    write_tensors(path, {"/state": np.frombuffer(json.dumps(state).encode(), np.uint8), **arrays})
    data = bytearray(path.read_bytes()[:-8])
    for where, byte in header_bytes.items():
        data[where % data.index(b"}}")] = byte
    path.write_bytes(data + xxhash.xxh3_64(data).digest())


def _places(tree: Any) -> Iterator[tuple[Any, Any]]:
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(child, dict | list):
            yield from _places(child)


def _use(loaded: Any) -> None:
    if isinstance(loaded, zfree.Corpus):
        zfree.WordVectors(vector_size=3, epochs=1, min_count=1, n_jobs=1).fit(loaded)
    elif isinstance(loaded, zfree.Vectors):
        loaded.most_similar(loaded.matrix[0])
    elif isinstance(loaded, zfree.ParagraphVectors):
        loaded.set_params(infer_epochs=1, epochs=1, n_jobs=1).search("a b c d")
        loaded.partial_fit(["a e e b"])
    elif isinstance(loaded, zfree.WordVectors):
        loaded.set_params(epochs=1, n_jobs=1).partial_fit(["a e e b"])
    else:
        loaded.set_params(n_jobs=1).score(_ROWS[:9])
