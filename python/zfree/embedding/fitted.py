"""All that a fit learns. An estimator holds one of these and replaces it whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from zfree.embedding.network import Network
from zfree.embedding.record import Record
from zfree.embedding.rows import padded, require_array
from zfree.embedding.vectors import Vectors
from zfree.text.tokenizer import Tokenizer


@dataclass(eq=False)
class KeyedRows(Record):
    keys: Sequence[Any]
    rows: np.ndarray  # Padded, and measured from the origin.


@dataclass(eq=False)
class Paragraphs(Record):
    """The documents' side of a model.

    Trained vectors share a large component that says only "this is a text". It would make every
    cosine high, so vectors are stored and returned as differences from an ``origin``, the vector of
    a typical text. Inference starts there.
    """

    documents: KeyedRows
    tags: KeyedRows
    origin: np.ndarray
    infer_epochs: int  # What "auto" means.
    infer_rates: tuple[float, float]
    infer_seed: int


@dataclass(eq=False)
class Fitted(Record):
    network: Network
    tokenizer: Tokenizer
    frozen_words: np.ndarray  # Rows of W that no training changes.
    losses: list[float]
    paragraphs: Paragraphs | None = None

    def __post_init__(self) -> None:
        require_array(self.frozen_words, "frozen words", np.int64, len(self.frozen_words))
        if (self.paragraphs is not None) != self.network.design.has_documents:
            raise ValueError("The model's architecture and its document vectors disagree.")
        if self.paragraphs is not None:
            width = padded(self.network.design.vector_size)
            require_array(self.paragraphs.origin, "origin", np.float32, width)
            for name in ("documents", "tags"):
                part = getattr(self.paragraphs, name)
                require_array(part.rows, f"{name}' vectors", np.float32, len(part.keys), width)

    @cached_property
    def vectors(self) -> dict[str, Vectors]:
        """Views of the words, documents and tags, where the model has them."""
        network, parts = self.network, {}
        if network.design.has_words:
            words = network.vocabulary.words
            parts["words"] = KeyedRows(words, network.words[: len(words)])
        if self.paragraphs is not None:
            parts |= {"documents": self.paragraphs.documents, "tags": self.paragraphs.tags}
        size = network.design.vector_size
        return {name: Vectors._view(part.keys, part.rows[:, :size]) for name, part in parts.items()}
