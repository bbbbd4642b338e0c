"""The rows that one fit trains for documents and tags, and how they join a model's old ones."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from zfree.embedding import settings
from zfree.embedding.architecture import Architecture
from zfree.embedding.fitted import KeyedRows, Paragraphs
from zfree.embedding.network import Network
from zfree.embedding.rows import blocks, copy_rows, zero_rows
from zfree.embedding.source import Outline, Source
from zfree.io.atomic import PathLike


class NewParagraphs:
    """A tag is trained as a document is, in a visit of its own to each text that carries it."""

    def __init__(self, corpus: Source, old: Paragraphs | None, update: bool) -> None:
        self.corpus, self.old = corpus, old
        self.keys, self.places = _joined_keys(old.documents.keys if old else (), corpus, update)
        self.tag_rows = {tag: row for row, tag in enumerate(old.tags.keys if old else ())}
        pairs = [
            (text, self.tag_rows.setdefault(tag, len(self.tag_rows)))
            for text, tags in enumerate(corpus.tags or ())
            for tag in tags
        ]
        self.tagged = np.array(pairs, np.int64).reshape(-1, 2)

    def start(
        self,
        outline: Outline,
        design: Architecture,
        folder: PathLike | None,
        random: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Make the starting vectors, and return the texts and rows of the visits."""
        self.outline, self.folder, size = outline, folder, design.vector_size
        self.documents = zero_rows(len(self.corpus), size, folder)
        self.tags = zero_rows(len(self.tag_rows), size)
        for rows in (self.documents, self.tags):
            design.randomise(rows, random)
        if self.old is not None:
            self.tags[: len(self.old.tags.keys)] = self.old.tags.rows + self.old.origin
        self.known = outline.known
        self.tagged = self.tagged[self.known[self.tagged[:, 0]]]
        own = np.flatnonzero(self.known)
        return np.r_[own, self.tagged[:, 0]], np.r_[own, self.tagged[:, 1] + len(self.corpus)]

    def finish(self, network: Network, rate: float, seed: int, in_place: bool) -> Paragraphs:
        documents = self.documents if in_place else copy_rows(self.documents, folder=self.folder)
        documents[~self.known] = 0
        base = self.old or first_paragraphs(network, self.outline, documents, rate, seed)
        for block in blocks(*documents.shape):
            documents[block] -= base.origin
        documents[~self.known] = 0
        if self.old is not None:
            joined = copy_rows(self.old.documents.rows, len(self.keys), self.folder)
            joined[self.places], documents = documents, joined
        tags, trained = copy_rows(base.tags.rows, len(self.tag_rows)), np.unique(self.tagged[:, 1])
        tags[trained] = self.tags[trained] - base.origin
        return replace(
            base,
            documents=KeyedRows(self.keys, documents),
            tags=KeyedRows(list(self.tag_rows), tags),
        )


def first_paragraphs(
    network: Network, outline: Outline, documents: np.ndarray, rate: float, seed: int
) -> Paragraphs:
    """With the origin and the settings of inference, and as yet no rows."""
    count = outline.known.sum()
    origin = sum(documents[block].sum(axis=0, dtype=float) for block in blocks(*documents.shape))
    origin = np.asarray(origin / count, np.float32)
    if "document" in network.design.contexts and not network.design.cosine:
        # From the best vector for all texts at once, small steps follow only what is particular to
        # one text. That generalises better than descending to the minimum.
        steps = settings.falling_from(rate / 6)
        origin = network.infer(outline.passages, origin, 5, steps, seed, threads=1)[0]
        rate /= 3
    origin *= count / (count + 1)  # A lone document must not be its own origin.
    none = KeyedRows([], documents[:0].copy())
    passes = settings.auto_infer_epochs(settings.typical_length(outline.offsets))
    return Paragraphs(none, none, origin, passes, settings.falling_from(rate), seed)


def _joined_keys(old: Sequence[Any], corpus: Source, update: bool) -> tuple[Sequence[Any], Any]:
    """All the ids after a fit, and where the corpus's documents stand among them."""
    if not old:
        return corpus.ids, slice(None)
    if corpus.default_ids and not update:
        if isinstance(old, range) and old.step == 1:
            return range(old.start, old.stop + len(corpus)), slice(len(old), None)
        first = max([len(old), *(int(key) + 1 for key in old if isinstance(key, Integral))])
        return [*old, *range(first, first + len(corpus))], slice(len(old), None)
    if corpus.default_ids:
        raise ValueError("update=True needs ids, to say which documents to replace: Corpus(ids=…).")
    rows = {key: row for row, key in enumerate(old)}
    if not update and (again := [key for key in corpus.ids if key in rows]):
        raise ValueError(
            f"The model already has a document with the id {again[0]!r}. Give the new one another "
            "id, or pass update=True to replace its vector."
        )
    places = [rows.setdefault(key, len(rows)) for key in corpus.ids]
    return list(rows), places
