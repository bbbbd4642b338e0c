"""From a corpus, and perhaps an earlier fit, to a new fit. The earlier one is never changed."""

import os
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from zfree._checks import flag, positive_number, whole_number
from zfree._runtime import progress_bar, require_memory, thread_count
from zfree.embedding import pretrained, settings
from zfree.embedding.architecture import Architecture
from zfree.embedding.checkpoint import Checkpoints
from zfree.embedding.fitted import Fitted
from zfree.embedding.network import Network, RowRates
from zfree.embedding.paragraphs import NewParagraphs
from zfree.embedding.rows import padded
from zfree.embedding.source import Source
from zfree.embedding.training import Training
from zfree.embedding.vocabulary import Growth, Vocabulary
from zfree.io.atomic import PathLike

_BYTES_A_VISIT = 64  # The lists of visits, as made and as shuffled.


class Plan:
    """The checked settings of a fit."""

    def __init__(self, params: dict[str, Any], has_documents: bool) -> None:
        self.design = settings.architecture(params, has_documents)
        self.epochs = settings.passes(params["epochs"], "epochs")
        settings.passes(params.get("infer_epochs", "auto"), "infer_epochs")
        self.rate = positive_number(params["learning_rate"], "learning_rate")
        self.min_count = max(1, whole_number(params["min_count"], "min_count", 0))
        self.threads = thread_count(params["n_jobs"])
        self.pretrained, self.freeze = params["pretrained"], flag(params["freeze"], "freeze")
        try:
            self.seed = int(check_random_state(params["random_state"]).randint(2**31))
        except ValueError as error:
            raise ValueError(f"random_state is not a seed: {error}") from error
        self.seeded = params["random_state"] is not None

    def facts(self) -> dict[str, Any]:
        """What a resumed run must share with the first."""
        return self.design._state() | {
            "epochs": self.epochs or "auto",
            "learning_rate": self.rate,
            "min_count": self.min_count,
            "freeze": self.freeze,
            "the seed from random_state": self.seed if self.seeded else None,
        }


class Fit:
    """Sets up a training run, runs it, and gives its result."""

    def __init__(
        self,
        plan: Plan,
        corpus: Source,
        old: Fitted | None = None,
        update: bool = False,
        on_disk: PathLike | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        if len(corpus) == 0:
            raise ValueError("The corpus is empty: it has no documents.")
        if plan.freeze and plan.pretrained is None and old is None:
            raise ValueError("freeze=True needs pretrained word vectors.")
        if on_disk is not None and not (
            isinstance(on_disk, str | os.PathLike) and os.path.isdir(on_disk)
        ):
            raise ValueError(f"on_disk must be a folder that exists, not {on_disk!r}.")
        self.plan, self.corpus, self.old, self.checkpoints = plan, corpus, old, checkpoints
        first_seed = checkpoints.saved.seed if checkpoints and checkpoints.saved else plan.seed
        seed = first_seed + (len(old.losses) if old else 0)
        random = np.random.default_rng([seed, 0])

        self.paragraphs = None
        if plan.design.has_documents:
            self.paragraphs = NewParagraphs(corpus, old.paragraphs if old else None, update)
        network, growth = self._grow(random, on_disk)
        self.training = self._set_up(network, growth, seed, random, on_disk)
        if checkpoints is not None:
            checkpoints.follow(self.training, corpus.fingerprint(), plan.facts())

    def _grow(
        self, random: np.random.Generator, on_disk: PathLike | None
    ) -> tuple[Network, Growth]:
        plan, corpus = self.plan, self.corpus
        base = self.old.network if self.old else Network.empty(plan.design)
        order = base.design.ngrams
        ngrams = partial(corpus.count_ngrams, order=order) if order > 1 else None
        vocabulary, growth = base.vocabulary.grown(
            corpus.words, corpus.counts, plan.min_count, ngrams
        )
        if not vocabulary.words:
            raise ValueError(
                f"No word is left: the commonest occurs {corpus.counts.max()} times, and "
                f"min_count is {plan.min_count}. Lower min_count."
                if corpus.words
                else "The corpus is empty: its documents have no words."
            )
        rows = 0
        if self.paragraphs is not None and on_disk is None:
            rows = len(self.paragraphs.keys) + (len(corpus) if self.old else 0)
        _require_memory(base.design, vocabulary, rows, len(corpus))
        network = base.grown(vocabulary, growth, random)

        self.frozen_words = self.old.frozen_words if self.old else np.zeros(0, np.int64)
        if plan.pretrained is not None and network.design.has_words:
            first, folded = len(base.vocabulary.words), corpus.tokenizer.kind == "builtin"
            started = pretrained.start_from(plan.pretrained, network, first, folded)
            if plan.freeze:
                self.frozen_words = np.r_[self.frozen_words, started]
        return network, growth

    def _set_up(
        self,
        network: Network,
        growth: Growth,
        seed: int,
        random: np.random.Generator,
        on_disk: PathLike | None,
    ) -> Training:
        design, outline = network.design, self.corpus.encode(network, seed)
        if self.paragraphs is None:
            visits = np.arange(len(outline.known)), np.full(len(outline.known), -1)
            documents = tags = np.zeros((0, padded(design.vector_size)), np.float32)
        else:
            visits = self.paragraphs.start(outline, design, on_disk, random)
            documents, tags = self.paragraphs.documents, self.paragraphs.tags
        epochs = self.plan.epochs or settings.auto_epochs(
            network.vocabulary.n_tokens,
            settings.typical_length(outline.offsets),
            design.has_documents,
        )
        row_rates, rates = self._row_rates(network, growth), settings.falling_from(self.plan.rate)
        return self.corpus.training(
            network, row_rates, *visits, documents, tags, epochs, rates, seed
        )

    def _row_rates(self, network: Network, growth: Growth) -> RowRates:
        """An old row learns in proportion to the new text's share of all the text it has seen.

        So new text cannot drag the shared weights away from the old documents' vectors.
        """
        if self.old is None and len(self.frozen_words) == 0:
            return None, None
        added, counts = growth.added_counts, np.maximum(network.vocabulary.counts, 1)
        words = np.full(len(network.words), added.sum() / counts.sum(), np.float32)
        known = min(len(words), len(network.vocabulary.words))
        words[:known] = added[:known] / counts[:known]
        words[self.frozen_words] = 0
        shares = [layer.row_counts(added) / layer.row_counts(counts) for layer in network.layers]
        return words, [share.astype(np.float32) for share in shares]

    def run(self, after_epoch: Callable[[], object] | None = None) -> None:
        """Train to the last epoch, or until ``after_epoch`` returns something true."""
        training = self.training
        visits = (training.epochs - len(training.losses)) * len(training.visit_texts)
        with progress_bar("Training", visits, "texts") as progress:
            while len(training.losses) < training.epochs:
                training.run_epoch(self.plan.threads, progress)
                if self.checkpoints is not None:
                    self.checkpoints.save_if_due()
                if after_epoch is not None and after_epoch():
                    break

    def result(self, last: bool = True) -> Fitted:
        """The model as it stands. The ``last`` result takes the run's arrays; others copy them."""
        training, old = self.training, self.old
        training.collect()
        network = training.network
        if not last:
            network = replace(network, words=network.words.copy(), layers=deepcopy(network.layers))
        paragraphs = None
        if self.paragraphs is not None:
            paragraphs = self.paragraphs.finish(
                network, self.plan.rate, training.seed, in_place=last
            )
        tokenizer = old.tokenizer if old else self.corpus.tokenizer
        losses = [*(old.losses if old else ()), *training.losses]
        return Fitted(network, tokenizer, self.frozen_words, losses, paragraphs)


def _require_memory(
    design: Architecture, vocabulary: Vocabulary, documents: int, visits: int
) -> None:
    width = padded(design.vector_size)
    outputs = len(design.losses) * (len(vocabulary.counts) + 64) * design.hidden_width
    shared = outputs + design.word_rows(len(vocabulary.words)) * width
    if documents * width > shared:
        advice = "Keep the document vectors in a file with on_disk=FOLDER, or lower vector_size."
    elif design.concatenates:
        advice = "A concatenation's rows grow with the window: lower window, or use the mean."
    else:
        advice = "Lower vector_size, or raise min_count."
    needed = 4 * (shared + documents * width) + _BYTES_A_VISIT * visits
    require_memory(needed, "Training this model", advice)
