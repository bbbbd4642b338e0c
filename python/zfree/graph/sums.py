"""Sums over rows, and the Gram matrices Γ_j among them (see cpp/graph/problem.hpp)."""

from typing import Any

import numpy as np
from scipy import sparse

from zfree._native import graph as kernels


class Sums(dict[str, Any]):
    """Named sums, which add up over blocks of rows. A list is a list of blocks."""

    def __add__(self, other: "Sums") -> "Sums":
        total = Sums({name: self[name] + other[name] for name in self.keys() - {"gram"}})
        if "gram" in self:
            total["gram"] = np.add(self["gram"], other["gram"], out=_aligned(*self["gram"].shape))
        return total

    def gram_arguments(self) -> dict[str, Any]:
        if "gram" in self:
            return {"gram": self["gram"]}
        for name in ("weights", "features"):
            if len(self[name]) > 1:
                self[name] = [np.concatenate(self[name])]
        return {"weights": self["weights"][0], "features": self["features"][0]}

    def quadratic_form(self, K: sparse.csr_array, width: int) -> float:
        """Σ_j β_jᵀΓ_jβ_j, where β_j holds the rows of K that belong to node j."""
        if "gram" in self:
            starts, columns = K.indptr.astype(np.int64), K.indices.astype(np.int64)
            return kernels.quadratic_form(self["gram"], width, starts, columns, K.data)
        total = 0.0
        for weights, features in zip(self["weights"], self["features"], strict=True):
            fields = K @ features.T
            for s, t in np.ndindex(width, width):
                own = weights[:, s + t :: 2 * width - 1]
                total += np.einsum("ij,ji,ji->", own, fields[s::width], fields[t::width])
        return total


def gram_sums(weights: np.ndarray | None, features: np.ndarray, threads: int, whole: bool) -> Sums:
    """The rows' count, and Γ for each column of ``weights``; with None, one Γ for all nodes.

    Unless ``whole``, it keeps the rows, from which the solver builds only the columns it needs.
    """
    count, size = features.shape
    if weights is None:
        return Sums(count=count, gram=cross(features, features, threads))
    if not whole:
        return Sums(count=count, weights=[weights], features=[features])
    gram = _aligned(weights.shape[1] * size, size)
    kernels.weighted_grams(weights, features, gram, threads)
    return Sums(count=count, gram=gram)


def cross(left: np.ndarray, right: np.ndarray, threads: int) -> np.ndarray:
    """leftᵀ · right, with the same bits for any number of threads."""
    product = _aligned(left.shape[1], right.shape[1])
    kernels.cross(left, right, product, threads)
    return product


def column_sums(block: np.ndarray) -> np.ndarray:
    return np.einsum("ij->j", block)  # several times faster than sum(axis=0) on narrow rows


def _aligned(rows: int, columns: int) -> np.ndarray:
    """An empty matrix whose rows begin on cache lines, where they load nearly twice as fast."""
    stride = -(-columns // 8) * 8
    memory = np.empty(rows * stride + 8)
    first = -memory.ctypes.data % 64 // 8
    return memory[first : first + rows * stride].reshape(rows, stride)[:, :columns]
