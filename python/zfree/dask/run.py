"""A training run as futures: the client deals the texts, and orders round after round."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter, getitem
from typing import Any

import cloudpickle
import numpy as np
from distributed import Client, Future

from zfree.dask import merging, rounds
from zfree.dask.tasks import Parcel
from zfree.embedding.network import RowRates
from zfree.embedding.training import Training

# A round has a fixed cost, and one for each shared row. This many tokens a worker outweigh them.
_ROUND_TOKENS, _TOKENS_A_ROW = 4_000_000, 256
_FEWEST_ROUNDS = 10
# Workers that start from nothing would each invent their own axes. So the first round has at most
# this many tokens in all, and this share of an epoch, and the rounds grow from there.
_FIRST_TOKENS, _FIRST_SHARE = 200_000, 1 / 16


class Run:
    """It starts from the arrays of ``training``, after ``epoch`` epochs, and never changes workers.

    Texts are dealt at random, however they were partitioned, so that no worker sees only one label.
    Each worker's share is cut into pieces, which take turns to be a round.
    """

    def __init__(
        self,
        client: Client,
        workers: dict[str, int],  # The n_jobs of each address.
        training: Training,
        row_rates: RowRates,
        lengths: np.ndarray,
        parts: Iterator[tuple[Future, int]],  # Each one's Encoded texts, and how many.
        epoch: int,
    ) -> None:
        self._client, self._training, self.epoch = client, training, epoch
        self._workers, self._n_jobs = list(workers), list(workers.values())
        self._tokens = max(1, lengths.sum())
        enough = max(_ROUND_TOKENS, _TOKENS_A_ROW * sum(map(len, _shared(training))))
        self._turns = max(
            round(self._tokens / (enough * len(workers))),
            math.ceil(_FEWEST_ROUNDS / training.epochs),
        )

        shuffled = np.random.default_rng([training.seed, 0, 1]).permutation(len(lengths))
        by_length = shuffled[np.argsort(lengths[shuffled], kind="stable")]
        places = np.empty(len(lengths), np.int64)  # turn × workers + worker
        places[by_length] = np.arange(len(lengths)) % (self._turns * len(workers))

        self._texts = self._deal(parts, places % len(workers))
        self._pieces, self._rows = self._cut(places)
        self._setting = self._send(0, Parcel(cloudpickle.dumps(_setting(training, row_rates))))
        self._weights = self._send(0, _shared(training))

    def run_epoch(self, advance: Callable[[float], object]) -> tuple[float, int]:
        """``advance`` is told the share of the epoch that is done."""
        ends = [
            (self._round(turn, shares), (turn + shares[1]) / self._turns)
            for turn in range(self._turns)
            for shares in pairwise(self._cuts(turn))
        ]
        total = np.zeros(2)
        for loss, done in ends:
            total += loss.result()
            advance(done)
        self.epoch += 1
        return float(total[0]), int(total[1])

    def collect(self) -> None:
        """Write the workers' state into the arrays of ``training``, a piece at a time."""
        for piece, rows in zip(self._pieces, self._rows, strict=True):
            if len(rows):
                self._training.documents[rows] = piece.result().documents
        for array, values in zip(_shared(self._training), self._weights.result(), strict=True):
            array[:] = values

    def _cuts(self, turn: int) -> list[float]:
        """Where a piece's rounds begin and end. Early in the run, it has several."""
        first = self._turns * min(_FIRST_TOKENS / self._tokens, _FIRST_SHARE)
        growth = max(0.5, 6 / len(self._workers))  # A round's length, over that of all before it.
        before, cuts = self.epoch * self._turns + turn, [0.0]
        while 1.5 * (step := max(first, growth * (before + cuts[-1]))) < 1 - cuts[-1]:
            cuts.append(cuts[-1] + step)
        return [*cuts, 1.0]

    def _round(self, turn: int, shares: tuple[float, float]) -> Future:
        """Order one round. The future is its loss."""
        start, end = (self.epoch + (turn + share) / self._turns for share in shares)
        rates, count = self._training.rates_between(start, end), len(self._workers)
        changes = []
        for worker, weights in enumerate(self._spread(self._weights, 0, count)):
            place = turn * count + worker
            seed = (self._training.seed, self.epoch + 1, place)
            state = self._setting, weights, self._texts[worker], self._pieces[place]
            step = rounds.Step(shares, rates, seed, self._n_jobs[worker])
            result = self._submit(worker, rounds.train, *state, step)
            self._pieces[place] = self._submit(worker, getitem, result, 0)
            changes.append(self._submit(worker, getitem, result, 1))
        total = self._add_up(changes, 0)
        loss = self._submit(0, attrgetter("loss"), total)  # First, so that no worker waits for us.
        self._weights = self._submit(0, rounds.merge, self._setting, self._weights, total, count)
        return loss

    def _spread(self, weights: Future, first: int, count: int) -> list[Future]:
        """A copy on each of ``count`` workers. They double, so that no one sends to all."""
        if not (half := count // 2):
            return [weights]
        copy = self._submit(first + half, list, weights)
        return self._spread(weights, first, half) + self._spread(copy, first + half, count - half)

    def _add_up(self, changes: list[Future], first: int) -> Future:
        """By halves, on the worker that holds the ``first``: none then receives many at once."""
        if not (half := len(changes) // 2):
            return changes[0]
        sums = self._add_up(changes[:half], first), self._add_up(changes[half:], first + half)
        return self._submit(first, merging.Change.plus, *sums)

    def _deal(self, parts: Iterator[tuple[Future, int]], owners: np.ndarray) -> list[Future]:
        count, n_words = len(self._workers), len(self._training.network.vocabulary.words)
        dealt, first = [], 0
        for part, size in parts:
            own = owners[first : first + size].astype(np.min_scalar_type(count))
            hands = self._client.submit(rounds.deal, part, own, count, n_words, pure=False)
            dealt.append(self._client.map(getitem, [hands] * count, range(count), pure=False))
            first += size
        return [
            self._submit(worker, rounds.join, n_words, *hands)
            for worker, hands in enumerate(zip(*dealt, strict=True))
        ]

    def _cut(self, places: np.ndarray) -> tuple[list[Future], list[np.ndarray]]:
        """Send each piece. Return them, and the rows of ``training.documents`` that each holds."""
        training, count = self._training, len(self._workers)
        numbers = np.empty(len(places), np.int64)  # Each text's number on its worker.
        for texts in _groups(places % count, count):
            numbers[texts] = np.arange(len(texts))
        pieces, held = [], []
        for place, visits in enumerate(_groups(places[training.visit_texts], self._turns * count)):
            rows = training.visit_rows[visits]
            is_tag = rows >= len(training.documents)
            held.append(rows[is_own := (rows >= 0) & ~is_tag])
            rows[is_own] = np.arange(len(held[-1]))
            rows[is_tag] += len(held[-1]) - len(training.documents)
            texts = numbers[training.visit_texts[visits]]
            piece = rounds.Piece(texts, rows, training.documents[held[-1]])
            pieces.append(self._send(place % count, piece))
        return pieces, held

    def _send(self, worker: int, value: object) -> Future:
        return self._client.scatter([value], workers=self._workers[worker], hash=False)[0]

    def _submit(self, worker: int, function: Callable[..., Any], *arguments: Any) -> Future:
        """A task that could run nowhere else would wait for ever on a dead worker."""
        where = {"workers": self._workers[worker], "allow_other_workers": True}
        return self._client.submit(function, *arguments, pure=False, **where)


def _groups(labels: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions of each label, in order."""
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def _shared(training: Training) -> list[np.ndarray]:
    return [*training.network.learned(), training.tags]


def _setting(training: Training, row_rates: RowRates) -> rounds.Setting:
    network, (word_rates, layer_rates) = training.network, row_rates
    vocabulary, first_tag = network.vocabulary, len(training.documents)
    kept = vocabulary.counts * vocabulary.keep_chances(network.design.sample)
    usage = [(np.r_[kept[: len(vocabulary.words)], kept.sum()][: len(network.words)], word_rates)]
    for i, layer in enumerate(network.layers):
        rates = layer_rates[i] if layer_rates else None
        usage += [(layer.row_counts(kept), rates)] * len(layer.learned())
    tagged = training.visit_rows[training.visit_rows >= first_tag] - first_tag
    usage.append((np.bincount(tagged, minlength=len(training.tags)), None))

    tiers = []
    for i, (array, (uses, rates)) in enumerate(zip(_shared(training), usage, strict=True)):
        rates = np.ones(len(uses)) if rates is None else rates
        tiers += merging.tiers_of(i, math.prod(array.shape[1:]), uses, rates)
    empty = [array[:0].copy() for array in network.learned()]
    return rounds.Setting(rounds.with_weights(network, empty), row_rates, tiers)
