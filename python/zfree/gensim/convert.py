"""A trained model from gensim's class to ParagraphVectors, and back. Neither shares its arrays."""

from dataclasses import replace

import numpy as np
from gensim import models

from zfree.embedding import settings
from zfree.embedding.fitted import Fitted, KeyedRows, Paragraphs
from zfree.embedding.losses import HierarchicalSoftmax
from zfree.embedding.network import Network
from zfree.embedding.paragraph_vectors import ParagraphVectors
from zfree.embedding.rows import copy_rows, padded
from zfree.embedding.vocabulary import Growth
from zfree.gensim import tree, weights
from zfree.gensim.doc2vec import Doc2Vec
from zfree.text.tokenizer import LISTS, SplitFunction, Tokenizer

_METHODS = {context: method for method, context in settings.PARAGRAPH_METHODS.items()}


def from_gensim(model: models.Doc2Vec, tokenizer: SplitFunction | None = None) -> ParagraphVectors:
    """A fitted ParagraphVectors with the model's weights, whose ids are the model's tags.

    ``documents_`` equals ``dv``, and ``transform`` infers as ``infer_vector`` does, in batches on
    all cores. It takes token lists, or strings if ``tokenizer`` says how the model's were split.
    """
    if not isinstance(model, models.Doc2Vec):
        raise ValueError(f"from_gensim takes a Doc2Vec, not a {type(model).__name__}.")
    network, dv = weights.network_of(model), model.dv
    design = network.design
    rows = copy_rows(weights.checked(dv.vectors, "dv.vectors", len(dv), design.vector_size))
    paragraphs = Paragraphs(
        documents=KeyedRows(list(dv.index_to_key) if dv.key_to_index else range(len(dv)), rows),
        tags=KeyedRows([], rows[:0].copy()),
        origin=np.zeros(padded(design.vector_size), np.float32),
        infer_epochs=int(model.epochs),
        infer_rates=(float(model.alpha), max(0.0, float(model.min_alpha))),
        infer_seed=int(model.seed or 0),
    )
    converted = ParagraphVectors(
        _METHODS[design.contexts[-1]],
        vector_size=design.vector_size,
        window=design.window,
        epochs=int(model.epochs),
        learning_rate=float(model.alpha),
        min_count=int(model.min_count),
        sample=design.sample,
        loss="+".join(design.losses),
        negative=design.negative,
        train_words="skipgram" in design.contexts,
        tokenizer=tokenizer,
    )
    split = LISTS if tokenizer is None else Tokenizer("custom", tokenizer)
    converted._fitted = Fitted(network, split, np.zeros(0, np.int64), [], paragraphs)
    return converted


def to_gensim(model: ParagraphVectors) -> Doc2Vec:
    """A Doc2Vec with the model's weights. ``dv`` holds its documents, and then its tags.

    ParagraphVectors measures its vectors from that of a typical text, and gensim from zero. So
    the rows of ``dv`` differ from ``documents_`` by one constant vector, and suit ``infer_vector``.
    """
    if not isinstance(model, ParagraphVectors):
        raise ValueError(f"to_gensim takes a ParagraphVectors, not a {type(model).__name__}.")
    fitted = model._require_fitted()
    network, paragraphs = _with_null_word(fitted.network), fitted.paragraphs
    assert paragraphs is not None
    design = network.design
    for setting, used in (
        ("ngrams", design.ngrams > 1),
        ("cosine", design.cosine),
        ("loss='softmax'", "softmax" in design.losses),
        ("window_side='before'", not design.two_sided and design.has_words),
    ):
        if used:
            raise ValueError(f"gensim has no {setting}, so this model cannot be converted.")
    converted = Doc2Vec(
        vector_size=design.vector_size,
        dm=int("document" not in design.contexts),
        dm_mean=int("sum" not in design.contexts),
        dm_concat=int(design.concatenates),
        dbow_words=int("skipgram" in design.contexts),
        window=design.window,
        shrink_windows=design.shrinks,
        hs=int("hierarchical" in design.losses),
        negative=design.negative if "negative" in design.losses else 0,
        ns_exponent=design.noise_power,
        sample=0 if design.sample == 1 else design.sample,
        alpha=model.learning_rate,
        epochs=settings.passes(model.infer_epochs, "infer_epochs") or paragraphs.infer_epochs,
        min_count=0,  # These two keep the words as they are, until the vocabulary is built.
        sorted_vocab=0,
    )
    _set_documents(converted.dv, paragraphs)
    counts = dict(zip(network.vocabulary.words, network.vocabulary.counts.tolist(), strict=True))
    converted.build_vocab_from_freq(counts, corpus_count=len(paragraphs.documents.keys))
    converted.min_count, converted.sorted_vocab = model.min_count, 1
    converted.corpus_total_words = fitted.network.vocabulary.n_tokens
    for layer in network.layers:
        if isinstance(layer, HierarchicalSoftmax):
            tree.write_paths(converted.wv, layer.leaf_links, layer.node_links)
    weights.store(converted, network)
    return converted


def _with_null_word(network: Network) -> Network:
    old = network.vocabulary
    if not network.design.concatenates or weights.NULL_WORD in old.index:
        return network
    vocabulary = replace(old, words=[*old.words, weights.NULL_WORD], counts=np.r_[old.counts, 1])
    growth = Growth(np.arange(len(old.words)), vocabulary.counts)
    return network.grown(vocabulary, growth, np.random.default_rng(0))


def _set_documents(dv: models.KeyedVectors, paragraphs: Paragraphs) -> None:
    """Ids that count from 0 are row numbers. Any others are names, even if they are integers."""
    documents, tags = paragraphs.documents, paragraphs.tags
    dv.index_to_key = keys = [*documents.keys, *tags.keys]
    if shared := set(tags.keys).intersection(documents.keys):
        raise ValueError(f"{shared.pop()!r} is both an id and a tag, but gensim has one table.")
    numbered = next((row for row, key in enumerate(keys) if key != row), len(keys))
    dv.key_to_index = {key: row for row, key in enumerate(keys[numbered:], numbered)}
    rows = np.r_[documents.rows, tags.rows] + paragraphs.origin
    dv.vectors = np.ascontiguousarray(rows[:, : dv.vector_size])
