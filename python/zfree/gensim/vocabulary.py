"""From a model's raw counts to the words of ``model.wv``, with what gensim records of each.

gensim's own way takes longer than training does on our kernels. Nothing is changed in place here,
because models share their words.
"""

from typing import Any

import numpy as np
from gensim.utils import keep_vocab_item

from zfree._checks import number
from zfree.embedding.vocabulary import Vocabulary
from zfree.gensim import settings, tree
from zfree.gensim.weights import NULL_WORD


def prepare(model: Any, update: bool, trim_rule: Any) -> dict[str, int]:
    """Choose the words, and return gensim's report. With ``update``, old words keep their rows."""
    wv, chosen = model.wv, _chosen(model, trim_rule)
    report = {
        "drop_unique": len(model.raw_vocab) - len(chosen),
        "retain_total": sum(chosen.values()),
        "num_retained_words": len(chosen),
    }
    if model.null_word and not (update and NULL_WORD in wv):
        chosen.setdefault(NULL_WORD, 1)
    if update:
        old = zip(wv.index_to_key, wv.expandos["count"].tolist(), strict=True)
        pairs = [(word, count + model.raw_vocab.get(word, 0)) for word, count in old]
        pairs += [pair for pair in chosen.items() if pair[0] not in wv.key_to_index]
    else:
        pairs, wv.vectors, wv.expandos = list(chosen.items()), wv.vectors[:0], {}
        if model.sorted_vocab:
            pairs = sorted(pairs, key=lambda pair: pair[1])[::-1]  # Ties fall in gensim's order.

    words, counts = [word for word, _ in pairs], np.array([count for _, count in pairs], np.int64)
    vocabulary, old_words = Vocabulary(words, counts=counts), len(wv) * update
    wv.index_to_key, wv.key_to_index = words, vocabulary.index
    wv.expandos = wv.expandos | {"count": counts}
    design = settings.architecture(model)
    chances = vocabulary.keep_chances(design.sample)
    wv.expandos["sample_int"] = (chances * (2**32 - 1)).astype(np.uint32)
    if model.hs and words:
        tree.grow(wv, design, old_words, int(model.seed or 0))
    if model.negative:
        model.make_cum_table()
    thinned = {"downsample_unique": (chances < 1).sum(), "downsample_total": chances @ counts}
    return report | {name: int(value) for name, value in thinned.items()}


def _chosen(model: Any, trim_rule: Any) -> dict[str, int]:
    raw, most = model.raw_vocab, model.max_final_vocab
    number(model.min_count, "min_count", 0)
    least = model.min_count
    if most is not None and most < len(raw):  # Words that tie at the cut all go.
        least = max(least, sorted(raw.values())[-most - 1] + 1)
    model.effective_min_count = least
    return {w: count for w, count in raw.items() if keep_vocab_item(w, count, least, trim_rule)}
