"""What ParagraphVectors and WordVectors share."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from zfree._optional import import_extra, is_dask
from zfree.embedding.checkpoint import Checkpoints
from zfree.embedding.fit import Fit, Plan
from zfree.embedding.fitted import Fitted
from zfree.embedding.source import Source
from zfree.embedding.vectors import Vectors
from zfree.io.atomic import PathLike
from zfree.io.model_file import Saveable
from zfree.text.corpus import as_corpus
from zfree.text.tokenizer import SplitFunction, Tokenizer


@dataclass
class Epoch:
    """What a callback is told after each epoch. If it returns True, training stops."""

    number: int  # From 1.
    epochs: int
    loss: float
    _snapshot: Callable[[], Any] = field(repr=False)

    @cached_property
    def model(self) -> Any:
        """A fitted copy of the estimator. Ask for it inside the callback."""
        return self._snapshot()


Callback = Callable[[Epoch], object]


class EmbeddingEstimator(BaseEstimator, Saveable):
    _has_documents: ClassVar[bool]
    _fitted: Fitted
    tokenizer: SplitFunction | None
    n_jobs: int | None

    def _train(
        self,
        X: Any,
        old: Fitted | None,
        callback: Callback | None = None,
        update: bool = False,
        on_disk: PathLike | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_seconds: float = 0,
        client: Any = None,
    ) -> Fit:
        plan = Plan(self.get_params(deep=False), self._has_documents)
        if old is not None:
            _require_same_design(plan, old)
        checkpoints = None if checkpoint is None else Checkpoints(checkpoint, checkpoint_seconds)
        fit = Fit(
            plan, self._source(X, self._splitter(old), client), old, update, on_disk, checkpoints
        )

        def snapshot() -> Any:
            twin = copy(self)
            twin._fitted = fit.result(last=False)
            return twin

        losses, epochs = fit.training.losses, fit.training.epochs
        fit.run(callback and (lambda: callback(Epoch(len(losses), epochs, losses[-1], snapshot))))
        return fit

    def _source(self, X: Any, tokenizer: Tokenizer | None, client: Any) -> Source:
        if client is None and not is_dask(X):
            return Source(as_corpus(X, tokenizer, self.n_jobs))
        sources = import_extra("zfree.dask.sources", "dask")
        if is_dask(X):
            return sources.CollectionSource(X, tokenizer, client, self.n_jobs)
        return sources.DealtSource(as_corpus(X, tokenizer, self.n_jobs), client, self.n_jobs)

    def _splitter(self, fitted: Fitted | None) -> Tokenizer | None:
        """How to split raw text: by the ``tokenizer`` setting, else as in training."""
        if fitted is not None:
            return fitted.tokenizer.given(self.tokenizer)
        return None if self.tokenizer is None else Tokenizer("custom", self.tokenizer)

    def _require_fitted(self) -> Fitted:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    def _vectors(self, fitted: Fitted, name: str) -> Vectors:
        vectors = fitted.vectors[name]
        vectors._n_jobs = self.n_jobs
        return vectors

    @property
    def words_(self) -> Vectors:
        """The word vectors, commonest first."""
        fitted = self._require_fitted()
        if not fitted.network.design.has_words:
            raise NotFittedError(
                "Plain PV-DBOW trains no word vectors. Fit with train_words=True, or a 'dm' method."
            )
        return self._vectors(fitted, "words")

    @property
    def loss_curve_(self) -> list[float]:
        """For each epoch, the mean −log p of a prediction."""
        return list(self._require_fitted().losses)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each known word, and how often it occurred."""
        vocabulary = self._require_fitted().network.vocabulary
        return dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=False))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _describe(self) -> dict[str, Any]:
        fitted = self._require_fitted()
        vocabulary = fitted.network.vocabulary
        return {
            **{name: len(vectors) for name, vectors in fitted.vectors.items()},
            "words": len(vocabulary.words),
            "n-grams": len(vocabulary.ngram_keys),
            "tokens": vocabulary.n_tokens,
            "epochs run": len(fitted.losses),
            "last loss": fitted.losses[-1] if fitted.losses else None,
            **self._plain_params(),
            "tokenizer": fitted.tokenizer.kind,
        }

    def _plain_params(self) -> dict[str, Any]:
        """Without code, a generator's state, or the pretrained vectors, which are now in W."""
        params = self.get_params(deep=False) | {"tokenizer": None, "pretrained": None}
        if isinstance(params["random_state"], np.random.RandomState):
            params["random_state"] = None
        return params

    def _state(self) -> dict[str, Any]:
        return {"params": self._plain_params(), "fitted": self._require_fitted()}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model, fitted = cls(**state["params"]), state["fitted"]
        if fitted.network.design.has_documents != cls._has_documents:
            raise ValueError(f"its weights are not those of a {cls.__name__}.")
        model._fitted = fitted
        return model


def _require_same_design(plan: Plan, old: Fitted) -> None:
    now, then = plan.design, old.network.design
    for name, before, after in (
        ("method", then.contexts[-1], now.contexts[-1]),
        ("train_words", then.has_words or now.has_words, then.has_words),
        ("loss", then.losses, now.losses),
        ("window_side", then.two_sided, now.two_sided),
        *(
            (name, getattr(then, name), getattr(now, name))
            for name in ("vector_size", "window", "negative", "ngrams", "cosine")
        ),
    ):
        if before != after:
            raise ValueError(f"partial_fit cannot change {name}. Set it back, or call fit.")
