"""Documents, tokenised and encoded once."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from zfree._runtime import progress_bar, thread_count
from zfree.io.atomic import PathLike
from zfree.io.model_file import Saveable, load
from zfree.text.batch import Batch, batches_of
from zfree.text.encoding import MAX_WORDS, Encoded, encode
from zfree.text.keys import checked_ids, checked_tags
from zfree.text.tokenizer import BUILTIN, SplitFunction, Tokenizer


class Corpus(Saveable):
    """Documents as arrays of word numbers, which any number of models can train on.

    Parameters
    ----------
    documents : iterable of str or of token lists, or a pandas, Polars or Arrow column
        It is read once. Token lists are taken as they are. None and NaN are empty documents.
    ids : iterable, optional
        A distinct string or number for each document. The default is 0…n−1.
    tags : iterable, optional
        For each document, a tag or a list of tags, which documents may share.
    tokenizer : callable, optional
        From a string to its tokens, in place of the built-in tokenizer.
    max_words : int
        The most distinct words to hold. Past it the rarest are dropped, with a warning.
    on_disk : path, optional
        A folder. The tokens go to a temporary file there, and are mapped.
    n_jobs : int, optional
        Threads. The default is every core. The result does not depend on it.

    Attributes
    ----------
    words : list of str
        Every distinct token, by falling count and then by first occurrence.
    counts : int64 array
    tokens : uint32 array
        Indices into ``words``. Document i is ``tokens[offsets[i]:offsets[i + 1]]``.
    offsets : int64 array
    ids, tags, default_ids, tokenizer
    """

    words: list[str]
    counts: np.ndarray
    tokens: np.ndarray
    offsets: np.ndarray
    ids: Sequence[Any]
    default_ids: bool
    tags: list[tuple[Any, ...]] | None
    tokenizer: Tokenizer

    def __init__(
        self,
        documents: Any,
        ids: Iterable[Any] | None = None,
        *,
        tags: Iterable[Any] | None = None,
        tokenizer: SplitFunction | None = None,
        max_words: int = MAX_WORDS,
        on_disk: PathLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        if isinstance(documents, Corpus):
            if tokenizer is not None:
                raise ValueError("A Corpus is already split, so it cannot take a tokenizer.")
            vars(self).update(vars(documents))
        else:
            source, threads = _with_progress(batches_of(documents)), thread_count(n_jobs)
            self._hold(encode(source, _record(tokenizer), threads, max_words, on_disk))
        if len(self) == 0:
            raise ValueError("The corpus is empty: it has no documents.")
        if ids is not None:
            self.ids, self.default_ids = checked_ids(ids, len(self)), False
        if tags is not None:
            self.tags = checked_tags(tags, len(self))

    @classmethod
    def read(
        cls,
        source: Any,
        text: str | None = None,
        id: str | None = None,
        *,
        tags: str | None = None,
        tokenizer: SplitFunction | None = None,
        max_words: int = MAX_WORDS,
        on_disk: PathLike | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Self:
        """Read a file, several files, a folder, a URL, "-" for standard input, or a data frame.

        A text file has a document on each line. In a table, ``text``, ``id`` and ``tags`` name
        columns. Default ids are line or row numbers from 1, which run on across files.
        ``options`` are ``encoding``, ``format``, ``header`` and ``sheet``: see docs/files.md.
        A corpus that was saved with the extension .zfree is mapped.
        """
        from zfree.text.reading import describe_source, read_documents

        if (name := describe_source(source)).lower().endswith(".zfree"):
            if not isinstance(saved := load(name, mmap=True), cls):
                raise ValueError(f"{name} holds a {type(saved).__name__}, not a corpus.")
            if (text, id, tags) != (None, None, None):
                raise ValueError(f"{name} is a saved corpus, which has no columns to choose.")
            return saved
        ids: list[Any] = []
        labels: list[Any] = []

        def texts() -> Iterator[Batch]:
            for rows in read_documents(source, text, id, tags, **options):
                ids.extend(rows.ids or ())
                labels.extend(rows.tags or ())
                yield from batches_of(rows.texts)

        threads = thread_count(n_jobs)
        encoded = encode(_with_progress(texts()), _record(tokenizer), threads, max_words, on_disk)
        corpus = cls._of(encoded, first_id=1)
        if ids:
            corpus.ids, corpus.default_ids = checked_ids(ids, len(corpus), first=1), False
        if labels:
            corpus.tags = checked_tags(labels, len(corpus))
        return corpus

    @classmethod
    def _of(cls, encoded: Encoded, first_id: int = 0) -> Self:
        corpus = cls.__new__(cls)
        corpus._hold(encoded, first_id)
        return corpus

    def _hold(self, encoded: Encoded, first_id: int = 0) -> None:
        self.words, self.counts, self.tokens, self.offsets, self.tokenizer = encoded
        self.ids = range(first_id, first_id + len(self.offsets) - 1)
        self.default_ids = True
        self.tags = None

    def _encoded(self) -> Encoded:
        return Encoded(self.words, self.counts, self.tokens, self.offsets, self.tokenizer)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def shape(self) -> tuple[int]:
        """With it, scikit-learn's splitters cut a corpus into corpora."""
        return (len(self),)

    def __iter__(self) -> Iterator[list[str]]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, which: Any) -> Any:
        """The tokens at one position, or a Corpus for a slice, an array of positions or a mask."""
        if isinstance(which, tuple) and which[1:] == (...,):
            which = which[0]
        if isinstance(which, slice) or np.ndim(which) == 1:
            return self._select(np.arange(len(self))[which])
        position = range(len(self))[operator.index(which)]
        tokens = self.tokens[self.offsets[position] : self.offsets[position + 1]]
        return [self.words[token] for token in tokens.tolist()]

    def _select(self, rows: np.ndarray) -> Self:
        starts, ends = self.offsets[rows], self.offsets[rows + 1]
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        tokens = np.concatenate([self.tokens[:0], *(self.tokens[a:b] for a, b in spans)])
        counts = np.zeros(len(self.words), np.int64)
        np.add.at(counts, tokens, 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        ranks = np.zeros(len(self.words), np.uint32)
        ranks[order] = np.arange(len(order))
        words = [self.words[word] for word in order.tolist()]
        offsets = np.concatenate([[0], np.cumsum(ends - starts)])
        part = self._of(Encoded(words, counts[order], ranks[tokens], offsets, self.tokenizer))
        if len(np.unique(rows)) == len(rows):  # A resample repeats rows, and is numbered anew.
            part.ids, part.default_ids = [self.ids[row] for row in rows.tolist()], False
        if self.tags is not None:
            part.tags = [self.tags[row] for row in rows.tolist()]
        return part

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} documents, {len(self.tokens):,} tokens "
            f"and {len(self.words):,} distinct words>"
        )

    def _describe(self) -> dict[str, Any]:
        return {
            "documents": len(self),
            "tokens": len(self.tokens),
            "words": len(self.words),
            "tokenizer": self.tokenizer.kind,
        }

    def _state(self) -> dict[str, Any]:
        keys = {"ids": self.ids, "default_ids": self.default_ids, "tags": self.tags}
        return self._encoded()._asdict() | keys

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        words, counts, tokens, offsets, tokenizer = (state[name] for name in Encoded._fields)
        ids, tags = state["ids"], state["tags"]
        if not (
            isinstance(tokenizer, Tokenizer)
            and set(map(type, words)) <= {str}
            and (counts.dtype, counts.shape) == (np.int64, (len(words),))
            and (tokens.dtype, tokens.shape) == (np.uint32, (counts.sum(),))
            and (offsets.dtype, offsets.shape) == (np.int64, (len(ids) + 1,))
            and (offsets[0], offsets[-1]) == (0, len(tokens))
            and np.all(offsets[1:] >= offsets[:-1])
            and (len(tokens) == 0 or tokens.max() < len(words))
            and (tags is None or len(tags) == len(ids))
        ):
            raise ValueError("the shapes of the corpus's words, tokens and ids disagree.")
        corpus = cls._of(Encoded(words, counts, tokens, offsets, tokenizer))
        corpus.ids, corpus.default_ids, corpus.tags = ids, bool(state["default_ids"]), tags
        return corpus


def as_corpus(
    documents: Any, tokenizer: Tokenizer | None = None, n_jobs: int | None = None
) -> Corpus:
    """An estimator's input as a Corpus, split as ``tokenizer`` records. It may be empty."""
    if not isinstance(documents, Corpus):
        return Corpus._of(encode(batches_of(documents), tokenizer or BUILTIN, thread_count(n_jobs)))
    if tokenizer is not None:
        tokenizer.require_same_split(documents.tokenizer)
    return documents


def batches(
    documents: Any, tokenizer: Tokenizer | None = None, n_jobs: int | None = None, first: int = 0
) -> Iterator[Corpus]:
    """As ``as_corpus``, but a few megabytes at a time. A Corpus comes whole."""
    if isinstance(documents, Corpus):
        yield as_corpus(documents, tokenizer)
        return
    for batch in batches_of(documents, first):
        encoded = encode([batch], tokenizer or BUILTIN, thread_count(n_jobs), first=first)
        yield Corpus._of(encoded, first)
        first += batch.size


def _record(function: SplitFunction | None) -> Tokenizer:
    return BUILTIN if function is None else Tokenizer("custom", function)


def _with_progress(source: Iterator[Batch]) -> Iterator[Batch]:
    with progress_bar("Reading", None, "documents") as progress:
        for batch in source:
            yield batch
            if progress is not None:
                progress(batch.size)
