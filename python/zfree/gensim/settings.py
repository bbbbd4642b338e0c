"""gensim's settings: which are refused, and the architecture that the others describe."""

from math import sqrt
from typing import Any

from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from zfree._checks import flag, number, whole_number
from zfree._runtime import thread_count
from zfree.embedding.architecture import Architecture
from zfree.embedding.settings import MAX_NEGATIVE, MAX_VECTOR_SIZE, MAX_WINDOW

# Arguments that are taken only at their defaults, and why.
_REFUSED = {
    "batch_words": (MAX_WORDS_IN_BATCH, "threads share out the documents by themselves"),
    "dv_mapfile": (None, "gensim 4 ignores it. Use ParagraphVectors.fit(on_disk=FOLDER)"),
    "dm_tag_count": (1, "a document may have any number of tags, and each is trained in turn"),
}
_FLAGS = ("dm", "dbow_words", "dm_concat", "cbow_mean", "shrink_windows", "sorted_vocab")
_LEAST = {"vector_size": 1, "epochs": 1, "max_final_vocab": 1}


def check_arguments(arguments: dict[str, Any]) -> None:
    """Refuse, by name, an argument of the constructor that would otherwise go unheard."""
    for name, (default, reason) in _REFUSED.items():
        if arguments.get(name, default) != default:
            raise ValueError(f"{name}={arguments[name]!r} is not supported: {reason}. Remove it.")
    for name in _FLAGS:
        flag(arguments.get(name, False), name)
    for name, least in _LEAST.items():
        if arguments.get(name) is not None:
            whole_number(arguments[name], name, least)
    number(arguments.get("max_vocab_size") or 0, "max_vocab_size", 0)


def architecture(model: Any) -> Architecture:
    """The model's settings as they are now: gensim's users change them between calls."""
    if model.dm:
        contexts: tuple[str, ...] = (
            "concatenation" if model.dm_concat else "mean" if model.cbow_mean else "sum",
        )
    else:
        contexts = ("skipgram", "document") if model.dbow_words else ("document",)
    if contexts == ("concatenation",) and model.dm_tag_count != 1:
        raise ValueError(f"dm_tag_count={model.dm_tag_count} is not supported: it must be 1.")
    negative = whole_number(model.negative, "negative", 0, MAX_NEGATIVE)
    losses = ("hierarchical",) * bool(model.hs) + ("negative",) * bool(negative)
    if not losses:
        raise ValueError("With hs=0 and negative=0 there is nothing to learn. Set one of them.")
    return Architecture(
        contexts=contexts,
        losses=losses,
        has_documents=True,
        vector_size=whole_number(model.vector_size, "vector_size", 1, MAX_VECTOR_SIZE),
        window=whole_number(model.window, "window", 0, MAX_WINDOW),
        sample=_sampled_share(model),
        negative=negative,
        shrinks=bool(model.shrink_windows),
        noise_power=number(model.ns_exponent, "ns_exponent", -10, 10),
    )


def _sampled_share(model: Any) -> float:
    """A ``sample`` of 1 or more is the count above which words are thinned out, not a share."""
    sample = number(model.sample or 0, "sample", 0)
    if sample < 1 or not len(model.wv):
        return sample
    return min(1, sample * (3 + sqrt(5)) / 2 / int(model.wv.expandos["count"].sum()))


def threads(model: Any) -> int:
    """``workers``, but no more than the cores. −1 is all of them."""
    if model.workers == 0:
        raise ValueError("workers must be at least 1, or -1 for every core, not 0.")
    return min(thread_count(model.workers), thread_count(None))
