"""Feeding batches to the C++ encoder, with the tokens kept in memory or in a file."""

import mmap
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, NamedTuple

import numpy as np

from zfree._checks import whole_number
from zfree._native import text as kernels
from zfree._runtime import require_memory
from zfree.io.atomic import PathLike
from zfree.text.batch import Batch, packed
from zfree.text.tokenizer import BUILTIN, LISTS, SplitFunction, Tokenizer, fold

MAX_WORDS = 10_000_000

_BACKGROUND_BYTES = (1 << 19, 1 << 24)
_MEMORY_STEP = 1 << 28  # Memory is checked whenever the corpus has grown by this many bytes.


class Encoded(NamedTuple):
    words: list[str]
    counts: np.ndarray
    tokens: np.ndarray
    offsets: np.ndarray
    tokenizer: Tokenizer


def encode(
    batches: Iterable[Batch],
    tokenizer: Tokenizer,
    threads: int,
    max_words: int = MAX_WORDS,
    on_disk: PathLike | None = None,
    first: int = 0,
) -> Encoded:
    """Split raw text as ``tokenizer`` says, and number the words by falling count.

    Errors count documents from ``first``.
    """
    max_words = whole_number(max_words, "max_words", 1)
    if on_disk is None:
        return _encode(batches, tokenizer, threads, max_words, None, first)
    if not isinstance(on_disk, str | os.PathLike) or not os.path.isdir(on_disk):
        raise ValueError(f"on_disk must be a folder that exists, not {on_disk!r}.")
    with tempfile.TemporaryFile(dir=on_disk) as file:  # It lasts as long as its mapping.
        return _encode(batches, tokenizer, threads, max_words, file, first)


def _encode(
    batches: Iterable[Batch],
    tokenizer: Tokenizer,
    threads: int,
    max_words: int,
    file: IO[bytes] | None,
    first: int,
) -> Encoded:
    encoder = kernels.Encoder(min(max_words, 1 << 30), tokenizer.at_spaces)
    kinds: set[Tokenizer] = set()
    checked = 0
    for size in _add_each(encoder, _prepared(batches, tokenizer, kinds, first), threads):
        if file is not None:
            file.write(encoder.take().data)
        elif size > checked + _MEMORY_STEP:
            checked = size
            advice = "Keep its tokens in a file, with on_disk=FOLDER (--on-disk)."
            require_memory(2 * _MEMORY_STEP, "Reading more of the corpus", advice)

    if kinds and tokenizer.function is None:
        (tokenizer,) = kinds
    tokens = encoder.take() if file is None else _mapped(file)
    folding = fold if tokenizer.kind == "builtin" else None
    words, counts, offsets, dropped = encoder.finish(tokens, folding, threads)
    if dropped:
        warnings.warn(
            f"The corpus has more than max_words={max_words:,} distinct words, so the rarest were "
            f"dropped while counting: {dropped:,} of its {len(tokens):,} tokens. Raise max_words "
            "to keep them.",
            stacklevel=4,
        )
        tokens = tokens[: offsets[-1]]
    return Encoded(words, counts, tokens, offsets, tokenizer)


def _prepared(
    batches: Iterable[Batch], tokenizer: Tokenizer, kinds: set[Tokenizer], first: int
) -> Iterator[Batch]:
    """The batches, after the user's tokenizer. ``kinds`` learns if they are texts or lists."""
    for batch in batches:
        if batch.split:
            tokenizer.require_raw_text()
        if len(batch.starts):
            kinds.add(BUILTIN if batch.split else LISTS)
        if len(kinds) > 1:
            raise ValueError(
                "Some documents are strings and some are lists of tokens. Give all in one form."
            )
        if batch.split and tokenizer.function is not None and not tokenizer.at_spaces:
            yield from packed(_split(batch, tokenizer.function, first), first)
        else:
            yield batch
        first += batch.size


def _add_each(encoder: kernels.Encoder, batches: Iterator[Batch], threads: int) -> Iterator[int]:
    """Yield the corpus's size in bytes after each batch, while the encoder is idle.

    A batch of the usual size is encoded in the background, as the next is read. A huge one is
    not, because only the main thread hears Ctrl-C.
    """
    batch = next(batches, None)
    while batch is not None:
        if threads > 1 and _BACKGROUND_BYTES[0] < batch.nbytes < _BACKGROUND_BYTES[1]:
            with ThreadPoolExecutor(1) as pool:
                adding = pool.submit(encoder.add, *batch, threads)
                batch = next(batches, None)
            yield adding.result()
        else:
            yield encoder.add(*batch, threads)
            batch = next(batches, None)


def _split(batch: Batch, function: SplitFunction, first: int) -> Iterator[Any]:
    for position, text in enumerate(batch.texts(), first):
        tokens = function(text) if text else ()
        if tokens is None or isinstance(tokens, str):
            raise ValueError(
                f"The tokenizer must return a list of tokens, but for document {position} "
                f"it returned {'None' if tokens is None else 'one string'}."
            )
        yield tokens


def _mapped(file: IO[bytes]) -> np.ndarray:
    file.flush()
    if file.tell() == 0:
        return np.empty(0, np.uint32)
    return np.frombuffer(mmap.mmap(file.fileno(), 0), np.uint32)
