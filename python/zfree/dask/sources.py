"""The documents of a fit on a cluster: a Dask collection, or a corpus that the client deals out."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import xxhash
from dask.delayed import Delayed
from dask.sizeof import sizeof
from distributed import Client, Future, get_client

from zfree._runtime import thread_count
from zfree.dask import rounds, tasks
from zfree.dask.training import ClusterTraining
from zfree.embedding.network import Network, RowRates
from zfree.embedding.source import PASSAGE_TOKENS, Outline, Source, encoded, fingerprint
from zfree.embedding.training import Training
from zfree.embedding.vocabulary import (
    Encoded,
    NgramCounts,
    Vocabulary,
    add_ngram_counts,
    count_ngrams,
)
from zfree.text.batch import batches_of
from zfree.text.corpus import Corpus
from zfree.text.encoding import MAX_WORDS, encode
from zfree.text.tokenizer import BUILTIN, Tokenizer

_SENT_TOKENS = 1 << 22


class DealtSource(Source):
    """A corpus in this process, in memory or mapped, which is sent out a block at a time."""

    def __init__(self, corpus: Corpus, client: Client, n_jobs: int | None) -> None:
        super().__init__(corpus)
        self._client, self._n_jobs = current(client), n_jobs

    def encode(self, network: Network, seed: int) -> Outline:
        self._outline = super().encode(network, seed)
        return self._outline

    def training(self, network: Network, row_rates: RowRates, *fields: Any) -> Training:
        cluster = self._client, self._parts, self._n_jobs
        return ClusterTraining(*cluster, self._outline, network, row_rates, *fields)

    def _parts(self) -> Iterator[tuple[Future, int]]:
        tokens, offsets, word_ids = self._texts
        cuts = np.flatnonzero(np.diff(offsets // _SENT_TOKENS)) + 1
        workers = cycle(self._client.nthreads())
        for first, last in pairwise(np.unique(np.r_[0, cuts, len(offsets) - 1])):
            own = offsets[first : last + 1]
            part = Encoded(np.asarray(tokens[own[0] : own[-1]]), own - own[0], word_ids)
            yield self._client.scatter([part], next(workers, None), hash=False)[0], last - first


@dataclass
class _Summary:
    """Of one partition."""

    documents: int
    tokens: int
    tokenizer: Tokenizer
    fingerprint: str

    def __len__(self) -> int:
        return self.documents


class CollectionSource(DealtSource):
    """Workers tokenise the partitions. The client gets the words' counts and the texts' lengths."""

    def __init__(
        self,
        collection: Any,
        tokenizer: Tokenizer | None,
        client: Client | None,
        n_jobs: int | None,
    ) -> None:
        self.documents, self._client, self._n_jobs = collection, current(client), n_jobs
        self._read = partial(_read, tokenizer=tokenizer or BUILTIN, n_jobs=n_jobs or 1)
        self._partitions = tasks.text_partitions(collection)
        with self._client.as_current():
            self._held, self._summaries = tasks.in_partitions(
                self._read, self._partitions, _summary
            )
        self.ids = range(sum(map(len, self._summaries)))
        self.tokenizer = self._agreed(tokenizer or BUILTIN)

        counts = self._reduce(_word_counts, partial(_add_word_counts, MAX_WORDS))
        times = np.fromiter(counts.values(), np.int64, len(counts))
        order, words = np.argsort(-times, kind="stable"), list(counts)
        self.words, self.counts = [words[i] for i in order.tolist()], times[order]
        self._tokens = sum(summary.tokens for summary in self._summaries)
        if dropped := self._tokens - self.counts.sum():
            warnings.warn(
                f"The corpus has more than {MAX_WORDS:,} distinct words, so the rarest were "
                f"dropped while counting: {dropped:,} of its {self._tokens:,} tokens.",
                stacklevel=5,
            )

    def fingerprint(self) -> str:
        return xxhash.xxh3_128_hexdigest("".join(s.fingerprint for s in self._summaries).encode())

    def count_ngrams(self, vocabulary: Vocabulary, order: int) -> NgramCounts:
        return self._reduce(partial(_ngram_counts, vocabulary, order), add_ngram_counts)

    def encode(self, network: Network, seed: int) -> Outline:
        n_words = len(network.vocabulary.words)
        self._encode = partial(_encoded, network.vocabulary, network.design.has_documents)
        outline = tasks.task(partial(_outline, n_words, PASSAGE_TOKENS / self._tokens))
        with self._client.as_current():
            self._encoded = tasks.persist(self._encode_each(self._held))
            self._held = []
            found = tasks.compute([outline(part, seed + i) for i, part in enumerate(self._encoded)])
        lengths, known, passages = zip(*map(tasks.checked, found), strict=True)
        self._sizes, taken = list(map(len, lengths)), np.concatenate(passages)
        self._outline = Outline(
            np.r_[0, np.cumsum(np.concatenate(lengths))],
            np.concatenate(known),
            rounds.as_encoded(taken, np.array([0, len(taken)]), n_words),
        )
        return self._outline

    def _parts(self) -> Iterator[tuple[Future, int]]:
        """Once dealt, the partitions are let go. After a loss they are read again."""
        held, self._encoded = self._encoded, []
        with self._client.as_current():
            if not held:
                read = tasks.task(self._read)
                held = tasks.kept(self._encode_each([read(p, 0) for p in self._partitions]))
        return zip(self._client.compute(held), self._sizes, strict=True)

    def _encode_each(self, corpora: list[Delayed]) -> list[Delayed]:
        fingerprints = (summary.fingerprint for summary in self._summaries)
        return list(map(tasks.task(self._encode), corpora, fingerprints))

    def _reduce(self, work: Any, merge: Any) -> Any:
        with self._client.as_current():
            return tasks.total(merge, list(map(tasks.task(work), self._held)))

    def _agreed(self, given: Tokenizer) -> Tokenizer:
        kinds = {s.tokenizer.kind: i for i, s in enumerate(self._summaries) if s.tokens}
        if len(kinds) > 1:
            raise ValueError(
                f"Partition {kinds['builtin']} has strings, but partition {kinds['lists']} has "
                "lists of tokens. Give all in one form."
            )
        return Tokenizer(*kinds) if kinds and given.function is None else given


def current(client: Any) -> Client:
    if isinstance(client, Client):
        return client
    if client is not None:
        raise ValueError(f"client must be a dask.distributed.Client, not {client!r}.")
    try:
        return get_client()
    except ValueError:
        raise ValueError(
            "Training on a Dask collection needs a cluster: start a dask.distributed.Client. "
            "To train in this process instead, pass the collection's compute()."
        ) from None


@sizeof.register(Corpus)
def _corpus_bytes(corpus: Corpus) -> int:
    """Dask places and spills results by their size."""
    return sizeof([corpus.words, corpus.tokens, corpus.offsets])


def _read(partition: Any, first_row: int, tokenizer: Tokenizer, n_jobs: int) -> Corpus:
    """A partition is in memory already, so no word is dropped before the counts are added."""
    batches, threads = batches_of(partition, first_row), thread_count(n_jobs)
    return Corpus._of(encode(batches, tokenizer, threads, sys.maxsize, first=first_row))


def _summary(corpus: Corpus) -> _Summary:
    kind = Tokenizer(corpus.tokenizer.kind)
    return _Summary(len(corpus), len(corpus.tokens), kind, fingerprint(corpus))


def _word_counts(corpus: Corpus) -> Counter[str]:
    """Dask would serialise a plain dict item by item, a hundred times more slowly."""
    return Counter(dict(zip(corpus.words, corpus.counts.tolist(), strict=True)))


def _add_word_counts(most: int, first: Counter[str], second: Counter[str]) -> Counter[str]:
    total = first.copy()
    total.update(second)
    return Counter(dict(total.most_common(most))) if len(total) > most else total


def _ngram_counts(vocabulary: Vocabulary, order: int, corpus: Corpus) -> NgramCounts:
    return count_ngrams(rounds.aligned(vocabulary.encode(corpus)), order)


def _encoded(vocabulary: Vocabulary, has_documents: bool, corpus: Corpus, expected: str) -> Encoded:
    if fingerprint(corpus) != expected:
        raise ValueError(
            "A partition was lost with its worker, and held other documents when it was computed "
            "again. Give the collection a fixed seed, or write it to files first."
        )
    return encoded(corpus, vocabulary, has_documents)


def _outline(n_words: int, share: float, texts: Encoded, seed: int) -> tuple[np.ndarray, ...]:
    outline = Outline.of(rounds.aligned(texts), seed, round(share * len(texts.tokens)))
    return np.diff(texts.offsets), outline.known, rounds.renumbered(outline.passages, n_words)
