"""From an estimator's settings to a checked architecture, and the rules behind "auto"."""

from math import sqrt
from typing import Any

import numpy as np

from zfree._checks import flag, number, one_of, positive_number, whole_number
from zfree.embedding.architecture import Architecture
from zfree.embedding.losses import LOSSES

MAX_VECTOR_SIZE = 65_536
MAX_WINDOW = MAX_NEGATIVE = 10_000
MAX_EPOCHS = 1_000_000
LAST_RATE = 0.0001  # The learning rate falls to this.

PARAGRAPH_METHODS = {
    "dbow": "document",
    "dm-mean": "mean",
    "dm-sum": "sum",
    "dm-concat": "concatenation",
}
WORD_METHODS = {"cbow": "mean", "concat": "concatenation", "skipgram": "skipgram"}


def architecture(settings: dict[str, Any], has_documents: bool) -> Architecture:
    methods = PARAGRAPH_METHODS if has_documents else WORD_METHODS
    method = one_of(settings["method"], "method", methods)
    contexts: tuple[str, ...] = (methods[method],)
    train_words = flag(settings.get("train_words", False), "train_words")
    if method == "dbow" and (train_words or settings["pretrained"] is not None):
        contexts = ("skipgram", *contexts)

    loss, cosine = settings["loss"], settings["cosine"]
    parts = loss.split("+") if isinstance(loss, str) else [loss]
    design = Architecture(
        contexts=contexts,
        losses=tuple(dict.fromkeys(one_of(part, "loss", LOSSES) for part in parts)),
        has_documents=has_documents,
        vector_size=whole_number(settings["vector_size"], "vector_size", 1, MAX_VECTOR_SIZE),
        window=whole_number(settings["window"], "window", 1 - has_documents, MAX_WINDOW),
        sample=number(settings["sample"] or 0, "sample", 0, 1),
        negative=whole_number(
            settings["negative"], "negative", int("negative" in parts), MAX_NEGATIVE
        ),
        two_sided=one_of(settings["window_side"], "window_side", ("both", "before")) == "both",
        ngrams=whole_number(settings.get("ngrams", 1), "ngrams", 1, 3),
        cosine=0.0 if cosine is None else positive_number(cosine, "cosine"),
    )
    if design.cosine and design.losses != ("negative",):
        raise ValueError(f"cosine needs loss='negative', not {loss!r}.")
    if design.ngrams > 1 and design.concatenates:
        raise ValueError("ngrams cannot be used with 'dm-concat'. Use another method, or ngrams=1.")
    return design


def passes(value: object, name: str) -> int | None:
    """A number of epochs, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    return whole_number(value, f"{name}, if not 'auto',", 1, MAX_EPOCHS)


def falling_from(rate: float) -> tuple[float, float]:
    return rate, min(rate, LAST_RATE)


def typical_length(offsets: np.ndarray) -> float:
    """The median length of the documents that have tokens."""
    lengths = np.diff(offsets)
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0


def auto_epochs(tokens: int, length: float, has_documents: bool) -> int:
    """A short document needs more visits, and a large corpus trains the shared weights sooner."""
    if not has_documents:
        return round(min(max(5 * sqrt(2e7 / tokens), 5), 100))
    visits = min(max(1200 / sqrt(length), 60), 300)
    return max(5, round(visits * min(1, sqrt(2e6 / tokens))))


def auto_infer_epochs(length: float) -> int:
    return round(min(max(150 / sqrt(length), 10), 30))
