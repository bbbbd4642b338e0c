"""Vectors with keys, and the search for neighbours."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from zfree._checks import whole_number
from zfree._native import embedding as kernels
from zfree._runtime import thread_count
from zfree.embedding import word2vec_format
from zfree.io.atomic import PathLike
from zfree.io.model_file import Saveable
from zfree.text.keys import checked_ids

Neighbours = list[tuple[Any, float]]


class UnknownKeyError(KeyError, ValueError):
    __str__ = ValueError.__str__


class Vectors(Saveable):
    """A float32 vector for each key: a word, a document's id or a tag.

    Parameters
    ----------
    keys : sequence of distinct strings or numbers
    matrix : array with a row for each key
    """

    def __init__(self, keys: Sequence[Any], matrix: Any) -> None:
        self._matrix = _as_matrix(matrix)
        self._keys = checked_ids(keys, len(self._matrix))
        self._n_jobs: int | None = None

    @classmethod
    def _view(cls, keys: Sequence[Any], matrix: np.ndarray, n_jobs: int | None = None) -> Self:
        """Of a model's own keys and rows, with no check and no copy."""
        vectors = cls.__new__(cls)
        vectors._keys, vectors._matrix, vectors._n_jobs = keys, matrix, n_jobs
        return vectors

    @cached_property
    def keys(self) -> list[Any]:
        """In the order of the rows."""
        return list(self._keys)

    @property
    def matrix(self) -> np.ndarray:
        """A view, not a copy. Assigning to it writes into the same rows."""
        return self._matrix

    @matrix.setter
    def matrix(self, values: Any) -> None:
        if np.shape(values) != self._matrix.shape:
            raise ValueError(
                f"matrix must have shape {self._matrix.shape}, not {np.shape(values)}."
            )
        self._matrix[:] = _as_matrix(values)

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return dict(zip(self._keys, range(len(self)), strict=True))

    def _row(self, key: Any) -> int | None:
        if isinstance(self._keys, range) and isinstance(key, int | np.integer):
            return self._keys.index(int(key)) if int(key) in self._keys else None
        return self._rows.get(key)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __contains__(self, key: Any) -> bool:
        return self._row(key) is not None

    def __getitem__(self, key: Any) -> np.ndarray:
        """A copy of the key's vector; for a list of keys, a matrix."""
        if isinstance(key, list | np.ndarray):
            return np.array([self[each] for each in key], np.float32)
        if (row := self._row(key)) is None:
            near = [other for other in (str(key), str(key).casefold()) if other in self]
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise UnknownKeyError(f"There is no vector for {key!r}.{hint}")
        return self._matrix[row].copy()

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} keys, {self._matrix.shape[1]} dimensions>"

    def most_similar(self, key_or_vector: Any, k: int = 10) -> Any:
        """The ``k`` nearest keys by cosine, as [(key, cosine)], best first.

        A key is not its own neighbour. A vector of zeros has no neighbours, and is no one's.
        A matrix of queries gives a list of such lists.
        """
        if np.ndim(key_or_vector) == 0:
            return self._nearest(self[key_or_vector][None], k, [key_or_vector])[0]
        queries = _as_matrix(np.atleast_2d(key_or_vector), "The query")
        if queries.shape[1] != (size := self._matrix.shape[1]):
            raise ValueError(f"The query has {queries.shape[1]} dimensions, not {size}.")
        found = self._nearest(queries, k)
        return found if np.ndim(key_or_vector) == 2 else found[0]

    def similarity(self, first: Any, second: Any) -> float:
        """The cosine between two keys' vectors."""
        a, b = _unit(self[[first, second]])
        return float(a @ b)

    def analogy(self, a: Any, b: Any, c: Any, k: int = 10) -> Neighbours:
        """What is to ``c`` as ``b`` is to ``a``: the other keys nearest to b − a + c."""
        query = np.array([[-1, 1, 1]]) @ _unit(self[[a, b, c]])
        return self._nearest(query, k, [a, b, c])[0]

    def _nearest(self, queries: np.ndarray, k: int, but: Sequence[Any] = ()) -> list[Neighbours]:
        wanted = min(whole_number(k, "k", 1) + len(but), len(self))
        found: list[Neighbours] = [[] for _ in queries]
        live = np.flatnonzero(queries.any(axis=1))
        if wanted and len(live):
            skipped, threads = {-1, *map(self._row, but)}, thread_count(self._n_jobs)
            rows, cosines = kernels.nearest(self._matrix, _unit(queries[live]), wanted, threads)
            for query, *best in zip(live, rows.tolist(), cosines.tolist(), strict=True):
                pairs = zip(*best, strict=True)
                found[query] = [(self._keys[row], c) for row, c in pairs if row not in skipped][:k]
        return found

    @classmethod
    def read_word2vec(
        cls, path: PathLike, binary: bool | None = None, encoding: str = "utf-8"
    ) -> Self:
        """Read word2vec's text or binary format, plain or compressed, or GloVe's text.

        By default the file is binary if its name has the suffix ``.bin``.
        """
        return cls(*word2vec_format.read(path, binary, encoding))

    def write_word2vec(self, path: PathLike, binary: bool | None = None) -> None:
        """Write word2vec's format: by default binary if the name has the suffix ``.bin``."""
        word2vec_format.write(path, self._keys, self._matrix, binary)

    def _describe(self) -> dict[str, Any]:
        return {"keys": len(self), "vector size": self._matrix.shape[1]}

    def _state(self) -> dict[str, Any]:
        return {"keys": self._keys, "matrix": self._matrix}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["keys"], state["matrix"])


def _as_matrix(values: Any, name: str = "The matrix") -> np.ndarray:
    with np.errstate(over="ignore"):
        matrix = np.require(values, np.float32, ["C", "A", "E"])
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise ValueError(f"{name} must have rows and columns, but its shape is {matrix.shape}.")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise ValueError(f"{name} has NaN or infinity in row {finite.argmin()}.")
    return matrix


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows.astype(float), axis=1, keepdims=True)
    return (rows / np.where(lengths > 0, lengths, 1)).astype(np.float32)
