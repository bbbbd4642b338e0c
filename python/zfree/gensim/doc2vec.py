"""gensim's class, with its vocabulary scan, training and inference replaced."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from copy import copy
from time import perf_counter
from typing import Any

import numpy as np
from gensim import models

from zfree._checks import number, positive_number, whole_number
from zfree._runtime import progress_bar
from zfree.embedding.settings import MAX_EPOCHS
from zfree.gensim import settings, tags, vocabulary
from zfree.gensim.documents import read
from zfree.gensim.inference import Inference
from zfree.gensim.run import Run
from zfree.gensim.state import staged, undone_on_error
from zfree.gensim.untrained import UntrainedWords, mark_words
from zfree.gensim.weights import require_room, require_vocabulary


class Doc2Vec(models.Doc2Vec):
    """``gensim.models.Doc2Vec`` on zfree's kernels. docs/gensim.md lists what differs.

    The arguments, attributes and files are gensim's.
    """

    min_count: int
    sample: float
    # These are not saved. The constructor's rule and callbacks serve calls that bring none.
    _inference: Inference | None = None
    _trim_rule: Any = None
    _callbacks: Sequence[Any] = ()

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: models.KeyedVectors | None = None,
        dv_mapfile: str | None = None,
        comment: str | None = None,
        trim_rule: Any = None,
        callbacks: Sequence[Any] = (),
        window: int = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        **kwargs: Any,
    ) -> None:
        if dm_mean is not None and kwargs.setdefault("cbow_mean", dm_mean) != dm_mean:
            raise ValueError("dm_mean and cbow_mean are one setting, but they disagree. Give one.")
        kwargs.update(vector_size=vector_size, dm=dm, dbow_words=dbow_words, dm_concat=dm_concat)
        kwargs.update(dm_tag_count=dm_tag_count, dv_mapfile=dv_mapfile, window=window)
        kwargs.update(epochs=epochs, shrink_windows=shrink_windows)
        settings.check_arguments(kwargs)
        super().__init__(**kwargs)
        if dv is not None:
            if dv.vector_size != vector_size:
                raise ValueError(f"dv has {dv.vector_size} dimensions, not {vector_size}.")
            self.dv = dv
        self.comment, self._trim_rule, self._callbacks = comment, trim_rule, callbacks
        settings.architecture(self)
        mark_words(self)
        if documents is not None or corpus_file is not None:
            encoded = read(documents, corpus_file, settings.threads(self))
            self.build_vocab(encoded, trim_rule=trim_rule)
            self.train(encoded, total_examples=len(encoded), epochs=epochs, callbacks=callbacks)
            self._trim_rule, self._callbacks = None, ()

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: Any = None,
        **kwargs: Any,
    ) -> None:
        """Count the words and tags. ``update`` adds new ones, and keeps what was learned."""
        trim_rule = trim_rule or self._trim_rule
        with undone_on_error(self):
            scanned = self.scan_vocab(corpus_iterable, corpus_file, progress_per, trim_rule, update)
            self.corpus_total_words, self.corpus_count = scanned
            self.prepare_vocab(update, keep_raw_vocab, trim_rule, **kwargs)
            require_room(self)
            self.prepare_weights(update)

    def scan_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        progress_per: int = 100_000,
        trim_rule: Any = None,
        update: bool = False,
    ) -> tuple[int, int]:
        """Fill ``raw_vocab`` and ``dv``, and return the numbers of tokens and documents."""
        documents = read(corpus_iterable, corpus_file, settings.threads(self))
        most = int(self.max_vocab_size or len(documents.corpus.words))
        counts = documents.word_counts(not self.sorted_vocab, most, trim_rule)
        tags.register(self.dv, documents, int(self.seed or 0), keep_old=update)
        self.raw_vocab = defaultdict(int, counts)
        return len(documents.corpus.tokens), len(documents)

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: Any = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Choose the words from ``raw_vocab``. An update keeps the trained paths of ``hs=1``."""
        if dry_run:
            return super().prepare_vocab(update, True, trim_rule, min_count, sample, dry_run)
        if update:
            require_vocabulary(self)
        self.min_count, self.sample = min_count or self.min_count, sample or self.sample
        report = vocabulary.prepare(self, update, trim_rule)
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        return report

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """The noise distribution, which only gensim's own kernels read."""
        totals = np.cumsum(self.wv.expandos.get("count", np.zeros(0)) ** float(self.ns_exponent))
        self.cum_table = np.rint(totals / totals[-1:] * domain).astype(np.uint32)

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Sequence[Any] = (),
        compute_loss: bool = True,
    ) -> None:
        """Read the documents once, and train on them for ``epochs``, shuffled each time.

        If the call fails the model is as it was; with callbacks, as they last saw it.
        """
        documents = read(corpus_iterable, corpus_file, settings.threads(self))
        epochs = whole_number(epochs, "epochs (often model.epochs)", 1, MAX_EPOCHS)
        callbacks = list(callbacks or self._callbacks)
        require_vocabulary(self)
        with (
            nullcontext() if callbacks else undone_on_error(self),
            progress_bar("Training", epochs * len(documents.tags), "texts") as progress,
        ):
            super().train(
                Run(self, documents, progress),
                total_examples=len(documents),
                epochs=epochs,
                start_alpha=start_alpha,
                end_alpha=end_alpha,
                callbacks=callbacks,
                compute_loss=compute_loss,
            )

    def _train_epoch(
        self, run: Run, cur_epoch: int, callbacks: Sequence[Any], **_: Any
    ) -> tuple[int, int, int]:
        """gensim's ``train`` calls this between its callbacks. It returns counts for the log."""
        start = perf_counter()
        run.epoch()
        self._get_next_alpha(1, cur_epoch)  # It records the rate that was reached.
        self.running_training_loss += run.losses[-1]
        if callbacks or cur_epoch + 1 == self.epochs:
            run.publish()
            self._inference = None
            self._clear_post_train()
            if self.dm or self.dbow_words:
                mark_words(self)
        words, elapsed = len(run.documents.corpus.tokens), perf_counter() - start
        self.total_train_time += elapsed
        self._log_epoch_end(cur_epoch, None, None, words, None, run.words_kept, elapsed, False)
        return run.words_kept, words, 1

    def infer_vector(
        self,
        doc_words: Iterable[str],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """The vector of a new text: the same at every call, and zeros if no word is known."""
        if isinstance(doc_words, str | bytes):
            raise TypeError("infer_vector takes a list of words, not one string. Split it first.")
        first = positive_number(alpha or self.alpha, "alpha")
        last = max(0, number(min_alpha or self.min_alpha, "min_alpha"))
        passes = whole_number(epochs or self.epochs, "epochs", 1, MAX_EPOCHS)
        inference = self._inference
        if inference is None or not inference.is_current(self):
            inference = self._inference = Inference(self)
        return inference.vector(self, doc_words, (first, last), passes)

    def __getstate__(self) -> dict[str, Any]:
        unsaved = ("_inference", "_trim_rule", "_callbacks")
        return {name: value for name, value in vars(self).items() if name not in unsaved}

    def save(self, fname_or_handle: Any, *args: Any, **kwargs: Any) -> None:
        """Write a file that gensim opens without zfree. A failure leaves the old one whole."""
        twin = copy(self)  # gensim takes the arrays out of a model while it saves it.
        twin.wv, twin.dv = copy(self.wv), copy(self.dv)
        if type(twin) is Doc2Vec:
            twin.__class__ = models.Doc2Vec
        if type(twin.wv) is UntrainedWords:
            twin.wv.__class__ = models.KeyedVectors
        is_local = isinstance(fname_or_handle, str | os.PathLike) and "://" not in str(
            fname_or_handle
        )
        with staged(fname_or_handle) if is_local else nullcontext(fname_or_handle) as target:
            models.Doc2Vec.save(twin, target, *args, **kwargs)

    @classmethod
    def load(cls, fname: Any, *args: Any, **kwargs: Any) -> Any:
        """Open a file of gensim's or of this class. It is a pickle, so trust its source."""
        name = os.fspath(fname) if isinstance(fname, os.PathLike) else fname
        model = super().load(name, *args, **kwargs)
        if type(model) is models.Doc2Vec:
            model.__class__ = cls
            mark_words(model)
        return model
