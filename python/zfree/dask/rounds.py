"""What a worker does in training. No task changes its arguments, so Dask may move or repeat any."""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from zfree._runtime import thread_count
from zfree.dask import merging
from zfree.dask.tasks import Parcel
from zfree.embedding.network import Network, RowRates
from zfree.embedding.rows import blocks, copy_rows
from zfree.embedding.training import steps_widely
from zfree.embedding.vocabulary import Encoded

Hand = tuple[np.ndarray, np.ndarray]  # Renumbered tokens, and the length of each text.


class Setting(NamedTuple):
    """What no round changes."""

    network: Network  # It has no weights.
    row_rates: RowRates
    tiers: list[merging.Tier]


class Piece(NamedTuple):
    """The visits to some of a worker's texts, and those texts' own rows."""

    visit_texts: np.ndarray
    visit_rows: np.ndarray
    documents: np.ndarray


@dataclass
class Step:
    """A worker's orders for one round."""

    shares: tuple[float, float]  # Where it starts and ends among a piece's shuffled visits.
    rates: tuple[float, float]
    seed: tuple[int, ...]  # of the shuffle
    n_jobs: int


def with_weights(network: Network, weights: list[np.ndarray]) -> Network:
    """A copy that has these arrays in the place of ``network.learned()``."""
    memo: dict[int, object] = dict(zip(map(id, network.learned()), weights, strict=True))
    return deepcopy(network, memo | {id(network.vocabulary): network.vocabulary})


def renumbered(texts: Encoded, n_words: int) -> np.ndarray:
    """The tokens as the model numbers them, with ``n_words`` for one that it does not know."""
    numbers = np.where(texts.word_ids < 0, n_words, texts.word_ids).astype(np.uint32)
    tokens = np.empty(len(texts.tokens), np.uint32)
    for block in blocks(len(tokens), 16):  # NumPy widens the indices. These stay in the cache.
        numbers.take(texts.tokens[block], out=tokens[block], mode="clip")
    return tokens


def as_encoded(tokens: np.ndarray, offsets: np.ndarray, n_words: int) -> Encoded:
    """Of tokens that are renumbered."""
    return Encoded(tokens, offsets, np.r_[:n_words, -1].astype(np.int32))


def aligned(texts: Encoded) -> Encoded:
    """An array that has crossed the network can start on any byte."""
    return Encoded._make(np.require(array, requirements="A") for array in texts)


def deal(texts: Encoded, owners: np.ndarray, workers: int, n_words: int) -> list[Hand]:
    """A partition's texts, in a hand for each worker."""
    tokens, lengths = renumbered(texts, n_words), np.diff(texts.offsets)
    # As Arrow's byte strings, texts are copied whole, and not token by token.
    buffers = [None, pa.py_buffer(texts.offsets * tokens.itemsize), pa.py_buffer(tokens)]
    strings = pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers)
    hands = (np.flatnonzero(owners == worker) for worker in range(workers))
    return [
        (
            np.frombuffer(strings.take(hand).buffers()[2], np.uint32, lengths[hand].sum()),
            lengths[hand],
        )
        for hand in hands
    ]


def join(n_words: int, *hands: Hand) -> Encoded:
    tokens, lengths = map(np.concatenate, zip(*hands, strict=True))
    return as_encoded(tokens, np.r_[0, np.cumsum(lengths)], n_words)


def train(
    parcel: Parcel, weights: list[np.ndarray], texts: Encoded, piece: Piece, step: Step
) -> tuple[Piece, merging.Change]:
    """Descend from ``weights``, the network's and then the tags', on a copy of them."""
    setting: Setting = parcel.content
    own = [copy_rows(array) if array.ndim == 2 else np.array(array) for array in weights]
    documents = copy_rows(piece.documents)
    random = np.random.default_rng(step.seed)
    first, last = (round(share * len(piece.visit_texts)) for share in step.shares)
    order = random.permutation(len(piece.visit_texts))[first:last]
    network = with_weights(setting.network, own[:-1])
    loss = network.kernel(*setting.row_rates).train(
        aligned(texts),
        piece.visit_texts[order],
        piece.visit_rows[order],
        documents,
        own[-1],
        *step.rates,
        int(random.integers(2**62)) + first,
        thread_count(step.n_jobs),
        None,
        steps_widely(network, texts, step.rates[0]),
    )
    with np.errstate(all="ignore"):  # The loss tells of divergence.
        for after, before in zip(own, weights, strict=True):
            after -= before
        variances = merging.variances(own, setting.tiers, sum(step.rates) / 2)
    return piece._replace(documents=documents), merging.Change(own, variances, np.array(loss))


def merge(
    parcel: Parcel, weights: list[np.ndarray], total: merging.Change, workers: int
) -> list[np.ndarray]:
    with np.errstate(all="ignore"):
        return merging.merged(weights, total, parcel.content.tiers, workers)
