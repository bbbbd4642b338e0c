"""Output layers: the weights U of each loss, and how they grow with the vocabulary."""

from dataclasses import dataclass, field, replace
from math import log
from typing import Self

import numpy as np

from zfree._native import embedding as kernels
from zfree.embedding.architecture import Architecture
from zfree.embedding.record import Record
from zfree.embedding.rows import blocks, copy_rows, zero_rows
from zfree.embedding.vocabulary import Growth

MAX_SOFTMAX_TARGETS = 20_000


@dataclass(eq=False)
class OutputLayer(Record):
    """By default a layer has one row for each target."""

    weights: np.ndarray

    def kernel(
        self, design: Architecture, counts: np.ndarray, rates: np.ndarray | None
    ) -> kernels.Layer:
        raise NotImplementedError

    def chance_loss(self, design: Architecture, targets: int) -> float:
        """The mean loss, or a little more, of a network that knows nothing."""
        return log(2 * targets)

    def learned(self) -> list[np.ndarray]:
        """The arrays that training changes. Each has an entry for each row."""
        return [self.weights]

    def row_counts(self, counts: np.ndarray) -> np.ndarray:
        """How often each row is used, from how often each target is."""
        return counts

    def grown(self, design: Architecture, growth: Growth, random: np.random.Generator) -> Self:
        """A copy with rows for the new targets."""
        weights = zero_rows(len(growth.added_counts), design.hidden_width)
        if design.cosine:  # A row of zeros has no direction.
            design.randomise(weights, random)
        for block in blocks(*self.weights.shape):
            weights[growth.old_targets[block]] = self.weights[block]
        return replace(self, weights=weights)


@dataclass(eq=False)
class NegativeSampling(OutputLayer):
    """−log σ(h·u_target) − Σ log σ(−h·u_noise), with noise drawn by count^0.75."""

    def kernel(
        self, design: Architecture, counts: np.ndarray, rates: np.ndarray | None
    ) -> kernels.Layer:
        noise = np.maximum(counts, 1.0) ** design.noise_power
        return kernels.Layer.negative(self.weights, rates, noise, design.negative, design.cosine)

    def chance_loss(self, design: Architecture, targets: int) -> float:
        return (1 + design.negative) * (log(2) + design.cosine / 2)


@dataclass(eq=False)
class HierarchicalSoftmax(OutputLayer):
    """A row for each node of a Huffman tree. A link is 2·parent + branch; the root's is −1."""

    leaf_links: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    node_links: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def kernel(
        self, design: Architecture, counts: np.ndarray, rates: np.ndarray | None
    ) -> kernels.Layer:
        return kernels.Layer.hierarchical(self.weights, rates, self.leaf_links, self.node_links)

    def row_counts(self, counts: np.ndarray) -> np.ndarray:
        totals, links = np.zeros(len(self.node_links)), self.leaf_links
        while (below_root := links >= 0).any():
            nodes, counts = links[below_root] // 2, counts[below_root]
            totals += np.bincount(nodes, counts, len(totals))
            links = self.node_links[nodes]
        return totals

    def grown(self, design: Architecture, growth: Growth, random: np.random.Generator) -> Self:
        """New targets and one old leaf form a subtree in that leaf's place, so old paths stand.

        The leaf is drawn at random, so that repeated growth does not make the tree deep.
        """
        old, counts = growth
        leaves = np.zeros(len(counts), np.int64)
        leaves[old] = self.leaf_links
        host = random.choice(old, min(1, len(old)))
        members = np.r_[np.delete(np.arange(len(counts)), old), host]
        root_link = leaves[host[0]] if len(host) else -1
        leaves[members], nodes = (
            np.where(links < 0, root_link, links + 2 * len(self.node_links))
            for links in kernels.huffman_tree(counts[members])
        )
        nodes = np.r_[self.node_links, nodes]
        return type(self)(copy_rows(self.weights, len(nodes)), leaves, nodes)


@dataclass(eq=False)
class ExactSoftmax(OutputLayer):
    """The paper's softmax of y = b + U·h. Every step costs as much as the vocabulary is large."""

    bias: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    def kernel(
        self, design: Architecture, counts: np.ndarray, rates: np.ndarray | None
    ) -> kernels.Layer:
        return kernels.Layer.softmax(self.weights, rates, self.bias)

    def learned(self) -> list[np.ndarray]:
        return [self.weights, self.bias]

    def grown(self, design: Architecture, growth: Growth, random: np.random.Generator) -> Self:
        old, counts = growth
        if len(counts) > MAX_SOFTMAX_TARGETS:
            raise ValueError(
                f"loss='softmax' takes a vocabulary of at most {MAX_SOFTMAX_TARGETS:,}, but this "
                f"one has {len(counts):,}. Use loss='negative' or 'hierarchical', "
                "or raise min_count."
            )
        bias = np.full(len(counts), self.bias.min(initial=0), np.float32)  # New targets are rare.
        bias[old] = self.bias
        return replace(super().grown(design, growth, random), bias=bias)


LOSSES: dict[str, type[OutputLayer]] = {
    "negative": NegativeSampling,
    "hierarchical": HierarchicalSoftmax,
    "softmax": ExactSoftmax,
}
