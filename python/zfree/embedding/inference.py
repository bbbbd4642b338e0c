"""The inference stage. It needs no scikit-learn, whose import would slow a command sixfold."""

import warnings
from collections.abc import Sized
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from zfree._checks import whole_number
from zfree._native import embedding as kernels
from zfree._optional import import_extra, is_dask
from zfree._runtime import Progress, progress_bar, thread_count
from zfree.embedding import settings
from zfree.embedding.fitted import Fitted
from zfree.io.atomic import PathLike
from zfree.io.model_file import load_with
from zfree.text.corpus import Corpus, batches
from zfree.text.tokenizer import SplitFunction


@dataclass
class Inference:
    """A fit of ParagraphVectors, with the settings that its ``transform`` and ``search`` use."""

    fitted: Fitted
    infer_epochs: int | str
    tokenizer: SplitFunction | None
    n_jobs: int | None

    @classmethod
    def load(cls, path: PathLike, tokenizer: SplitFunction | None, n_jobs: int | None) -> Self:
        """From a saved ParagraphVectors, which is mapped."""

        def build(state: dict[str, Any]) -> Inference:
            if state["fitted"].paragraphs is None:
                raise ValueError("its weights are not those of a ParagraphVectors.")
            return cls(state["fitted"], state["params"]["infer_epochs"], tokenizer, n_jobs)

        if not isinstance(found := load_with(path, True, {"ParagraphVectors": build}), cls):
            raise ValueError(
                f"{path} holds a {type(found).__name__}, but this needs a model of documents, "
                "such as `zfree train` makes."
            )
        return found

    def transform(self, X: Any) -> np.ndarray:
        if is_dask(X):
            vectors, known = import_extra("zfree.dask.inference", "dask").infer(self, X)
        else:
            total = len(X) if isinstance(X, Sized) else None
            with progress_bar("Inferring", total, "texts") as progress:
                vectors, known = self.infer(X, progress)
        warn_of_unknown(known)
        return vectors

    def infer(
        self, X: Any, progress: Progress = None, first_row: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The vectors, and whether each text has a known word. It warns of nothing."""
        corpora = batches(X, self.fitted.tokenizer.given(self.tokenizer), self.n_jobs, first_row)
        parts = [self._infer_corpus(corpus, progress) for corpus in corpora]
        if len(parts) == 1:
            return parts[0]
        size = self.fitted.network.design.vector_size
        vectors, known = zip(
            (np.zeros((0, size), np.float32), np.zeros(0, bool)), *parts, strict=True
        )
        return np.concatenate(vectors), np.concatenate(known)

    def _infer_corpus(self, corpus: Corpus, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        network, state = self.fitted.network, self.fitted.paragraphs
        assert state is not None
        passes = settings.passes(self.infer_epochs, "infer_epochs") or state.infer_epochs
        texts, size = network.vocabulary.encode(corpus), network.design.vector_size
        threads = thread_count(self.n_jobs)
        vectors = network.infer(
            texts, state.origin, passes, state.infer_rates, state.infer_seed, threads, progress
        )
        return vectors[:, :size] - state.origin[:size], kernels.has_known_word(texts)

    def search(self, text: Any, k: int) -> Any:
        whole_number(k, "k", 1)
        is_tokens = self.fitted.tokenizer.kind == "lists" and isinstance(text, list | tuple)
        single = isinstance(text, str) or (is_tokens and all(isinstance(t, str) for t in text))
        documents = self.fitted.vectors["documents"]
        documents._n_jobs = self.n_jobs
        found = documents._nearest(np.asarray(self.transform([text] if single else text)), k)
        return found[0] if single else found


def warn_of_unknown(known: np.ndarray) -> None:
    if not known.all():
        warnings.warn(
            f"{len(known) - known.sum():,} of {len(known):,} texts are empty or have no known word "
            f"(the first is at position {known.argmin()}). Their vectors are zeros.",
            stacklevel=4,
        )
