"""gensim's two kinds of input, read once into an encoded corpus and its tags."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument, TaggedLineDocument
from gensim.utils import RULE_KEEP

from zfree._runtime import memory_limit
from zfree.text.corpus import Corpus, as_corpus
from zfree.text.tokenizer import LISTS

logger = logging.getLogger(__name__)

_TOKENS_AT_ONCE = 1 << 20


@dataclass(eq=False)
class Documents:
    """Document i has the tags ``tags[bounds[i]:bounds[i + 1]]``."""

    corpus: Corpus
    tags: list[Any] | range
    bounds: np.ndarray

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[TaggedDocument]:
        for words, (first, last) in zip(self.corpus, pairwise(self.bounds), strict=True):
            yield TaggedDocument(words, list(self.tags[first:last]))

    def owners(self) -> np.ndarray:
        """The document of each tag."""
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    def word_counts(self, in_order_seen: bool, most: int, trim_rule: Any) -> dict[str, int]:
        """The ``most`` commonest words, and any others that ``trim_rule`` insists on."""
        words, counts = self.corpus.words, self.corpus.counts.tolist()
        kept = list(range(len(words))[:most])
        if trim_rule is not None:
            rare = range(len(kept), len(words))
            kept += [i for i in rare if trim_rule(words[i], counts[i], counts[i] + 1) == RULE_KEEP]
        if in_order_seen:
            kept.sort(key=self._first_places().tolist().__getitem__)
        return {words[i]: counts[i] for i in kept}

    def _first_places(self) -> np.ndarray:
        tokens = self.corpus.tokens
        places = np.full(len(self.corpus.words), len(tokens))
        for first in range(0, len(tokens), _TOKENS_AT_ONCE):
            part = tokens[first : first + _TOKENS_AT_ONCE]
            np.minimum.at(places, part, np.arange(first, first + len(part)))
        return places


def read(documents: Any, path: Any, threads: int) -> Documents:
    """From TaggedDocuments or from a ``corpus_file``. As in gensim, a misuse is a TypeError."""
    if (documents is None) == (path is None):
        raise TypeError("Give the documents or a corpus_file: one of them, and not both.")
    if isinstance(documents, Documents):
        return documents
    if type(documents) is TaggedLineDocument and _is_file(documents.source):
        path = documents.source
    if path is not None:
        if not _is_file(path):
            raise TypeError(f"corpus_file must be the path of a file, not {path!r:.80}.")
        folder = tempfile.gettempdir() if os.path.getsize(path) > memory_limit() / 4 else None
        corpus = Corpus.read(
            path, format="text", tokenizer=str.split, on_disk=folder, n_jobs=threads
        )
        return Documents(corpus, range(len(corpus)), np.arange(len(corpus) + 1))
    if isinstance(documents, str | bytes) or not isinstance(documents, Iterable):
        raise TypeError(f"Expected an iterable of TaggedDocument, not {documents!r:.80}.")
    tags: list[Any] = []
    bounds = [0]
    corpus = as_corpus(_words(documents, tags, bounds), LISTS, threads)
    return Documents(corpus, tags, np.array(bounds))


def _is_file(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isfile(path)


def _words(documents: Iterable[Any], tags: list[Any], bounds: list[int]) -> Iterator[Any]:
    """Yield each document's words, and append its tags. A lone tag need not be in a list."""
    warned = False
    for position, document in enumerate(documents):
        try:
            words, own = document.words, document.tags
        except AttributeError:
            raise ValueError(
                f"Document {position} is a {type(document).__name__}, which has no words and tags. "
                "Wrap it: TaggedDocument(words, [tag])."
            ) from None
        if type(own) is list or (isinstance(own, Iterable) and not isinstance(own, str | bytes)):
            tags.extend(own)
        else:
            tags.append(own)
        bounds.append(len(tags))
        if isinstance(words, str):
            if (
                not warned
            ):  # It opens as gensim's warning does, for programs that filter their logs.
                logger.warning(
                    "Each 'words' should be a list of words (usually unicode strings). Document %d "
                    "has one string, so all strings are split at white space.",
                    position,
                )
            words, warned = words.split(), True
        yield words
